"""Faults that have cost others a production run, on every way that a table can be stored."""

import datetime as dt
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import pytest
from deltalake import DeltaTable
from pyspark.errors import PySparkException

from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.engines.databricks import CatalogLake
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.tables import Column, Table
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.forks import FORKS

LOCATION = Table(
    "silver",
    "location",
    "It's a table whose name is a keyword.",
    (Column("location", "string"), Column("since", "date")),
    cluster_by=("location",),
    constraints={"known": "location IS NOT NULL AND location IN ('here', 'there')"},
)


def lake_of(kind, root, url):
    if kind == "embedded":
        return open_lake(Settings(root=str(root)))
    on_spark = Settings(root=str(root), engine="spark", spark_remote=url)
    lake = open_lake(on_spark.model_copy(update={"clustering": kind == "clustered"}))
    if kind != "catalog":
        return lake
    # Databricks' own client cannot be installed here. It has a suite of its own.
    catalog = {"databricks_catalog": "spark_catalog", "databricks_volume": str(root)}
    lake = CatalogLake(lake.spark, Settings(root=str(root), engine="databricks", **catalog))
    lake.spark.sql("CREATE SCHEMA IF NOT EXISTS silver")
    return lake


@pytest.fixture(params=["embedded", "plain", "clustered", "catalog"])
def kind(request):
    return request.param


@pytest.fixture
def lake(kind, tmp_path, server):
    lake = lake_of(kind, tmp_path, server.url)
    yield lake
    lake.drop(LOCATION)


def first_commit(lake, kind, server):
    folder = server.warehouse / "silver.db" if kind == "catalog" else lake.root / "silver"
    return DeltaTable(str(folder / "location"), version=0)


def add(lake, table, location):
    lake.append(table, lake.spark.createDataFrame([(location, dt.date(1327, 1, 1))], table.ddl))


def create_at_once(kind, root, url, barrier):
    lake = lake_of(kind, root, url)
    barrier.wait(300)
    lake.ensure(LOCATION)


def test_two_processes_that_create_the_same_table_at_once_both_get_it(lake, kind, server):
    with FORKS.Manager() as manager, ProcessPoolExecutor(2, FORKS) as pool:
        arguments = kind, str(lake.root), server.url, manager.Barrier(2)
        for creation in [pool.submit(create_at_once, *arguments) for _ in range(2)]:
            creation.result()
    # Constraints are there from the first commit, so no crash can come before them.
    assert "delta.constraints.known" in first_commit(lake, kind, server).metadata().configuration
    add(lake, LOCATION, "here")
    assert small_result(lake.read(LOCATION)) == [{"location": "here", "since": dt.date(1327, 1, 1)}]


def test_a_table_that_a_crash_left_without_constraints_gets_them(lake):
    lake.ensure(replace(LOCATION, columns=LOCATION.columns[:1], constraints={}))
    with pytest.raises(PySparkException, match=r"(?i)constraint"):
        add(lake, LOCATION, "nowhere")
    assert lake.read(LOCATION).count() == 0


def test_a_table_that_was_never_written_reads_as_empty_when_rows_are_fetched(lake):
    assert small_result(lake.read(LOCATION)) == []
    with lake.staging() as staging:
        kept = staging.checkpoint(lake.read(LOCATION))
        assert (kept.columns, small_result(kept)) == (["location", "since"], [])


def test_a_table_and_a_column_named_location_work_in_history_queries(lake, kind):
    def ask(query):
        return small_result(lake.spark.sql(lake.resolve_names(query)))

    add(lake, LOCATION, "here")
    moves = lake.spark.createDataFrame([("here", "there")], "location string, moved string")
    lake.merge(
        LOCATION,
        moves,
        "ON target.location = source.location WHEN MATCHED THEN UPDATE SET location = source.moved",
    )
    assert ask("SELECT location.location FROM silver.location") == [{"location": "there"}]
    assert ask("SELECT location FROM silver.location VERSION AS OF 1") == [{"location": "here"}]
    # Sail has no DESCRIBE HISTORY.
    if kind != "embedded":
        assert ask("DESCRIBE HISTORY silver.location")[0]["operation"] == "MERGE"
