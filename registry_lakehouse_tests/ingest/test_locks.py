import subprocess
import sys
from contextlib import contextmanager

import pytest
from upath import UPath

from registry_lakehouse.lake import locks

HOLDER = """
import sys, upath
from registry_lakehouse.lake import locks
locks.LEASE_SECONDS = 1
with locks.hold(upath.UPath(sys.argv[1]), "writer", wait_seconds=0):
    print("held", flush=True)
    sys.stdin.read()
"""


@contextmanager
def another_holder(root):
    command = [sys.executable, "-c", HOLDER, root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"held\n"
        yield process


def test_a_lock_names_its_holder_and_is_freed_when_that_is_killed(anywhere, monkeypatch):
    root, notices = anywhere.root_path, []
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2)
    # On S3 the wait outlasts the lease, which only the heartbeat keeps.
    wait = 0.2 if anywhere.is_local else 3.2
    with another_holder(anywhere.root) as process:
        with (
            pytest.raises(locks.LockError, match=f"process {process.pid} on"),
            locks.hold(root, "writer", wait_seconds=wait, on_wait=notices.append),
        ):
            pass
        assert len(notices) == 1
        process.kill()
    with locks.hold(root, "writer", wait_seconds=30):
        pass


def test_a_lock_is_reentrant_and_held_until_the_outermost_exit(anywhere):
    root = anywhere.root_path
    path = root / "_locks" / "writer.lock"
    rival = (locks._FolderLock if anywhere.is_local else locks._S3Lease)(path)
    with locks.hold(root, "writer", wait_seconds=0):
        with locks.hold(root, "writer", wait_seconds=0):
            pass
        assert not rival.try_acquire()
    assert rival.try_acquire()
    rival.release()


def test_a_lost_lease_is_reported_and_left_to_its_new_holder(s3_root):
    path = UPath(s3_root) / "_locks" / "writer.lock"
    with (
        pytest.raises(locks.LockError, match="expired"),
        locks.hold(UPath(s3_root), "writer", wait_seconds=0),
    ):
        path.write_bytes(b"another's")
    assert path.read_bytes() == b"another's"
