import logging
import tempfile
from dataclasses import replace
from pathlib import PureWindowsPath

import pytest
from pydantic import ValidationError
from pyspark.errors import PySparkException

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.drafts import draft
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.engines.sail_paths import sail_location
from registry_lakehouse.lake.engines.spark import SparkLake
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.ops import read_rows, write_rows
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.tables import COUNTRY_CODE, Column, Table
from registry_lakehouse.settings import Settings

NOTES = Table("ops", "notes", "", (Column("note", "string"),))


def test_a_root_with_spaces_and_accents_holds_its_own_tables(tmp_path):
    lake = open_lake(Settings(root=str(tmp_path / "Mes données #1")))
    lake.append(NOTES, lake.spark.createDataFrame([("a",)], NOTES.ddl))
    assert read_rows(lake.root, NOTES) == [{"note": "a"}]
    assert [path.name for path in tmp_path.iterdir()] == ["Mes données #1"]


def test_a_location_on_windows_has_forward_slashes_and_needs_no_link(lake):
    assert sail_location(PureWindowsPath(r"C:\data\my_lake")) == "file:///C:/data/my_lake"
    for kind in (Lake, SparkLake):
        path = PureWindowsPath(r"C:\my lake\gold")
        assert kind.uri(SparkLake(lake.spark, lake.settings), path) == "C:/my lake/gold"


@pytest.mark.parametrize("root", [r"C:\Users\José\lake", r"C:\PROGRA~1", r"\\server\share\lake"])
def test_a_windows_root_that_sail_would_misplace_is_refused(root):
    with pytest.raises(LakehouseError, match="folder on a drive"):
        sail_location(PureWindowsPath(root))


def test_a_link_is_not_made_in_a_folder_that_sail_would_misplace_too(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "my temp"))
    with pytest.raises(LakehouseError, match="TMPDIR"):
        open_lake(Settings(root=str(tmp_path / "my lake")))


@pytest.mark.parametrize("root", ["lake%20one", "lake[1]", "gs://bucket"])
def test_a_root_that_cannot_work_is_refused(root):
    with pytest.raises(ValidationError):
        Settings(root=root)


def test_a_table_gains_the_columns_that_a_later_release_declares(lake):
    write_rows(lake.root, NOTES, [{"note": "old"}])
    wider = replace(NOTES, columns=(*NOTES.columns, Column("size", "int")))
    assert [row.asDict() for row in lake.read(wider).collect()] == [{"note": "old", "size": None}]


def test_an_empty_result_keeps_its_columns_through_staging(lake):
    with lake.staging() as staging:
        kept = staging.checkpoint(lake.spark.range(5).where("id > 9"))
        assert (kept.columns, kept.count()) == (["id"], 0)


def test_many_small_writes_lose_nothing_when_they_are_compacted(settings):
    for number in range(45):
        write_rows(settings.root_path, NOTES, [{"note": f"{number:02}"}])
    notes = sorted(row["note"] for row in read_rows(settings.root_path, NOTES))
    assert notes == [f"{number:02}" for number in range(45)]


def test_a_reader_replays_few_commits_of_a_table_that_is_replaced_daily(lake):
    table = replace(NOTES, columns=(*NOTES.columns, COUNTRY_CODE), partition_by=("country_code",))
    for day in range(12):
        with lake.staging() as staging:
            rows = lake.spark.createDataFrame([(str(day),)], NOTES.ddl)
            draft(lake, staging, table, {"country_code": "EE"}, rows).commit()
    assert list((lake.root / "ops/notes/_delta_log").glob("*.checkpoint.parquet"))
    assert [row.note for row in lake.read(table).collect()] == ["11"]


def test_free_text_cannot_go_into_a_predicate():
    with pytest.raises(ValueError, match="only codes"):
        matching(country_code="EE' OR '1'='1")


def test_an_engines_fault_logs_no_stack_trace_once_dagster_enables_every_logger(
    lake, monkeypatch, caplog
):
    monkeypatch.setattr(logging.getLogger("pyspark.sql.connect.logging"), "disabled", False)
    with pytest.raises(PySparkException):
        lake.spark.sql("SELECT * FROM nowhere").collect()
    assert caplog.messages == []
