"""What a file is, by its bytes and never its name, and whether it is whole."""

import gzip
import io
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from registry_lakehouse.contracts import Contract, load_contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest import limits
from registry_lakehouse.ingest.snapshots import Format

HEAD_BYTES = 4096

_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x1f\x8b": "gzip",
    b"PAR1": "parquet",
}
_SPREADSHEET = (
    "is a spreadsheet, which may have lost rows and leading zeros. Land the publisher's own file. "
    "Save this one as CSV only if it is whole and you have no other."
)
_UNPACK = "Unpack it and land the data file that is inside."
_TOO_MANY_MEMBERS = f"holds more than the limit of {limits.ZIP_MEMBERS:,} files. {_UNPACK}"
_NEVER_DATA = {
    rb"\s*\Z": "is empty. Get the file from the publisher again.",
    rb"\s*<[!?A-Za-z]": "is an HTML or XML page, not data. The publisher may have sent an error "
    "page: check the address, or try again later.",
    rb"\xd0\xcf\x11\xe0": _SPREADSHEET,
    rb"%PDF-": "is a PDF document, not data. Land the publisher's data file.",
    rb"PK\x03\x04|\x1f\x8b|PAR1": f"holds another archive or a Parquet file. {_UNPACK}",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]": (
        f"is an archive of a kind other than zip or gzip. {_UNPACK}"
    ),
}


class UnfitError(RefusedError):
    """What is wrong with a file, worded to follow its name."""


def format_of(head: bytes) -> Format:
    return next((name for magic, name in _SIGNATURES.items() if head.startswith(magic)), "text")


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn whatever is found wrong with a file into one message that names it."""
    try:
        yield
    except UnfitError as error:
        raise RefusedError(f"{name} {error}") from None
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, isal_zlib.error, EOFError):
        raise RefusedError(
            f"{name} is a cut-off or corrupt archive. Get the file from the publisher again."
        ) from None


def check_parquet(file: IO[bytes], size: int, contract: Contract) -> None:
    if not contract.file.also_parquet:
        raise UnfitError(_wrong_kind("Parquet", contract))
    file.seek(max(size - 8, 0))
    tail = file.read(8)
    if tail[4:] != b"PAR1" or not 0 < int.from_bytes(tail[:4], "little") <= size - 12:
        raise UnfitError("is a cut-off Parquet file. Get the file from the publisher again.")


def contents(
    file: IO[bytes], size: int, contract: Contract, on_read: Callable[[int], None]
) -> Iterator[IO[bytes]]:
    """Each stream of records in a text file, gzip or zip. Reading one to its end checks its CRC."""
    wrapper = format_of(file.read(4))
    file.seek(0)
    packed = _Counted(file, on_read)
    if wrapper == "zip":
        yield from _zip_members(packed, size, contract)
        return
    stream: Any = packed
    if wrapper == "gzip":
        stream = _Counted(
            igzip.IGzipFile(fileobj=packed), lambda _: _check_expansion(stream.count, packed.count)
        )
    buffered = io.BufferedReader(stream, limits.MIB)
    if problem := _problem(buffered.peek(HEAD_BYTES), contract):
        raise UnfitError(problem)
    yield buffered


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes] | gzip.GzipFile, on_read: Callable[[int], None]) -> None:
        self._file = file
        self._on_read = on_read
        self.count = 0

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
        # Only a zip's table of members is read in so large a piece.
        if size > 4 * limits.MIB:
            raise UnfitError(_TOO_MANY_MEMBERS)
        data = self._file.read(size)
        self.count += len(data)
        self._on_read(len(data))
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(min(len(buffer), limits.MIB))
        buffer[: len(data)] = data
        return len(data)


def _zip_members(file: _Counted, size: int, contract: Contract) -> Iterator[IO[bytes]]:
    try:
        archive = zipfile.ZipFile(file)
    except (NotImplementedError, UnicodeDecodeError):
        raise zipfile.BadZipFile from None
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if len(members) > limits.ZIP_MEMBERS:
        raise UnfitError(_TOO_MANY_MEMBERS)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise UnfitError(_SPREADSHEET)
    # zipfile never yields more of a member than its stated size, so that can be trusted.
    _check_expansion(sum(member.file_size for member in members), size)
    problems = []
    has_data = False
    for member in members:
        with io.BufferedReader(_open_member(archive, member, size), limits.MIB) as stream:
            if not _is_packaging(member.filename):
                if problem := _problem(stream.peek(HEAD_BYTES), contract):
                    problems.append(problem)
                else:
                    has_data = True
                    yield stream
            drain(stream)
    if not has_data:
        raise UnfitError(next(iter(problems), "holds no data. Get it from the publisher again."))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> Any:
    # zipfile cannot bound the memory of any other method.
    if member.flag_bits & 1 or member.compress_type not in (
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
    ):
        raise UnfitError(f"is encrypted, or compressed by a method other than Deflate. {_UNPACK}")
    if not 0 <= member.header_offset < size:
        raise zipfile.BadZipFile
    try:
        return open_member(archive, member)
    except (NotImplementedError, UnicodeDecodeError):
        raise zipfile.BadZipFile from None


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    stream: Any = archive.open(member)
    if member.compress_type == zipfile.ZIP_DEFLATED:
        # Twice as quick as zlib. A Python that renames this attribute is only slower.
        stream._decompressor = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    return stream


def drain(stream: IO[bytes]) -> None:
    while stream.read(limits.MIB):
        pass


def _is_packaging(member: str) -> bool:
    path = PurePosixPath(member)
    return "__MACOSX" in path.parts or path.name.lower().startswith((".", "readme"))


def _check_expansion(expanded: int, packed: int) -> None:
    allowed = max(limits.ANY_RATIO_BYTES, packed * limits.EXPANSION_RATIO)
    if expanded > min(allowed, limits.EXPANDED_BYTES):
        raise UnfitError(
            f"expands past the limit of {limits.EXPANDED_BYTES // 1024**3} GiB or "
            f"{limits.EXPANSION_RATIO} times its size, which no register's file does. "
            "Check where it came from."
        )


def _problem(head: bytes, contract: Contract) -> str | None:
    head = head[:HEAD_BYTES].removeprefix(BOM_UTF8)
    for pattern, problem in _NEVER_DATA.items():
        if re.match(pattern, head):
            return problem
    is_json = re.match(rb'\s*(\{\s*["}]|\[\s*[{\]])', head)
    if contract.file.kind != "json":
        return _wrong_kind("JSON", contract, head) if is_json else None
    if head.lstrip().startswith(b"["):
        return None
    return _wrong_kind("a JSON object" if is_json else "CSV or other text", contract, head)


def _wrong_kind(found: str, contract: Contract, head: bytes = b"") -> str:
    kinds = {"csv": "CSV", "tsv": "tab-separated text", "json": "one JSON array in UTF-8"}
    expected = kinds[contract.file.kind] + (" or Parquet" if contract.file.also_parquet else "")
    problem = f"is {found}, but {contract.source} comes as {expected}."
    for other in load_contracts().values():
        if other.file.kind != contract.file.kind and all(
            column.partition(".")[0].encode() in head for column in other.layout.columns[:2]
        ):
            return f"{problem} It looks like a file of {other.source}: land it as that."
    if found == "Parquet":
        sources = [other.source for other in load_contracts().values() if other.file.also_parquet]
        return f"{problem} Check whether it is a file of {' or '.join(sources)}."
    return f"{problem} Check that it is that source's file."
