"""Seconds and DBUs for a workload, fitted to this lake's own runs and bills."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass

from upath import UPath

from registry_lakehouse.lake.ledger import LedgerEntries
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.ops_tables import COST_REPORT
from registry_lakehouse.operations.cost.fitting import Fit, Line, fit
from registry_lakehouse.operations.cost.runs import runs_of

# Assumptions, not measurements. They stand only until the lake has runs or bills of its own.
ASSUMED_SECONDS = Line(per_run=5, per_gigabyte=60)
ASSUMED_DBUS = Line(per_run=0.25, per_gigabyte=0.5)

# Databricks says that records typically arrive within 12 hours. Half a bill would spoil the fit.
BILLS_SETTLE_IN = dt.timedelta(hours=48)

REPORT_STAGE = COST_REPORT.name


@dataclass(frozen=True)
class Estimator:
    seconds: Fit
    dbus: Fit
    usd_per_dbu: float | None


def fitted_estimator(root: UPath, ledger: LedgerEntries) -> Estimator:
    runs = [(run, run.workload) for run in runs_of(ledger.entries) if run.workload is not None]
    rows = read_rows(root, COST_REPORT)
    billed: defaultdict[str, float] = defaultdict(float)
    for row in rows:
        billed[row["run_id"]] += row["dbus"]
    looks = (entry.recorded_at for entry in ledger.done(REPORT_STAGE, None))
    last_look = next(looks, None)
    settled = [
        (workload, billed[run.id])
        for run, workload in runs
        # A bill that was retracted and not yet restated is unknown, not free.
        if last_look and run.end + BILLS_SETTLE_IN <= last_look and round(billed[run.id], 9) > 0
    ]
    priced = (row for row in rows if row["list_usd"] is not None and row["dbus"] > 0)
    newest = max(priced, key=lambda row: row["usage_start_time"], default=None)
    return Estimator(
        fit([(workload, run.seconds) for run, workload in runs], ASSUMED_SECONDS),
        fit(settled, ASSUMED_DBUS),
        newest["list_usd"] / newest["dbus"] if newest else None,
    )
