"""A country's queue and cache: NDJSON files that are named by their content and never edited."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, TypeVar

import orjson
from upath import UPath

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest import storage
from registry_lakehouse.lake.locks import LEASE_SECONDS, check_held, hold

FOLDER = "geocoding"

_SUFFIX = ".ndjson"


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


class Store:
    """Its lock is held only for a read or a write, so a sweep holds up neither run nor erasure."""

    def __init__(self, root: UPath, country: str) -> None:
        self._root, self._country = root, country
        folder = root / FOLDER / country
        self._requests, self._results = folder / "requests", folder / "results"
        self._unfinished = folder / "_unfinished"
        self._requested: tuple[list[str], set[int]] = [], set()

    def request_files(self) -> list[str]:
        return _names(self._requests)

    def result_files(self) -> list[str]:
        return _names(self._results)

    def results(self) -> list[Result]:
        return list(self._all(self._results, Result).values())

    def waiting(self) -> list[Request]:
        requests = self._all(self._requests, Request)
        settled = self._all(self._results, Result) if requests else {}
        return [request for key, request in requests.items() if key not in settled]

    def known_keys(self) -> set[int]:
        # In this order, since a sweep moves keys from the first to the second.
        return {*self._all(self._requests, Request), *self._all(self._results, Result)}

    def is_requested(self, key: int) -> bool:
        """False once it has been erased."""
        if (names := self.request_files()) != self._requested[0]:
            self._requested = names, set(self._all(self._requests, Request))
        return key in self._requested[1]

    def has_batch(self, batch: str) -> bool:
        return any(_label(name) == batch for name in self.request_files())

    def add_batch(self, batch: str, requests: Sequence[Request]) -> None:
        if requests:
            with self._locked():
                self._write(self._requests, batch, requests)

    def add_results(self, sweep: str, results: Iterable[Result]) -> None:
        with self._locked():
            self._write(self._results, sweep, [r for r in results if self.is_requested(r.key)])

    def tidy(self, sweep: str) -> None:
        """Make one file of the sweep's pieces, and drop the batches that are wholly settled."""
        with self._locked():
            pieces = [name for name in self.result_files() if _label(name) == sweep]
            if len(pieces) > 1:
                files = _read(self._results, pieces, Result).values()
                self._write(self._results, sweep, [result for file in files for result in file])
                for name in pieces:
                    (self._results / name).unlink()
            settled = self._all(self._results, Result)
            for name, requests in _read(self._requests, self.request_files(), Request).items():
                if all(request.key in settled for request in requests):
                    (self._requests / name).unlink()

    def forget(self, keys: Collection[int]) -> None:
        with self._locked():
            self._forget(self._requests, Request, keys)
            self._forget(self._results, Result, keys)

    def discard_unfinished(self) -> None:
        """What a killed write left."""
        if self._unfinished.exists():
            with self._locked():
                self._unfinished.unlink(missing_ok=True)

    def _forget(self, folder: UPath, kind: type[Record], keys: Collection[int]) -> None:
        for name, records in _read(folder, _names(folder), kind).items():
            if len(kept := [record for record in records if record.key not in keys]) < len(records):
                self._write(folder, _label(name), kept)
                (folder / name).unlink()

    def _locked(self) -> AbstractContextManager[None]:
        return hold(self._root, f"{FOLDER}-{self._country}", wait_seconds=5 * LEASE_SECONDS)

    def _all(self, folder: UPath, kind: type[Record]) -> dict[int, Record]:
        """A key is in two files when a process was killed between writing one and removing one."""
        if not _names(folder):
            return {}
        with self._locked():
            files = _read(folder, _names(folder), kind)
        return {record.key: record for records in files.values() for record in records}

    def _write(self, folder: UPath, label: str, records: Sequence[Request | Result]) -> None:
        if not records:
            return
        content = b"".join(orjson.dumps(record) + b"\n" for record in records)
        path = folder / f"{label}.{hashlib.sha256(content).hexdigest()[:16]}{_SUFFIX}"
        if path.protocol == "s3":
            check_held()
            path.fs.pipe_file(path.path, content)
            return
        with storage.create(self._unfinished) as file:
            file.write(content)
        storage.move(self._unfinished, path)


def _label(name: str) -> str:
    return name.partition(".")[0]


def _names(folder: UPath) -> list[str]:
    folder.fs.invalidate_cache()
    try:
        paths = folder.fs.ls(folder.path, detail=False)
    except FileNotFoundError:
        return []
    return sorted(path.rpartition("/")[2] for path in paths if path.endswith(_SUFFIX))


def _read(folder: UPath, names: list[str], kind: type[Record]) -> dict[str, list[Record]]:
    files: dict[str, list[Record]] = {}
    for name in names:
        lines = folder.fs.cat_file((folder / name).path).splitlines()
        try:
            files[name] = [kind(**orjson.loads(line)) for line in lines]
        except (orjson.JSONDecodeError, TypeError):
            raise LakehouseError(
                f"The geocoding file {folder / name} is damaged. Delete it: its addresses will be "
                "queued again."
            ) from None
    return files
