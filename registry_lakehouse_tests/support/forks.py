"""The real command line in forked processes, which are spared seconds of imports.

The product is imported once, by a server that starts no engine, and each command is a fork of it.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["registry_lakehouse_tests.support.preloaded"])


def be_the_command(arguments, environment, stdout, stderr):
    """In a fork. It has the server's environment, which may be that of an earlier test."""
    from registry_lakehouse.cli import main

    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["registry-lakehouse", *arguments]
    try:
        main()
    finally:
        # A fork would end without them.
        atexit._run_exitfuncs()


def run_forked(arguments, environment):
    """What `subprocess.run` would give."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = FORKS.Process(target=be_the_command, args=(arguments, environment, *outputs))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)
