"""The step that builds the gazetteer, once its files have passed the guards."""

import logging
from dataclasses import asdict

from pyspark.sql import DataFrame

from registry_lakehouse.bronze.tables import bronze_table
from registry_lakehouse.contracts import gazetteer_sources
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.geocode.gazetteer import build_gazetteer
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.ops import write_rows
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.pipeline.decode import decode
from registry_lakehouse.silver.guards import results_of_reference
from registry_lakehouse.silver.rules import explain
from registry_lakehouse.silver.snapshot_checks import check_file
from registry_lakehouse.silver.tables import QUALITY_RESULTS
from registry_lakehouse.write_session import Facts, WriteSession

log = logging.getLogger(__name__)


def gazetteer(session: WriteSession) -> Entry:
    """A blocked file leaves the gazetteer as it was."""

    def build() -> Facts:
        snapshots = session.plan.reference_snapshots()
        for snapshot in snapshots:
            _check(session, snapshot)
        postal, cities = (_rows(session, source) for source in gazetteer_sources())
        log.info("building the gazetteer")
        rows = build_gazetteer(session.lake, session.plan.contracts, postal, cities)
        return {
            "rows": sum(rows.values()),
            "bytes": sum(snapshot.size for snapshot in snapshots),
            "details": {**rows, "snapshots": {s.source: s.id for s in snapshots}},
        }

    return session.attempt(session.plan.gazetteer_step(), build)


def _check(session: WriteSession, snapshot: Snapshot) -> None:
    plan, source, date = session.plan, snapshot.source, snapshot.date
    accepted = plan.accepted_reference(source)
    if (entry := decode(session, snapshot)).outcome == "blocked":
        raise RefusedError(f"{source} of {date}: {entry.message}")
    if accepted in (None, snapshot.id):
        return
    territories = {t.code for contract in plan.contracts.values() for t in contract.territories}
    results = check_file(
        session.lake, plan.contracts[source], snapshot.id, str(accepted), territories
    )
    aborting = [result for result in results if result.aborts and not plan.is_approved(snapshot)]
    load = {"snapshot_date": date, "load_outcome": "blocked" if aborting else "done"}
    stored = [load | asdict(result) for result in results]
    write_rows(
        session.lake.root, QUALITY_RESULTS, stored, replacing=results_of_reference(source, date)
    )
    if aborting:
        raise RefusedError(
            f"{explain(aborting)} Take it back with `registry-lakehouse withdraw {source} --date "
            f"{date}` or, if it is right, load it with "
            f"`registry-lakehouse run --source {source} --accept {date}`."
        )


def _rows(session: WriteSession, source: str) -> DataFrame:
    table = bronze_table(session.plan.contracts[source])
    if not session.plan.landed[source]:
        return session.lake.empty(table)
    newest = matching(_snapshot=session.plan.landed[source][-1].id)
    return session.lake.read(table).where(f"{newest} AND _corrupt_record IS NULL")
