import datetime as dt
import json
from collections import Counter

import dagster as dg
import filelock
import pyarrow as pa
import pytest
from typer.testing import CliRunner

from registry_lakehouse.cli import app
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.ledger import LEDGER, Ledger
from registry_lakehouse.lake.ops import read_rows, write_rows
from registry_lakehouse.lake.ops_tables import COST_REPORT
from registry_lakehouse.operations.cost.estimator import fitted_estimator
from registry_lakehouse.orchestration.assets.cost import cost_report
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.orchestration.ops_io_manager import ops_io_manager
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.orchestration.runner import Runner
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.operations.cost.billing import Billing
from registry_lakehouse_tests.support.registers import estonian
from registry_lakehouse_tests.support.s3 import s3_server

START = dt.datetime(2026, 1, 6, 12, tzinfo=dt.UTC)
HOUR, DAY = dt.timedelta(hours=1), dt.timedelta(days=1)


@pytest.fixture
def billing(spark, tmp_path):
    tables = Billing(spark, tmp_path / "billing")
    yield tables
    for schema in tables.schemas:
        spark.sql(f"DROP DATABASE {schema} CASCADE")


@pytest.fixture
def report(settings, billing, monkeypatch):
    def materialise(schema=None):
        monkeypatch.setenv("REGISTRY_LAKEHOUSE_DATABRICKS_BILLING", schema or billing.publish())
        return dg.materialize(
            [cost_report], resources=resources(settings), raise_on_error=not schema
        )

    return materialise


def resources(settings):
    """As on Databricks, but with the embedded engine."""
    lakehouse = Lakehouse(settings=Settings(root=settings.root, engine="embedded"))
    return {"lakehouse": lakehouse, "ops_tables": ops_io_manager(settings)}


def record_runs(settings, **runs):
    """Each run as its start, its minutes and its gigabytes."""
    rows = [
        {
            "sequence": sequence,
            "stage": "gold",
            "country_code": "FR",
            "outcome": "done",
            "details": "{}",
            "run_id": run_id,
            "bytes": int(gigabytes * 1e9),
            "seconds": minutes * 60.0,
            "recorded_at": start + dt.timedelta(minutes=minutes),
        }
        for sequence, (run_id, (start, minutes, gigabytes)) in enumerate(runs.items(), 1)
    ]
    write_rows(settings.root_path, LEDGER, rows)


def totals(workshop, column):
    found = Counter()
    for row in workshop.rows("ops.cost_report"):
        found[row["run_id"]] += row[column]
    return pytest.approx(dict(found))


def test_runs_share_an_hour_by_their_time_at_the_price_of_that_hour(workshop, billing, report):
    record_runs(workshop.settings, short=(START, 10, 1), long=(START + HOUR / 2, 60, 2))
    billing.price("0.5", START - DAY, START + HOUR)
    billing.price("1", START + HOUR)
    billing.price("7", START - DAY, cloud="GCP")
    billing.price("7", START - DAY, currency_code="EUR")
    billing.bill(START, 8)
    billing.bill(START + HOUR, 3)
    billing.bill(START + DAY, 0.25)
    billing.bill(START, 100, identity_metadata={"run_as": "an analyst"})
    billing.bill(START, 100, usage_unit="GB")
    report()
    assert totals(workshop, "dbus") == {"short": 2, "long": 6 + 3, None: 0.25}
    assert totals(workshop, "list_usd") == {"short": 1, "long": 3 + 3, None: 0.25}


def test_late_bills_and_corrections_are_appended_once(workshop, billing, report):
    record_runs(workshop.settings, first=(START, 10, 1), second=(START + DAY, 10, 1))
    billing.bill(START + DAY, 5, record_id="wrong")
    report()
    (before,) = workshop.rows("ops.cost_report")
    assert (before["run_id"], before["dbus"], before["list_usd"]) == ("second", 5, None)

    billing.bill(START, 2)
    billing.bill(START + DAY, -5, record_id="wrong", record_type="RETRACTION")
    billing.bill(START + DAY, 4, record_type="RESTATEMENT")
    report()
    report()
    rows = workshop.rows("ops.cost_report")
    assert (len(rows), before in rows) == (4, True)
    assert totals(workshop, "dbus") == {"first": 2, "second": 4}


