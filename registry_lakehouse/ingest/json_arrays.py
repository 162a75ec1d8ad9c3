"""Store a JSON array of any size as gzipped NDJSON parts."""

from collections.abc import Collection, Generator, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import msgspec
from isal import igzip
from upath import UPath

from registry_lakehouse.ingest import limits, storage
from registry_lakehouse.ingest.formats import UnfitError
from registry_lakehouse.ingest.json_reader import Block, check_record_length, parse, read_blocks
from registry_lakehouse.workers import Workers

PART_BYTES = 256 * limits.MIB

_BLOCKS_A_TASK = 8
_TASKS_ALONE = 16
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def write_parts(pieces: Iterator[bytes], folder: UPath, prefix: str) -> list[UPath]:
    """Each piece is some whole lines."""
    parts = []
    for number, first in enumerate(pieces):
        parts.append(folder / f"{prefix}part-{number:05}.ndjson.gz")
        with (
            storage.create(parts[-1]) as file,
            igzip.IGzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as part,
        ):
            for piece in chain([first], pieces):
                part.write(piece)
                if part.tell() >= PART_BYTES:
                    break
    if not parts:
        raise UnfitError("is a JSON array without records. Get it from the publisher again.")
    return parts


def as_ndjson(
    arrays: Iterable[IO[bytes]], dropped: Collection[str], kept: Collection[str] = ()
) -> Generator[bytes]:
    """Yield the records without the `dropped` keys at any depth, and with only any `kept` paths."""
    blocks = chain.from_iterable(map(read_blocks, arrays))
    tasks = iter(lambda: list(islice(blocks, _BLOCKS_A_TASK)), [])
    has_records, found = False, set[str]()
    with Workers(alone=_TASKS_ALONE) as workers:
        for lines, paths in workers.map(partial(_convert, dropped=dropped, kept=kept), tasks):
            found |= paths
            if lines:
                has_records = True
                yield lines
    # Bronze could not tell, since a renamed key is in nothing that is kept.
    if has_records and (missing := [path for path in kept if path not in found]):
        raise UnfitError(
            f"has no record with {' or '.join(missing)}. Check that it is that source's file, "
            "and whether the publisher has renamed a key."
        )


def _convert(
    blocks: list[Block], dropped: Collection[str], kept: Collection[str]
) -> tuple[bytes, set[str]]:
    """The blocks' records as lines, and the `kept` paths that they have."""
    records = chain.from_iterable(map(parse, blocks))
    encoded_keys = [_ENCODER.encode(key) + b":" for key in dropped]
    lines, found = [], set[str]()
    for record in _select(records, kept, found) if kept else records:
        if type(record) is dict:
            for key in dropped:
                record.pop(key, None)
        line = _ENCODER.encode(record)
        # Walking a record in Python is slow, so its bytes are asked first whether it is needed.
        if any(map(line.__contains__, encoded_keys)):
            line = _ENCODER.encode(_without_keys(record, dropped))
        check_record_length(len(line) + 1)
        lines.append(line)
    return b"\n".join([*lines, b""]), found


def _select(
    records: Iterator[Any], paths: Collection[str], found: set[str]
) -> Iterator[dict[str, Any] | None]:
    """Keep only the dotted paths, so that what nobody has vetted never lands."""
    keys_of = {path: path.split(".") for path in paths}
    for record in records:
        kept: dict[str, Any] = {}
        for path, keys in keys_of.items():
            value = record
            for key in keys:
                value = value.get(key) if type(value) is dict else None
            if value is not None:
                found.add(path)
                parent = kept
                for key in keys[:-1]:
                    parent = parent.setdefault(key, {})
                parent[keys[-1]] = value
        yield kept if type(record) is dict else None


def _without_keys(value: Any, dropped: Collection[str]) -> Any:
    if type(value) is dict:
        return {
            key: item if type(item) is str else _without_keys(item, dropped)
            for key, item in value.items()
            if key not in dropped
        }
    if type(value) is list:
        return [_without_keys(item, dropped) for item in value]
    return value
