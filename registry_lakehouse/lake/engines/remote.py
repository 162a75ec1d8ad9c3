"""Reaching a Spark Connect server that someone else runs."""

import atexit
import os
import threading
import time
from contextlib import suppress

import grpc
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.connect.client import DefaultChannelBuilder

from registry_lakehouse.errors import LakehouseError, describe
from registry_lakehouse.lake import delta
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.ops import write_rows
from registry_lakehouse.lake.staging import staging_folder
from registry_lakehouse.lake.tables import Column, Table
from registry_lakehouse.settings import ENV_PREFIX

_CONNECT_TIMEOUT_SECONDS = 10
_HEARTBEAT_SECONDS = 240
_PROBE = Table("ops", "probe", "Shows that a server sees the root.", (Column("n", "int"),))


def wait_for_server(url: str) -> None:
    """Fail within seconds if no server answers, where PySpark would retry for ten minutes."""
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    try:
        address = DefaultChannelBuilder(url)
    except (PySparkException, ValueError):
        # The URL may hold a token, and so may PySpark's message.
        raise LakehouseError(
            f"{ENV_PREFIX}SPARK_REMOTE is no Spark Connect URL. Write it as sc://host:15002."
        ) from None
    with address.toChannel() as channel:
        try:
            grpc.channel_ready_future(channel).result(_CONNECT_TIMEOUT_SECONDS)
        except grpc.FutureTimeoutError:
            raise LakehouseError(
                f"No Spark Connect server answers at {address.endpoint}. Start it, or correct "
                f"{ENV_PREFIX}SPARK_REMOTE."
            ) from None


def keep_alive(session: SparkSession) -> None:
    """Ping the server, so that it keeps the session while a large file is decoded."""

    def beat() -> None:
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            # The next real query reports a lost server.
            with suppress(PySparkException):
                session.conf.get("spark.sql.session.timeZone")

    threading.Thread(target=beat, daemon=True).start()


def stop_at_exit(session: SparkSession) -> None:
    def stop() -> None:
        # With the server gone, PySpark would keep the process for ten minutes of retries.
        session.client.set_retry_policies([])
        session.stop()

    atexit.register(stop)


def check_sees_root(lake: Lake, advice: str) -> None:
    """Fail unless the server reads the same files under the root as this process."""
    with staging_folder(lake.root) as folder:
        write_rows(folder, _PROBE, [{"n": 1}])
        location = lake.uri(delta.table_path(folder, _PROBE))
        try:
            # Spark Connect reports a missing path only when rows are fetched.
            # pyspark-lint: allow collect: the probe has one row
            lake.spark.read.format("delta").load(location).toArrow()
        except PySparkException as error:
            raise LakehouseError(
                f"The server cannot read Delta tables at {lake.uri(lake.root)}. {advice} "
                f"It said: {describe(error)}"
            ) from None
