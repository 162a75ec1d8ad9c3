"""When a source's next release is expected, and when its absence is a fault."""

import datetime as dt
from collections.abc import Sequence

from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import find_resolver
from registry_lakehouse.ingest.snapshots import Snapshot


def is_due(contract: Contract, snapshots: Sequence[Snapshot], today: dt.date) -> bool:
    """Its day has come, and this month's release has not landed, or may not be the last."""
    if not (contract.resolver and contract.release) or today.day < contract.release.day:
        return False
    # A month can have a second release, which a catalogue's checksums show without a download.
    if (own := find_resolver(contract.resolver.kind)) and own.gives_checksums:
        return True
    return all(snapshot.month < today.replace(day=1) for snapshot in snapshots)


def is_stale(contract: Contract, snapshots: Sequence[Snapshot], today: dt.date) -> bool:
    """Its newest snapshot is older than the contract allows. An unused source is not stale."""
    if not (contract.release and snapshots):
        return False
    age = today - max(snapshot.date for snapshot in snapshots)
    return age.days > contract.release.stale_after_days
