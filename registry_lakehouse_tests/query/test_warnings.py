"""An answer says when it is out of date, and what the lake does not know."""

import datetime as dt
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from registry_lakehouse.api import LakehouseError, Registry, save
from registry_lakehouse.lake.ledger import Ledger, Step
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import warnings_of
from registry_lakehouse_tests.query.answers import picked, records
from registry_lakehouse_tests.query.rows import SEPTEMBER, STEADY, SWITCHER
from registry_lakehouse_tests.support.registers import british, french_site

pytestmark = pytest.mark.xdist_group("questions")

OVERDUE = "The data of NO is overdue: it describes 2025-09-04"
NO_ACTIVITIES = "The side file ee_activities, which gives activity codes, was not loaded"


def test_data_is_overdue_once_it_is_older_than_its_contract_allows(registry):
    def warning(days):
        answer = registry.check([STEADY], country="NO", as_of=SEPTEMBER + dt.timedelta(days))
        return picked(answer, "data_warning")[0]

    assert warning(45) is None
    assert "overdue: it describes 2025-09-04, 46 days earlier" in warning(46)


def test_a_file_of_many_years_is_as_old_as_its_last_year(settings):
    today = dt.datetime.now(dt.UTC).date()
    load = Step(stage="silver", country_code="ES", snapshot_date=today, inputs="", fingerprint="")
    sizes = {"2021-01-01": 1, "2022-01-01": 1}
    Ledger(settings.root_path).record(load.ended("done", details={"sizes": sizes}))

    (reason,) = why_outdated(Reader(settings), "ES", None)

    assert reason.startswith("The yearly data of ES is overdue: it describes 2022-01-01")


def test_a_blocked_newer_snapshot_is_told_until_a_later_one_loads(workshop):
    today = dt.datetime.now(dt.UTC).date()
    first, second, third = (today - dt.timedelta(days) for days in (3, 2, 1))
    companies = [british(number) for number in range(1, 11)]
    registry = Registry(workshop.settings.root)

    def warning(as_of=None):
        return picked(registry.check([1], country="GB", as_of=as_of), "data_warning")[0]

    workshop.load("gb_companies", str(first), companies)
    assert workshop.load("gb_companies", str(second), companies[:1]).outcome == "blocked"
    assert f"A newer snapshot of GB, of {second}, is blocked" in warning()
    assert warning(first) is None
    workshop.load("gb_companies", str(third), companies)
    assert warning() is None


def test_show_carries_the_warning_in_each_format(ask):
    for output_format in ("table", "csv", "json"):
        assert OVERDUE in ask("show", "NO", STEADY, f"--format={output_format}").stdout


def test_every_saved_file_carries_the_warning(registry, tmp_path):
    answer = registry.check([STEADY], country="NO")
    for kind in ("csv", "json", "geojson", "parquet", "xlsx"):
        save(answer, tmp_path / f"out.{kind}")

    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    assert OVERDUE in book.get_sheet_by_name("Warnings").to_python()[0][0]
    assert OVERDUE in records((tmp_path / "out.csv").read_text())[0]["data_warning"]
    assert OVERDUE in (tmp_path / "out.json.warnings.txt").read_text()
    assert OVERDUE in json.loads((tmp_path / "out.geojson").read_text())["warnings"][0]
    assert OVERDUE in warnings_of(pq.read_schema(tmp_path / "out.parquet"))

    save(pa.table({"id": ["1"]}), tmp_path / "out.json")
    assert not (tmp_path / "out.json.warnings.txt").exists()


@pytest.mark.parametrize(
    ("filters", "reason"),
    [
        ({"country": "EE", "nace": "F"}, NO_ACTIVITIES),
        ({"country": "GB", "nace": "F"}, "This file has no activity codes"),
        ({"country": "GB", "max_employees": 5}, "The register does not publish headcounts"),
        ({"country": "GB", "status": "closed"}, "The register does not publish closed units"),
        (
            {"country": "GB", "status": "insolvency"},
            "This file has no companies that are insolvent",
        ),
        ({"country": "EE", "postcode": "1"}, "This file has no postcodes"),
        ({"country": "EE", "town": "Tartu"}, "This file has no town names"),
        ({"country": "GB", "near": (51, 0), "radius_km": 9}, "has not placed"),
    ],
)
def test_a_filter_on_what_the_lake_does_not_know_is_refused(registry, filters, reason):
    with pytest.raises(
        LakehouseError, match=f"cannot be answered for {filters['country']}.*{reason}"
    ):
        registry.export(**filters)


def test_a_status_that_is_only_absent_is_an_empty_answer(registry):
    assert picked(registry.export(country="NO", status="liquidation"), "business_id") == []


def test_countries_that_cannot_answer_are_named_beside_those_that_can(ask):
    done = ask("export", "--country=NO,EE", "--nace=A")

    assert sorted(row["business_id"] for row in records(done.stdout)) == [STEADY, SWITCHER]
    assert f"--nace cannot be answered for EE. {NO_ACTIVITIES}" in done.stderr
    assert "--nace can match few in NO. Only 2 of 9 have a value in nace_code." in done.stderr


def test_a_change_that_cannot_be_seen_is_refused_or_named(registry):
    with pytest.raises(LakehouseError, match=f"`activity_changed` cannot be seen.*{NO_ACTIVITIES}"):
        registry.changes("EE", change="activity_changed")

    warnings = warnings_of(registry.changes("EE").schema)
    assert "`moved` cannot be seen" in warnings
    assert "`renamed`" not in warnings


def test_an_empty_column_is_explained_only_if_it_is_empty_for_all(registry):
    assert "Not known for GB: nace_code. This file has no activity codes." in warnings_of(
        registry.check([1], country="GB").schema
    )
    assert not any("postal_code" in line for line in registry.show("GB", "5").warnings)


def test_a_register_without_names_or_gazetteer_says_so(workshop):
    workshop.load("fr_establishments", "2026-01-02", [french_site(1)])
    registry = Registry(workshop.settings.root)

    with pytest.raises(LakehouseError, match=r"No name in FR .* side file fr_legal_units"):
        registry.search("societe")
    with pytest.raises(LakehouseError, match="The gazetteer is not loaded"):
        registry.export(near=(46, 3), radius_km=5)


def test_the_rows_give_the_reasons_that_gold_gives(registers, monkeypatch):
    reader = Reader(registers.settings)
    fields = ["nace_code", "postal_code", "closure_date", "is_dormant", "county"]
    assert reader.field_coverage("NO", SEPTEMBER)
    counted = Coverage(reader, "NO", SEPTEMBER).explain_empty(fields)

    monkeypatch.setattr(reader, "field_coverage", lambda *_: {})

    assert Coverage(reader, "NO", SEPTEMBER).explain_empty(fields) == counted
    assert len(counted) == 3
