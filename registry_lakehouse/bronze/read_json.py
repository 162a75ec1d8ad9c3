"""Read NDJSON, flattened to the contract's dotted columns."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

import msgspec
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.arrays import null_if
from registry_lakehouse.bronze.batch import Batch, CorruptRecord
from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.bronze.drift import Drift
from registry_lakehouse.errors import RefusedError

_HYPERMEDIA = {"links", "_links"}
_REQUIRED_SHARE = 0.1
_ENOUGH_TO_JUDGE = 10_000
_BATCH_LINES = 10_000
# Parsed records are many times the size of their text; this few stay in the CPU's cache.
_GROUP_LINES = 100
_ENCODER = msgspec.json.Encoder()


class JsonReader:
    """Reads all parts of one snapshot, since a required key is judged over them together."""

    def __init__(self, drift: Drift) -> None:
        self._drift = drift
        self._layout = drift.contract.layout
        privacy = drift.contract.privacy
        self._skipped = _HYPERMEDIA | set(privacy.dropped if privacy else ())
        self._parents = {
            column[:at]
            for column in self._layout.columns
            for at, c in enumerate(column)
            if c == "."
        }
        self._objects = 0
        self._filled: Counter[str] = Counter()

    def read(self, blocks: Iterator[bytes], file: str) -> Iterator[Batch]:
        lines_read = 0
        for block in blocks:
            lines = block.split(b"\n")[:-1]
            for start in range(0, len(lines), _BATCH_LINES):
                yield self._batch(lines[start : start + _BATCH_LINES], lines_read + start, file)
            lines_read += len(lines)

    def check_required(self, file: str) -> None:
        enough = _REQUIRED_SHARE * self._objects
        if missing := [key for key in self._layout.required if self._filled[key] < enough]:
            self._drift.refuse_other_source(self._filled, file)
            unknown = [key for key in self._filled if key not in self._layout.columns]
            raise self._drift.missing_columns(missing, unknown, file)

    def _batch(self, lines: list[bytes], lines_above: int, file: str) -> Batch:
        longest = max(map(len, lines))
        limits.check_record_length(longest, file)
        lists: dict[str, list[Any]] = {self._layout.columns[0]: []}
        corrupt: list[CorruptRecord] = []
        count = 0
        for start in range(0, len(lines), _GROUP_LINES):
            group = lines[start : start + _GROUP_LINES]
            records = _parse(group, count, lines_above + start, corrupt)
            for path, values in self._flatten(records, "", file):
                column = lists.setdefault(path, [])
                if len(column) > count:  # `"a.b"` in one record, and `"a": {"b"}` in another
                    pairs = zip(column[count:], values, strict=True)
                    values = [second if first is None else first for first, second in pairs]
                column[len(column) :] = [None] * (count - len(column))
                column[count:] = values
            count += len(records)
            self._check_key_count(lists, file)

        columns = {k: _as_text(v + [None] * (count - len(v)), file) for k, v in lists.items()}
        self._objects += count - len(corrupt)
        self._filled.update({key: len(v) - v.null_count for key, v in columns.items()})
        if self._objects >= _ENOUGH_TO_JUDGE:
            self.check_required(file)
        self._drift.allow([key for key in columns if key not in self._layout.columns], file)
        rows = pa.table({column_name(key): values for key, values in columns.items()})
        if longest > limits.FIELD_BYTES:
            limits.check_field_lengths(rows, file)
        return Batch(rows, corrupt, len(lines) - count)

    def _flatten(
        self, objects: list[dict[str, Any]], prefix: str, file: str
    ) -> Iterator[tuple[str, list[Any]]]:
        keys = sorted(set().union(*objects) - self._skipped)
        self._check_key_count(keys, file)
        for key in keys:
            path = prefix + key
            values = list(map(dict.get, objects, repeat(key)))
            if path in self._parents:
                inner = [value if type(value) is dict else {} for value in values]
                yield from self._flatten(inner, f"{path}.", file)
                if set(map(type, values)) <= {dict, type(None)}:
                    continue
                # Whatever stands where an object should is kept, as an added column.
                values = [None if type(value) is dict else value for value in values]
            yield path, values

    def _check_key_count(self, keys: Collection[str], file: str) -> None:
        """Refuse too many keys before a column is built for each."""
        if len(keys) > len(self._layout.columns) + limits.ADDED_COLUMNS:
            self._drift.allow(keys, file)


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
