import datetime as dt
import json
from collections import Counter

import dagster as dg
import pytest
from typer.testing import CliRunner

from registry_lakehouse.cli import app
from registry_lakehouse.lake.ledger import LEDGER, Ledger
from registry_lakehouse.lake.ops import write_rows
from registry_lakehouse.operations.cost.estimator import fitted_estimator
from registry_lakehouse.orchestration.assets.cost import cost_report
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.operations.cost.billing import Billing
from registry_lakehouse_tests.support.registers import estonian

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
        lakehouse = Lakehouse(root=settings.root, engine="embedded")
        return dg.materialize(
            [cost_report], resources={"lakehouse": lakehouse}, raise_on_error=not schema
        )

    return materialise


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
    (event,) = report().get_asset_materialization_events()
    assert event.materialization.metadata["runs_fitted"].value == 3
    root = workshop.settings.root_path
    line = fitted_estimator(root, Ledger(root)).dbus.line
    assert (line.per_run, line.per_gigabyte) == pytest.approx((2, 3))
    after = estimate()
    expected = {"work": "EE 2026-01", "dbus": 2, "list_usd": 1, "basis": "fitted"}
    assert (expected | {"error_percent": 0}).items() <= after.items()


def test_unreadable_bills_name_the_grant(report):
    (failure,) = report("no_such_schema").get_step_failure_events()
    assert "USE SCHEMA and SELECT" in failure.step_failure_data.user_failure_data.description


@pytest.mark.parametrize("engine", ["embedded", "spark", "databricks"])
def test_only_databricks_has_the_asset_and_its_schedule(settings, engine):
    definitions = build_definitions(Settings(root=settings.root, engine=engine))
    repository = definitions.get_repository_def()
    found = repository.asset_graph.has(cost_report.key), repository.has_job("report_costs")
    assert found == (engine == "databricks",) * 2
