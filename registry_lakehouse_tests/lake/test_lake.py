import logging
from dataclasses import replace

import pytest
from pydantic import ValidationError
from pyspark.errors import PySparkException

from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.ops import read_rows, write_rows
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.tables import Column, Table
from registry_lakehouse.settings import Settings

NOTES = Table("ops", "notes", "", (Column("note", "string"),))


def test_a_root_with_spaces_and_accents_holds_its_own_tables(tmp_path):
    lake = open_lake(Settings(root=str(tmp_path / "Mes données #1")))
    lake.append(NOTES, lake.spark.createDataFrame([("a",)], NOTES.ddl))
    assert read_rows(lake.root, NOTES) == [{"note": "a"}]
    assert [path.name for path in tmp_path.iterdir()] == ["Mes données #1"]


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
