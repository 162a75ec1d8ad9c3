"""Update the list of opt-outs, and mask every table by it."""

import datetime as dt
import logging
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.bronze.stored_snapshots import StoredSnapshots
from registry_lakehouse.bronze.tables import bronze_tables
from registry_lakehouse.catalog import model_tables
from registry_lakehouse.countries import source_rules
from registry_lakehouse.lake.maintenance import vacuum
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.privacy.geocoding_cache import forget_unlisted_addresses
from registry_lakehouse.privacy.mask_tables import mask_bronze, mask_derived, mask_history
from registry_lakehouse.privacy.opt_out_list import BEFORE, extended, is_extended, shown_opt_outs
from registry_lakehouse.privacy.opt_out_status import (
    decoded_since,
    due_vacuum,
    has_opt_outs,
    is_masking_due,
    masking_step,
)
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.opt_outs import OPT_OUTS, UNTIL, listed_opt_outs
from registry_lakehouse.write_session import Facts, WriteSession

log = logging.getLogger(__name__)


def apply_opt_outs(session: WriteSession, history: History) -> None:
    """List the opt-outs that `history` shows, and mask every table. Call it after each change."""
    # A replay's rows are staged with the list's masks. What it adds is found after the swap.
    if history.table != session.history(history.country).table:
        return
    own = (e for e in session.plan.ledger.latest("silver") if e.country_code == history.country)
    last = max(own, key=lambda entry: entry.sequence, default=None)
    # A snapshot that changed nothing leaves no date in history.
    _apply(session, history, last.snapshot_date if last and last.outcome == "started" else None)


def mask_if_due(session: WriteSession, country: str) -> None:
    if is_masking_due(session.plan, country):
        _apply(session, session.history(country), None)


def vacuum_if_due(session: WriteSession) -> None:
    if step := due_vacuum(session.plan):
        session.attempt(step, partial(_vacuum_masked_tables, session))


def _apply(session: WriteSession, history: History, loading: dt.date | None) -> None:
    plan, country = session.plan, history.country
    step = masking_step(country)
    last = plan.ledger.last(step)
    if last is None and not has_opt_outs(plan, country) and not _has_any_opt_out(history):
        return
    decoded = decoded_since(plan, last) if last and last.outcome == "done" else None
    dates = [loading, *(entry.snapshot_date for entry in plan.accepted(country))]
    # Without the run's id: this is part of another step, whose cost already counts it.
    replace(session, run_id=None).attempt(
        step, partial(_list_and_mask, session, history, {d for d in dates if d}, decoded)
    )


def _has_any_opt_out(history: History) -> bool:
    return not history.current().where(F.col("is_opted_out")).isEmpty()


def _list_and_mask(
    session: WriteSession,
    history: History,
    dates: Collection[dt.date],
    decoded: Collection[str] | None,
) -> Facts:
    """`dates` are those of the loads. `decoded` are the snapshots that bronze was given since
    the last complete pass, or None if there was none."""
    lake, country, contracts = history.lake, history.country, session.plan.contracts
    before = listed_opt_outs(lake, country)
    with lake.staging() as staging:
        shown = staging.checkpoint(
            shown_opt_outs(history, {*dates, history.last_change() or dt.date(1900, 1, 1)})
        )
        if before is None and shown.isEmpty():
            return {"rows": 0}
        listed = staging.checkpoint(extended(history, before, shown))
        (size,) = small_result(
            listed.agg(
                F.count("*").alias("units"),
                F.count(BEFORE["street"]).alias("known"),
                F.count(F.when(is_extended(), 1)).alias("extended"),
                F.max(UNTIL["street"]).alias("until"),
            )
        )
        if size["extended"]:
            # First, since a repeated attempt finds the list extended already.
            _part_later_snapshots(session, country, listed.where(is_extended()))
            stamped = listed.withColumn("country_code", F.lit(country))
            lake.replace(OPT_OUTS, stamped, matching(country_code=country))

        rewritten = [
            mask_history(history, listed),
            *(mask_derived(lake, table, country, listed) for table in model_tables(contracts)),
            *(mask_bronze(lake, c, listed, decoded) for c in contracts.of_country(country)),
        ]
    # Files that were replaced earlier can hold a new opt-out's values too.
    hid_values = any(rewritten) or size["units"] > size["known"] or decoded is None
    if hid_values:
        forget_unlisted_addresses(history)
    return {
        "rows": size["units"],
        "details": {"until": str(size["until"] or ""), "hid_values": hid_values},
    }


def _part_later_snapshots(session: WriteSession, country: str, units: DataFrame) -> None:
    """After a late file, masking a record would reach snapshots that the opt-out does not cover."""
    dates = small_result(units.select(*UNTIL.values()).distinct())
    days = {day for row in dates for day in row.values() if day}
    for contract in session.plan.contracts.of_country(country):
        if source_rules(contract).withheld:
            StoredSnapshots(session.lake, contract).part_after(days)


def _vacuum_masked_tables(session: WriteSession) -> Facts:
    log.info("removing the files that opt-outs replaced")
    contracts = session.plan.contracts
    bronze = [t for c in contracts.values() if source_rules(c).withheld for t in bronze_tables(c)]
    for table in (*bronze, *model_tables(contracts)):
        vacuum(session.lake, table, session.plan.settings.vacuum_after_hours)
    return {}
