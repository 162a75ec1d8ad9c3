"""The small `ops` tables, which live under the root on every engine and need none."""

from collections.abc import Mapping, Sequence
from typing import Any

from deltalake import QueryBuilder, write_deltalake
from upath import UPath

from registry_lakehouse.lake.delta import ensure_table, open_table, table_path
from registry_lakehouse.lake.locks import check_held
from registry_lakehouse.lake.tables import Table

# Every write adds a file, and the idle check reads them all.
_MOST_FILES = 12


def read_rows(root: UPath, table: Table, where: str = "true") -> list[dict[str, Any]]:
    stored = open_table(table_path(root, table))
    if stored is None:
        return []
    query = QueryBuilder().register("stored", stored).execute(f"SELECT * FROM stored WHERE {where}")
    found = query.read_all()
    columns = [found.column(name).to_pylist() for name in found.column_names]
    return [dict(zip(found.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def write_rows(
    root: UPath, table: Table, rows: Sequence[Mapping[str, Any]], *, replacing: str | None = None
) -> None:
    """Add rows in one commit, which also removes those that `replacing` selects."""
    import pyarrow as pa

    stored = ensure_table(root, table)
    data = pa.Table.from_pylist(list(rows), schema=pa.schema(stored.schema().to_arrow()))
    check_held()
    if replacing:
        write_deltalake(stored, data, mode="overwrite", predicate=replacing)
    else:
        write_deltalake(stored, data, mode="append")
    if len(stored.file_uris()) > _MOST_FILES:
        check_held()
        stored.optimize.compact()
        stored.create_checkpoint()
