"""Unpack zip and gzip files as streams, within the limits on their expansion."""

import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from registry_lakehouse.ingest import limits
from registry_lakehouse.ingest.formats import SPREADSHEET, UNPACK, UnfitError, format_of

_TOO_MANY_MEMBERS = f"holds more than the limit of {limits.ZIP_MEMBERS:,} files. {UNPACK}"


def unpack(
    file: IO[bytes], size: int, on_read: Callable[[int], None] = lambda _: None
) -> Iterator[tuple[str, Any]]:
    """Yield the name and stream of each member of a zip, or any other file's nameless content."""
    wrapper = format_of(file.read(4))
    file.seek(0)
    packed = _CountingReader(file, on_read)
    if wrapper == "zip":
        yield from _zip_members(packed, size)
    elif wrapper == "gzip":
        stream: _CountingReader = _CountingReader(
            igzip.IGzipFile(fileobj=packed), lambda _: check_expansion(stream.count, packed.count)
        )
        yield "", stream
    else:
        yield "", packed


def is_packaging(member: str) -> bool:
    path = PurePosixPath(member.lower())
    return "__macosx" in path.parts or path.name.startswith((".", "readme"))


def check_expansion(expanded: int, packed: int) -> None:
    allowed = max(limits.ANY_RATIO_BYTES, packed * limits.EXPANSION_RATIO)
    if expanded > min(allowed, limits.EXPANDED_BYTES):
        raise UnfitError(
            f"expands past the limit of {limits.EXPANDED_BYTES // 1024**3} GiB or "
            f"{limits.EXPANSION_RATIO} times its size, which no register's file does. "
            "Check where it came from."
        )


class _CountingReader(io.RawIOBase):
    def __init__(self, file: IO[bytes] | gzip.GzipFile, on_read: Callable[[int], None]) -> None:
        self._file = file
        self._on_read = on_read
        self.count = 0
        self.is_listing_members = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except ValueError as error:  # s3fs, where a local file raises OSError as zipfile expects
            raise OSError(str(error)) from None

    def read(self, size: int = -1) -> bytes:
        # zipfile reads its whole table of members at once.
        if self.is_listing_members and size > 4 * limits.MIB:
            raise UnfitError(_TOO_MANY_MEMBERS)
        data = self._file.read(size)
        self.count += len(data)
        self._on_read(len(data))
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _zip_members(file: _CountingReader, size: int) -> Iterator[tuple[str, Any]]:
    try:
        file.is_listing_members = True
        archive = zipfile.ZipFile(file)
        file.is_listing_members = False
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        if len(members) > limits.ZIP_MEMBERS:
            raise UnfitError(_TOO_MANY_MEMBERS)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise UnfitError(SPREADSHEET)
        # zipfile never yields more of a member than its stated size, so that can be trusted.
        check_expansion(sum(member.file_size for member in members), size)
        for member in members:
            with _open_member(archive, member, size) as stream:
                yield member.filename, stream
    except (NotImplementedError, UnicodeDecodeError):
        raise zipfile.BadZipFile from None


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> Any:
    is_deflated = member.compress_type == zipfile.ZIP_DEFLATED
    # zipfile cannot bound the memory of any other method.
    if member.flag_bits & 1 or not (is_deflated or member.compress_type == zipfile.ZIP_STORED):
        raise UnfitError(f"is encrypted, or compressed by a method other than Deflate. {UNPACK}")
    if not 0 <= member.header_offset < size:
        raise zipfile.BadZipFile
    stream: Any = archive.open(member)
    if is_deflated:
        # Twice as quick as zlib. A Python that renames this attribute is only slower.
        stream._decompressor = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    return stream
