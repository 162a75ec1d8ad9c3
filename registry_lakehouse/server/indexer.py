"""Keep the stores of a `LookupIndex`, as loads and erasures replace the tables' files."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Generic

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

from registry_lakehouse.errors import describe
from registry_lakehouse.gold.tables import name_index
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.query.lookup_index import FileStores, LookupIndex, Store
from registry_lakehouse.query.row_store import Numbers, RowStore, on_disk
from registry_lakehouse.query.schemas import declared_schema
from registry_lakehouse.query.version_keys import keyed
from registry_lakehouse.settings import Settings
from registry_lakehouse.silver.tables import company_table

log = logging.getLogger(__name__)

_COMPANY = company_table([])
_SORTED_ROWS = 2**19
_SECONDS_BETWEEN_LOOKS = 2
# A store is up to three times its Parquet file, and must not take the last of the disk.
_ROOM_NEEDED = 6
_NOT_INDEXED = "%s is not indexed, so answers are slower: %s"


class Indexer:
    """Only for a local lake on the embedded engine. A remote one would be downloaded whole."""

    def __init__(self, settings: Settings) -> None:
        self._is_stopped = threading.Event()
        self._versions = _TableStores(settings, _COMPANY, self._store_versions)
        self._names = _TableStores(settings, name_index.TABLE, _store_names)

    def now(self) -> LookupIndex:
        """The tables' present files, whenever their stores are ready."""
        return LookupIndex(self._versions.now(), self._names.now())

    def refresh(self) -> None:
        while not self._is_stopped.is_set() and self._names.step() | self._versions.step():
            pass

    @contextmanager
    def kept_fresh(self) -> Iterator[None]:
        def follow() -> None:
            while not self._is_stopped.is_set():
                self.refresh()
                self._is_stopped.wait(_SECONDS_BETWEEN_LOOKS)

        follower = threading.Thread(target=follow, name="indexer")
        follower.start()
        try:
            yield
        finally:
            self._is_stopped.set()
            follower.join()

    def _store_versions(self, file: ds.Fragment) -> RowStore | None:
        schema = declared_schema(_COMPANY)
        pieces = takewhile(lambda _: not self._is_stopped.is_set(), _pieces(file, schema))
        store = RowStore(schema, map(keyed, pieces))
        return None if self._is_stopped.is_set() else store


class _TableStores(Generic[Store]):
    def __init__(
        self, settings: Settings, table: Table, make: Callable[[ds.Fragment], Store | None]
    ) -> None:
        self._path, self._make = table_path(settings.root_path, table), make
        self._is_possible = settings.is_local and settings.engine == "embedded"
        self._stores: dict[str, Store | None] = {}
        self._problem = ""

    def now(self) -> FileStores[Store]:
        countries: dict[str, list[str]] = {}
        for path, file in self._files().items():
            country = ds.get_partition_keys(file.partition_expression)["country_code"]
            countries.setdefault(country, []).append(path)
        return FileStores(countries, self._stores)

    def step(self) -> bool:
        """Drop the stores of files that are gone, and make one that is missing, if any."""
        files = self._files()
        for path in self._stores.keys() - files.keys():
            del self._stores[path]
        if not (missing := files.keys() - self._stores.keys()):
            return False
        path = min(missing)
        try:
            size = (self._path / path).stat().st_size
            if shutil.disk_usage(tempfile.gettempdir()).free < _ROOM_NEEDED * size:
                raise OSError(
                    f"{tempfile.gettempdir()} has too little room. Restart with TMPDIR set."
                )
            self._stores[path] = self._make(files[path])
        # Whatever goes wrong, the thread must live on, to drop what an erasure removes.
        except Exception as error:
            log.warning(_NOT_INDEXED, path, describe(error))
            self._stores[path] = None
        return True

    def _files(self) -> dict[str, ds.Fragment]:
        try:
            table = open_table(self._path) if self._is_possible else None
            if not table or "country_code" not in table.metadata().partition_columns:
                return {}
            folder = SubTreeFileSystem(str(self._path), LocalFileSystem())
            # This refuses a table with deletion vectors.
            files = table.to_pyarrow_dataset(filesystem=folder).get_fragments()
            return {file.path: file for file in files}
        except Exception as error:
            if (problem := describe(error)) != self._problem:
                log.warning(_NOT_INDEXED, self._path, problem)
            self._problem = problem
            return {}


def _store_names(file: ds.Fragment) -> Numbers:
    rows = file.to_table(columns=["name_key", "company_key"]).drop_null()
    postings = np.stack([column.to_numpy() for column in rows.columns])
    # Stable, since that is quick on keys that are in order already.
    in_order: Numbers = postings.take(postings[0].argsort(kind="stable"), axis=1)
    return on_disk(in_order)


def _pieces(file: ds.Fragment, schema: pa.Schema) -> Iterator[pa.Table]:
    batches, count = [], 0
    for batch in file.to_batches(schema, batch_readahead=1):
        batches.append(batch)
        if (count := count + len(batch)) >= _SORTED_ROWS:
            yield pa.Table.from_batches(batches)
            batches, count = [], 0
    if count:
        yield pa.Table.from_batches(batches)
