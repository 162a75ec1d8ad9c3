"""Read NDJSON, flattened to the contract's dotted columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from registry_lakehouse.bronze import limits
from registry_lakehouse.bronze.batch import Batch
from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.bronze.drift import Drift
from registry_lakehouse.bronze.flatten_json import Flattener, TooManyKeysError
from registry_lakehouse.workers import Workers

_HYPERMEDIA = {"links", "_links"}
_REQUIRED_SHARE = 0.1
_ENOUGH_TO_JUDGE = 10_000


class JsonReader:
    """Reads all parts of one snapshot, since a required key is judged over them together."""

    def __init__(self, drift: Drift, workers: Workers) -> None:
        self._drift, self._workers = drift, workers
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
        flattener = Flattener(file, self._layout.columns, self._parents, self._skipped)
        lines_read = 0
        try:
            for batch in self._workers.map(flattener.batch, blocks):
                yield self._checked(batch, lines_read, file)
                lines_read += len(batch.rows) + batch.blank
        except TooManyKeysError:
            raise self._drift.too_many_columns(file) from None

    def check_required(self, file: str) -> None:
        enough = _REQUIRED_SHARE * self._objects
        if missing := [key for key in self._layout.required if self._filled[key] < enough]:
            self._drift.refuse_other_source(self._filled, file)
            unknown = [key for key in self._filled if key not in self._layout.columns]
            raise self._drift.missing_columns(missing, unknown, file)

    def _checked(self, batch: Batch, lines_above: int, file: str) -> Batch:
        keys = batch.rows.column_names
        self._objects += len(batch.rows) - len(batch.corrupt)
        self._filled.update({key: len(batch.rows) - batch.rows[key].null_count for key in keys})
        if self._objects >= _ENOUGH_TO_JUDGE:
            self.check_required(file)
        self._drift.allow([key for key in keys if key not in self._layout.columns], file)
        rows = batch.rows.rename_columns(list(map(column_name, keys)))
        limits.check_field_lengths(rows, file)
        corrupt = [replace(record, line=lines_above + record.line) for record in batch.corrupt]
        return Batch(rows, corrupt, batch.blank)
