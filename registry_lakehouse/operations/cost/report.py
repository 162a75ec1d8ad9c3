"""The step that appends Databricks' bills to `ops.cost_report`."""

import datetime as dt

from registry_lakehouse.lake.ledger import Entry, Step
from registry_lakehouse.operations.cost.bills import append_bills
from registry_lakehouse.operations.cost.estimator import REPORT_STAGE
from registry_lakehouse.operations.cost.runs import runs_of
from registry_lakehouse.operations.cost.system_tables import own_usage
from registry_lakehouse.write_session import Facts, WriteSession


def collect_bills(session: WriteSession) -> Entry:
    """The entry is recorded even if nothing is new: its time tells which bills have settled."""
    settings = session.plan.settings

    def collect() -> Facts:
        runs = runs_of(session.plan.ledger.entries)
        since = min((run.start for run in runs), default=dt.datetime.now(dt.UTC)).date()
        records = own_usage(session.lake.spark, settings.databricks_billing, since)
        rows = append_bills(settings.root_path, records, runs)
        return {"rows": len(rows), "details": {"dbus": sum(row["dbus"] for row in rows)}}

    return session.attempt(Step(stage=REPORT_STAGE, inputs="", fingerprint=""), collect)
