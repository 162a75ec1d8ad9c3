"""Decode a landed snapshot into Parquet parts of text, with lineage."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.batch import Batch
from registry_lakehouse.bronze.columns import (
    CORRUPT_RECORD,
    RECORD_HASH,
    RECORD_NUMBER,
    SOURCE_FILE,
    data_columns,
)
from registry_lakehouse.bronze.drift import Drift
from registry_lakehouse.bronze.files import data_files
from registry_lakehouse.bronze.lines import line_blocks
from registry_lakehouse.bronze.parts import Part, PartWriter
from registry_lakehouse.bronze.prefetch import prefetch
from registry_lakehouse.bronze.privacy import masked
from registry_lakehouse.bronze.read_csv import read_csv
from registry_lakehouse.bronze.read_json import JsonReader
from registry_lakehouse.bronze.read_parquet import read_parquet
from registry_lakehouse.bronze.record_hash import record_hashes
from registry_lakehouse.bronze.resaved import ResavedFile
from registry_lakehouse.bronze.shifted import blank_rows, shifted_rows
from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.workers import Workers

# Of JSON. So a short file never waits for workers to start.
_BLOCKS_ALONE = 8


@dataclass(frozen=True)
class Decoded:
    parts: list[Part]
    # A part lacks those that first appear after it, which Delta reads as null.
    added_columns: list[str]
    loaded: int
    corrupt: int
    blank: int
    notes: list[str]


def write_parts(
    snapshot: Snapshot,
    contract: Contract,
    folder: UPath,
    *,
    contracts: Contracts,
    privacy_key: bytes,
    on_progress: Callable[[int], None],
    select: Callable[[pa.Table], pa.Table] = lambda rows: rows,
) -> Decoded:
    """Write the snapshot's rows to `folder`, which the caller removes after any failure.

    `select` gets each batch in order, and gives those of its rows that are to be written.
    """
    drift = Drift(contract, contracts, notes=[])
    records = corrupt = blank = 0

    def prepare(read: Iterator[tuple[str, Batch, list[str]]]) -> Generator[pa.Table]:
        nonlocal records, corrupt, blank
        for file, batch, added in read:
            first = records + 1
            records += len(batch.rows)
            blank += batch.blank
            if len(batch.rows):
                rows, shifted = _mask(batch.rows, contract, added, privacy_key)
                faults = _corrupt_records(batch, shifted, file, snapshot, contract)
                corrupt += len(faults) - faults.null_count
                hashes = _hashes(rows, contract, faults)
                yield _with_lineage(rows, file, first, faults, hashes)

    # One thread reads, one masks and hashes, and this one selects and writes.
    with (
        PartWriter(folder) as writer,
        closing(_batches(snapshot, drift)) as batches,
        closing(prefetch(batches)) as read,
        closing(prefetch(prepare(read))) as prepared,
    ):
        for rows in prepared:
            if len(kept := select(rows)):
                writer.write(kept)
            on_progress(rows[RECORD_NUMBER][-1].as_py())
    added_columns = list(drift.added.values())
    return Decoded(writer.parts, added_columns, records - corrupt, corrupt, blank, drift.notes)


def _batches(snapshot: Snapshot, drift: Drift) -> Generator[tuple[str, Batch, list[str]]]:
    """Yield each batch with its file and the columns added so far."""
    with (
        Workers(alone=_BLOCKS_ALONE) as workers,
        closing(_files(snapshot, drift, workers)) as files,
    ):
        for file, batches in files:
            resaved = ResavedFile(drift.contract, file, drift.notes)
            for batch in batches:
                rows = resaved.repair(batch.rows, len(batch.corrupt))
                yield file, Batch(rows, batch.corrupt, batch.blank), list(drift.added.values())
            resaved.finish()


def _files(
    snapshot: Snapshot, drift: Drift, workers: Workers
) -> Generator[tuple[str, Iterator[Batch]]]:
    json = JsonReader(drift, workers) if drift.contract.file.kind == "json" else None
    for stored in snapshot.manifest.stored:
        path = snapshot.folder / stored.path
        if not path.exists():
            raise RefusedError(f"{path} is missing from landing. Land that snapshot's files again.")
        if stored.format == "parquet":
            yield stored.path, read_parquet(path, stored, drift)
            continue
        for file, chunks in data_files(path, stored):
            # The next chunk is unpacked while this one is parsed.
            with closing(prefetch(chunks)) as unpacked:
                blocks = line_blocks(unpacked, drift.contract, file, drift.notes)
                yield file, json.read(blocks, file) if json else read_csv(blocks, file, drift)
    if json:
        json.check_required(f"The snapshot of {snapshot.date}")


def _mask(
    rows: pa.Table, contract: Contract, added: list[str], key: bytes
) -> tuple[pa.Table, list[int]]:
    """Mask persons and blank their shifted rows, whose indices are returned too."""
    published = _with_every_column(rows, [*data_columns(contract), *added])
    if not contract.privacy:
        return published, []
    kept = masked(published, contract, added, key)
    shifted = shifted_rows(published, kept, contract)
    return blank_rows(kept, shifted, contract) if shifted else kept, shifted


def _with_every_column(rows: pa.Table, names: list[str]) -> pa.Table:
    present, nothing = set(rows.column_names), pa.nulls(len(rows), pa.string())
    return pa.table([rows[name] if name in present else nothing for name in names], names=names)


def _corrupt_records(
    batch: Batch, shifted: list[int], file: str, snapshot: Snapshot, contract: Contract
) -> pa.Array:
    if not batch.corrupt and not shifted:
        return pa.nulls(len(batch.rows), pa.string())
    folder = "/".join(snapshot.folder.parts[-3:])
    described: list[str | None] = [None] * len(batch.rows)
    for row in shifted:
        described[row] = f"values in the wrong columns in {folder}/{file}"
    for record in batch.corrupt:
        description = f"{record.reason} at line {record.line} of {folder}/{file}"
        # A line that can't be parsed can't be masked.
        if contract.privacy is None:
            text = record.text[: limits.FIELD_BYTES].decode(errors="backslashreplace")
            description += ": " + text.rstrip("\r\n").replace("\0", "\\x00")
        described[record.row] = description
    return pa.array(described, pa.string())


def _hashes(rows: pa.Table, contract: Contract, faults: pa.Array) -> pa.Array:
    if not contract.keeps_changes:
        return pa.nulls(len(rows), pa.int64())
    # A malformed record's description is of this very file.
    is_malformed = faults.is_valid().to_numpy(zero_copy_only=False)
    return pa.array(record_hashes(rows, contract.no_change), mask=is_malformed)


def _with_lineage(
    rows: pa.Table, file: str, first_number: int, faults: pa.Array, hashes: pa.Array
) -> pa.Table:
    files = pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int32), [file])
    numbers = pa.array(np.arange(first_number, first_number + len(rows), dtype=np.int64))
    rows = rows.append_column(SOURCE_FILE, files).append_column(RECORD_NUMBER, numbers)
    return rows.append_column(CORRUPT_RECORD, faults).append_column(RECORD_HASH, hashes)
