"""A country's geocoding queue and cache, as NDJSON files that are never edited."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import msgspec
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest import storage
from registry_lakehouse.lake.locks import LEASE_SECONDS, hold

FOLDER = "geocoding"


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    key: int
    street: str | None  # with its number; None when the line shows none
    postal_code: str | None
    city: str | None
    municipality_code: str | None
    is_fishing: bool
    companies: int
    is_synthetic: bool


@dataclass(frozen=True, slots=True)
class Result:
    key: int
    service: str
    # `rejected` is the service's 400. A request without a street is `unsent`.
    outcome: Literal["hit", "miss", "rejected", "unsent"]
    latitude: float | None = None
    longitude: float | None = None


Record = TypeVar("Record", Request, Result)


@dataclass
class _Files(Generic[Record]):
    """A folder of files named `<label>.<hash of the content>.ndjson`."""

    folder: UPath
    kind: type[Record]
    draft: UPath

    def names(self, label: str = "") -> list[str]:
        names, prefix = storage.list_names(self.folder), label and f"{label}."
        return [name for name in names if name.startswith(prefix) and name.endswith(".ndjson")]

    def read(self, label: str = "") -> dict[str, list[Record]]:
        names, decoder, files = self.names(label), msgspec.json.Decoder(self.kind), {}
        contents = storage.read_all(self.folder, [(self.folder / name).path for name in names])
        for name, content in zip(names, contents, strict=True):
            try:
                files[name] = decoder.decode_lines(content)
            except (msgspec.DecodeError, UnicodeError):
                raise LakehouseError(
                    f"The geocoding file {self.folder / name} is damaged. Delete it: its "
                    "addresses will be queued again."
                ) from None
        return files

    def write(self, label: str, records: Sequence[Record], replacing: Iterable[str] = ()) -> None:
        name = None
        if content := msgspec.json.Encoder().encode_lines(records):
            name = f"{label}.{hashlib.sha256(content).hexdigest()[:16]}.ndjson"
            storage.write_atomically(self.folder / name, content, self.draft)
        for old in set(replacing) - {name}:
            (self.folder / old).unlink()

    def delete(self, keys: Collection[int]) -> None:
        for name, records in self.read().items():
            if len(kept := [record for record in records if record.key not in keys]) < len(records):
                self.write(name.partition(".")[0], kept, replacing=[name])


class Store:
    """Each read or write takes the lock briefly, so a sweep delays neither run nor erasure."""

    def __init__(self, root: UPath, country: str) -> None:
        self._root, self._country = root, country
        folder = root / FOLDER / country
        self._draft = folder / "_unfinished"
        self._requests = _Files(folder / "requests", Request, self._draft)
        self._results = _Files(folder / "results", Result, self._draft)
        self._requested: tuple[list[str], set[int]] = [], set()

    def request_files(self) -> list[str]:
        return self._requests.names()

    def result_files(self) -> list[str]:
        return self._results.names()

    def results(self) -> list[Result]:
        return list(self._by_key(self._results).values())

    def waiting(self) -> list[Request]:
        requests = self._by_key(self._requests)
        settled = self._by_key(self._results) if requests else {}
        return [request for key, request in requests.items() if key not in settled]

    def known_keys(self) -> set[int]:
        # In this order, since a sweep moves keys from the first to the second.
        return {*self._by_key(self._requests), *self._by_key(self._results)}

    def is_requested(self, key: int) -> bool:
        """False once the address has been erased."""
        if (names := self.request_files()) != self._requested[0]:
            self._requested = names, set(self._by_key(self._requests))
        return key in self._requested[1]

    def has_batch(self, batch: str) -> bool:
        return bool(self._requests.names(batch))

    def add_batch(self, batch: str, requests: Sequence[Request]) -> None:
        if requests:
            with self._locked():
                self._requests.write(batch, requests)

    def add_results(self, sweep: str, results: Iterable[Result]) -> None:
        with self._locked():
            self._results.write(sweep, [r for r in results if self.is_requested(r.key)])

    def compact(self, sweep: str) -> None:
        """Merge the sweep's files into one, and delete the batches that are wholly settled."""
        with self._locked():
            if len(parts := self._results.read(sweep)) > 1:
                self._results.write(sweep, [r for part in parts.values() for r in part], parts)
            settled = self._by_key(self._results)
            for name, requests in self._requests.read().items():
                if all(request.key in settled for request in requests):
                    (self._requests.folder / name).unlink()

    def delete(self, keys: Collection[int]) -> None:
        """Rewrite every file that holds one of the addresses."""
        with self._locked():
            self._requests.delete(keys)
            self._results.delete(keys)

    def delete_draft(self) -> None:
        """Delete the file that a killed write left."""
        if self._draft.exists():
            with self._locked():
                self._draft.unlink(missing_ok=True)

    def _locked(self) -> AbstractContextManager[None]:
        return hold(self._root, f"{FOLDER}-{self._country}", wait_seconds=5 * LEASE_SECONDS)

    def _by_key(self, files: _Files[Record]) -> dict[int, Record]:
        # A key is in two files when a process was killed between writing one and deleting one.
        if not files.names():
            return {}
        with self._locked():
            return {record.key: record for part in files.read().values() for record in part}
