"""Sail: a Spark Connect server inside this process."""

import atexit
import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import cast

import psutil
from pysail.spark import SparkConnectServer
from pyspark.errors import PySparkException
from pyspark.sql import DataFrameWriter, SparkSession
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession as ConnectSession
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.engines import SESSION_CONF
from registry_lakehouse.lake.engines.sail_paths import is_plain, sail_location
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import literal
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.s3 import s3_access
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.settings import Settings

SERVER_IDLE_SECONDS = 30

_CONNECTING = threading.Lock()
_PUSHDOWN = "datafusion.execution.parquet.pushdown_filters"
_ABOUT_COLUMNS = re.compile(
    r"(desc(ribe)?(\s+table)?(\s+extended)?|(?P<show>show)\s+columns\s+(from|in))"
    r"\s+(?P<table>\w+\.\w+)",
    re.I,
)

# Sail would gzip each result for a client in the same process, at about 50 MB a second.
_NO_COMPRESSION = [("grpc.compression_enabled_algorithms_bitset", 1)]
_BATCH_ROWS = "32768"
_TUNING = {
    "SAIL_EXECUTION__BATCH_SIZE": _BATCH_ROWS,
    "SAIL_PARQUET__WRITE_BATCH_SIZE": "16384",
    # Ids, names and hashes never repeat, so give up on a dictionary for them early.
    "SAIL_PARQUET__DICTIONARY_PAGE_SIZE_LIMIT": "131072",
    # Every core already writes a file of its own.
    "SAIL_PARQUET__ALLOW_SINGLE_FILE_PARALLELISM": "false",
}


class EmbeddedLake(Lake):
    # Sail's MERGE joins the target four times and then sorts it, all columns included.
    is_merge_cheap = False
    _counting = threading.Lock()
    _look_ups = 0
    # A session must survive hours of decoding between two queries.
    _idle_seconds = 7 * 24 * 3600

    @contextmanager
    def looking_up(self) -> Iterator[None]:
        # Other columns are then decoded only for the rows that pass, which slows a wide scan.
        self._count_look_ups(1)
        try:
            yield
        finally:
            self._count_look_ups(-1)

    def _count_look_ups(self, more: int) -> None:
        # The setting is the session's, which all threads share.
        with self._counting:
            was_on = EmbeddedLake._look_ups > 0
            EmbeddedLake._look_ups += more
            if was_on != (EmbeddedLake._look_ups > 0):
                _push_filters_down(self.spark, not was_on)

    def uri(self, path: UPath) -> str:
        location = super().uri(path)
        if not self.settings.is_local:
            return location
        return sail_location(Path(self.settings.root)) + location.removeprefix(self.root.as_posix())

    def resolve_names(self, query: str) -> str:
        # Sail's catalog is in memory and this process's own, so nobody's tables are at stake.
        is_listing = re.search(r"\bshow\b", query, re.I)
        for layer, name in (stored.split(".") for stored in self.stored_tables()):
            if is_listing or name in query.lower():
                location = self.uri(self.root / layer / name).replace("'", "\\'")
                self.spark.sql(f"CREATE DATABASE IF NOT EXISTS {layer}")
                self.spark.sql(f"DROP TABLE IF EXISTS {layer}.`{name}`")
                self.spark.sql(f"CREATE TABLE {layer}.`{name}` USING delta LOCATION '{location}'")
        asked = _ABOUT_COLUMNS.fullmatch(query.replace("`", "").strip())
        return self._list_columns(asked["table"], bool(asked["show"])) if asked else query

    def _save(self, table: Table, writer: DataFrameWriter) -> None:
        # Sail's Delta writer has its own, smaller batches, which make a write a quarter slower.
        super()._save(table, writer.option("write_batch_size", _BATCH_ROWS))

    def _list_columns(self, table: str, names_only: bool) -> str:
        """Sail's catalog would list no columns for a table that it knows by its location."""
        columns = self.spark.table(table).dtypes
        rows = ", ".join(f"({literal(name)}, '{kind}')" for name, kind in columns)
        shown = "col_name" if names_only else "*"
        return f"SELECT {shown} FROM VALUES {rows} AS columns(col_name, data_type)"


def _push_filters_down(session: SparkSession, is_on: bool) -> None:
    small_result(session.sql(f"SET {_PUSHDOWN} = {str(is_on).lower()}"))


def open_lake(settings: Settings) -> Lake:
    if not settings.is_local:
        if not is_plain(settings.root.removeprefix("s3://")):
            raise LakehouseError(
                f"The embedded engine cannot reach {settings.root}. On S3, give it a prefix of "
                "only unaccented letters, digits and _ . - = /, or use the spark engine."
            )
        os.environ.update(s3_access().address)
    else:
        # A root that Sail cannot reach is refused before anything is written.
        sail_location(Path(settings.root))
    return EmbeddedLake(_live_session(settings), settings)


def start_for_server(settings: Settings) -> None:
    """Start the engine so that its memory stays level however many questions it answers.

    Sail keeps a timer of 3 kB for each call, for as long as a session may idle. So this session
    may idle only briefly, and a thread keeps it busy.
    """
    has_ended = threading.Event()

    def keep_alive() -> None:
        while not has_ended.wait(SERVER_IDLE_SECONDS / 6):
            with suppress(PySparkException):
                _live_session(settings)

    EmbeddedLake._idle_seconds = SERVER_IDLE_SECONDS
    # For good, and for each later session too.
    EmbeddedLake._look_ups += 1
    open_lake(settings)
    atexit.register(has_ended.set)
    threading.Thread(target=keep_alive, daemon=True).start()


def _live_session(settings: Settings) -> SparkSession:
    """The process's session, or a new one if that expired, as it can during a suspension."""
    with _CONNECTING:
        address = _server(settings.memory_limit or psutil.virtual_memory().total // 2)
        try:
            _session(address).conf.get("spark.sql.session.timeZone")
        except PySparkException:
            _session.cache_clear()
        return _session(address)


@cache
def _server(memory_limit: int) -> str:
    """Start Sail, and give its address."""
    os.environ.setdefault("RUST_LOG", "error")
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    os.environ["SAIL_RUNTIME__MEMORY_POOL__TYPE"] = "fair"
    os.environ["SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE"] = str(int(memory_limit))
    for name, value in _TUNING.items():
        os.environ.setdefault(name, value)
    os.environ["SAIL_SPARK__SESSION_TIMEOUT_SECS"] = str(EmbeddedLake._idle_seconds)

    server = SparkConnectServer()
    server.start()
    host, port = server.listening_address
    atexit.register(server.stop)
    return f"sc://{host}:{port}"


@cache
def _session(address: str) -> SparkSession:
    channel = DefaultChannelBuilder(address, _NO_COMPRESSION)
    session = cast(SparkSession, ConnectSession.builder.channelBuilder(channel).create())
    for key, value in SESSION_CONF.items():
        session.conf.set(key, value)
    # Or PySpark walks the stack for every expression, to name call sites that Sail never reports.
    session.conf.set("spark.python.sql.dataFrameDebugging.enabled", "false")
    if EmbeddedLake._look_ups:
        _push_filters_down(session, True)
    if threading.current_thread() is threading.main_thread():
        # Sail has taken Ctrl-C for its own end, and PySpark would then retry for ten minutes.
        signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
    atexit.register(session.stop)
    return session
