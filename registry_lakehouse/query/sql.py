"""Read-only SQL over the lake's tables as they are now."""

import re
from collections.abc import Iterator

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.identity import check_format, check_readable
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.results import stream_result
from registry_lakehouse.query.sql_sources import check_sources
from registry_lakehouse.settings import Settings

_LEADING_COMMENTS = r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+"
_LOOKS_AT_CATALOG = re.compile(rf"{_LEADING_COMMENTS}(SHOW|DESCRIBE|DESC)\b", re.I | re.S)
_STARTS_A_QUERY = re.compile(
    rf"{_LEADING_COMMENTS}(\(|(SELECT|WITH|VALUES|TABLE|FROM)\b)", re.I | re.S
)


def run_sql(settings: Settings, query: str) -> Iterator[pa.Table]:
    """The result in pieces. There is always a first one, which gives the columns."""
    check_format(settings.root_path)
    check_readable(settings)
    query = query.strip().rstrip(";")
    is_about_catalog = bool(_LOOKS_AT_CATALOG.match(query))
    if not (is_about_catalog or _STARTS_A_QUERY.match(query)):
        raise LakehouseError("`sql` only reads. Give one SELECT, SHOW or DESCRIBE statement.")
    check_sources(query)
    lake = open_lake(settings)
    query = lake.resolve_names(query)
    try:
        yield from stream_result(lake.spark.sql(query) if is_about_catalog else _read(lake, query))
    except PySparkException as error:
        reason = str(error).strip().split("\nJVM stacktrace")[0].splitlines()[0]
        if re.search(
            r"(table|view|database|schema).*(not|cannot be) found|NOT_FOUND", reason, re.I
        ):
            stored = lake.stored_tables()
            reason += (
                f". This lake has: {', '.join(stored)}"
                if stored
                else f". The lake at {settings.root} is empty: `land` a file and `run` first"
            )
        raise LakehouseError(f"The query failed: {reason.rstrip('.')}.") from None


def _read(lake: Lake, query: str) -> DataFrame:
    # The engine's own parser decides: only a query can stand in brackets, not WITH ... INSERT.
    # The trial starts with SELECT, so that a stray bracket cannot turn it into a write itself.
    try:
        lake.spark.sql(f"SELECT 1 FROM (WITH unused AS (\n{query}\n) SELECT 1) AS trial")
    except PySparkException as error:
        if re.search(r"\b(INSERT|MERGE|UPDATE|DELETE)\b", str(error).strip().splitlines()[0], re.I):
            raise LakehouseError("`sql` only reads, and this statement writes.") from None
        raise
    return lake.spark.sql(query)
