"""The real command line, in a process of its own."""

import json
import os
import subprocess
import sys

from registry_lakehouse_tests.support.forks import run_forked


def command(root, *arguments, succeeds=True, python=(), **environment):
    """Options or variables for Python itself take a new interpreter. Otherwise it is a fork."""
    arguments = [*map(str, arguments)]
    variables = os.environ | {"REGISTRY_LAKEHOUSE_ROOT": str(root)} | environment
    if python or any(name.startswith(("PYTHON", "LANG", "LC_", "TZ")) for name in environment):
        program = [sys.executable, *python, "-m", "registry_lakehouse.cli"]
        done = subprocess.run([*program, *arguments], env=variables, capture_output=True, text=True)
    else:
        done = run_forked(arguments, variables)
    assert (done.returncode == 0) == succeeds, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def states(root):
    rows = json.loads(command(root, "status", "--format", "json").stdout)
    return {row["source"]: row["state"] for row in rows}
