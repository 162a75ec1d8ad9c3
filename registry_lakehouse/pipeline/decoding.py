"""The bronze step of one landed file."""

from functools import partial

from registry_lakehouse.bronze.stage import load_bronze
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.pipeline import erasing
from registry_lakehouse.pipeline.retention import without_landing
from registry_lakehouse.pipeline.work import Facts, Work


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
