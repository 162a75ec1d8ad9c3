"""Keep real and synthetic files out of the same lake."""

from upath import UPath

from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.snapshots import Snapshot, all_snapshots
from registry_lakehouse.ingest.storage import explaining_faults
from registry_lakehouse.lake.metadata import check_format, stamp_format
from registry_lakehouse.settings import ENV_PREFIX, Settings


def prepare_for_real_data(settings: Settings) -> None:
    check_kind(settings.root_path, synthetic=False)
    with explaining_faults(settings.root_path):
        stamp_format(settings.root_path)


def check_kind(root: UPath, *, synthetic: bool) -> None:
    """Refuse data of one kind if the lake holds any of the other."""
    with explaining_faults(root):
        check_format(root)
        landed = all_snapshots(root)
    generated = [snapshot for snapshot in landed if snapshot.manifest.synthetic]
    real = [snapshot for snapshot in landed if not snapshot.manifest.synthetic]
    if generated and real:
        raise RefusedError(_mixed_lake_message(root, min(generated, real, key=len)))
    if synthetic and real:
        raise RefusedError(
            f"The lake at {root} holds real data, so it takes no synthetic files. Give them a "
            f"lake of their own: set {ENV_PREFIX}ROOT to a new folder, such as ./demo-lakehouse."
        )
    if generated and not synthetic:
        raise RefusedError(
            f"The lake at {root} holds synthetic data, so it takes only files in a folder that "
            f"`generate` wrote. Give real data a lake of its own: set {ENV_PREFIX}ROOT to a new "
            "folder, such as ~/registers."
        )


def _mixed_lake_message(root: UPath, fewer: list[Snapshot]) -> str:
    kind = "synthetic" if fewer[0].manifest.synthetic else "real"
    listed = ", ".join(f"{snapshot.source} of {snapshot.date}" for snapshot in fewer)
    return (
        f"The lake at {root} holds both synthetic and real data, so it takes no more of either. "
        f"Set {ENV_PREFIX}ROOT to a new folder, or set one kind aside with `registry-lakehouse "
        f"withdraw SOURCE --date DATE`. The {kind} snapshots are: {listed}."
    )
