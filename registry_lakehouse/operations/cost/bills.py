"""Databricks' usage records, shared out among the runs that caused them."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import Any

from upath import UPath

from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.ops_tables import COST_REPORT
from registry_lakehouse.operations.cost.runs import Run

Record = dict[str, Any]

_IDENTITY = ("record_id", "record_type")
_COPIED = (*_IDENTITY, "sku_name", "usage_start_time", "usage_end_time")


def new_bills(root: UPath, records: Sequence[Record], runs: Sequence[Run]) -> list[Record]:
    """The rows for the records that the report lacks, however late they come."""
    known = {tuple(row[key] for key in _IDENTITY) for row in read_rows(root, COST_REPORT)}
    new = (record for record in records if tuple(record[key] for key in _IDENTITY) not in known)
    return [row for record in new for row in _shares(record, runs)]


def _shares(record: Record, runs: Sequence[Run]) -> Iterator[Record]:
    """Split a record among runs by their time, since it names no Dagster run."""
    start: dt.datetime = record["usage_start_time"]
    end: dt.datetime = record["usage_end_time"]
    weights: dict[str | None, float] = {
        run.id: seconds for run in runs if (seconds := run.overlap(start, end))
    }
    weights = weights or {None: 1}
    for run_id, weight in weights.items():
        dbus = float(record["usage_quantity"]) * weight / sum(weights.values())
        usd = None if record["price"] is None else dbus * float(record["price"])
        yield {key: record[key] for key in _COPIED} | {
            "run_id": run_id,
            "dbus": dbus,
            "list_usd": usd,
        }
