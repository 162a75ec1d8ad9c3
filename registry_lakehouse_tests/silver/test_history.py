import datetime as dt
import random

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from registry_lakehouse.lake.engines import embedded
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.tables import company_table
from registry_lakehouse_tests.support.registers import british, estonian
from registry_lakehouse_tests.support.registers import estonian_code as code

EE = "ee_companies"
JAN, FEB, MAR = "2026-01-04", "2026-02-04", "2026-03-04"
# Unchanged rows that keep a snapshot above 80% of the one before.
CROWD = [estonian(number) for number in range(100, 130)]
FEW = f"business_id < '{code(100)}'"


@pytest.fixture(params=["MERGE", "WRITE"])
def operation(request, monkeypatch):
    """Both ways of committing: the MERGE, and the rewrite that large countries get on Sail."""
    if request.param == "WRITE":
        monkeypatch.setattr(embedded, "LARGEST_MERGE_TARGET", 0)
    return request.param


def test_new_changed_left_and_returned_companies(workshop, operation):
    workshop.load(EE, JAN, [estonian(1), estonian(2), estonian(3), *CROWD])
    second = workshop.load(EE, FEB, [estonian(1, nimi="Uus OÜ"), estonian(3), estonian(4), *CROWD])
    third = workshop.load(EE, MAR, [estonian(1, nimi="Uus OÜ"), estonian(2), estonian(4), *CROWD])

    assert workshop.history("end_reason", "status", "closure_date", where=FEW) == [
        (code(1), JAN, FEB, "changed", "active", None),
        (code(1), FEB, None, None, "active", None),
        (code(2), JAN, FEB, "left", "active", None),
        (code(2), MAR, None, None, "active", None),
        (code(3), JAN, MAR, "left", "active", None),
        (code(4), FEB, None, None, "active", None),
    ]
    kinds = ("new", "changed", "left", "returned")
    assert [second.details[kind] for kind in kinds] == [1, 1, 1, 0]
    assert [third.details[kind] for kind in kinds] == [0, 0, 1, 1]


def test_changes_that_fill_many_batches_are_merged(lake, operation):
    """Only from about this size does the engine mix rows that open and close versions."""
    size = 150_000
    history = History(lake, company_table(["EE"]), "EE")
    for date in map(dt.date.fromisoformat, (JAN, FEB)):
        values = {c.name: F.lit(None).cast(c.type) for c in history.table.columns} | {
            "country_code": F.lit("EE"),
            "company_key": F.col("id"),
            "business_id": F.col("id").cast("string"),
            "company_name": F.sha2(F.col("id").cast("string"), 512),
            "status": F.lit("active"),
            "hash_diff": F.col("id") * 12 + date.month,
            "valid_from": F.lit(date),
        }
        with lake.staging() as staging:
            rows = staging.checkpoint(lake.spark.range(size).withColumns(values))
            counts = history.merge(history.difference(rows, rows.limit(0), date, staging))

    assert counts == {"changed": size}
    versions = history.versions().groupBy(F.col("valid_from").cast("string"), "end_reason").count()
    assert sorted(map(tuple, versions.collect())) == [(JAN, "changed", size), (FEB, None, size)]


def test_a_respelling_opens_no_version_and_writes_nothing(workshop):
    workshop.load(EE, JAN, [estonian(1, nimi="Kala ja Pojad OÜ")])
    before = workshop.table("silver.company").version()
    respelled = estonian(1, nimi=" Kala  ja\u00a0Pojad OÜ", ettevotja_esmakande_kpv="2014-11-17")
    workshop.load(EE, FEB, [respelled])
    assert workshop.history() == [(code(1), JAN, None)]
    assert workshop.table("silver.company").version() == before


def test_a_value_that_moves_to_the_next_column_is_a_change(workshop):
    workshop.load("gb_companies", JAN, [british(1, **{"RegAddress.PostTown": "DURHAM"})])
    workshop.load("gb_companies", FEB, [british(1, **{"RegAddress.County": "DURHAM"})])
    assert workshop.history("city", "county") == [
        ("00000001", JAN, FEB, "DURHAM", None),
        ("00000001", FEB, None, None, "DURHAM"),
    ]


