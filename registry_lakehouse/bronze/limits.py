"""Bounds far above any real file, which keep a wrong file from filling memory or disk."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.limits import RECORD_BYTES as RECORD_BYTES

FIELD_BYTES = 256 * 1024
RECORD_LINES = 100
ADDED_COLUMNS = 200
COLUMNS = 1_000
NAME_LENGTH = 200
# Of one batch of Parquet rows as text, since a dictionary can repeat a long value at no cost.
BATCH_BYTES = 256 * 1024 * 1024

_NEXT_STEP = "No register's file does that. Land the publisher's original file."


def check_record_length(length: int, file: str) -> None:
    if length > RECORD_BYTES:
        raise RefusedError(
            f"{file} has a record longer than the limit of {RECORD_BYTES:,} bytes. {_NEXT_STEP}"
        )


def check_column_names(names: Collection[str], file: str) -> None:
    if len(names) > COLUMNS:
        raise RefusedError(
            f"{file} has more than the limit of {COLUMNS:,} columns. Delete the empty ones, or "
            "land the publisher's original file."
        )
    if any(len(name) > NAME_LENGTH for name in names):
        raise RefusedError(
            f"{file} has a column name longer than the limit of {NAME_LENGTH} characters. "
            f"{_NEXT_STEP}"
        )


def check_field_lengths(rows: pa.Table, file: str) -> None:
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        for chunk in column.chunks:
            values = chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk
            if values.get_total_buffer_size() <= FIELD_BYTES or values.null_count == len(values):
                continue
            if (pc.max(pc.binary_length(values)).as_py() or 0) > FIELD_BYTES:
                raise RefusedError(
                    f"{file} has a value in {name} longer than the limit of {FIELD_BYTES:,} "
                    f"bytes. {_NEXT_STEP}"
                )


def check_batch_size(size: int, file: str) -> None:
    if size > BATCH_BYTES:
        raise RefusedError(
            f"{file} expands past the limit of {BATCH_BYTES:,} bytes in one batch of rows. "
            f"{_NEXT_STEP}"
        )
