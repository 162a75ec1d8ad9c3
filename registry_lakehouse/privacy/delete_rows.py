"""Delete rows without a SQL predicate, since Delta's log would keep the id in it for good."""

import json
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake.transaction import AddAction, RemoveAction
from upath import UPath

from registry_lakehouse.ingest import storage
from registry_lakehouse.lake.delta import add_actions, open_table, partition_text, table_path
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.locks import check_held
from registry_lakehouse.lake.metadata import table_layout
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import stream_result
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.privacy.erased_ids import Mask
from registry_lakehouse.privacy.scrub_parquet import copy_without, find_rows, keeps_unused


@dataclass(frozen=True)
class Search:
    table: Table
    columns: Sequence[str]
    select: Callable[[pa.Table], Mask]
    # Set when only this country's rows need be looked at.
    country: str | None = None


@dataclass(frozen=True)
class _File:
    name: str
    size: int
    partition: dict[str, Any]
    numbers: list[int]


@dataclass(frozen=True)
class Found:
    table: Table
    pieces: list[pa.Table]  # the selected rows, with the searched columns
    files: list[_File] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(map(len, self.pieces))

    def values(self, column: str) -> list[Any]:
        return [value for piece in self.pieces for value in piece[column].to_pylist()]


def find(lake: Lake, search: Search) -> Found:
    if not can_rewrite_files(lake, search.table):
        return _find_by_engine(lake, search)
    folder = table_path(lake.root, search.table)
    found = Found(search.table, [])
    stored = open_table(folder)
    for action in add_actions(stored) if stored else []:
        partition = {name: action[f"partition.{name}"] for name in search.table.partition_by}
        if search.country and partition.get("country_code", search.country) != search.country:
            continue
        numbers, pieces = _find_in_file(folder / unquote(action["path"]), partition, search)
        found.pieces.extend(pieces)
        found.files.append(_File(unquote(action["path"]), action["size_bytes"], partition, numbers))
    return found


def delete(lake: Lake, found: Found) -> None:
    """Delete the found rows in one commit. The replaced files stay until they are vacuumed."""
    if found.count and found.files:
        _rewrite_files(lake, found)
    elif found.count:
        _delete_by_engine(lake, found)


def can_rewrite_files(lake: Lake, table: Table) -> bool:
    """Whether the table's files may be rewritten without the engine."""
    layout = table_layout(lake.settings)
    return layout.catalog is None and not (layout.clustered and table.cluster_by)


def _find_in_file(
    path: UPath, partition: dict[str, Any], search: Search
) -> tuple[list[int], list[pa.Table]]:
    def completed(rows: pa.Table) -> pa.Table:
        # A file lacks its partition's columns, and those that were added after it.
        columns = [
            rows[name] if name in rows.column_names else pa.repeat(partition.get(name), len(rows))
            for name in search.columns
        ]
        return pa.table(columns, names=list(search.columns))

    with storage.read(path) as file:
        present = [name for name in pq.read_schema(file).names if name in search.columns]
        numbers, pieces = find_rows(file, present, lambda rows: search.select(completed(rows)))
    return numbers, [completed(piece) for piece in pieces]


def _rewrite_files(lake: Lake, found: Found) -> None:
    """Rewrite only the files that hold the rows. Sail would rewrite the whole partition."""
    folder = table_path(lake.root, found.table)
    actions: list[AddAction | RemoveAction] = []
    dropped = [_replace(folder, file, actions) for file in found.files if file.numbers]
    if found.table.layer == "bronze":
        # A part holds whole dictionaries of the publisher's Parquet, with its neighbours' names.
        values = _texts(dropped)
        touched = [file.partition for file in found.files if file.numbers]
        for file in (f for f in found.files if not f.numbers and f.partition in touched):
            with storage.read(folder / file.name) as neighbour:
                is_tainted = keeps_unused(neighbour, values)
            if is_tainted:
                _replace(folder, file, actions)
    stored = open_table(folder)
    assert stored
    check_held()
    stored.create_write_transaction(
        actions, "append", stored.schema(), list(found.table.partition_by)
    )


def _replace(folder: UPath, file: _File, actions: list[AddAction | RemoveAction]) -> pa.Table:
    name = f"{file.name[: file.name.rfind('/') + 1]}part-{uuid.uuid4().hex}.parquet"
    with storage.read(folder / file.name) as source, storage.create(folder / name) as target:
        before = pq.read_metadata(source).num_rows
        dropped = copy_without(source, target, file.numbers)
    partition = {c: None if v is None else partition_text(v) for c, v in file.partition.items()}
    now = time.time_ns() // 10**6
    actions.append(RemoveAction(file.name, True, now, file.size, partition))
    # A file without rows is left to the vacuum.
    if kept := before - len(dropped):
        size, statistics = (folder / name).stat().st_size, json.dumps({"numRecords": kept})
        actions.append(AddAction(name, size, partition, now, True, statistics))
    return dropped


def _texts(dropped: list[pa.Table]) -> dict[str, pa.Array]:
    rows = pa.concat_tables(dropped, promote_options="default")
    texts = (field.name for field in rows.schema if field.type == pa.string())
    distinct = {name: pc.unique(rows[name].drop_null()) for name in texts}
    return {name: values for name, values in distinct.items() if len(values)}


def _find_by_engine(lake: Lake, search: Search) -> Found:
    if search.table.full_name not in lake.stored_tables():
        return Found(search.table, [])
    rows = lake.read(search.table)
    if search.country:
        rows = rows.where(matching(country_code=search.country))
    pieces = stream_result(rows.select(*search.columns))
    selected = (piece.filter(search.select(piece)) for piece in pieces if len(piece))
    return Found(search.table, [piece for piece in selected if len(piece)])


def _delete_by_engine(lake: Lake, found: Found) -> None:
    rows = pa.concat_tables(found.pieces)
    same = " AND ".join(f"target.`{name}` <=> source.`{name}`" for name in rows.column_names)
    source = lake.spark.createDataFrame(rows).distinct()
    lake.merge(found.table, source, f"ON {same} WHEN MATCHED THEN DELETE")