def test_a_rejected_row_keeps_its_last_good_version(workshop):
    workshop.load(EE, JAN, [estonian(1), *CROWD])
    entry = workshop.load(EE, FEB, [f"Firma 1 OÜ;{code(1)};Osaühing", *CROWD])
    assert entry.details["quarantined"] == 1
    assert workshop.history(where=FEW) == [(code(1), JAN, None)]


def test_a_corrected_file_undoes_the_load_that_it_replaces(workshop):
    workshop.load(EE, JAN, [estonian(1), estonian(2), estonian(3), *CROWD])
    workshop.load(EE, FEB, [estonian(1, nimi="Viga"), estonian(3), estonian(9), "x;y", *CROWD])
    workshop.load(EE, FEB, [estonian(1), estonian(2), estonian(3, nimi="Uus"), *CROWD])
    assert workshop.history("end_reason", where=FEW) == [
        (code(1), JAN, None, None),
        (code(2), JAN, None, None),
        (code(3), JAN, FEB, "changed"),
        (code(3), FEB, None, None),
    ]
    assert workshop.rows("silver.quarantine") == []


def test_the_only_snapshot_can_be_corrected(workshop):
    workshop.load(EE, JAN, [estonian(1, nimi="Viga")])
    workshop.load(EE, JAN, [estonian(1, nimi="Õige")])
    assert workshop.history("company_name") == [(code(1), JAN, None, "Õige")]


def test_a_merge_is_one_commit_that_leaves_closed_versions_and_other_countries_alone(
    workshop, operation
):
    workshop.load("gb_companies", JAN, [british(1)])
    workshop.load(EE, JAN, [estonian(1), estonian(2)])
    workshop.load(EE, FEB, [estonian(1, nimi="Teine"), estonian(2)])
    before = workshop.table("silver.company")
    kept = {f for f in before.file_uris() if "country_code=EE/is_current=true" not in f}

    workshop.load(EE, MAR, [estonian(1, nimi="Kolmas"), estonian(2)])

    after = workshop.table("silver.company")
    assert len(kept) == 2
    assert kept < set(after.file_uris())
    assert after.version() == before.version() + 1
    assert next(after.history(1))["operation"] == operation


def test_history_as_of_each_date_equals_what_each_snapshot_said(workshop, operation):
    chance, said = random.Random(7), {}
    for month in range(1, 6):
        date = dt.date(2026, month, 4)
        names = {n: chance.choice("AB") for n in range(1, 13) if chance.random() < 0.7}
        said[date] = {code(n): name for n, name in names.items()}
        workshop.load(EE, str(date), [*(estonian(n, nimi=v) for n, v in names.items()), *CROWD])
    versions = workshop.rows("silver.company", FEW)
    for date, expected in said.items():
        valid = [v for v in versions if v["valid_from"] <= date < (v["valid_to"] or dt.date.max)]
        assert sorted((v["business_id"], v["company_name"]) for v in valid) == sorted(
            expected.items()
        )


def test_constraints_refuse_rows_that_would_break_the_model(workshop, lake, contracts):
    workshop.load(EE, JAN, [estonian(1)])
    table = company_table(contracts.countries)
    day = dt.date.fromisoformat(JAN)
    faults = [
        ("known_country", {"country_code": "XX"}),
        ("known_status", {"status": "dormant"}),
        ("known_status", {"status": None}),
        ("interval_order", {"valid_to": day, "is_current": False}),
        ("current_is_open", {"valid_to": day + dt.timedelta(1)}),
        ("current_is_open", {"is_current": False}),
        ("nace_shape", {"nace_code": "0311", "nace_revision": "2"}),
        ("nace_shape", {"nace_code": "03.11"}),
    ]
    for constraint, values in faults:
        row = lake.read(table).withColumns({name: F.lit(v) for name, v in values.items()})
        with pytest.raises(PySparkException, match=constraint):
            lake.append(table, row)
    assert len(workshop.history()) == 1
