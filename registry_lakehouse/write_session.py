"""What a step gets while it holds the writer lock: the plan, the engine and the ledger."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from registry_lakehouse.catalog import model_tables
from registry_lakehouse.errors import LakehouseError, RefusedError, describe
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.ledger import Entry, Step
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.settings import ENV_PREFIX
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.tables import company_table

Facts = dict[str, Any]

_OUT_OF_MEMORY = "Resources exhausted"
_INTERRUPTED = "It was cancelled or interrupted."


@dataclass
class WriteSession:
    plan: Plan
    run_id: str | None

    @cached_property
    def lake(self) -> Lake:
        lake = open_lake(self.plan.settings)
        # Every table exists from the first run on, so that a query of an empty one works.
        if not any(entry.outcome == "done" for entry in self.plan.ledger.entries):
            for table in model_tables(self.plan.contracts):
                lake.ensure(table)
        return lake

    def history(self, country: str) -> History:
        return History(self.lake, company_table(self.plan.contracts.countries), country)

    def attempt(self, step: Step, action: Callable[[], Facts]) -> Entry:
        """Do the step and record its end. A refusal is a result; any other fault is raised."""
        # If this process is killed, the step must not look up to date by an earlier entry.
        self.record(step.ended("started", run_id=self.run_id))
        started = time.monotonic()
        try:
            entry = self.execute(step, action)
        except BaseException as error:
            message = describe(error) if isinstance(error, Exception) else _INTERRUPTED
            self.record(step.ended("failed", message=message, **self._since(started)))
            raise
        return self.record(entry)

    def execute(self, step: Step, action: Callable[[], Facts]) -> Entry:
        """Do the step and record nothing. The caller does, once the result is in place."""
        started = time.monotonic()
        try:
            return step.ended("done", **action(), **self._since(started))
        except RefusedError as refusal:
            return step.ended("blocked", message=str(refusal), **self._since(started))
        except Exception as error:
            if _OUT_OF_MEMORY in str(error):
                raise LakehouseError(
                    f"The engine ran out of memory. Raise {ENV_PREFIX}MEMORY_LIMIT, or use a "
                    f"larger machine. {describe(error)}"
                ) from error
            raise

    def record(self, entry: Entry) -> Entry:
        return self.plan.ledger.record(entry)[0]

    def _since(self, started: float) -> Facts:
        return {"seconds": round(time.monotonic() - started, 3), "run_id": self.run_id}
