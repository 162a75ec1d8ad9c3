"""A JSON array of any size, streamed into gzipped NDJSON parts.

The array is cut at the commas between its records, and each piece is parsed whole. That is several
times quicker than a streaming parser, and the limits are checked before any parser sees a byte.
"""

import itertools
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from typing import IO, Any

import msgspec
import numpy as np
from isal import igzip
from numpy.typing import NDArray
from upath import UPath

from registry_lakehouse.ingest import limits, storage
from registry_lakehouse.ingest.formats import UnfitError
from registry_lakehouse.ingest.json_selection import Selection
from registry_lakehouse.ingest.prefetch import ahead

# Parsed records are many times the size of their text; this much stays in the CPU's cache.
BLOCK_BYTES = 256 * 1024
BLOCKS_A_PART = 1024

_ADVICE = "which no register's file does. Check where it came from."
_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")

# A long run of digits shows in every hundredth byte, which is far quicker to search.
_SAMPLED_DIGITS = re.compile(rb"\d{%d}" % (limits.JSON_DIGITS // 100))
_DIGITS = re.compile(rb"(?<!\d)\d{%d}" % (limits.JSON_DIGITS + 1))
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(
    rb"(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\\\)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)


def write_parts(
    arrays: Iterator[IO[bytes]],
    folder: UPath,
    prefix: str,
    dropped: Collection[str],
    kept: Collection[str] = (),
) -> list[UPath]:
    parts = []
    with closing(batches(arrays, dropped, kept)) as lines:
        for number, opening in enumerate(lines):
            parts.append(folder / f"{prefix}part-{number:05}.ndjson.gz")
            with (
                storage.create(parts[-1]) as file,
                igzip.IGzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as part,
            ):
                part.write(opening)
                part.writelines(itertools.islice(lines, BLOCKS_A_PART - 1))
    if not parts:
        raise UnfitError("is a JSON array without records. Get it from the publisher again.")
    return parts


def batches(
    arrays: Iterable[IO[bytes]], dropped: Collection[str], kept: Collection[str] = ()
) -> Generator[bytes]:
    """The records as lines, less the dropped keys at any depth, and with only the `kept` paths."""
    selection = Selection(kept) if kept else None
    with closing(ahead(piece for array in arrays for piece in _pieces(array))) as pieces:
        lines = (_lines(piece, read, frozenset(dropped), selection) for piece, read in pieces)
        yield from filter(None, lines)
    if selection:
        selection.check_found()


def _pieces(array: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Small arrays that hold the records between them, each with how far the file has been read."""
    data = array.read(BLOCK_BYTES)
    read = len(data)
    data = data.removeprefix(BOM_UTF8)
    is_continued = False
    while True:
        commas = _record_ends(data)
        more = array.read(BLOCK_BYTES)
        if len(commas):
            yield _checked(data[: commas[-1]] + b"]", read, may_be_empty=False), read
            data, is_continued = b"[" + data[commas[-1] + 1 :], True
        if not more:
            yield _checked(data, read, may_be_empty=not is_continued), read
            return
        data += more
        read += len(more)


def _record_ends(data: bytes) -> NDArray[np.intp]:
    """Where the commas of the outermost array are, in a text that starts with its bracket."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    text = np.frombuffer(data, np.uint8)
    folded = text | 0x20  # which turns square brackets into curly ones
    marks = np.flatnonzero(
        (text == ord('"')) | (text == ord(",")) | (folded == ord("{")) | (folded == ord("}"))
    )
    is_quote = text[marks] == ord('"')
    marks = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    kinds = folded[marks]
    depths = np.cumsum((kinds == ord("{")).astype(np.int8) - (kinds == ord("}")))
    if depths.max(initial=0) > limits.JSON_DEPTH:
        raise UnfitError(f"nests deeper than the limit of {limits.JSON_DEPTH} levels, {_ADVICE}")
    commas: NDArray[np.intp] = marks[(kinds == ord(",")) & (depths == 1)]
    if np.diff(commas, prepend=0, append=len(data)).max() > limits.RECORD_BYTES:
        raise UnfitError(
            f"has a record longer than the limit of {limits.RECORD_BYTES:,} bytes, or a quote or "
            "bracket that is never closed. Get the file from the publisher again."
        )
    return commas


def _checked(piece: bytes, read: int, may_be_empty: bool) -> bytes:
    if not may_be_empty and re.fullmatch(rb"\s*\[\s*\]\s*", piece):  # a comma without a record
        raise _malformed(read)
    if _SAMPLED_DIGITS.search(piece[::100]) and _DIGITS.search(piece):
        raise UnfitError(f"has a number past the limit of {limits.JSON_DIGITS:,} digits, {_ADVICE}")
    if b"\\" in piece and _SURROGATE.search(piece):
        # Half a character, as a name that was cut short leaves it, must not cost the whole file.
        return _ESCAPES.sub(lambda escape: escape[1] or b"?", piece)
    return piece


def _lines(piece: bytes, read: int, dropped: frozenset[str], selection: Selection | None) -> bytes:
    try:
        records = _DECODER.decode(piece)
    except (msgspec.DecodeError, UnicodeDecodeError, ArithmeticError):
        raise _malformed(read) from None
    if selection:
        records = list(map(selection.of, records))
    for record in records:
        if type(record) is dict:
            for key in dropped:
                record.pop(key, None)
    lines = _ENCODER.encode_lines(records)
    # Walking records in Python is slow, so the bytes are asked first whether it is needed.
    if any(_ENCODER.encode(key) + b":" in lines for key in dropped):
        return _ENCODER.encode_lines(_pruned(records, dropped))
    return lines


def _pruned(value: Any, dropped: frozenset[str]) -> Any:
    if type(value) is dict:
        return {
            key: item if type(item) is str else _pruned(item, dropped)
            for key, item in value.items()
            if key not in dropped
        }
    if type(value) is list:
        return [_pruned(item, dropped) for item in value]
    return value


def _malformed(read: int) -> UnfitError:
    return UnfitError(
        f"is a cut-off or malformed JSON array: it breaks within its first {read:,} bytes. "
        "Get the file from the publisher again."
    )
