import polars as pl
import pytest
from pyspark.errors import PySparkException

from registry_lakehouse.lake.drafts import draft
from registry_lakehouse.lake.maintenance import compact
from registry_lakehouse.lake.tables import COUNTRY_CODE, Column, Table
from registry_lakehouse.silver import first_load
from registry_lakehouse.silver.tables import company_table
from registry_lakehouse_tests.support.registers import estonian
from registry_lakehouse_tests.support.registers import estonian_code as code

EE, JAN = "ee_companies", "2026-01-04"
SOUND = [estonian(number) for number in range(1, 10)]
CODES = [code(number) for number in range(1, 10)]
FAULTY = estonian(10, ariregistri_kood="123", nimi="Vigane OÜ")


def stored_names(workshop):
    files = (workshop.settings.root_path / "silver/company").glob("country_code=*/*/*.parquet")
    return [name for file in files for name in pl.read_parquet(str(file))["company_name"]]


def test_staged_files_become_a_table_that_any_reader_opens(workshop, lake, contracts, monkeypatch):
    monkeypatch.setattr(first_load, "_ROWS_A_TURN", 4)
    loaded = workshop.load(EE, JAN, [*SOUND[:5], FAULTY, *SOUND[5:]])

    assert (loaded.details["new"], loaded.details["quarantined"]) == (9, 1)
    assert [row["business_id"] for row in workshop.rows("silver.quarantine")] == ["123"]
    assert sorted(stored_names(workshop)) == [row["nimi"] for row in SOUND]
    table = company_table(contracts.countries)
    for files in (3, 1):
        stored = workshop.table("silver.company")
        assert len(stored.file_uris()) == files
        for rows in (stored.to_pandas(), pl.read_delta(stored.table_uri)):
            assert list(rows.columns) == table.column_names
            assert sorted(rows["business_id"]) == CODES
            assert set(rows["is_current"]) == {True}
        compact(lake, table)


def test_the_table_declares_no_working_column_that_stored_files_may_hold(workshop):
    workshop.load(EE, JAN, SOUND)
    (file,) = workshop.table("silver.company").file_uris()
    undeclared = set(pl.read_parquet_schema(file)) - set(company_table(["EE"]).column_names)
    of_records = {"record_number", "first_seen", "corrupt_record"}
    assert undeclared == {*of_records, "activity_label", "updated_on", "broken"}


def test_a_first_snapshots_losing_duplicate_is_in_no_file_of_the_table(workshop):
    older = estonian(1, nimi="Vana OÜ", ettevotja_esmakande_kpv="01.01.2001")
    workshop.load(EE, JAN, [older, *SOUND])
    assert sorted(stored_names(workshop)) == [row["nimi"] for row in SOUND]


def test_a_first_snapshot_without_a_sound_row_writes_no_version(workshop):
    assert "no usable row" in workshop.load(EE, JAN, [FAULTY]).message
    assert workshop.history() == []


@pytest.mark.parametrize("note", ["bad", None])
def test_staged_files_that_break_a_constraint_are_refused(lake, note):
    columns = (COUNTRY_CODE, Column("note", "string"))
    table = Table("ops", "notes", "", columns, ("country_code",), constraints={"is": "note = 'ok'"})
    rows = lake.spark.createDataFrame([("ok",), (note,)], "note string")
    with lake.staging() as staging, pytest.raises(PySparkException, match=r"(?i)constraint"):
        draft(lake, staging, table, {"country_code": "EE"}, rows).commit()
    assert lake.read(table).isEmpty()
