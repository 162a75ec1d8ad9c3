"""Write CSV, JSON, Parquet, zip and gzip a chunk at a time, with the same bytes on every run."""

import gzip
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from registry_lakehouse.synthetic.columns import NULL, Column, concat, join

T = TypeVar("T")
# Columns by name. One that is left out is empty.
Rows = Mapping[str, Column]


def text_bytes(column: Column) -> bytes:
    """All of a column's text, end to end."""
    if not len(column):
        return b""
    _, offsets, characters = column.buffers()
    ends = np.frombuffer(offsets, np.int32)
    return bytes(characters[ends[column.offset] : ends[column.offset + len(column)]])


def csv_file(
    chunks: Iterable[Rows], columns: Sequence[str], delimiter: str = ",", end: str = "\n"
) -> Iterator[bytes]:
    """The header and the records, quoted only where needed."""
    yield f"{delimiter.join(columns)}{end}".encode()
    for rows in chunks:
        fields = (_csv_field(rows.get(name, NULL), delimiter) for name in columns)
        yield text_bytes(concat(join(delimiter, *fields), end))


def _csv_field(column: Column, delimiter: str) -> Column:
    if not isinstance(column, pa.Array):
        return column
    field = column.cast(pa.string())
    if pa.types.is_timestamp(column.type):
        return pc.utf8_replace_slice(pc.utf8_slice_codeunits(field, 0, 19), 10, 11, "T")
    whole = text_bytes(field)
    if delimiter.encode() not in whole and b'"' not in whole:
        return field
    quoted = concat('"', pc.replace_substring(field, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(field, f'["{delimiter}]'), quoted, field)


def json_array(chunks: Iterable[Column]) -> Iterator[bytes]:
    """One JSON array, from chunks of records that are JSON text already."""
    opened = False
    for records in chunks:
        if block := text_bytes(concat(",\n  ", records)):
            yield block if opened else b"[" + block[1:]
            opened = True
    yield b"\n]\n" if opened else b"[]\n"


def write_plain(path: Path, blocks: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(blocks)
    return path


def write_zip(path: Path, members: Mapping[str, Iterable[bytes]]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, blocks in members.items():
            # A member opened by name is dated 1980, not now.
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(_prefetched(blocks))
    return path


def write_gzip(path: Path, blocks: Iterable[bytes]) -> Path:
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        file.writelines(_prefetched(blocks))
    return path


def write_parquet(
    path: Path, schema: pa.Schema, chunks: Iterable[Rows], dictionary_columns: list[str]
) -> Path:
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=dictionary_columns,
        write_statistics=schema.names[:1],
        write_batch_size=16_384,
    ) as writer:
        for table in _prefetched(_table(rows, schema) for rows in chunks):
            writer.write_table(table)
    return path


def _table(rows: Rows, schema: pa.Schema) -> pa.Table:
    count = len(rows[schema.names[0]])
    return pa.table(
        [rows[f.name].cast(f.type) if f.name in rows else pa.nulls(count, f.type) for f in schema],
        schema=schema,
    )


def _prefetched(items: Iterable[T]) -> Iterator[T]:
    """Make the next chunk on a second core while this one is compressed."""
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(source, None))
        while (item := coming.result()) is not None:
            coming = pool.submit(lambda: next(source, None))
            yield item
