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

from registry_lakehouse.cli import main

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["registry_lakehouse_tests.support.preloaded"])


def redirect_output(stdout, stderr):
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)


def set_command(arguments, environment):
    """A fork has the server's environment, which may be that of an earlier test."""
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["registry-lakehouse", *arguments]


def be_the_command(arguments, environment, stdout, stderr, entry=main):
    redirect_output(stdout, stderr)
    set_command(arguments, environment)
    try:
        entry()
    finally:
        # A fork would end without them.
        atexit._run_exitfuncs()


def run_forked(arguments, environment, entry=main):
    """What `subprocess.run` would give."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        given = arguments, environment, *outputs, entry
        process = FORKS.Process(target=be_the_command, args=given)
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)
