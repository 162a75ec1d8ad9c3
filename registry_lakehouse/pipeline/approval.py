"""Accept a blocked snapshot, or hold a sound one back."""

import datetime as dt
import getpass
from dataclasses import replace

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.writer_lock import writer_lock
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.settings import Settings


def approve(settings: Settings, country_or_source: str, date: dt.date) -> None:
    """Record that no rule or guard stops exactly these bytes. Bad rows stay quarantined."""
    with writer_lock(settings):
        plan, name = read_plan(settings), country_or_source
        contract = plan.contracts.register(name) if name.isupper() else plan.contracts[name]
        if contract.role == "side":
            raise LakehouseError(
                f"{name} is accepted with its register's snapshot: use `--country "
                f"{contract.country}` and that snapshot's date."
            )
        snapshot = next((s for s in plan.landed[contract.source] if s.date == date), None)
        if snapshot is None:
            raise LakehouseError(f"{name} has no snapshot of {date}. `status` shows its dates.")
        # Every side file that is there now, since a rebuild or withdrawal may pair it anew.
        sides = plan.contracts.side_files(contract.country) if contract.country else []
        details = {"side_files": {c.source: [s.id for s in plan.landed[c.source]] for c in sides}}
        step = plan.approval_step(snapshot)
        last = plan.ledger.last_done(step)
        if not (last and plan.is_approved(snapshot) and last.details == details):
            message = f"Accepted by {operator()}."
            plan.ledger.record(step.ended("done", message=message, details=details))


def operator() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "an unnamed user"


def hold_entries(plan: Plan, snapshot: Snapshot, restored_to: dt.date | None) -> list[Entry]:
    """Ledger entries that block the snapshot until it is accepted or corrected."""
    load = plan.silver_step(snapshot)
    message = (
        f"It is held back by the restore to {restored_to}. Land a corrected file, or load this one "
        f"with `registry-lakehouse run --country {load.country_code} --accept {snapshot.date}`."
    )
    hold = replace(plan.approval_step(snapshot), inputs=load.inputs)
    return [step.ended("blocked", message=message) for step in (hold, load)]


def why_held(plan: Plan, snapshot: Snapshot) -> str | None:
    """The message of the snapshot's hold, if any. New code does not lift a hold."""
    last = plan.ledger.last(plan.approval_step(snapshot))
    if last and last.outcome == "blocked" and last.inputs == plan.silver_step(snapshot).inputs:
        return last.message
    return None
