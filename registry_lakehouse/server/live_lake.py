"""Answer from the lake as it is now, while other processes load, restore or erase."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from pyspark.errors.exceptions.connect import SparkConnectGrpcException

from registry_lakehouse.api import Registry
from registry_lakehouse.errors import UnavailableError, describe
from registry_lakehouse.lake.delta import table_path
from registry_lakehouse.lake.ledger import LEDGER
from registry_lakehouse.query.lookup_index import LookupIndex
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.server.indexer import Indexer
from registry_lakehouse.settings import Settings
from registry_lakehouse.silver.tables import company_table

log = logging.getLogger(__name__)

T = TypeVar("T")

_ATTEMPTS = 4
# The last commits of the ledger and of history.
_State = tuple[str, str]


class FixedRegistry(Registry):
    """The Python API over one reading of the ledger."""

    def __init__(self, settings: Settings, index: Callable[[], LookupIndex]) -> None:
        self._settings, self.reader = settings, Reader(settings, index)

    def _reader(self) -> Reader:
        return self.reader


class LiveLake:
    def __init__(self, settings: Settings, indexer: Indexer | None) -> None:
        self.settings, self._indexer = settings, indexer
        self._kept: tuple[_State, FixedRegistry] | None = None

    def ask(self, question: Callable[[FixedRegistry], T]) -> T:
        """Ask again if history changed meanwhile, so that no answer mixes two states."""
        for attempt in range(_ATTEMPTS):
            before = self._state()
            try:
                answer = question(self._registry(before))
            except Exception as error:
                # PySpark repeats only some of the calls that a busy engine drops.
                causes = (error, error.__context__)
                if attempt == 0 and any(isinstance(e, SparkConnectGrpcException) for e in causes):
                    log.warning("Asking the engine again, after: %s", describe(error))
                    # Its session may have expired, and a new reader gets a new one.
                    self._kept = None
                # An erasure removes the files that a query was reading.
                elif self._state() == before:
                    raise
            else:
                if self._state()[1] == before[1]:
                    return answer
        raise UnavailableError("The lake is being rewritten. Try again in a moment.")

    def _registry(self, state: _State) -> FixedRegistry:
        kept = self._kept
        if kept is None or kept[0] != state:
            index = self._indexer.now if self._indexer else LookupIndex
            kept = self._kept = (state, FixedRegistry(self.settings, index))
        return kept[1]

    def _state(self) -> _State:
        root, last = self.settings.root_path, []
        for table in (LEDGER, company_table([])):
            log, commit = (table_path(root, table) / "_delta_log").path, ""
            with suppress(FileNotFoundError):
                names = root.fs.ls(log, detail=False, refresh=True)
                if commits := [name for name in names if name.endswith(".json")]:
                    # Not its name alone, which a lake that is made anew would repeat.
                    commit = root.fs.ukey(max(commits))
            last.append(commit)
        return last[0], last[1]


def _of_app(request: Request) -> LiveLake:
    lake: LiveLake = request.app.state.lake
    return lake


TheLake = Annotated[LiveLake, Depends(_of_app)]
