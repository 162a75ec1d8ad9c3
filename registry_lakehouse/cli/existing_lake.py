"""Refuse an empty lake, so that a mistyped root does not become a new one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import ENV_PREFIX, Settings

if TYPE_CHECKING:
    from registry_lakehouse.planning.plan import Plan


def existing_plan(settings: Settings) -> Plan:
    from registry_lakehouse.lake.metadata import table_layout
    from registry_lakehouse.lake_state import read_plan

    table_layout(settings)
    plan = read_plan(settings)
    if not (plan.ledger.entries or any(plan.landed.values())):
        raise LakehouseError(
            f"The lake at {settings.root} is empty. Check {ENV_PREFIX}ROOT, or start with `fetch`, "
            "`land` or `demo`."
        )
    return plan
