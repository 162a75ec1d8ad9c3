"""Taking one country back to an earlier snapshot.

One commit of the ledger decides a restore. The tables then follow, in steps that can all be
repeated, and the next writer finishes what a killed one began.
"""

from __future__ import annotations

import datetime as dt
import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake import upkeep
from registry_lakehouse.lake.ledger import LEDGER, Entry, Step
from registry_lakehouse.lake.predicates import literal, matching
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.pipeline.approval import hold_entries, operator
from registry_lakehouse.pipeline.catalog import all_tables
from registry_lakehouse.pipeline.opt_outs import apply_opt_outs
from registry_lakehouse.pipeline.plan import LINKS, Partition, Plan
from registry_lakehouse.pipeline.retention import can_be_loaded
from registry_lakehouse.pipeline.side_files import take_workplaces_back
from registry_lakehouse.silver.inputs import Inputs
from registry_lakehouse.silver.stage import load_snapshot

if TYPE_CHECKING:
    from registry_lakehouse.pipeline.work import Work

log = logging.getLogger(__name__)

_STAGE = "restore"


@dataclass(frozen=True)
class Restored:
    date: dt.date
    later: list[dt.date]
    # Its locations and gold are due again, and with them the dimensions.
    partition: Partition


def restore(work: Work, country: str, to: dt.date, *, hold: bool = False) -> Restored:
    """Take back all that followed the last accepted snapshot on or before `to`."""
    plan = work.plan
    date = _last_accepted(plan, country, to)
    loaded = {entry.snapshot_date for entry in plan.accepted(country)}
    later = [snapshot for snapshot in plan.snapshots(country) if snapshot.date > date]
    loadable = {snapshot.date for snapshot in later if can_be_loaded(plan, snapshot)}
    if lost := sorted(day for day in loaded - loadable if day and day > date):
        raise LakehouseError(
            f"Nothing was changed: neither landing nor bronze still holds the files of {lost[0]}, "
            "so that load would be lost for good. Land them again, or restore to a later date."
        )
    restored = Restored(date, [s.date for s in later], Partition(date.replace(day=1), country))
    if not later:
        return restored

    account = f"Restored to {date} by {operator()}."
    step = Step(
        stage=_STAGE,
        country_code=country,
        month=restored.partition.month,
        snapshot_date=date,
        inputs=str(date),
        fingerprint=str(date),
    )
    withdrawals = [entry.ended("withdrawn", message=account) for entry in _followers(plan, step)]
    holds = [entry for s in later if hold for entry in hold_entries(plan, s, date)]
    plan.ledger.record(*withdrawals, *holds, step.ended("started", message=account))
    finish_restores(work)
    return restored


def finish_restores(work: Work) -> None:
    for entry in work.plan.ledger.latest(_STAGE):
        if entry.outcome == "started":
            _take_tables_back(work, entry)
            work.record(entry.ended("done", message=entry.message))


def _last_accepted(plan: Plan, country: str, to: dt.date) -> dt.date:
    plan.contracts.register(country)
    dates = [entry.snapshot_date for entry in plan.accepted(country) if entry.snapshot_date]
    if not dates:
        raise LakehouseError(f"Nothing of {country} is loaded, so there is nothing to restore.")
    if dates[0] > to:
        raise LakehouseError(
            f"The history of {country} starts on {dates[0]}. Restore to that date or a later one."
        )
    return max(date for date in dates if date <= to)


def _followers(plan: Plan, restore: Step) -> list[Entry]:
    """The entries that rest on a later snapshot. Those of the restored month may."""
    date, month, latest = restore.snapshot_date, restore.month, plan.ledger.latest
    assert date and month
    loads = [e for e in latest("silver") + latest("approval") if (e.snapshot_date or date) > date]
    months = [e for e in latest("geocode") + latest("gold") if (e.month or month) >= month]
    return [
        entry
        for entry in loads + months + latest(LINKS)
        if entry.country_code == restore.country_code and entry.outcome != "withdrawn"
    ]


def _take_tables_back(work: Work, restore: Entry) -> None:
    country, date = str(restore.country_code), restore.snapshot_date
    assert date
    log.info("taking %s back to %s", country, date)
    if work.plan.contracts.register(country).year_column:
        _replay_years(work, country)
    else:
        history = work.history(country)
        if (history.last_change() or date) > date:
            history.undo_from(date + dt.timedelta(days=1))
    apply_opt_outs(work, work.history(country))
    take_workplaces_back(work, country)
    for table in all_tables(work.plan.contracts):
        if later := _later_rows(table, date):
            upkeep.delete(work.lake, table, f"{matching(country_code=country)} AND {later}")


def _later_rows(table: Table, date: dt.date) -> str | None:
    """None for what stays, and for the dimensions, which the month's gold makes again."""
    columns = table.column_names
    if "country_code" not in columns or table.layer == "bronze" or table == LEDGER:
        return None
    if "month" in columns:
        return f"month > {literal(date)}"
    if "snapshot_date" in columns and table.layer != "gold":
        return f"snapshot_date > {literal(date)}"
    return None


def _replay_years(work: Work, country: str) -> None:
    """A file of all years may have changed any of them, so no date in history marks its effect."""
    contracts = work.plan.contracts
    *earlier, last = work.plan.accepted(country)
    assert last.snapshot_date and last.snapshot
    inputs = Inputs(
        contracts.register(country),
        last.snapshot_date,
        last.snapshot,
        side_snapshots={},
        earlier_snapshots=tuple(str(entry.snapshot) for entry in earlier),
    )
    sizes = {dt.date.fromisoformat(d): n for e in earlier for d, n in e.details["sizes"].items()}
    load_snapshot(work.history(country), contracts, inputs, sizes, waive_rules=True)
