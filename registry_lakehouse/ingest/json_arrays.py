"""Stream a JSON array of any size into gzipped NDJSON parts."""

import itertools
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator
from typing import IO, Any

import ijson
import msgspec
from isal import igzip
from upath import UPath

from registry_lakehouse.ingest import limits, storage
from registry_lakehouse.ingest.formats import UnfitError

# Parsed records are many times the size of their text; this much stays in the CPU's cache.
BLOCK_BYTES = 64 * 1024
BLOCKS_A_PART = 4096

# By name, since ijson would otherwise fall back on a far slower parser without a word.
_PARSER = ijson.get_backend("yajl2_c")
_ENCODER = msgspec.json.Encoder(decimal_format="number")
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # +1 and -1
_OTHER_BYTES = bytes(set(range(256)) - set(b'[{]}"'))
# A long run of digits shows in every hundredth byte, which is far quicker to search.
_SAMPLED_DIGITS = re.compile(rb"\d{%d}" % (limits.JSON_DIGITS // 100))
_DIGITS = re.compile(rb"(?<!\d)\d{%d}" % (limits.JSON_DIGITS + 1))
_ESCAPES = re.compile(
    rb"(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\\\)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)

_ADVICE = "which no register's file does. Check where it came from."


def write_parts(blocks: Iterator[bytes], folder: UPath, prefix: str) -> list[UPath]:
    parts = []
    for number, first in enumerate(blocks):
        parts.append(folder / f"{prefix}part-{number:05}.ndjson.gz")
        with (
            storage.create(parts[-1]) as file,
            igzip.IGzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as part,
        ):
            part.write(first)
            part.writelines(itertools.islice(blocks, BLOCKS_A_PART - 1))
    if not parts:
        raise UnfitError("is a JSON array without records. Get it from the publisher again.")
    return parts


def ndjson_blocks(
    arrays: Iterable[IO[bytes]], dropped: Collection[str], kept: Collection[str] = ()
) -> Iterator[bytes]:
    """Yield the records as lines, without the `dropped` keys and with only any `kept` paths."""
    batches = (records for array in arrays for records in _parse(array))
    for records in _select(batches, kept) if kept else batches:
        lines = _encode(records, frozenset(dropped))
        if len(lines) > limits.RECORD_BYTES:
            _check_record_length(max(map(len, lines.splitlines(keepends=True))))
        yield lines


def _parse(array: IO[bytes]) -> Iterator[list[Any]]:
    """Yield the records that each block completes."""
    records, guard = ijson.sendable_list(), _ParserGuard()
    parser = _PARSER.items_coro(records, "item")
    rest = array.read(len(BOM_UTF8)).removeprefix(BOM_UTF8)
    read = last_record_at = 0
    try:
        while block := array.read(BLOCK_BYTES):
            read += len(block)
            # Cut at a comma, which never lies inside a number or an escape.
            text, comma, rest = (rest + block).rpartition(b",")
            if comma:
                parser.send(guard.checked(text + comma))
            if records:
                yield records[:]
                records.clear()
                last_record_at = read
            _check_record_length(read - last_record_at)
        # Without the line break, ijson overlooks an open quote after the array.
        parser.send(guard.checked(rest) + b"\n")
        parser.close()
    except (ijson.JSONError, UnicodeDecodeError, ArithmeticError):
        raise UnfitError(
            f"is a cut-off or malformed JSON array: it breaks within its first {read:,} bytes. "
            "Get the file from the publisher again."
        ) from None
    if records:
        yield records


class _ParserGuard:
    """Keeps from ijson, which has no limits of its own, the text that it cannot survive."""

    def __init__(self) -> None:
        self._depth = self._quotes = 0

    def checked(self, text: bytes) -> bytes:
        # It crashes the process on an integer that is too long for Python to convert.
        if _SAMPLED_DIGITS.search(text[::100]) and _DIGITS.search(text):
            raise UnfitError(
                f"has a number past the limit of {limits.JSON_DIGITS:,} digits, {_ADVICE}"
            )
        if b"\\" not in text:
            self._check_depth(text)
            return text
        self._check_depth(text.replace(b"\\\\", b"").replace(b'\\"', b""))
        # It refuses half a character, as a name that was cut short leaves it, or garbles the next.
        return _ESCAPES.sub(lambda escape: escape[1] or b"?", text)

    def _check_depth(self, text: bytes) -> None:
        """Its memory grows with the square of the depth: 64 KiB of brackets take 10 GB."""
        pieces = text.translate(_BRACKETS_AS_STEPS, _OTHER_BYTES).replace(b'""', b"").split(b'"')
        steps = memoryview(b"".join(pieces[self._quotes % 2 :: 2])).cast("b")
        depths = list(itertools.accumulate(steps, initial=self._depth))
        if max(depths) > limits.JSON_DEPTH:
            raise UnfitError(
                f"nests deeper than the limit of {limits.JSON_DEPTH} levels, {_ADVICE}"
            )
        self._depth = depths[-1]
        self._quotes += len(pieces) - 1


def _check_record_length(length: int) -> None:
    if length > limits.RECORD_BYTES:
        raise UnfitError(
            f"has a record longer than the limit of {limits.RECORD_BYTES:,} bytes, or a quote or "
            "bracket that is never closed. Get the file from the publisher again."
        )


def _select(batches: Iterator[list[Any]], paths: Collection[str]) -> Iterator[list[Any]]:
    """Keep only the dotted paths, so that what nobody has vetted never lands."""
    keys_of = {path: path.split(".") for path in paths}
    found: set[str] = set()

    def select(record: dict[str, Any]) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for path, keys in keys_of.items():
            value: Any = record
            for key in keys:
                value = value.get(key) if type(value) is dict else None
            if value is not None:
                found.add(path)
                parent = kept
                for key in keys[:-1]:
                    parent = parent.setdefault(key, {})
                parent[keys[-1]] = value
        return kept

    records: list[Any] = []
    for records in batches:
        yield [select(record) if type(record) is dict else None for record in records]
    # Bronze could not tell, since a renamed key is in nothing that is kept.
    if records and (missing := [path for path in paths if path not in found]):
        raise UnfitError(
            f"has no record with {' or '.join(missing)}. Check that it is that source's file, "
            "and whether the publisher has renamed a key."
        )


def _encode(records: list[Any], dropped: frozenset[str]) -> bytes:
    for record in records:
        if type(record) is dict:
            for key in dropped:
                record.pop(key, None)
    lines = _ENCODER.encode_lines(records)
    # Walking records in Python is slow, so the bytes are asked first whether it is needed.
    if any(_ENCODER.encode(key) + b":" in lines for key in dropped):
        return _ENCODER.encode_lines(_without_keys(records, dropped))
    return lines


def _without_keys(value: Any, dropped: frozenset[str]) -> Any:
    if type(value) is dict:
        return {
            key: item if type(item) is str else _without_keys(item, dropped)
            for key, item in value.items()
            if key not in dropped
        }
    if type(value) is list:
        return [_without_keys(item, dropped) for item in value]
    return value
