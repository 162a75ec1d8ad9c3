"""Read a JSON array of any size, cut into blocks of whole records.

msgspec parses such blocks in a third of the time that a streaming parser such as ijson takes.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import IO, Any, NamedTuple

import msgspec

from registry_lakehouse.ingest import limits
from registry_lakehouse.ingest.formats import UnfitError

# Parsed records are many times the size of their text; this much stays in the CPU's cache.
BLOCK_BYTES = 128 * 1024

_DECODER = msgspec.json.Decoder(list[Any], float_hook=Decimal)
_MARKS = re.compile(rb'[]["{},]')
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # +1 and -1
_OTHER_BYTES = bytes(set(range(256)) - set(b'[{]}"'))
# A long run of digits shows in every hundredth byte, which is far quicker to search.
_SAMPLED_DIGITS = re.compile(rb"\d{%d}" % (limits.JSON_DIGITS // 100))
_DIGITS = re.compile(rb"(?<!\d)\d{%d}" % (limits.JSON_DIGITS + 1))
_SURROGATES = re.compile(
    rb"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F][0-9a-fA-F]{2})"
)
_ADVICE = "which no register's file does. Check where it came from."


class Block(NamedTuple):
    """Whole records, as an array of their own."""

    text: bytes
    # How much of the file had been read.
    position: int
    may_be_empty: bool


def read_blocks(array: IO[bytes]) -> Iterator[Block]:
    start = array.read(len(BOM_UTF8))
    position, text, is_cut = len(start), start.removeprefix(BOM_UTF8), False
    while block := array.read(BLOCK_BYTES):
        position += len(block)
        text += block
        if comma := _last_comma_between_records(text):
            yield Block(text[:comma] + b"]", position, may_be_empty=False)
            text, is_cut = b"[" + text[comma + 1 :], True
        check_record_length(len(text))
    yield Block(text, position, may_be_empty=not is_cut)


def check_record_length(length: int) -> None:
    if length > limits.RECORD_BYTES:
        raise UnfitError(
            f"has a record longer than the limit of {limits.RECORD_BYTES:,} bytes, or a quote or "
            "bracket that is never closed. Get the file from the publisher again."
        )


def _last_comma_between_records(text: bytes) -> int | None:
    """Its place in the start of an array. Deep nesting is refused on the way."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    pieces = text.translate(_BRACKETS_AS_STEPS, _OTHER_BYTES).replace(b'""', b"").split(b'"')
    depths = list(accumulate(memoryview(b"".join(pieces[::2])).cast("b"), initial=0))
    if max(depths) > limits.JSON_DEPTH:
        raise UnfitError(f"nests deeper than {limits.JSON_DEPTH} levels, {_ADVICE}")
    is_quoted = len(pieces) % 2 == 0
    for mark in _MARKS.finditer(text[::-1]):
        if mark[0] == b'"':
            is_quoted = not is_quoted
        elif not is_quoted and mark[0] != b",":
            depths.pop()
        elif not is_quoted and depths[-1] == 1:
            return len(text) - mark.end()
    return None


def parse(block: Block) -> list[Any]:
    text, position, may_be_empty = block
    if _SAMPLED_DIGITS.search(text[::100]) and _DIGITS.search(text):
        raise UnfitError(f"has a number of over {limits.JSON_DIGITS:,} digits, {_ADVICE}")
    if b"\\" in text:
        # msgspec refuses half a character, as a name that was cut short leaves it.
        text = _SURROGATES.sub(lambda escape: escape[0] if escape[1] else b"?", text)
    with suppress(msgspec.DecodeError, UnicodeDecodeError, ArithmeticError):
        if (records := _DECODER.decode(text)) or may_be_empty:
            return records
    raise UnfitError(
        f"is a cut-off or malformed JSON array: it breaks within its first {position:,} bytes. "
        "Get the file from the publisher again."
    )
