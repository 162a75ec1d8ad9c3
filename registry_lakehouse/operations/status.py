"""Each source's status: what has landed, what is processed, and why anything is blocked."""

import datetime as dt
import re
from dataclasses import dataclass, replace

from registry_lakehouse.contracts import Contract
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.operations.geocoding_status import geocoding_notes
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.planning.steps import LEI, RESTORE

UP_TO_DATE = "up to date"
BLOCKED = "blocked"
FAILED = "failed"


@dataclass(frozen=True)
class SourceStatus:
    source: str
    country: str | None
    snapshots: int
    landed: dt.date | None
    processed: dt.date | None
    rows: int | None
    state: str
    synthetic: bool
    notes: tuple[str, ...]


def source_statuses(plan: Plan) -> list[SourceStatus]:
    contracts = sorted(plan.contracts.values(), key=lambda c: (c.country is None, c.source))
    return [_status(plan, contract) for contract in contracts]


def missing_gazetteer(plan: Plan) -> str | None:
    missing = [c.source for c in plan.contracts.references if not plan.landed[c.source]]
    if not missing:
        return None
    return (
        "Without the gazetteer, companies are placed by their registers' own coordinates at best. "
        f"Get it with `registry-lakehouse fetch {' '.join(missing)}`, and run again."
    )


def _status(plan: Plan, contract: Contract) -> SourceStatus:
    snapshots = plan.landed[contract.source]
    stage = {"register": "silver", "lei": LEI}.get(contract.role, "bronze")
    done = [e for e in plan.ledger.done(stage, contract.country) if e.source == contract.source]
    if contract.role == "side":
        used = {
            load.snapshots.get(contract.source) for load in plan.accepted(str(contract.country))
        }
        done = [entry for entry in done if entry.snapshot in used]
    notes: list[str] = []
    if not snapshots:
        state = "nothing landed"
    elif contract.role == "register":
        state, notes = _register_state(plan, snapshots)
        notes += geocoding_notes(plan, str(contract.country))
    elif contract.role == "lei":
        state, notes = _lei_state(plan, snapshots[-1])
    else:
        state, notes = _file_state(plan, contract, snapshots[-1])
    notes += [
        f"The withdrawal of {entry.snapshot_date} has not ended. If it was interrupted, repeat it; "
        "`run` finishes it too."
        for entry in plan.unfinished_operations()
        if entry.source == contract.source
    ]
    return SourceStatus(
        contract.source,
        contract.country,
        snapshots=len(snapshots),
        landed=snapshots[-1].date if snapshots else None,
        processed=done[-1].snapshot_date if done else None,
        rows=done[-1].rows if done else None,
        state=state,
        synthetic=any(snapshot.manifest.synthetic for snapshot in snapshots),
        notes=tuple(notes),
    )


def _register_state(plan: Plan, snapshots: list[Snapshot]) -> tuple[str, list[str]]:
    country = plan.country_of(snapshots[0])
    pending = plan.pending_snapshots(country)
    ends = [(s, plan.ledger.last(plan.silver_step(s))) for s in snapshots if s not in pending]
    blocked = [(s, entry) for s, entry in ends if entry and entry.outcome == "blocked"]
    notes = [f"{snapshot.date} is blocked. {entry.message}" for snapshot, entry in blocked]
    older = [
        s
        for s, e in ends
        if e and e.outcome == "done" and not plan.current_result(plan.silver_step(s))
    ]
    if older:
        notes.append(
            f"Snapshots up to {older[-1].date} were loaded with earlier code or contracts. "
            f"`registry-lakehouse rebuild --country {country}` redoes them."
        )
    rebuilt = replace(plan, keeps_pairings=False)
    if late := [s for s in snapshots if plan.side_snapshots(s) != rebuilt.side_snapshots(s)]:
        notes.append(
            f"A side file for {late[0].date} landed after later snapshots were loaded. If its date "
            f"is right, `registry-lakehouse rebuild --country {country}` takes it in."
        )
    lasts = ((snapshot, plan.ledger.last(plan.silver_step(snapshot))) for snapshot in pending)
    notes += [
        f"{snapshot.date} is withdrawn from history, and `run` loads it again. {entry.message}"
        for snapshot, entry in lasts
        if entry and entry.outcome == "withdrawn" and entry.snapshot == snapshot.id
    ]
    unfinished = plan.unfinished_operations()
    notes += [
        f"The restore to {entry.snapshot_date} has not ended. If it was interrupted, repeat it; "
        "`run` finishes it too."
        for entry in unfinished
        if entry.country_code == country and len(unfinished) == 1 and entry.stage == RESTORE
    ]
    has_side = {side.source for side in plan.side_snapshots(snapshots[-1])}
    notes += [
        f"No {side.source} has landed for {snapshots[-1].date} or before, so what it "
        "adds is unknown."
        for side in plan.contracts.side_files(country)
        if side.source not in has_side
    ]
    if any(task.country == country for task in plan.tasks([country])):
        attempts = [entry for entry in plan.ledger.entries if entry.country_code == country]
        state, failures = _state_of_due_work(attempts[-1] if attempts else None)
        return state, notes + failures
    is_blocked = any(not plan.has_newer_load(snapshot) for snapshot, _ in blocked)
    return BLOCKED if is_blocked else UP_TO_DATE, notes


def _file_state(plan: Plan, contract: Contract, newest: Snapshot) -> tuple[str, list[str]]:
    last = plan.ledger.last(plan.bronze_step(newest))
    own = plan.snapshots(contract.country) if contract.country else []
    users = [snapshot for snapshot in own if newest in plan.side_snapshots(snapshot)]
    if contract.country and not users:
        register = plan.contracts.register(contract.country).source
        since = newest.date - dt.timedelta(days=contract.grace_days)
        return "waiting", [f"It is read with {register} of {since} or later."]
    if last is None or last.snapshot != newest.id:
        return _state_of_due_work(None)
    if last.outcome == "blocked":
        return BLOCKED, [f"{newest.date} is blocked. {last.message}"]
    step = plan.silver_step(users[-1]) if users else plan.gazetteer_step()
    if not (user := plan.current_result(step)) and not users:
        return _state_of_due_work(plan.ledger.last(step))
    # A guard's result is named after the file that it judged.
    if user and user.message and re.search(rf"{contract.source}[/:]", user.message):
        return BLOCKED, [f"{newest.date} is blocked. {user.message}"]
    return (UP_TO_DATE, []) if last.is_final else _state_of_due_work(last)


def _lei_state(plan: Plan, newest: Snapshot) -> tuple[str, list[str]]:
    for step in (plan.lei_step(newest), plan.groups_step()):
        if (result := plan.current_result(step)) is None:
            return _state_of_due_work(plan.ledger.last(step))
        if result.outcome == "blocked":
            return BLOCKED, [f"{newest.date} is blocked. {result.message}"]
    return UP_TO_DATE, []


def _state_of_due_work(last: Entry | None) -> tuple[str, list[str]]:
    if last and last.outcome == "failed":
        return FAILED, [f"The {last.stage} step failed; `run` tries it again. {last.message}"]
    if last and last.outcome == "started":
        return "running or interrupted", []
    return "waiting for `run`", []
