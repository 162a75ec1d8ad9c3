"""Load all of a country's snapshots again, in order."""

from functools import partial

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.pipeline.load import load_into
from registry_lakehouse.pipeline.replay import scratch_tables
from registry_lakehouse.privacy.enforce import enforce
from registry_lakehouse.write_session import WriteSession


def rebuild(session: WriteSession, country: str) -> list[Entry]:
    """Replay every snapshot beside the table, and swap the result in when it is complete."""
    enforce(session, country)
    plan = session.plan
    required = {entry.snapshot_date for entry in plan.accepted(country)}
    if missing := sorted(map(str, required - {s.date for s in plan.snapshots(country)})):
        raise LakehouseError(
            f"Nothing was changed: landing no longer holds the snapshot of {missing[0]}, "
            "which history needs. Land it again."
        )
    plan.keeps_pairings = False
    entries: list[Entry] = []
    with scratch_tables(session, country) as (history, workplaces):
        for snapshot in plan.snapshots(country):
            accepted = [entry for entry in entries if entry.outcome == "done"]
            load = partial(load_into, session, history, snapshot, accepted, workplaces)
            entries.append(session.execute(plan.silver_step(snapshot), load))
            if entries[-1].outcome == "blocked" and snapshot.date in required:
                raise LakehouseError(
                    f"Nothing was changed: history holds the snapshot of {snapshot.date}, which "
                    f"would now be blocked. {entries[-1].message}"
                )
    return plan.ledger.record(*entries)
