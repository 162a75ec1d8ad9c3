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
        # If this process is killed, the step must not look settled by an earlier entry.
        self.record(step.ended("started", run_id=self.run_id))
        return self.record(self.try_out(step, action))

    def try_out(self, step: Step, action: Callable[[], Facts]) -> Entry:
        """The entry for the step, which the caller records when the result is in place."""
        started = time.monotonic()

        def timed(**facts: Any) -> Facts:
            return facts | {"seconds": round(time.monotonic() - started, 3), "run_id": self.run_id}

        try:
            return step.ended("done", **timed(**action()))
        except RefusedError as refusal:
            return step.ended("blocked", **timed(message=str(refusal)))
        except Exception as error:
            self.record(step.ended("failed", **timed(message=describe(error))))
            if _OUT_OF_MEMORY in str(error):
                raise LakehouseError(
                    f"The engine ran out of memory. Raise {ENV_PREFIX}MEMORY_LIMIT, or use a "
                    f"larger machine. {describe(error)}"
                ) from error
            raise
        except BaseException:
            self.record(step.ended("failed", **timed(message="It was cancelled or interrupted.")))
            raise

    def record(self, entry: Entry) -> Entry:
        return self.plan.ledger.record(entry)[0]
