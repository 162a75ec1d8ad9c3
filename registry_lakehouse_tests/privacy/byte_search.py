"""Searching every byte under a folder, however it is packed."""

import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def unpacked(data):
    """The bytes themselves, and all that they decode to."""
    yield data
    if data.startswith(b"\x1f\x8b"):
        yield from unpacked(gzip.decompress(data))
    elif data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        for member in archive.infolist():
            yield from unpacked(archive.read(member))
    elif data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        yield from _parquet(data)
    elif data.startswith((b"\xff\xfe", b"\xfe\xff")):
        yield data.decode("utf-16", "replace").encode()


def _parquet(data):
    metadata = pq.read_metadata(pa.BufferReader(data))
    yield repr((metadata.to_dict(), metadata.metadata)).encode()
    # As dictionaries, which also shows the values that no row uses.
    flat = [column.path for column in metadata.schema if column.path == column.name]
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=flat)
    for group in range(file.num_row_groups):
        for column in file.read_row_group(group).columns:
            for chunk in column.chunks:
                values = chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk
                yield "\n".join(map(str, values.to_pylist())).encode()


def _contents(path):
    data = path.read_bytes()
    yield from unpacked(data)
    # A long value is cut up among pages.
    if data.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(path)) as database:
            yield "\n".join(database.iterdump()).encode()


def holders(root, needles):
    """For each needle that is found, in any case, the files that hold it."""
    found = {}
    for path in sorted(Path(root).rglob("*")):
        if path.is_file():
            name = str(path.relative_to(root))
            text = b"\n".join([name.encode(), *_contents(path)]).lower()
            for needle in needles:
                if needle.lower().encode() in text:
                    found.setdefault(needle, []).append(name)
    return found


def places(files):
    """Such as `bronze/ee_companies`."""
    return {"/".join(file.split("/")[:2]) for file in files}
