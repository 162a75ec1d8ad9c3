"""A real file system that runs out. Mounting it takes root, sudo or `unshare -rm`."""

import os
import shutil
import subprocess

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from registry_lakehouse.errors import describe
from registry_lakehouse_tests.support.contents import files
from registry_lakehouse_tests.support.crashes import Command

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("months")]

KIB = 1024


class Disk:
    def __init__(self, folder):
        self.root, self._ballast = folder / "lake", folder / "ballast"

    def leave(self, free):
        self.empty()
        self._ballast.write_bytes(bytes(shutil.disk_usage(self.root).free - free))

    def empty(self):
        self._ballast.unlink(missing_ok=True)


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    root = ["sudo", "--non-interactive"] if os.geteuid() else []
    subprocess.run([*root, "mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder], check=True)
    yield Disk(folder)
    subprocess.run([*root, "umount", folder], check=True)


def assert_says_so_plainly(command):
    assert command.status == 1, command.output
    assert "Traceback" not in command.output, command.output
    assert "stacktrace" not in command.output, command.output
    last = command.output.splitlines()[-1]
    assert last.startswith("Error:"), command.output
    assert any(words in last for words in ("space", "is full", "Make room")), command.output


def test_a_commit_that_finds_the_disk_full_names_the_cause(disk):
    row = pa.table({"number": [1]})
    write_deltalake(disk.root, row)
    # Room for the data file, and none for the log.
    disk.leave(4 * KIB)
    with pytest.raises(OSError, match="LocalFileSystem") as fault:
        write_deltalake(disk.root, row, mode="append")
    assert describe(fault.value) == (
        "OSError: Generic LocalFileSystem error: Unable to copy data to file: "
        "No space left on device (os error 28)"
    )


def test_landing_on_a_full_disk_leaves_nothing_and_works_once_there_is_room(months, disk):
    january, february = months
    january.copy(disk.root, loaded=True)
    before = files(disk.root)
    for free in (0, 4 * KIB):
        disk.leave(free)
        assert_says_so_plainly(Command(disk.root, february.landing).end())
        assert files(disk.root) == before
    disk.empty()
    assert "Landed" in Command(disk.root, february.landing).succeed().output


def test_a_run_that_fills_the_disk_at_any_stage_ends_with_the_same_rows(february, disk, tmp_path):
    february.copy(disk.root)
    # Dagster's own files would be the first to find the disk full, every time.
    (disk.root / "_dagster").symlink_to(shutil.move(disk.root / "_dagster", tmp_path))
    stopped_in = set()
    for free in (4, 24, 72, 160, 240, 320, 400, 560, 800, 1600):
        disk.leave(free * KIB)
        run = Command(disk.root, ("run",)).end()
        if run.status == 0:
            break
        assert_says_so_plainly(run)
        february.assert_whole(disk.root)
        # How far it got shows in the commits outside the ledger.
        commits = disk.root.glob("*/*/_delta_log/*.json")
        stopped_in.add(sum(commit.parts[-4] != "ops" for commit in commits))
    assert len(stopped_in) >= 3
    disk.empty()
    Command(disk.root, ("run",)).succeed()
    february.assert_loaded(disk.root)


def test_maintain_makes_room_on_a_disk_too_full_for_dagster(february, disk):
    february.copy(disk.root)
    for free in (8 * KIB, 200 * KIB):
        disk.leave(free)
        assert_says_so_plainly(Command(disk.root, ("run",)).end())
        february.assert_whole(disk.root)

    orphan = disk.root / "silver" / "company" / "killed.parquet#1"
    disk.empty()
    orphan.write_bytes(bytes(shutil.disk_usage(disk.root).free))
    now = {"REGISTRY_LAKEHOUSE_VACUUM_AFTER_HOURS": "0"}
    Command(disk.root, ("maintain",), environment=now).succeed()
    Command(disk.root, ("run",)).succeed()
    february.assert_loaded(disk.root)
