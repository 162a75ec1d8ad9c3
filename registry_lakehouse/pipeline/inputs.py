"""What goes into a load, by the plan or by the ledger."""

from collections.abc import Sequence

from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.silver.inputs import Inputs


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