def test_the_estimate_is_uncalibrated_until_bills_settle_and_then_follows_them(
    workshop, billing, report, monkeypatch
):
    def estimate():
        result = CliRunner().invoke(
            app,
            ["cost", "--format", "json"],
            env={
                "REGISTRY_LAKEHOUSE_ROOT": workshop.settings.root,
                "REGISTRY_LAKEHOUSE_ENGINE": "databricks",
            },
            catch_exceptions=False,
        )
        return json.loads(result.stdout)[0]

    lately = dt.datetime.now(dt.UTC) - 5 * HOUR
    sizes = {"a": (START, 9, 1), "b": (START + DAY, 9, 2), "c": (START + 2 * DAY, 9, 4)}
    record_runs(workshop.settings, **sizes, half_billed=(lately, 9, 8))
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    billing.price("0.5", START - DAY)
    billing.bill(lately, 0.1)
    report()
    before = estimate()
    assert (before["basis"], before["error_percent"]) == ("uncalibrated", None)

    for start, _, gigabytes in sizes.values():
        billing.bill(start, 2 + 3 * gigabytes)
    (event,) = report().asset_observations_for_node(cost_report.op.name)
    assert event.metadata["runs_fitted"].value == 3
    root = workshop.settings.root_path
    line = fitted_estimator(root, Ledger(root)).dbus.line
    assert (line.per_run, line.per_gigabyte) == pytest.approx((2, 3))
    after = estimate()
    expected = {"work": "EE 2026-01", "dbus": 2, "list_usd": 1, "basis": "fitted"}
    assert (expected | {"error_percent": 0}).items() <= after.items()


def test_the_command_appends_to_a_table_that_was_stored_without_dagster(
    settings, billing, monkeypatch
):
    root = settings.root_path
    write_rows(root, COST_REPORT, [{"record_id": "old", "record_type": "ORIGINAL", "dbus": 1.0}])
    schema = open_table(table_path(root, COST_REPORT)).schema()
    record_runs(settings, first=(START, 10, 1))
    billing.bill(START, 1, record_id="old")
    billing.bill(START, 2)
    monkeypatch.setenv("REGISTRY_LAKEHOUSE_DATABRICKS_BILLING", billing.publish())

    with dg.DagsterInstance.ephemeral() as instance:
        runner = Runner(dg.Definitions(resources=resources(settings)), instance)
        assert runner.report_costs() == 1
        log = instance.all_logs(instance.get_runs()[0].run_id)

    assert [entry.user_message for entry in log if entry.level >= 30] == []
    assert sorted(row["dbus"] for row in read_rows(root, COST_REPORT)) == [1, 2]
    assert open_table(table_path(root, COST_REPORT)).schema() == schema


def test_a_failed_append_settles_no_bill_and_frees_the_lock(settings, billing, report):
    root = settings.root_path
    write_rows(root, COST_REPORT, [{"record_id": "old", "dbus": 1.0}])
    open_table(table_path(root, COST_REPORT)).alter.add_constraint({"small": "dbus < 2"})
    record_runs(settings, first=(START, 10, 1))
    billing.bill(START, 5)

    assert not report(billing.publish()).success

    assert list(Ledger(root).done("cost_report", None)) == []
    with filelock.FileLock(root / "_locks" / "writer.lock", timeout=0):
        assert len(read_rows(root, COST_REPORT)) == 1


def test_the_io_manager_appends_on_s3():
    @dg.asset(key=cost_report.key, io_manager_key="ops_tables")
    def rows():
        return pa.Table.from_pylist([{"dbus": 2.0}], pa.schema(stored.schema().to_arrow()))

    with s3_server():
        settings = Settings(root="s3://lake/costs")
        write_rows(settings.root_path, COST_REPORT, [{"dbus": 1.0}])
        stored = open_table(table_path(settings.root_path, COST_REPORT))
        dg.materialize([rows], resources=resources(settings))
        # Not `read_rows`, which holds the GIL that this process's S3 server needs.
        stored.update_incremental()
        assert pa.table(stored.get_add_actions())["num_records"].to_pylist() == [1, 1]


def test_unreadable_bills_name_the_grant(report):
    (failure,) = report("no_such_schema").get_step_failure_events()
    assert "USE SCHEMA and SELECT" in failure.step_failure_data.user_failure_data.description


@pytest.mark.parametrize("engine", ["embedded", "spark", "databricks"])
def test_only_databricks_has_the_asset_and_its_schedule(settings, engine):
    definitions = build_definitions(Settings(root=settings.root, engine=engine))
    repository = definitions.get_repository_def()
    found = (
        repository.asset_graph.get(cost_report.key).is_executable,
        repository.has_job("report_costs"),
    )
    assert found == (engine == "databricks",) * 2
