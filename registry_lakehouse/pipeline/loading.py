"""Bronze and silver for a partition, in snapshot order, and the replay of a whole country."""

import datetime as dt
from collections.abc import Sequence
from functools import partial

from registry_lakehouse.bronze.stage import load_bronze
from registry_lakehouse.erasure.geocoding import (
    forget_opted_out_addresses,
    forget_unlisted_addresses,
)
from registry_lakehouse.errors import LakehouseError, RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.pipeline import erasing
from registry_lakehouse.pipeline.approval import why_held
from registry_lakehouse.pipeline.disk import check_disk
from registry_lakehouse.pipeline.opt_outs import apply_opt_outs
from registry_lakehouse.pipeline.plan import Partition
from registry_lakehouse.pipeline.retention import without_landing
from registry_lakehouse.pipeline.side_files import replaying_workplaces
from registry_lakehouse.pipeline.work import Facts, Work
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.inputs import Inputs
from registry_lakehouse.silver.stage import QualityError, load_snapshot
from registry_lakehouse.silver.tables import WORKPLACE


def decode(work: Work, snapshot: Snapshot) -> Entry:
    """The snapshot's bronze entry, decoding it unless that has been done the same way."""
    step = work.plan.bronze_step(snapshot)
    known = work.plan.settled(step) or without_landing(work.plan, snapshot)
    return known or work.attempt(step, partial(_decode, work, snapshot))


def _decode(work: Work, snapshot: Snapshot) -> Facts:
    erasing.scrub_before_decoding(work, snapshot)
    decoded = load_bronze(work.lake, work.plan.contracts, snapshot)
    return {
        "rows": decoded.loaded + decoded.corrupt,
        "bytes": snapshot.size,
        "details": {"corrupt": decoded.corrupt, "blank": decoded.blank, "notes": decoded.notes},
    }


def bronze(work: Work, partition: Partition) -> list[Entry]:
    """The entries of the partition's files, side files included."""
    erasing.enforce(work, partition.country)
    plan = work.plan
    pending = plan.pending_snapshots(partition.country)
    check_disk(plan, (snapshot for snapshot in pending if snapshot.month == partition.month))
    entries: dict[int, Entry] = {}
    for snapshot in plan.snapshots_in(partition):
        files = [snapshot, *plan.side_snapshots(snapshot)]
        if snapshot in pending:
            found = [decode(work, file) for file in files]
            if blocked := _unreadable(found):
                work.record(plan.silver_step(snapshot).ended("blocked", message=blocked))
        else:
            found = [e for file in files if (e := plan.ledger.last(plan.bronze_step(file)))]
        entries |= {entry.sequence: entry for entry in found}
    return list(entries.values())


def _unreadable(decoded: Sequence[Entry]) -> str | None:
    own, *sides = decoded
    if own.outcome == "blocked":
        return own.message
    blocked = (f"{e.source} of {e.snapshot_date}: {e.message}" for e in sides if e.message)
    return next(blocked, None)


def silver(work: Work, partition: Partition) -> list[Entry]:
    """Load what is due in the partition, and give the entry of each of its snapshots."""
    erasing.enforce(work, partition.country)
    plan = work.plan
    pending = plan.pending_snapshots(partition.country)
    if waiting := [s for s in pending if s.month < partition.month and not plan.is_overtaken(s)]:
        first = Partition(waiting[0].month, partition.country)
        raise LakehouseError(f"History is loaded in order. Materialise {first} first.")
    for snapshot in pending:
        if snapshot.month == partition.month:
            work.attempt(plan.silver_step(snapshot), partial(_load_next, work, snapshot))
    steps = (plan.silver_step(snapshot) for snapshot in plan.snapshots_in(partition))
    return [entry for step in steps if (entry := plan.ledger.last(step))]


def _load_next(work: Work, snapshot: Snapshot) -> Facts:
    country = work.plan.country_of(snapshot)
    accepted = work.plan.accepted(country)
    if work.plan.is_overtaken(snapshot):
        raise RefusedError(
            f"History already holds the newer snapshot of {accepted[-1].snapshot_date}. To replay "
            f"it with this one in its place, run `registry-lakehouse rebuild --country {country}`."
        )
    facts = _load(work, work.history(country), snapshot, accepted)
    # Loading a date again replaces what it showed, and a unit may now be known as a person.
    is_again = any(entry.snapshot_date == snapshot.date for entry in accepted)
    (forget_unlisted_addresses if is_again else forget_opted_out_addresses)(work.history(country))
    return facts


