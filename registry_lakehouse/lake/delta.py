"""Create and commit to Delta tables with `deltalake`, without an engine."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from deltalake import DeltaTable, Field, Schema
from deltalake.exceptions import DeltaError, TableNotFoundError
from deltalake.schema import PrimitiveType
from deltalake.transaction import AddAction, RemoveAction
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.locks import check_held
from registry_lakehouse.lake.s3 import s3_access
from registry_lakehouse.lake.tables import Column, Table

_DELTA_TYPES = {"int": "integer", "bigint": "long"}
_CONSTRAINTS_WRITER_VERSION = 3
# As the engines do. `deltalake` waits for a hundred, and every reader replays those since.
_COMMITS_A_CHECKPOINT = 10


def table_path(root: UPath, table: Table) -> UPath:
    return root / table.layer / table.name


def open_table(path: UPath) -> DeltaTable | None:
    try:
        return DeltaTable(str(path), storage_options=storage_options(path))
    except TableNotFoundError:
        return None
    except OSError as error:
        # The message runs on into the request and the answer's XML.
        if refusal := re.search(r"<Code>(\w+)</Code>", str(error)):
            raise LakehouseError(
                f"S3 answers {refusal[1]} for {path}. Check the bucket, its region and the "
                "AWS credentials."
            ) from None
        raise


def add_actions(table: DeltaTable) -> list[dict[str, Any]]:
    """The table's files, as its log describes them."""
    import pyarrow as pa

    return pa.table(table.get_add_actions(flatten=True)).to_pylist() if table.file_uris() else []


def row_count(table: DeltaTable) -> int | None:
    """From the log's statistics. None if a file has none."""
    counts = table.get_add_actions(flatten=True).column("num_records").to_pylist()
    return None if None in counts else sum(counts)


def storage_options(path: UPath) -> dict[str, str] | None:
    return s3_access().storage_options if path.protocol == "s3" else None


def _constraint_properties(table: Table) -> dict[str, str]:
    return {f"delta.constraints.{name}": sql for name, sql in table.constraints.items()}


def table_properties(table: Table) -> dict[str, str]:
    properties = _constraint_properties(table)
    if table.statistics_columns:
        return properties | {"delta.dataSkippingStatsColumns": ",".join(table.statistics_columns)}
    return properties | {"delta.dataSkippingNumIndexedCols": "0"}


def ensure_table(root: UPath, table: Table) -> DeltaTable:
    """Create the table, or add the declared columns and constraints that it lacks."""
    path = table_path(root, table)
    existing = open_table(path) or _create(path, table)
    present = {field.name.lower() for field in existing.schema().fields}
    if missing := [column for column in table.columns if column.name.lower() not in present]:
        check_held()
        existing.alter.add_columns([_field(column) for column in missing])
    # A constraint changes too, such as when a country is added.
    declared = _constraint_properties(table)
    if not declared.items() <= existing.metadata().configuration.items():
        if existing.protocol().min_writer_version < _CONSTRAINTS_WRITER_VERSION:
            declared["delta.minWriterVersion"] = str(_CONSTRAINTS_WRITER_VERSION)
        check_held()
        existing.alter.set_table_properties(declared, raise_if_not_exists=False)
    return existing


def _create(path: UPath, table: Table) -> DeltaTable:
    # Constraints are part of the first commit, so no crash can leave a table without them.
    properties = table_properties(table)
    if table.constraints:
        properties["delta.minWriterVersion"] = str(_CONSTRAINTS_WRITER_VERSION)
    check_held()
    try:
        return DeltaTable.create(
            str(path),
            Schema([_field(column) for column in table.columns]),
            partition_by=list(table.partition_by),
            description=table.description,
            configuration=properties,
            storage_options=storage_options(path),
            raise_if_key_not_exists=False,
        )
    except DeltaError:
        if created_meanwhile := open_table(path):
            return created_meanwhile
        raise


def _field(column: Column) -> Field:
    metadata = {"comment": column.description} if column.description else None
    kind = PrimitiveType(_DELTA_TYPES.get(column.type, column.type))
    return Field(column.name, kind, metadata=metadata)


def partition_text(value: object) -> str:
    """A partition's value as the log spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def commit_files(
    root: UPath, table: Table, parts: Sequence[tuple[UPath, int]], partition: Mapping[str, str]
) -> None:
    """Make finished Parquet files the partition's content, without reading them again."""
    target = ensure_table(root, table)
    filters = [(column, "=", value) for column, value in partition.items()]
    is_filled = bool(target.file_uris(file_pruning_predicate=filters))
    if not (parts or is_filled):
        return
    if (target.version() + 1) % _COMMITS_A_CHECKPOINT == 0:
        check_held()
        target.create_checkpoint()
    folder = "/".join(f"{column}={value}" for column, value in partition.items())
    (table_path(root, table) / folder).mkdir(parents=True, exist_ok=True)
    now = time.time_ns()
    actions: list[AddAction | RemoveAction] = []
    for number, (part, rows) in enumerate(parts):
        name = f"{folder}/part-{now}-{number:05}.parquet"
        size = part.stat().st_size
        part.fs.mv(part.path, (table_path(root, table) / name).path)
        statistics = json.dumps({"numRecords": rows})
        actions.append(AddAction(name, size, dict(partition), now // 10**6, True, statistics))
    check_held()
    target.create_write_transaction(
        actions,
        mode="overwrite" if is_filled else "append",
        schema=target.schema(),
        partition_by=list(table.partition_by),
        partition_filters=filters,
    )
