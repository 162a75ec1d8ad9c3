"""Bronze and silver for a partition, in snapshot order."""

import datetime as dt
from collections.abc import Sequence
from functools import partial

from registry_lakehouse.catalog import silver_tables
from registry_lakehouse.errors import LakehouseError, RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.maintenance import compact_if_fragmented
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.pipeline.approval import why_held
from registry_lakehouse.pipeline.block_messages import how_to_unblock, why_too_late, why_unreadable
from registry_lakehouse.pipeline.decode import decode
from registry_lakehouse.pipeline.disk_space import check_disk
from registry_lakehouse.pipeline.inputs import inputs_for
from registry_lakehouse.pipeline.replay import upgrade
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.privacy.enforce import enforce
from registry_lakehouse.privacy.geocoding_cache import (
    forget_opted_out_addresses,
    forget_unlisted_addresses,
)
from registry_lakehouse.privacy.opt_out_status import masking_step
from registry_lakehouse.privacy.opt_outs import apply_opt_outs, mask_if_due
from registry_lakehouse.silver.affected import Previous
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.snapshot_checks import Baseline
from registry_lakehouse.silver.stage import QualityError, load_snapshot
from registry_lakehouse.silver.tables import WARNINGS, WORKPLACE
from registry_lakehouse.write_session import Facts, WriteSession


def silver(session: WriteSession, partition: Partition) -> list[Entry]:
    """Decode and load what is due in the partition, and give the entry of each of its snapshots."""
    enforce(session, partition.country)
    upgrade(session, partition.country)
    plan = session.plan
    pending = plan.pending_snapshots(partition.country)
    if waiting := [s for s in pending if s.month < partition.month and not plan.has_newer_load(s)]:
        first = Partition(waiting[0].month, partition.country)
        raise LakehouseError(f"History is loaded in order. Materialise {first} first.")
    for snapshot in pending:
        if snapshot.month == partition.month:
            check_disk(plan, [snapshot])
            session.attempt(plan.silver_step(snapshot), partial(_load_next, session, snapshot))
    steps = (plan.silver_step(snapshot) for snapshot in plan.snapshots_in(partition))
    return [entry for step in steps if (entry := plan.ledger.last(step))]


def _load_next(session: WriteSession, snapshot: Snapshot) -> Facts:
    country = session.plan.country_of(snapshot)
    accepted = session.plan.accepted(country)
    if session.plan.has_newer_load(snapshot):
        raise RefusedError(why_too_late(session, snapshot, accepted))
    try:
        facts = load_into(session, session.history(country), snapshot, accepted)
    except RefusedError:
        # Earlier loads have left it to this one.
        if session.plan.ledger.ever_done(session.plan.silver_step(snapshot)):
            _forget_addresses(session, snapshot)
        raise
    _forget_addresses(session, snapshot)
    for table in (*silver_tables(session.plan.contracts), WARNINGS):
        compact_if_fragmented(session.lake, table)
    return facts


def _forget_addresses(session: WriteSession, loaded: Snapshot) -> None:
    plan, country = session.plan, session.plan.country_of(loaded)
    pending = [s for s in plan.pending_snapshots(country) if s.date > loaded.date]
    # Loads that were taken back are about to show their addresses again.
    if any(plan.ledger.ever_done(plan.silver_step(later)) for later in pending):
        return
    # Loading a date again replaces what it showed, and a unit may now be known as a person.
    is_again = plan.ledger.ever_done(plan.silver_step(loaded))
    (forget_unlisted_addresses if is_again else forget_opted_out_addresses)(
        session.history(country)
    )


def load_into(
    session: WriteSession,
    history: History,
    snapshot: Snapshot,
    accepted: Sequence[Entry],
    workplace_table: Table = WORKPLACE,
) -> Facts:
    """Decode, check and merge the snapshot, which follows the `accepted` loads."""
    plan = session.plan
    if held := why_held(plan, snapshot):
        raise RefusedError(held)
    files = plan.files_of(snapshot)
    if blocked := why_unreadable(plan, files, [decode(session, file) for file in files]):
        raise RefusedError(blocked)
    # A side file that was decoded again must be masked like the one that it is compared with.
    mask_if_due(session, history.country)
    # These very files have passed the guards before, and only the contract is new.
    is_repeat = bool(accepted) and accepted[-1].inputs == plan.silver_step(snapshot).inputs
    try:
        loaded = load_snapshot(
            history,
            plan.contracts,
            inputs_for(plan, snapshot, accepted),
            None if is_repeat else _baseline(snapshot, accepted),
            waive_rules=plan.is_approved(snapshot),
            unaccepted=plan.unaccepted_sides(snapshot),
            workplace_table=workplace_table,
            previous=_previous(session, history, snapshot, accepted),
        )
    except QualityError as error:
        raise RefusedError(f"{error} {how_to_unblock(plan, files, error.results)}") from None
    apply_opt_outs(session, history)
    return {
        "rows": loaded.current_rows,
        "bytes": sum(file.size for file in files),
        "details": loaded.details
        | {"version": plan.version(history.country), "made_with": plan.load_version(snapshot)},
    }


def _previous(
    session: WriteSession, history: History, snapshot: Snapshot, accepted: Sequence[Entry]
) -> Previous | None:
    """The last load, if the snapshot's unchanged records would come out as they did then."""
    plan = session.plan
    # A rebuild takes nothing on trust.
    if not accepted or history.table != session.history(history.country).table:
        return None
    last = accepted[-1]
    assert last.snapshot_date
    masking = plan.ledger.last_done(masking_step(history.country))
    # After a restore, the list of opt-outs masks rows that are yet to be loaded.
    is_masked_ahead = masking and masking.details.get("until", "") > str(last.snapshot_date)
    is_alike = last.details.get("made_with") == plan.load_version(snapshot)
    if is_alike and last.snapshot_date < snapshot.date and not is_masked_ahead:
        return Previous(last.snapshot_date, last.snapshots, last.rows or 0)
    return None


def _baseline(snapshot: Snapshot, accepted: Sequence[Entry]) -> Baseline | None:
    if not accepted:
        return None
    earlier = [load for load in accepted if load.snapshot_date != snapshot.date] or accepted
    assert earlier[-1].snapshot_date
    sides = accepted[-1].side_snapshots | earlier[-1].side_snapshots
    return Baseline(
        earlier[-1].snapshot_date,
        is_first=len(earlier) == 1,
        dates={dt.date.fromisoformat(day) for load in accepted for day in load.details["sizes"]},
        side_snapshots=sides,
        earlier_side_snapshots={
            source: side
            for load in earlier
            for source, side in load.side_snapshots.items()
            if side < sides.get(source, "")
        },
    )
