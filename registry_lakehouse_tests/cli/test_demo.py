"""The demo, once, and what must hold for the lake that it leaves."""

import re
import sqlite3
from contextlib import closing

import dagster as dg
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from registry_lakehouse.api import Registry
from registry_lakehouse.catalog import all_tables
from registry_lakehouse.cli import app
from registry_lakehouse.cli.demo import DEMO_MONTHS
from registry_lakehouse.lake.ops_tables import COST_REPORT, ERASURES, WATCH_ALERTS, WATCHED
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.synthetic.planted import PERSON_MARKER
from registry_lakehouse_tests.support.command import command, states
from registry_lakehouse_tests.support.registers import estonian

pytestmark = pytest.mark.xdist_group("demo")


def sql_rows(demo, query):
    """In this process, which spares the engine's start."""
    environment = {"REGISTRY_LAKEHOUSE_ROOT": demo.settings.root}
    done = CliRunner().invoke(
        app, ["sql", query, "--format=csv"], env=environment, catch_exceptions=False
    )
    return done.stdout.split()[1:]


def test_it_says_that_it_is_synthetic_and_its_own_example_works(demo):
    assert "synthetic" in demo.output.stdout
    example = re.search(r'registry-lakehouse sql "(.*)"', demo.output.stdout)[1]
    answer = command(demo.settings.root, "sql", example)
    assert "London" in answer.stdout
    assert "synthetic" in answer.stderr
    assert "synthetic" in command(demo.settings.root, "status").stdout


def test_its_log_has_one_line_a_source_and_a_run(demo, contracts):
    titles = re.findall(r"^\[\d+/\d+\] (.*)", demo.output.stderr, re.M)
    assert sorted(titles[: len(contracts)]) == sorted(f"landing {source}" for source in contracts)
    runs = re.search(r"(\d+) runs? in", demo.output.stdout)
    assert len(titles) == len(contracts) + (int(runs[1]) if runs else 0)


def test_every_source_is_up_to_date_and_every_table_is_as_declared(demo, contracts):
    assert states(demo.settings.root) == dict.fromkeys(contracts, "up to date")
    for table in set(all_tables(contracts)) - {ERASURES, COST_REPORT, WATCHED, WATCH_ALERTS}:
        stored = demo.table(table.full_name)
        assert set(table.column_names) <= {field.name for field in stored.schema().fields}
        assert stored.file_uris(), table.full_name


def test_most_active_companies_of_every_country_are_placed(demo, contracts):
    placed = sql_rows(
        demo,
        "SELECT country_code FROM gold.dim_company WHERE status = 'active' GROUP BY 1 "
        "HAVING avg(IF(geo_precision = 'none', 0, 1)) > 0.85 ORDER BY 1",
    )
    assert placed == contracts.countries


def test_a_second_run_starts_no_engine_and_writes_nothing(demo):
    def files():
        return {path: path.stat().st_mtime_ns for path in demo.settings.root_path.rglob("*")}

    before = files()
    again = command(demo.settings.root, "run", python=["-X", "importtime"])
    assert again.stdout == "Nothing to do.\n"
    assert not re.search(r"\| +(pyspark|pysail|dagster)\n", again.stderr)
    assert re.search(r"\| +deltalake\n", again.stderr)
    assert files() == before


_TEXT = ("string", "string_view", "ordered=0>")


def holds_a_person(path):
    if path.suffix != ".parquet":
        return PERSON_MARKER.encode() in path.read_bytes().upper()
    texts = (c for c in pq.ParquetFile(path).read().columns if str(c.type).endswith(_TEXT))
    found = (pc.match_substring(c.cast("string"), PERSON_MARKER, ignore_case=True) for c in texts)
    return any(pc.any(matches).as_py() for matches in found)


