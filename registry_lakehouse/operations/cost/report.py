"""Collect Databricks' new bills for `ops.cost_report`."""

import datetime as dt

import pyarrow as pa

from registry_lakehouse.lake.delta import ensure_table
from registry_lakehouse.lake.ledger import Entry, Step
from registry_lakehouse.lake.ops_tables import COST_REPORT
from registry_lakehouse.operations.cost.bills import new_bills
from registry_lakehouse.operations.cost.estimator import REPORT_STAGE
from registry_lakehouse.operations.cost.runs import runs_of
from registry_lakehouse.operations.cost.system_tables import own_usage
from registry_lakehouse.write_session import Facts, WriteSession


def collect_bills(session: WriteSession) -> tuple[pa.Table, Entry]:
    """The rows to append, and the ledger entry to record once they are stored.

    Record it even if there are no rows: its time tells which bills have settled.
    """
    settings, rows = session.plan.settings, []

    def collect() -> Facts:
        runs = runs_of(session.plan.ledger.entries)
        since = min((run.start for run in runs), default=dt.datetime.now(dt.UTC)).date()
        records = own_usage(session.lake.spark, settings.databricks_billing, since)
        rows.extend(new_bills(settings.root_path, records, runs))
        return {"rows": len(rows), "details": {"dbus": sum(row["dbus"] for row in rows)}}

    entry = session.execute(Step(stage=REPORT_STAGE, inputs="", fingerprint=""), collect)
    # An I/O manager would create the table without its descriptions and properties.
    schema = ensure_table(settings.root_path, COST_REPORT).schema().to_arrow()
    return pa.Table.from_pylist(rows, schema=pa.schema(schema)), entry
