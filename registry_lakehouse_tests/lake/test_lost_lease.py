"""A writer on S3 whose heartbeat stops, and whose lease another then takes."""

import datetime as dt
import threading
import time
import uuid
from contextlib import contextmanager

import boto3
import pytest

from registry_lakehouse.ingest import storage
from registry_lakehouse.ingest.landing import land
from registry_lakehouse.lake import locks, maintenance
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.ledger import Ledger, Step
from registry_lakehouse.lake.tables import Column, Table
from registry_lakehouse.publish.pages import front_files
from registry_lakehouse.publish.target import Target
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.ingest.files import CSV, lake_files
from registry_lakehouse_tests.support.s3 import s3_server

TABLE = Table("silver", "numbers", "", (Column("id", "bigint"),))
STEP = Step(stage="site", inputs="", fingerprint="")


@pytest.fixture(scope="module")
def s3(spark):
    """After the engine, whose variables the server's end would otherwise take away."""
    with s3_server():
        yield


@pytest.fixture
def on_s3(s3, monkeypatch):
    monkeypatch.setattr(locks._S3Lease, "_beat", lambda _: None)
    return Settings(root=f"s3://lake/{uuid.uuid4().hex}")


@contextmanager
def rival(settings, name, monkeypatch):
    """Takes the lock once S3 shows it expired. The first holder's own clock suspects nothing."""
    lease = locks._S3Lease(settings.root_path / "_locks" / f"{name}.lock")
    with monkeypatch.context() as patch:
        patch.setattr(locks, "LEASE_SECONDS", 0)
        while not lease.try_acquire():
            time.sleep(0.1)
    yield
    lease.release()


def test_after_a_takeover_no_kind_of_write_changes_the_lake(on_s3, lake, monkeypatch):
    root, ledger, site = on_s3.root_path, Ledger(on_s3.root_path), Target(on_s3)
    # The lock is on S3, and these rows in a folder: this process's engine has no S3 address.
    rows = lake.spark.range(3)
    writes = [
        lambda: lake.append(TABLE, rows),
        lambda: lake.replace(TABLE, rows),
        lambda: lake.merge(TABLE, rows, "ON target.id = source.id WHEN MATCHED THEN DELETE"),
        lambda: lake.ensure(Table("silver", "new", "", TABLE.columns)),
        lambda: lake.drop(TABLE),
        lambda: maintenance.delete(lake, TABLE, "id = 1"),
        lambda: maintenance.compact(lake, TABLE),
        lambda: maintenance.vacuum(lake, TABLE, 0),
        lambda: ledger.record(STEP.ended("done")),
        lambda: storage.move(root / "site" / "index.html", root / "moved"),
        lambda: site.publish(
            front_files(on_s3), {"catalog.json": b"[2]"}, boto3.Session().client("s3")
        ),
    ]
    holding = locks.hold(root, "writer", wait_seconds=0)
    holding.__enter__()
    try:
        lake.append(TABLE, rows)
        lake.replace(TABLE, rows)
        ledger.record(STEP.ended("started"))
        site.publish(front_files(on_s3), {"catalog.json": b"[1]"}, boto3.Session().client("s3"))
        before = lake_files(on_s3), lake_files(lake.settings)
        with rival(on_s3, "writer", monkeypatch):
            for write in writes:
                with pytest.raises(locks.LockError, match="stopped writing"):
                    write()
    finally:
        with pytest.raises(locks.LockError):
            holding.__exit__(None, None, None)
    assert (lake_files(on_s3), lake_files(lake.settings)) == before


def test_a_lease_that_was_not_renewed_in_time_is_lost_though_nobody_took_it(on_s3, monkeypatch):
    root = on_s3.root_path
    with locks.hold(root, "writer", wait_seconds=0):
        locks.check_held()
        monotonic, wall = locks._clocks()
        # As after the machine has slept.
        monkeypatch.setattr(locks, "_clocks", lambda: (monotonic, wall + locks.LEASE_SECONDS + 1))
        with pytest.raises(locks.LockError, match="stopped writing"):
            Ledger(root).record(STEP.ended("done"))
    assert not lake_files(on_s3)
    with locks.hold(root, "writer", wait_seconds=0):
        assert Ledger(root).record(STEP.ended("done"))


def test_an_engines_write_is_stopped_when_the_lease_runs_out_under_it(on_s3, settings, monkeypatch):
    lake = open_lake(settings)
    lake.ensure(TABLE)
    slow = lake.spark.range(0, 300_000_000, 1, 1).where("sha2(string(id), 256) LIKE '0000%'")
    lapse = threading.Timer(0.5, monkeypatch.setattr, (locks, "LEASE_SECONDS", 0))
    with locks.hold(on_s3.root_path, "writer", wait_seconds=0):
        lapse.start()
        with pytest.raises(locks.LockError, match="stopped writing"):
            lake.append(TABLE, slow)
    assert open_table(table_path(lake.root, TABLE)).version() == 0


def test_a_landing_that_lost_its_lock_leaves_the_next_ones_files_alone(
    on_s3, contracts, tmp_path, monkeypatch
):
    (tmp_path / "data").write_bytes(CSV)
    staged = on_s3.root_path / "_incoming" / "ee_companies" / "published" / "data"

    def be_overtaken(*_):
        if not staged.exists():
            with rival(on_s3, "landing-ee_companies", monkeypatch):
                staged.write_bytes(b"another's")

    with pytest.raises(locks.LockError, match="stopped writing"):
        files, date = [tmp_path / "data"], dt.date(2025, 5, 1)
        land(on_s3, contracts["ee_companies"], files, date, on_progress=be_overtaken)
    assert list(lake_files(on_s3).values()) == [b"another's"]
