"""Delete rows, compact and vacuum on any engine, under the writer lock."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from deltalake import DeltaTable

from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.locks import check_held
from registry_lakehouse.lake.tables import Table

# Larger files are never rewritten: reading them costs far more than opening them.
_COMPACTED_BYTES = 32 * 2**20
_MOST_SMALL_FILES = 8
_RETENTION = "delta.deletedFileRetentionDuration"
_DEFAULT_RETENTION_HOURS = 7 * 24


@dataclass(frozen=True)
class Files:
    """The files that an action removed. None when the engine did it and does not say."""

    count: int | None = 0
    bytes: int | None = 0


_UNKNOWN = Files(None, None)


def delete(lake: Lake, table: Table, where: str) -> None:
    """Remove rows in one commit. Their files stay until they are vacuumed."""
    if lake.needs_engine(table):
        if table.full_name in lake.stored_tables():
            lake.execute(f"DELETE FROM {lake.sql_name(table)} WHERE {where}")
    elif stored := _open(lake, table):
        check_held()
        stored.delete(where)


def compact(lake: Lake, table: Table, *, dry_run: bool = False) -> Files:
    """Join each partition's small files, and shorten the log that every reader replays."""
    if lake.needs_engine(table):
        if not dry_run:
            lake.execute(f"OPTIMIZE {lake.sql_name(table)}")
        return _UNKNOWN
    if (stored := _open(lake, table)) is None:
        return Files()
    small = _small_files(stored)
    if not dry_run:
        check_held()
        if small:
            stored.optimize.compact(target_size=_COMPACTED_BYTES)
        stored.create_checkpoint()
        stored.cleanup_metadata()
    return Files(len(small), sum(small))


def compact_if_fragmented(lake: Lake, table: Table) -> None:
    """Keep daily loads from piling up small files between two runs of `maintain`."""
    stored = None if lake.needs_engine(table) else _open(lake, table)
    if stored and len(_small_files(stored)) > _MOST_SMALL_FILES:
        compact(lake, table)


def vacuum(lake: Lake, table: Table, hours: int, *, dry_run: bool = False) -> Files:
    """Remove the data files that the table has not used for `hours`, a killed write's too."""
    if lake.needs_engine(table):
        if not dry_run and table.full_name in lake.stored_tables():
            vacuum_by_engine(lake, lake.sql_name(table), hours)
        return _UNKNOWN
    if (stored := _open(lake, table)) is None:
        return Files()
    folder = table_path(lake.root, table)
    # Only listed by `deltalake`, which would first commit: that fails when the disk is full.
    unused = stored.vacuum(hours, dry_run=True, enforce_retention_duration=False, full=True)
    folder.fs.invalidate_cache()
    present = folder.fs.find(folder.path, detail=True)
    paths = {(folder / name).path for name in unused} & present.keys()
    if lake.settings.is_local:
        paths |= _unfinished_files(Path(folder.path), hours)
    if paths and not dry_run:
        check_held()
        folder.fs.rm(sorted(paths))
    if hours > _DEFAULT_RETENTION_HOURS and not dry_run:
        _extend_retention(stored, hours)
    return Files(len(paths), sum(present[path]["size"] for path in paths))


def _open(lake: Lake, table: Table) -> DeltaTable | None:
    return open_table(table_path(lake.root, table))


def _small_files(stored: DeltaTable) -> list[int]:
    """The sizes of the small files that have another in their partition."""
    if not stored.file_uris():
        return []
    files = stored.get_add_actions(flatten=True)
    names = ["size_bytes", *(f"partition.{c}" for c in stored.metadata().partition_columns)]
    rows = zip(*(files.column(name).to_pylist() for name in names), strict=True)
    small = [(row[0], row[1:]) for row in rows if row[0] < _COMPACTED_BYTES // 2]
    neighbours = Counter(partition for _, partition in small)
    return [size for size, partition in small if neighbours[partition] > 1]


def _unfinished_files(folder: Path, hours: int) -> set[str]:
    """The `name#1` files of killed writes, which Sail and `deltalake` never list."""
    before = time.time() - hours * 3600
    return {p.as_posix() for p in folder.rglob("*#[0-9]*") if p.stat().st_mtime <= before}


def _extend_retention(stored: DeltaTable, hours: int) -> None:
    """Keep removals in the log for `hours`, or vacuum would take their files for orphans."""
    if stored.metadata().configuration.get(_RETENTION) != _interval(hours):
        check_held()
        stored.alter.set_table_properties({_RETENTION: _interval(hours)})


def vacuum_by_engine(lake: Lake, name: str, hours: int) -> None:
    # A short RETAIN needs a session setting that serverless compute does not have.
    def retain(period: int) -> None:
        properties = f"'{_RETENTION}' = '{_interval(period)}'"
        lake.execute(f"ALTER TABLE {name} SET TBLPROPERTIES ({properties})")

    if not hours:
        # Databricks only marks deleted rows, in files that are then still in use.
        lake.execute(f"REORG TABLE {name} APPLY (PURGE)")
    retain(hours)
    try:
        lake.execute(f"VACUUM {name}")
    finally:
        if hours != lake.settings.vacuum_after_hours:
            retain(lake.settings.vacuum_after_hours)


def _interval(hours: int) -> str:
    return f"interval {hours} hours"
