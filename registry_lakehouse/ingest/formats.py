"""Tell a file's format by its bytes, and refuse those that a source does not come in."""

import gzip
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from isal import isal_zlib

from registry_lakehouse.contracts import Contract, load_contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.snapshots import Format

HEAD_BYTES = 4096

_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x1f\x8b": "gzip",
    b"PAR1": "parquet",
}
SPREADSHEET = (
    "is a spreadsheet, which may have lost rows and leading zeros. Land the publisher's own file. "
    "Save this one as CSV only if it is whole and you have no other."
)
UNPACK = "Unpack it and land the data file that is inside."
_NEVER_DATA = {
    rb"\s*\Z": "is empty. Get the file from the publisher again.",
    rb"\s*<[!?A-Za-z]": "is an HTML or XML page, not data. The publisher may have sent an error "
    "page: check the address, or try again later.",
    rb"\xd0\xcf\x11\xe0": SPREADSHEET,
    rb"%PDF-": "is a PDF document, not data. Land the publisher's data file.",
    rb"PK\x03\x04|\x1f\x8b|PAR1": f"holds another archive or a Parquet file. {UNPACK}",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]": (
        f"is an archive of a kind other than zip or gzip. {UNPACK}"
    ),
}


class UnfitError(RefusedError):
    """A refusal whose message is worded to follow the file's name."""


def format_of(head: bytes) -> Format:
    return next((name for magic, name in _SIGNATURES.items() if head.startswith(magic)), "text")


@contextmanager
def naming_file(name: str) -> Iterator[None]:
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


def content_problem(head: bytes, contract: Contract) -> str | None:
    """Say why text that starts with these bytes cannot be the source's data, if it cannot."""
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
