"""Cut a text file into blocks of whole UTF-8 lines."""

import codecs
import re
from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.encoding import detect_encoding
from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import source_rules
from registry_lakehouse.errors import RefusedError

# A row takes memory for every column however short its line is.
_BLOCK_LINES = 100_000
_JSON_BLOCK_LINES = 10_000


def line_blocks(
    chunks: Iterator[bytes], contract: Contract, file: str, notes: list[str]
) -> Iterator[bytes]:
    """Yield blocks that end in a line feed, with any invalid bytes left in for the reader."""
    rest, most = b"", _JSON_BLOCK_LINES if contract.file.kind == "json" else _BLOCK_LINES
    for chunk in _with_line_feeds(_as_utf8(chunks, contract, file, notes)):
        end = chunk.rfind(b"\n") + 1
        if end:
            yield from _split_long_block(b"".join((rest, memoryview(chunk)[:end])), most)
            rest = b""
        rest += chunk[end:]
        limits.check_record_length(len(rest), file)
    if rest:
        yield rest + b"\n"


def _as_utf8(
    chunks: Iterator[bytes], contract: Contract, file: str, notes: list[str]
) -> Iterator[bytes]:
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    encoding = detect_encoding(first)
    refusal = RefusedError(
        f"{file} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or land the "
        "publisher's original file."
    )
    if encoding is None:
        raise refusal
    if encoding in ("ascii", "utf-8"):
        yield from chunks
        return
    if encoding == "cp1252":
        encoding = _code_page(first, source_rules(contract).code_pages)
        notes.append(f"{file} was read as {encoding}. If letters came out wrong, save it as UTF-8.")
    try:
        for text in codecs.iterdecode(chunks, encoding, "surrogateescape"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError:
        raise refusal from None


def _code_page(start: bytes, own: Mapping[str, str]) -> str:
    """The source's own code page if it shows more of its letters, and otherwise Windows-1252."""
    for page, letters in own.items():
        as_own, as_western = letters.encode(page), letters.encode("cp1252", "ignore")
        if sum(map(start.count, as_own)) > sum(map(start.count, as_western)):
            return page
    return "cp1252"


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    ending = re.search(rb"\r{0,2}\n|\r", first)
    uses_returns = ending is not None and ending[0] == b"\r"
    for chunk in chain([first], chunks):
        yield chunk.replace(b"\r", b"\n") if uses_returns else chunk


def _split_long_block(block: bytes, most: int) -> Iterator[bytes]:
    is_end = np.frombuffer(block, np.uint8) == ord("\n")
    start = 0
    if np.count_nonzero(is_end) > most:
        for end in (np.flatnonzero(is_end)[most - 1 : -1 : most] + 1).tolist():
            yield block[start:end]
            start = end
    yield block[start:]
