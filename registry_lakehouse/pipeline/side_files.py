"""Read a load's inputs from the ledger, and keep its workplaces in step with history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake import maintenance
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.predicates import literal, matching
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.silver.inputs import Inputs
from registry_lakehouse.silver.tables import WORKPLACE
from registry_lakehouse.silver.workplaces import stage_workplaces, stored_workplaces
from registry_lakehouse.write_session import WriteSession


def inputs_for(plan: Plan, snapshot: Snapshot, accepted: Sequence[Entry]) -> Inputs:
    """What goes into the snapshot's load, after these accepted ones."""
    return Inputs(
        plan.contracts[snapshot.source],
        snapshot.date,
        snapshot.id,
        side_snapshots={side.source: side.id for side in plan.side_snapshots(snapshot)},
        earlier_snapshots=tuple(
            str(e.snapshot) for e in accepted if e.snapshot_date != snapshot.date
        ),
    )


def inputs_of(contracts: Contracts, loads: Sequence[Entry]) -> Inputs:
    """What went into the last of these accepted loads."""
    *earlier, last = loads
    assert last.source and last.snapshot_date and last.snapshot
    return Inputs(
        contracts[last.source],
        last.snapshot_date,
        last.snapshot,
        last.side_snapshots,
        earlier_snapshots=tuple(str(load.snapshot) for load in earlier),
    )


def contract_of(contracts: Contracts, load: Entry) -> Contract:
    return contracts.as_loaded(str(load.country_code), load.side_snapshots)


@contextmanager
def replaying_workplaces(session: WriteSession, country: str) -> Iterator[Table]:
    """The table for a replay to write in, which is swapped in if the replay ends well."""
    if session.plan.contracts.workplace_file(country) is None:
        yield WORKPLACE
        return
    with session.lake.scratch(WORKPLACE) as scratch:
        yield scratch
        session.lake.replace(WORKPLACE, session.lake.read(scratch), matching(country_code=country))


def take_workplaces_back(session: WriteSession, country: str) -> None:
    """Rebuild a month's workplaces after a restore to the middle of that month."""
    lake, plan = session.lake, session.plan
    if (side := plan.contracts.workplace_file(country)) is None:
        return
    load = plan.accepted(country)[-1]
    assert load.month and load.snapshot_date and load.snapshot
    later = f"snapshot_date > {literal(load.snapshot_date)}"
    if stored_workplaces(lake, country, load.month).where(later).isEmpty():
        return
    sides = load.side_snapshots
    if side.source not in sides:
        maintenance.delete(lake, WORKPLACE, matching(country_code=country, month=load.month))
    # Where retention has emptied bronze, the month's rows are all that is left of the file.
    elif any(entry.snapshot == sides[side.source] for entry in plan.ledger.done("bronze", country)):
        inputs = inputs_of(plan.contracts, [load])
        owners = session.history(country).current()
        with lake.staging() as staging:
            workplaces = stage_workplaces(lake, plan.contracts, inputs, owners, staging)
            assert workplaces
            workplaces.store(lake)
