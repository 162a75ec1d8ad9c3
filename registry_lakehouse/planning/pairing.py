"""Which snapshot of a side file goes with a register's snapshot."""

import datetime as dt
from collections.abc import Sequence

from registry_lakehouse.ingest.snapshots import Snapshot


def paired_side(
    landed: Sequence[Snapshot], date: dt.date, grace_days: int, loaded_with: dt.date | None
) -> Snapshot | None:
    """The nearest within the days of grace, or else the newest before them.

    The one that the snapshot was `loaded_with` stays, unless a nearer one has landed.
    """

    def distance(side: Snapshot) -> int:
        return abs((side.date - date).days)

    if near := [side for side in landed if distance(side) <= grace_days]:
        return min(near, key=distance)
    usable = [side for side in landed if side.date <= date or side.date == loaded_with]
    return usable[-1] if usable else None
