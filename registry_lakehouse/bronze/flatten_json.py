"""Parse lines of JSON into columns of text, named by their dotted paths."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import msgspec
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.arrays import null_if
from registry_lakehouse.bronze.batch import Batch, CorruptRecord
from registry_lakehouse.errors import RefusedError

# Parsed records are many times the size of their text; this few stay in the CPU's cache.
_GROUP_LINES = 100
_ENCODER = msgspec.json.Encoder()


class TooManyKeysError(Exception):
    pass


@dataclass(frozen=True)
class Flattener:
    """It keeps nothing from one block to the next, so that any process can parse any block."""

    file: str
    columns: tuple[str, ...]
    # The paths of the objects whose keys are columns.
    parents: set[str]
    skipped: set[str]

    def batch(self, block: bytes) -> Batch:
        """A corrupt record's line is counted from the block's start."""
        lines = block.split(b"\n")[:-1]
        limits.check_record_length(max(map(len, lines)), self.file)
        lists: dict[str, list[Any]] = {self.columns[0]: []}
        corrupt: list[CorruptRecord] = []
        count = 0
        for start in range(0, len(lines), _GROUP_LINES):
            records = _parse(lines[start : start + _GROUP_LINES], count, start, corrupt)
            for path, values in self._flatten(records, ""):
                column = lists.setdefault(path, [])
                if len(column) > count:  # `"a.b"` in one record, and `"a": {"b"}` in another
                    pairs = zip(column[count:], values, strict=True)
                    values = [second if first is None else first for first, second in pairs]
                column[len(column) :] = [None] * (count - len(column))
                column[count:] = values
            count += len(records)
            self._check_key_count(lists)

        for values in lists.values():
            values += [None] * (count - len(values))
        rows = pa.table({path: _as_text(values, self.file) for path, values in lists.items()})
        return Batch(rows, corrupt, len(lines) - count)

    def _flatten(
        self, objects: list[dict[str, Any]], prefix: str
    ) -> Iterator[tuple[str, list[Any]]]:
        keys = sorted(set().union(*objects) - self.skipped)
        self._check_key_count(keys)
        for key in keys:
            path = prefix + key
            values = list(map(dict.get, objects, repeat(key)))
            if path in self.parents:
                inner = [value if type(value) is dict else {} for value in values]
                yield from self._flatten(inner, f"{path}.")
                if set(map(type, values)) <= {dict, type(None)}:
                    continue
                # Whatever stands where an object should is kept, as an added column.
                values = [None if type(value) is dict else value for value in values]
            yield path, values

    def _check_key_count(self, keys: Collection[str]) -> None:
        """Refuse too many keys before a column is built for each."""
        if len(keys) > len(self.columns) + limits.ADDED_COLUMNS:
            raise TooManyKeysError


def _parse(
    lines: list[bytes], rows_above: int, lines_above: int, corrupt: list[CorruptRecord]
) -> list[dict[str, Any]]:
    """Parse each line that is not blank, with an empty object for a corrupt one."""
    records: list[dict[str, Any]] = []
    for number, line in enumerate(lines, lines_above + 1):
        try:
            record, reason = orjson.loads(line), "not a JSON object"
        except orjson.JSONDecodeError:
            if not line.strip():
                continue
            record, reason = None, "not valid JSON"
        if not isinstance(record, dict):
            corrupt.append(CorruptRecord(rows_above + len(records), number, reason, line))
            record = {}
        records.append(record)
    return records


def _as_text(values: list[Any], file: str) -> pa.Array:
    first = next((value for value in values if value is not None), "")
    with suppress(pa.ArrowException):
        if type(first) is str:
            return null_if(pa.array(values, pa.string()), "")
        if type(first) is bool:
            return pa.array(values, pa.bool_()).cast(pa.string())
    try:
        if str not in set(map(type, values)):
            lines = pa.array([_ENCODER.encode_lines(values)[:-1]], pa.string())
            return null_if(pc.split_pattern(lines, "\n").flatten(), "null")
        # Decoded at once, because orjson leaves a kilobyte or more allocated to each result.
        texts = [v if v is None or type(v) is str else orjson.dumps(v).decode() for v in values]
    except (orjson.JSONEncodeError, RecursionError):
        raise RefusedError(
            f"{file} nests values too deeply. Land the publisher's original file."
        ) from None
    return null_if(pa.array(texts, pa.string()), "")
