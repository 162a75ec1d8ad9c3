"""`GoldInputs` made of a few visible rows, and what an insight builds from it."""

import datetime as dt
from dataclasses import replace
from types import SimpleNamespace

import pyarrow as pa
from pyspark.sql import functions as F

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.gold.availability import Availability, count_file
from registry_lakehouse.gold.gold_table import GoldInputs
from registry_lakehouse.gold.tables import address_hotspots, dim_company

TODAY = dt.date(2026, 3, 2)
MONTHLY = "2025-11-02 2025-12-02 2026-01-02 2026-02-02 2026-03-02"

_TYPES = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "double": pa.float64(),
    "int": pa.int64(),
    "bigint": pa.int64(),
}
_SCHEMA = pa.schema(
    [(column.name, _TYPES[column.type]) for column in dim_company.TABLE.columns]
    + [("valid_from", pa.date32()), ("valid_to", pa.date32()), ("end_reason", pa.string())]
)


def units(count=1, **fields):
    """Active units that the first snapshot showed, unless the fields say otherwise."""
    return [{"status": "active", "valid_from": "2025-11-02"} | fields] * count


def contract_of(country, /, **changes):
    return load_contracts().register(country).model_copy(update=changes)


def month_of(spark, contract, rows, today=TODAY, snapshots=MONTHLY):
    """`rows` are versions, with dates as text. The companies are those that hold today."""
    contract = contract_of(contract) if isinstance(contract, str) else contract
    assert {name for row in rows for name in row} <= set(_SCHEMA.names)
    typed = [
        {"company_key": -1 - number} | {name: _typed(name, value) for name, value in row.items()}
        for number, row in enumerate(rows)
    ]
    table = pa.Table.from_pylist(typed, _SCHEMA)
    versions = spark.createDataFrame(table.append_column("is_current", table["valid_to"].is_null()))
    holds = (F.col("valid_from") <= today) & (F.col("is_current") | (F.col("valid_to") > today))
    companies = versions.where(holds).drop("valid_from", "valid_to", "is_current", "end_reason")
    availability = Availability(contract, count_file(companies))
    seen = [day for day in map(dt.date.fromisoformat, snapshots.split()) if day <= today]
    lake = SimpleNamespace(spark=spark)
    month = GoldInputs(lake, availability, today.replace(day=1), today, seen, companies, versions)
    return replace(month, drafts={address_hotspots.TABLE: address_hotspots.GOLD_TABLE.rows(month)})


def _typed(name, value):
    is_date = value and _SCHEMA.field(name).type == pa.date32()
    return dt.date.fromisoformat(value) if is_date else value


def built(insight, month, key, *columns):
    """The insight's rows as {key: columns}. Several names in one string make a tuple."""
    rows = insight.GOLD_TABLE.rows(month).toArrow().to_pylist()

    def picked(row, names):
        return tuple(row[name] for name in names) if len(names) > 1 else row[names[0]]

    found = {picked(row, key.split()): picked(row, columns) for row in rows}
    assert len(found) == len(rows)
    return found
