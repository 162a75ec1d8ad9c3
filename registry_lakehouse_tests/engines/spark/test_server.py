"""On a Spark Connect server that is someone else's."""

import datetime as dt
import socket
import subprocess
import sys

import pytest
from pyspark.sql.connect.session import SparkSession

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.tables import Column, Table
from registry_lakehouse.query.sql import run_sql
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.engines.jvm import UNHELPFUL_DEFAULTS
from registry_lakehouse_tests.engines.lakes import Cli

CHARTERS = Table("gold", "charter", "", (Column("name", "string"), Column("granted", "date")))
SKINNERS = {"name": "Skinners", "granted": dt.date(1327, 3, 1)}


def ask(lake, query):
    return [row for piece in run_sql(lake.settings, query) for row in piece.to_pylist()]


def add_skinners(lake):
    rows = lake.spark.createDataFrame([tuple(SKINNERS.values())], CHARTERS.ddl)
    with lake.staging() as staging:
        lake.append(CHARTERS, staging.checkpoint(rows))


def test_a_session_overrides_the_servers_defaults(on_server, server):
    plain = SparkSession.builder.remote(server.url).create()
    for key, value in UNHELPFUL_DEFAULTS.items():
        assert plain.conf.get(key) == value != on_server.spark.conf.get(key)
    plain.stop()


def test_sql_leaves_the_servers_own_table_of_the_same_name_alone(on_server):
    add_skinners(on_server)
    spark = on_server.spark
    spark.sql("CREATE DATABASE IF NOT EXISTS gold")
    spark.sql("CREATE TABLE gold.charter USING parquet AS SELECT 'theirs' AS name")
    try:
        assert ask(on_server, "SELECT * FROM gold.charter") == [SKINNERS]
        assert ask(on_server, "SHOW TABLES IN gold") == [
            {"namespace": "gold", "tableName": "charter"}
        ]
        assert ask(on_server, "SHOW TABLES IN bronze") == []
        described = ask(on_server, "DESCRIBE gold.charter")
        assert [row["col_name"] for row in described] == ["name", "granted"]
        with pytest.raises(LakehouseError, match="only reads"):
            ask(on_server, "WITH a AS (SELECT 1) INSERT INTO gold.charter SELECT 'x', NULL")
        with pytest.raises(LakehouseError, match=r"This lake has: gold\.charter"):
            ask(on_server, "SELECT * FROM gold.nothing")
        assert small_result(spark.table("gold.charter")) == [{"name": "theirs"}]
        assert ask(on_server, "SELECT count(*) AS n FROM gold.charter") == [{"n": 1}]
    finally:
        spark.sql("DROP TABLE gold.charter")


def test_a_date_before_1582_is_the_same_day_whichever_engine_wrote_it(on_server):
    embedded = open_lake(Settings(root=on_server.settings.root))
    add_skinners(embedded)
    add_skinners(on_server)
    assert small_result(on_server.read(CHARTERS)) == [SKINNERS] * 2
    assert small_result(embedded.read(CHARTERS)) == [SKINNERS] * 2
    assert read_rows(on_server.root, CHARTERS) == [SKINNERS] * 2


def test_a_process_whose_server_has_gone_ends_without_retrying():
    script = """
from concurrent.futures import wait
from pysail.spark import SparkConnectServer
from registry_lakehouse.lake.engines.spark import _remote_session
server = SparkConnectServer()
server.start()
session = _remote_session("sc://%s:%d" % server.listening_address)
session.range(1).count()
# PySpark releases a result in the background. The server goes after that.
wait(list(session.client._release_futures))
server.stop()
"""
    # PySpark's own retries last ten minutes.
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_a_server_that_does_not_answer_is_one_line_without_the_token(tmp_path, estonia):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        lake = Cli(tmp_path).land(estonia)
        message = lake.on("spark", spark_remote=f"sc://{address}/;token=hunter2").refusal("run")
    assert f"No Spark Connect server answers at {address}" in message
    assert "hunter2" not in message
