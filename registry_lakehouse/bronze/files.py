"""Read the data files inside a landed file as chunks of bytes."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from upath import UPath

from registry_lakehouse.ingest.archives import is_packaging, unpack
from registry_lakehouse.ingest.formats import UnfitError, naming_file
from registry_lakehouse.ingest.snapshots import StoredFile

CHUNK_BYTES = 8 * 1024 * 1024

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ""}


def data_files(path: UPath, stored: StoredFile) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each data file's name and chunks, which must be read before the next is taken."""
    with path.open("rb") as raw, naming_file(stored.path):
        name = None
        for member, stream in unpack(raw, stored.size):
            if not is_packaging(member) and PurePosixPath(member.lower()).suffix in _DATA_SUFFIXES:
                name = f"{stored.path}/{member}" if member else stored.path
                yield name, _chunks(stream, name)
        if name is None:
            raise UnfitError("holds no .csv, .tsv or .txt file. Land the publisher's own file.")


def _chunks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    with naming_file(name):
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk
