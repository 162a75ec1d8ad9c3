"""The bronze step of one landed file."""

from functools import partial

from registry_lakehouse.bronze.stage import load_bronze
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.planning.retention import bronze_fallback
from registry_lakehouse.privacy.enforce import scrub_before_decoding
from registry_lakehouse.write_session import Facts, WriteSession


def decode(session: WriteSession, snapshot: Snapshot) -> Entry:
    """The snapshot's bronze entry, decoding it unless that has been done the same way."""
    step = session.plan.bronze_step(snapshot)
    known = session.plan.current_result(step) or bronze_fallback(session.plan, snapshot)
    return known or session.attempt(step, partial(_decode, session, snapshot))


def _decode(session: WriteSession, snapshot: Snapshot) -> Facts:
    scrub_before_decoding(session, snapshot)
    decoded = load_bronze(session.lake, session.plan.contracts, snapshot)
    return {
        "rows": decoded.loaded + decoded.corrupt,
        "bytes": snapshot.size,
        "details": {"corrupt": decoded.corrupt, "blank": decoded.blank, "notes": decoded.notes},
    }
