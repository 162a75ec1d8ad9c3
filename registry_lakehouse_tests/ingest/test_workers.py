import json
import os
import pickle
import signal
import subprocess
import sys

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.workers import Workers

# With no `if __name__` guard, as people write scripts.
ENDLESS = """
import itertools, signal
from registry_lakehouse.workers import Workers

# A shell's background job is born deaf to Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
with Workers(alone=0) as workers:
    for number, _ in enumerate(workers.map(bytes, itertools.repeat(1_000_000))):
        if number == 20:
            print("working", flush=True)
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def with_process(item):
    return item, os.getpid()


def test_results_keep_their_order_and_only_the_first_are_made_here():
    with Workers(alone=3) as workers:
        results = [*workers.map(with_process, range(2)), *workers.map(with_process, range(2, 30))]
    assert [item for item, _ in results] == list(range(30))
    assert [item for item, process in results if process == os.getpid()] == [0, 1, 2]


def test_a_module_in_the_working_folder_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(filter(None, sys.path)))
    with Workers(alone=0) as workers:
        assert list(workers.map(abs, [-1, -2])) == [1, 2]


def die_while_answering(_):
    os.write(1, pickle.dumps(bytes(100_000))[:50_000])
    os._exit(1)


def test_a_worker_that_dies_halfway_through_an_answer_is_a_clear_error():
    with Workers(alone=0) as workers, pytest.raises(LakehouseError, match="out of memory"):
        list(workers.map(die_while_answering, range(10)))


def test_the_first_fault_is_raised_and_little_more_is_read():
    texts = iter(["1", "{", "]", *["2"] * 100])
    with Workers(alone=0) as workers, pytest.raises(ValueError, match="property name"):
        list(workers.map(json.loads, texts))
    assert len(list(texts)) > 90


@pytest.mark.parametrize(
    "stop",
    [lambda pid: os.kill(pid, signal.SIGKILL), lambda pid: os.killpg(pid, signal.SIGINT)],
    ids=["kill", "ctrl-c"],
)
def test_workers_end_with_their_parent(tmp_path, stop):
    (tmp_path / "script.py").write_text(ENDLESS)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes) as parent:
        try:
            assert parent.stdout.readline() == b"working\n"
            stop(parent.pid)
            # The pipes close only once every process has ended.
            _, errors = parent.communicate(timeout=60)
        finally:
            parent.kill()
    assert errors.count(b"Traceback") <= 1