def test_no_person_gets_past_landing_but_sites_which_stop_at_bronze(demo):
    root = demo.settings.root_path
    files = (path for path in root.rglob("*") if path.is_file())
    places = {path.relative_to(root).parts[:2] for path in files if holds_a_person(path)}
    assert {place for place in places if place[0] != "landing"} == {
        ("bronze", source + stored)
        for source in ("fr_establishments", "no_workplaces")
        for stored in ("", "_changes")
    }
    assert PERSON_MARKER not in (demo.output.stdout + demo.output.stderr).upper()
    assert sql_rows(
        demo,
        "SELECT count(*) > 0 AS a, count_if(geo_precision = 'address') AS b FROM gold.dim_company "
        "WHERE is_natural_person",
    ) == ["true,0"]


def test_the_delta_logs_hold_no_id_or_name(demo):
    company = demo.rows("silver.company", "country_code = 'GB' AND is_current")
    ends = [pick(row["company_name"] for row in company) for pick in (min, max)]
    logs = "".join(log.read_text() for log in demo.settings.root_path.glob("*/*/_delta_log/*.json"))
    assert '\\"business_id\\":' not in logs
    assert not any(value in logs for value in ends)


def test_dagster_holds_every_run_with_passed_checks_and_row_counts(demo, contracts):
    home = demo.settings.root_path / "_dagster"
    with dg.DagsterInstance.from_config(str(home)) as instance:
        runs = instance.get_runs()
        newest = instance.get_latest_materialization_event(dg.AssetKey(["gold", "dim_company"]))
    registers = list(map(contracts.register, contracts.countries))
    loads = sum(1 if register.year_column else DEMO_MONTHS for register in registers)
    links = sum(register.links.has_branches for register in registers)
    # The others are the gazetteer, the groups and the site.
    assert [run.is_success for run in runs] == [True] * (loads + links + 3)
    metadata = newest.asset_materialization.metadata
    assert metadata["dagster/row_count"].value > 1000
    assert metadata["data"].value == "synthetic"
    with closing(sqlite3.connect(home / "history" / "runs" / "index.db")) as index:
        outcomes = index.execute("SELECT DISTINCT execution_status FROM asset_check_executions")
        assert outcomes.fetchall() == [("SUCCEEDED",)]


def test_every_record_in_bronze_is_merged_or_in_quarantine(demo):
    counts = {
        source: dict(
            row.split(",")
            for row in sql_rows(demo, f"SELECT _snapshot, count(*) FROM bronze.{source} GROUP BY 1")
        )
        for source in ("gb_companies", "ie_companies")
    }
    for load in demo.plan.accepted("GB") + demo.plan.accepted("IE"):
        records = int(counts[load.source][load.snapshot])
        kept_although_rejected = load.rows + load.details["quarantined"] - records
        assert 0 <= kept_although_rejected <= load.details["quarantined"]


def test_a_later_month_cleans_little(demo):
    # France is in silver/test_cost.py, since the demo follows the calendar and France may recode.
    for country in ("CZ", "FI", "GB", "IE", "LT", "LV", "NO"):
        load = demo.plan.ledger.done("silver", country)[-1]
        assert 0 < load.details["cleaned"] < 0.15 * load.rows, country


def test_it_refuses_to_spoil_a_real_lake(workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    assert "holds real data" in command(workshop.settings.root, "demo", succeeds=False).stderr


def test_an_id_is_not_taken_for_another_kind_with_the_same_digits(demo, tmp_path):
    listed = demo.rows("gold.dim_company", "country_code = 'LT' AND business_id LIKE '%1_'")
    code = listed[0]["business_id"]
    (tmp_path / "list.csv").write_text(f"company number,vat,country\n{code},,LT\n,{code},LT\n")
    registry = Registry(demo.settings.root)

    by_number, by_vat_number = registry.check(tmp_path / "list.csv").to_pylist()

    assert (by_number["business_id"], by_vat_number["business_id"]) == (code, None)
    assert by_vat_number["match"] == "not_covered"
    assert Reader(demo.settings).country_of_id("0525604-8") == "FI"
