"""Bringing the list of opt-outs up to date, and every table into line with it."""

import datetime as dt
import logging
from collections.abc import Collection

from pyspark.sql import functions as F

from registry_lakehouse.bronze.tables import bronze_table
from registry_lakehouse.catalog import model_tables
from registry_lakehouse.lake.maintenance import vacuum
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.privacy.geocoding_cache import forget_unlisted_addresses
from registry_lakehouse.privacy.mask_tables import mask_bronze, mask_derived, mask_history
from registry_lakehouse.privacy.opt_out_list import BEFORE, extended, is_extended, shown_opt_outs
from registry_lakehouse.privacy.withheld import WITHHELD
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.opt_outs import OPT_OUTS, UNTIL, listed_opt_outs
from registry_lakehouse.write_session import Facts, WriteSession

log = logging.getLogger(__name__)


def has_any_opt_out(history: History) -> bool:
    return not history.current().where(F.col("is_opted_out")).isEmpty()


def list_and_mask(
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
            stamped = listed.withColumn("country_code", F.lit(country))
            lake.replace(OPT_OUTS, stamped, matching(country_code=country))

        sources = [contracts.register(country), *contracts.side_files(country)]
        rewritten = [
            mask_history(history, listed),
            *(mask_derived(lake, table, country, listed) for table in model_tables(contracts)),
            *(mask_bronze(lake, contract, listed, decoded) for contract in sources),
        ]
    # Files that were replaced earlier can hold a new opt-out's values too.
    hid_values = any(rewritten) or size["units"] > size["known"] or decoded is None
    if hid_values:
        forget_unlisted_addresses(history)
    return {
        "rows": size["units"],
        "details": {"until": str(size["until"] or ""), "hid_values": hid_values},
    }


def vacuum_masked_tables(session: WriteSession) -> Facts:
    log.info("removing the files that opt-outs replaced")
    contracts = session.plan.contracts
    bronze = [bronze_table(c) for c in contracts.values() if c.source in WITHHELD]
    for table in (*bronze, *model_tables(contracts)):
        vacuum(session.lake, table, session.plan.settings.vacuum_after_hours)
    return {}