def _load(
    work: Work,
    history: History,
    snapshot: Snapshot,
    accepted: Sequence[Entry],
    workplace_table: Table = WORKPLACE,
) -> Facts:
    plan = work.plan
    if held := why_held(plan, snapshot):
        raise RefusedError(held)
    sides = plan.side_snapshots(snapshot)
    if blocked := _unreadable([decode(work, file) for file in (snapshot, *sides)]):
        raise RefusedError(blocked)
    inputs = Inputs(
        plan.contracts[snapshot.source],
        snapshot.date,
        snapshot.id,
        side_snapshots={side.source: side.id for side in sides},
        earlier_snapshots=tuple(
            str(e.snapshot) for e in accepted if e.snapshot_date != snapshot.date
        ),
    )
    sizes = _accepted_sizes(work, history, snapshot, accepted)
    try:
        loaded = load_snapshot(
            history,
            plan.contracts,
            inputs,
            sizes,
            waive_rules=plan.is_approved(snapshot),
            workplace_table=workplace_table,
        )
    except QualityError as error:
        raise RefusedError(
            f"{error} See silver.quarantine and ops.quality_results. Land a corrected file, or "
            f"load this one with `registry-lakehouse run --country {history.country} "
            f"--accept {snapshot.date}`."
        ) from None
    apply_opt_outs(work, history)
    return {
        "rows": loaded.current_rows,
        "bytes": sum(file.size for file in (snapshot, *sides)),
        "details": loaded.changes
        | {
            "quarantined": loaded.quarantined,
            "labels": loaded.labels,
            "workplaces": loaded.workplaces,
            "quarantined_workplaces": loaded.quarantined_workplaces,
            "side_files": dict(inputs.side_snapshots),
            "sizes": {str(date): size for date, size in loaded.sizes.items()},
        },
    }


def _accepted_sizes(
    work: Work, history: History, snapshot: Snapshot, accepted: Sequence[Entry]
) -> dict[dt.date, int]:
    """What the size rule compares with. Erased units must not count as missing from the file."""
    sizes = {
        dt.date.fromisoformat(date): size
        for entry in accepted
        for date, size in entry.details["sizes"].items()
    }
    erasures = work.plan.ledger.done("erasure", history.country)
    if not (erasures and accepted):
        return sizes
    # These very bytes have passed the rule before.
    if any(load.snapshot == snapshot.id for load in work.plan.accepted(history.country)):
        return {}
    if erasures[-1].sequence > accepted[-1].sequence:
        for date in map(dt.date.fromisoformat, accepted[-1].details["sizes"]):
            sizes[date] = min(sizes[date], history.as_of(date).count())
    return sizes


def rebuild(work: Work, country: str) -> list[Entry]:
    """Replay every snapshot beside the table, and swap the result in when it is complete."""
    erasing.enforce(work, country)
    plan, live = work.plan, work.history(country)
    required = {entry.snapshot_date for entry in plan.accepted(country)}
    if missing := sorted(map(str, required - {s.date for s in plan.snapshots(country)})):
        raise LakehouseError(
            f"Nothing was changed: landing no longer holds the snapshot of {missing[0]}, "
            "which history needs. Land it again."
        )
    check_disk(plan, plan.snapshots(country))
    entries: list[Entry] = []
    with work.lake.scratch(live.table) as scratch, replaying_workplaces(work, country) as sites:
        replayed = History(work.lake, scratch, country)
        for snapshot in plan.snapshots(country):
            accepted = [entry for entry in entries if entry.outcome == "done"]
            load = partial(_load, work, replayed, snapshot, accepted, sites)
            entries.append(work.try_out(plan.silver_step(snapshot), load))
            if entries[-1].outcome == "blocked" and snapshot.date in required:
                raise LakehouseError(
                    f"Nothing was changed: history holds the snapshot of {snapshot.date}, which "
                    f"would now be blocked. {entries[-1].message}"
                )
        live.replace_with(replayed)
    apply_opt_outs(work, live)
    forget_unlisted_addresses(live)
    return plan.ledger.record(*entries)
