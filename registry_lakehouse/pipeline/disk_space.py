"""Check before a load that the disk has room for it."""

import shutil
from collections.abc import Iterable

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.planning.plan import Plan

# Bronze, staging, silver and gold together, for each byte in landing. From the benchmark, with a
# margin. Plain text counts for less because it is several times the size of its archive.
_GROWTH_OF_COMPRESSED = 5.0
_GROWTH_OF_TEXT = 1.5


def disk_needed(plan: Plan, snapshots: Iterable[Snapshot]) -> float:
    return sum(
        stored.size * (_GROWTH_OF_TEXT if stored.format == "text" else _GROWTH_OF_COMPRESSED)
        for file in plan.files_of(*snapshots)
        for stored in file.manifest.stored
    )


def check_disk(plan: Plan, snapshots: Iterable[Snapshot]) -> None:
    """Refuse to start loading these snapshots unless they and their side files will fit."""
    if not plan.settings.is_local:
        return
    needed = disk_needed(plan, snapshots)
    if needed and needed > (free := shutil.disk_usage(plan.settings.root).free):
        raise LakehouseError(
            f"This needs about {_size(needed)} of disk in {plan.settings.root}, and {_size(free)} "
            "is free. Make room, or load one country at a time with `run --country`."
        )


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
