"""What leaves the lake, from the gold in `gold.three_countries`."""

import datetime as dt
import json

import pytest

from registry_lakehouse.lake.ledger import Ledger, Step
from registry_lakehouse.planning.editions import MONTHS_SHOWN, site_contents
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.publish.gold import (
    add_month,
    release_files,
    rows_of,
    three_countries,
    town,
    uneven_countries,
)

pytestmark = pytest.mark.xdist_group("release")

# Whole numbers that count no companies.
NOT_COUNTS = {"year", "cohort_year", "years", "town", "town_population"}
NOT_COUNTS |= {"latitude_steps", "longitude_steps", "points_a_degree", "stale_after_days"}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    settings = Settings(root=str(tmp_path_factory.mktemp("gold")))
    three_countries(settings)
    return settings


@pytest.fixture(scope="module")
def files(made):
    return release_files(made)


def table(files, name, *columns, part=None):
    return [tuple(row[column] for column in columns) for row in rows_of(files[name], part)]


def whole_numbers(value, name=None):
    if isinstance(value, dict):
        if "columns" in value:
            value = [dict(zip(value["columns"], row, strict=True)) for row in value["rows"]]
        else:
            for key, inner in value.items():
                yield from whole_numbers(inner, key)
    if isinstance(value, list):
        for inner in value:
            yield from whole_numbers(inner, name)
    elif type(value) is int and name not in NOT_COUNTS:
        yield name, value


def test_links_are_counted_by_home_and_small_counts_are_withheld(files):
    columns = ("home_country_code", "links", "exact", "likely")
    assert table(files, "NO/links.json", *columns) == [
        ("EE", "<5", "<5", "<5"),
        ("IE", 25, 25, "<5"),
    ]
    assert table(files, "EE/links.json", *columns) == [("IE", 0, 0, 0), ("NO", 0, 0, 0)]
    assert table(files, "IE/links.json", *columns) == []
    assert "Ireland" in json.loads(files["NO/links.json"])["credit"]


def test_every_count_in_every_file_is_rounded(files):
    documents = (json.loads(content) for name, content in files.items() if name.endswith("json"))
    counts = [found for document in documents for found in whole_numbers(document)]
    assert len(counts) > 100
    assert [(name, count) for name, count in counts if count % 5] == []


def test_no_name_id_or_inner_key_leaves(files):
    data = b"".join(content for name, content in files.items() if name[:2].isupper())
    assert b"Killybegs" in data
    assert not any(secret in data for secret in (b"SECRET", b"987654", b"inner key"))


def test_every_data_file_carries_its_credit_date_and_synthetic_label(files):
    irish = [json.loads(content) for name, content in files.items() if "IE/2026-02/" in name]
    assert {(each["snapshot_date"], each["synthetic"]) for each in irish} == {("2026-02-03", True)}
    assert all("Companies Registration Office" in each["credit"] for each in irish)


def test_the_same_gold_gives_the_same_bytes(made, files):
    assert release_files(made) == files


def test_towns_are_at_their_points_with_small_counts_withheld(files):
    features = json.loads(files["IE/2026-02/towns.geojson"])["features"]
    assert [
        (*f["geometry"]["coordinates"], *list(f["properties"].values())[-2:]) for f in features
    ] == [
        (-6.3, 53.3, 1005, 900),
        (-8.4, 54.6, 60, 60),
        (-8.6, 52.1, 15, 15),
        (-10.4, 52.1, "<5", "<5"),
    ]


def test_a_quotient_comes_from_rounded_counts_and_needs_a_large_enough_town(files):
    columns = "town", "active_companies", "location_quotient", "per_1000_inhabitants"
    assert table(files, "IE/2026-02/industries/03.json", *columns) == [
        (0, 5, pytest.approx((5 / 1005) / (55 / 1085), rel=1e-3), pytest.approx(0.01)),
        (1, 35, pytest.approx((35 / 60) / (55 / 1085), rel=1e-3), 28),
        (2, 15, None, None),
    ]
    assert table(files, "IE/2026-02/industry_hubs.json", "nace_code") == [
        ("03",),
        ("03.11",),
        ("47",),
    ]


