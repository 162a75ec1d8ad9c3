"""Read the records of a JSON array with ijson, within the limits that ijson itself lacks."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import accumulate
from typing import IO, Any

import ijson

from registry_lakehouse.ingest import limits
from registry_lakehouse.ingest.formats import UnfitError

# Parsed records are many times the size of their text; this much stays in the CPU's cache.
BLOCK_BYTES = 32 * 1024

# By name, since ijson would otherwise fall back on a far slower parser without a word.
_PARSER = ijson.get_backend("yajl2_c")
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # +1 and -1
_OTHER_BYTES = bytes(set(range(256)) - set(b'[{]}"'))
# A long run of digits shows in every hundredth byte, which is far quicker to search.
_SAMPLED_DIGITS = re.compile(rb"\d{%d}" % (limits.JSON_DIGITS // 100))
_DIGITS = re.compile(rb"(?<!\d)\d{%d}" % (limits.JSON_DIGITS + 1))
_SURROGATES = re.compile(
    rb"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F][0-9a-fA-F]{2})"
)
_ADVICE = "which no register's file does. Check where it came from."


def read_records(array: IO[bytes]) -> Iterator[Any]:
    reader = _CheckedReader(array)
    try:
        for record in _PARSER.items(reader, "item"):
            reader.last_record_at = reader.position
            yield record
    except (ijson.JSONError, UnicodeDecodeError, ArithmeticError):
        raise UnfitError(
            "is a cut-off or malformed JSON array: it breaks within its first "
            f"{reader.position:,} bytes. Get the file from the publisher again."
        ) from None


def check_record_length(length: int) -> None:
    if length > limits.RECORD_BYTES:
        raise UnfitError(
            f"has a record longer than the limit of {limits.RECORD_BYTES:,} bytes, or a quote or "
            "bracket that is never closed. Get the file from the publisher again."
        )


class _CheckedReader:
    """A file that checks each block before ijson sees it."""

    def __init__(self, array: IO[bytes]) -> None:
        self.position = self.last_record_at = self._depth = self._quotes = 0
        self._blocks = self._cut_at_commas(array)

    def read(self, size: int) -> bytes:
        text = next(self._blocks, b"") if size else b""
        # ijson crashes the process on an integer that is too long for Python to convert.
        if _SAMPLED_DIGITS.search(text[::100]) and _DIGITS.search(text):
            raise UnfitError(f"has a number of over {limits.JSON_DIGITS:,} digits, {_ADVICE}")
        if b"\\" not in text:
            self._check_depth(text)
            return text
        self._check_depth(text.replace(b"\\\\", b"").replace(b'\\"', b""))
        # It refuses half a character, as a name that was cut short leaves it, or garbles the next.
        return _SURROGATES.sub(lambda escape: escape[0] if escape[1] else b"?", text)

    def _cut_at_commas(self, array: IO[bytes]) -> Iterator[bytes]:
        """Yield blocks that end at a comma, which never lies inside a number or an escape."""
        rest = array.read(len(BOM_UTF8))
        self.position, rest = len(rest), rest.removeprefix(BOM_UTF8)
        while block := array.read(BLOCK_BYTES):
            check_record_length(self.position - self.last_record_at)
            self.position += len(block)
            text, comma, rest = (rest + block).rpartition(b",")
            if comma:
                yield text + comma
        # Without the line break, ijson overlooks an open quote after the array.
        yield rest + b"\n"

    def _check_depth(self, text: bytes) -> None:
        """Refuse deep nesting, for which ijson takes memory by the square of the depth."""
        pieces = text.translate(_BRACKETS_AS_STEPS, _OTHER_BYTES).replace(b'""', b"").split(b'"')
        steps = memoryview(b"".join(pieces[self._quotes % 2 :: 2])).cast("b")
        depths = list(accumulate(steps, initial=self._depth))
        if max(depths) > limits.JSON_DEPTH:
            raise UnfitError(f"nests deeper than {limits.JSON_DEPTH} levels, {_ADVICE}")
        self._depth = depths[-1]
        self._quotes += len(pieces) - 1
