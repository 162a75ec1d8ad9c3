"""Replay a country's history when a new version cleans rows differently.

Were only later snapshots cleaned the new way, every difference would look like a change in the
register. What was accepted stays accepted: the rules are not applied again.
"""

import logging
from dataclasses import replace

from registry_lakehouse.ingest.snapshots import Snapshot, date_of
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.pipeline.decode import decode
from registry_lakehouse.pipeline.disk_space import check_disk
from registry_lakehouse.pipeline.side_files import inputs_of, replaying_workplaces
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.privacy.geocoding_cache import forget_unlisted_addresses
from registry_lakehouse.privacy.opt_outs import apply_opt_outs
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.stage import load_snapshot, restate_snapshot
from registry_lakehouse.write_session import WriteSession

log = logging.getLogger(__name__)


def upgrade(session: WriteSession, country: str) -> None:
    """Replay history if another version made it. A kill leaves it to be done again."""
    plan = session.plan
    loads, version = plan.accepted(country), plan.version(country)
    if not loads or loads[-1].details.get("version") == version:
        return
    log.warning("The history of %s was made by another version, and is replayed.", country)
    live = session.history(country)
    if all(_is_kept(plan, load) for load in loads):
        check_disk(plan, plan.snapshots(country))
        entries = _replay(session, live, loads)
    else:
        log.warning("Retention has removed snapshots, so only current versions are corrected.")
        _decode_again(session, loads[-1])
        restate_snapshot(live, plan.contracts, inputs_of(plan.contracts, loads))
        entries = loads[-1:]
    apply_opt_outs(session, live)
    forget_unlisted_addresses(live)
    plan.ledger.record(*(replace(e, details=e.details | {"version": version}) for e in entries))


def _replay(session: WriteSession, live: History, loads: list[Entry]) -> list[Entry]:
    plan, entries = session.plan, []
    steps = {step.inputs: step for step in map(plan.silver_step, plan.snapshots(live.country))}
    with (
        session.lake.scratch(live.table) as scratch,
        replaying_workplaces(session, live.country) as workplaces,
    ):
        replayed = History(session.lake, scratch, live.country)
        for count, load in enumerate(loads, 1):
            _decode_again(session, load)
            inputs = inputs_of(plan.contracts, loads[:count])
            loaded = load_snapshot(
                replayed, plan.contracts, inputs, waive_rules=True, workplace_table=workplaces
            )
            apply_opt_outs(session, replayed)
            entries.append(
                replace(
                    load,
                    fingerprint=steps.get(load.inputs, load).fingerprint,
                    rows=loaded.current_rows,
                    details=loaded.details,
                    run_id=session.run_id,
                )
            )
        live.replace_with(replayed)
    return entries


def _landed(plan: Plan, source: str, snapshot: str) -> Snapshot | None:
    return next((s for s in plan.landed[source] if s.id == snapshot and s.has_files), None)


def _is_kept(plan: Plan, load: Entry) -> bool:
    """Whether bronze or landing still holds every file of the load."""
    decoded = {(e.source, e.snapshot_date) for e in plan.ledger.done("bronze", load.country_code)}
    return all(
        (source, date_of(snapshot)) in decoded or _landed(plan, source, snapshot)
        for source, snapshot in load.snapshots.items()
    )


def _decode_again(session: WriteSession, load: Entry) -> None:
    for source, snapshot in load.snapshots.items():
        if landed := _landed(session.plan, source, snapshot):
            decode(session, landed)