def test_a_survival_curve_says_nothing_of_a_small_cohort(files):
    columns = "cohort_year", "nace_section", "years", "survivors", "survival_rate"
    assert table(files, "IE/2026-02/cohort_survival.json", *columns) == [
        (2015, "all", 1, 95, 0.9048),
        (2015, "A", 1, "<5", "withheld"),
        (2015, "G", 1, 95, 0.9048),
        (2015, "all", 2, 70, 0.6667),
        (2015, "A", 2, "<5", "withheld"),
        (2015, "G", 2, 70, 0.6667),
        (2016, "all", 1, "<5", "withheld"),
    ]


def test_jobs_are_a_range_and_one_employers_jobs_are_withheld(files):
    columns = "region", "nace_section", "jobs_low", "jobs_high"
    assert table(files, "NO/2026-02/employment.json", *columns)[:4] == [
        ("Troms", "A", 205, 345),
        ("Troms", "C", 1000, None),
        ("Troms", "D", "withheld", "withheld"),
        ("Troms", "all", 2020, None),
    ]


def test_what_a_register_does_not_tell_is_null_and_its_coverage_says_why(files):
    columns = "liquidation_rate", "insolvency_rate", "strike_off_rate"
    assert table(files, "EE/2026-02/distress.json", *columns)[0] == (0.02353, 0, None)
    survival = json.loads(files["EE/2026-02/cohort_survival.json"])
    assert (survival["coverage"], survival["rows"]) == ("excluded", [])
    assert "only live units" in survival["reason"]


def test_quality_counts_are_withheld_and_precision_is_of_active_companies(files):
    name = "IE/2026-02/quality.json"
    assert dict(table(files, name, "stage", "rows", part="stages"))["quarantine"] == "<5"
    assert table(files, name, "failed_rows", "share", "outcome", part="rules") == [
        ("<5", "withheld", "broken"),
        (0, None, "not_known"),
    ]
    placed = dict(table(files, name, "geo_precision", "active_companies", part="precisions"))
    assert placed == {"address": 0, "postcode": 0, "district": 0, "town": 1080, "none": "<5"}


def test_only_divisions_that_kept_their_meaning_are_added_across_revisions(settings):
    uneven_countries(settings)
    files = release_files(settings)
    columns = "town", "nace_revision", "active_companies", "active_in_town", "location_quotient"
    assert table(files, "NO/2026-01/industries/03.json", *columns) == [
        (0, None, 45, 85, pytest.approx((45 / 85) / (45 / 325), rel=1e-3))
    ]
    assert table(files, "NO/2026-01/industries/47.json", *columns) == [
        (0, "2", 30, 60, pytest.approx((30 / 60) / (90 / 200), rel=1e-3)),
        (0, "2.1", 10, 20, None),
        (1, "2", 60, 140, pytest.approx((60 / 140) / (90 / 200), rel=1e-3)),
        (1, "2.1", 100, 100, pytest.approx((100 / 100) / (110 / 125), rel=1e-3)),
    ]
    documents = (json.loads(content) for name, content in files.items() if name[:2].isupper())
    counts = [found for document in documents for found in whole_numbers(document)]
    assert [(name, count) for name, count in counts if count % 5] == []


def test_every_hotspot_is_published_however_many_there_are(settings):
    hotspots = [{"address": f"{n} MILL ROAD", "active_companies": 50 + n} for n in range(2000)]
    towns = [town("IE-1", "Dublin", 53.3, -6.3, 3_000_000)]
    add_month(settings, "IE", "2026-01-03", map_by_town=towns, address_hotspots=hotspots)
    counts = table(release_files(settings), "IE/2026-01/address_hotspots.json", "active_companies")
    assert (len(counts), counts[0], counts[-1]) == (2000, (2050,), (50,))


def record_month(month, gold="done"):
    of_month = {"country_code": "EE", "month": month, "inputs": "", "fingerprint": ""}
    load = Step(stage="silver", snapshot_date=month, **of_month).ended("done")
    return [load, *([Step(stage="gold", **of_month).ended(gold)] if gold else [])]


def test_only_the_newest_months_whose_gold_is_whole_are_shown(settings):
    ledger = Ledger(settings.root_path)
    months = [dt.date(year, month, 1) for year in (2024, 2025) for month in range(1, 13)]
    ledger.record(*(entry for month in months for entry in record_month(month)))
    ledger.record(*record_month(months[-1], "failed"), *record_month(months[-2], None))

    shown = [edition.month for edition in site_contents(ledger, ["EE"]).editions]

    assert shown == months[-2 - MONTHS_SHOWN : -2]
