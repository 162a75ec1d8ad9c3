"""Mask the values of opted-out units in stored tables. Repeating it changes nothing."""

import logging
import operator
from collections.abc import Callable, Collection, Mapping
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.bronze.columns import RECORD_HASH, column_name
from registry_lakehouse.bronze.tables import bronze_tables
from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import Withheld, source_rules
from registry_lakehouse.gold.tables import name_index
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import Value, matching
from registry_lakehouse.lake.results import small_result, stream_result
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.privacy.delete_rows import Search, delete, find
from registry_lakehouse.privacy.erased_ids import Mask, as_mask
from registry_lakehouse.privacy.opt_out_list import BEFORE, is_extended, latest
from registry_lakehouse.silver.canonical import NAME_COLUMNS
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.opt_outs import (
    IS_EXPOSED,
    PARTS,
    UNTIL,
    changes_any,
    hides,
    nulled,
    rehashed,
    with_dates_hidden,
)
from registry_lakehouse.silver.text import code, is_filled

log = logging.getLogger(__name__)

# The day that a row describes is in the first of these that its table has.
_DATES = ("seen_on", "snapshot_date", "month")


def mask_history(history: History, listed: DataFrame) -> bool:
    """Mask `silver.company` and its name index. Each `mask_` function says if it rewrote any."""
    masks = nulled(history.table.column_names, F.col("valid_from"))
    lake, table, read = history.lake, history.table, history.versions
    unindex = partial(_unindex_names, history, listed)
    return _mask(lake, table, read, table.partition_by, listed, masks, rehashed, first=unindex)


def _unindex_names(history: History, listed: DataFrame) -> None:
    """Delete the keys of the names that history is about to hide."""
    date, has_other = F.col("valid_from"), F.col("other_names").isNotNull()
    loses_name = hides("name", date) & F.coalesce(*NAME_COLUMNS).isNotNull()
    exposed = (
        with_dates_hidden(
            history.versions().where(F.coalesce(*NAME_COLUMNS, "other_names").isNotNull()),
            listed,
            "inner",
        )
        .where(loses_name | (hides("street", date) & has_other))
        .select(
            "company_key", UNTIL["street"], F.when(loses_name, F.col(UNTIL["name"])).alias("name")
        )
    )
    units = pa.concat_tables(stream_result(exposed))
    if not units:
        return

    def select(rows: pa.Table) -> Mask:
        def is_hidden(until: str) -> Mask:
            own = units.filter(units[until].is_valid())
            dates = own[until].take(pc.index_in(rows["company_key"], own["company_key"]))
            return as_mask(pc.less_equal(rows["month"], dates))

        return is_hidden("name") | (is_hidden(UNTIL["street"]) & as_mask(rows["is_other_name"]))

    columns = name_index.TABLE.column_names
    found = find(history.lake, Search(name_index.TABLE, columns, select, history.country))
    delete(history.lake, found)


def mask_derived(lake: Lake, table: Table, country: str, listed: DataFrame) -> bool:
    """Mask quarantine, or any dated table with the common model's columns."""
    names = table.column_names
    dates = [name for name in _DATES if name in names]
    if not dates or not {"country_code", "business_id"} <= set(names):
        return False
    date = F.col(dates[0])
    masks = nulled(names, date)
    if "row_json" in names:
        masks["row_json"] = _json_without_hidden(date)
    if "geo_precision" in names:
        masks |= _moved_to_town(names, date)
    if "change" in names:
        masks |= _without_old_and_new(date)
    if masks and "hash_diff" in names:
        # It would confirm a guessed street.
        masks["hash_diff"] = F.when(~changes_any(masks), F.col("hash_diff"))

    def read() -> DataFrame:
        return lake.read(table).where(matching(country_code=country))

    return bool(masks) and _mask(lake, table, read, ("country_code", dates[-1]), listed, masks)


def mask_bronze(
    lake: Lake, contract: Contract, listed: DataFrame, decoded: Collection[str] | None
) -> bool:
    """Mask the `decoded` snapshots (None for all) and those that the list newly reaches."""
    withheld, stored = source_rules(contract).withheld, lake.stored_tables()
    if not withheld:
        return False
    if withheld.listed_as != "business_id":
        owners = listed.drop("business_id").withColumnRenamed(withheld.listed_as, "business_id")
        listed = latest(owners, "business_id")
    tables = [table for table in bronze_tables(contract) if table.full_name in stored]
    rewritten = [_mask_records(lake, contract, t, withheld, listed, decoded) for t in tables]
    return any(rewritten)


def _mask_records(
    lake: Lake,
    contract: Contract,
    table: Table,
    withheld: Withheld,
    listed: DataFrame,
    decoded: Collection[str] | None,
) -> bool:
    assert contract.identifier
    unit = code(column_name(contract.identifier.column))
    rows, date = lake.read(table), F.col("_snapshot_date")
    if decoded is not None:
        ids = rows.select(unit.alias("business_id"), "_snapshot_date", "_snapshot")
        if not (decoded := {*decoded, *_newly_reached(ids, listed, withheld.columns)}):
            return False

    def read() -> DataFrame:
        stored = lake.read(table).withColumn("business_id", unit)
        return stored.where(F.col("_snapshot").isin(*decoded)) if decoded else stored

    # Nobody has vetted an added column, so an opt-out keeps none of those either.
    added = [name for name in rows.columns if name not in table.column_names]
    parts = {name: part for part, names in withheld.columns.items() for name in names}
    parts |= dict.fromkeys(added, next(iter(withheld.columns)))
    masks = {
        name: F.when(hides(part, date) & is_filled(name), withheld.placeholder).otherwise(
            F.col(name)
        )
        for name, part in parts.items()
        if name in rows.columns
    }

    def without_hash(masked: DataFrame) -> DataFrame:
        # It would confirm a guessed street, and pass the masked record off as the published one.
        return masked.withColumn(RECORD_HASH, F.when(~F.col(IS_EXPOSED), F.col(RECORD_HASH)))

    (widened,) = (each for each in bronze_tables(contract, added) if each.name == table.name)
    by = tuple(dict.fromkeys([*table.partition_by, "_snapshot_date", "_snapshot"]))
    return _mask(lake, widened, read, by, listed, masks, without_hash)


def _newly_reached(ids: DataFrame, listed: DataFrame, parts: Collection[str]) -> list[str]:
    """The snapshots that the list newly reaches, found without reading addresses."""
    date = F.col("_snapshot_date")
    is_new = reduce(
        operator.or_,
        (hides(part, date) & ~(date <= F.col(BEFORE[part])).eqNullSafe(True) for part in parts),
    )
    reached = listed.where(is_extended(parts)).join(ids, "business_id").where(is_new)
    return [row["_snapshot"] for row in small_result(reached.select("_snapshot").distinct())]


def _json_without_hidden(date: Column) -> Column:
    # A quote within a value is escaped, so this can only be a key. The id is always the first.
    hidden = (F.when(hides(part, date), "|".join(names)) for part, names in PARTS.items())
    keys = F.concat_ws("|", F.lit("none"), *hidden)
    pattern = F.concat(F.lit(',"(?:'), keys, F.lit(r')":(?:"(?:[^"\\]|\\.)*"|-?[0-9]+)'))
    return F.regexp_replace("row_json", pattern, F.lit(""))


def _moved_to_town(names: list[str], date: Column) -> dict[str, Column]:
    precision = F.col("geo_precision")
    is_too_exact = ((precision == "address") & hides("street", date)) | (
        (precision == "postcode") & hides("postcode", date)
    )
    town = {
        axis: F.col(f"town_{axis}") if f"town_{axis}" in names else F.lit(None).cast("double")
        for axis in ("latitude", "longitude")
    }
    town["geo_precision"] = F.when(town["latitude"].isNull(), "none").otherwise("town")
    return {n: F.when(is_too_exact, v).otherwise(F.col(n)) for n, v in town.items() if n in names}


def _without_old_and_new(date: Column) -> dict[str, Column]:
    is_hidden = ((F.col("change") == "moved") & hides("street", date)) | (
        (F.col("change") == "renamed") & hides("name", date)
    )
    return {name: F.when(~is_hidden, F.col(name)) for name in ("old_value", "new_value")}


def _mask(
    lake: Lake,
    table: Table,
    read: Callable[[], DataFrame],
    by: tuple[str, ...],
    listed: DataFrame,
    masks: Mapping[str, Column],
    finish: Callable[[DataFrame], DataFrame] = lambda rows: rows,
    first: Callable[[], None] | None = None,
) -> bool:
    """Rewrite each group of rows, by the columns `by`, that still shows something hidden.

    If there is any, `first` is called while the rows still show it.
    """
    is_exposed = changes_any(masks)
    exposed = with_dates_hidden(read(), listed, "inner").where(is_exposed)
    groups = small_result(exposed.select(*by).distinct())

    def rewrite(group: dict[str, Any]) -> None:
        scope: dict[str, Value] = {n: value for n, value in group.items() if value is not None}
        rows = with_dates_hidden(read().where(matching(**scope)), listed)
        masked = finish(rows.withColumn(IS_EXPOSED, is_exposed).withColumns(dict(masks)))
        # With constant partition values, the engine need not sort the rows to write them.
        constants = {name: F.lit(value) for name, value in group.items()}
        lake.replace(table, masked.withColumns(constants), matching(**scope))

    if groups and first:
        first()
    for group in sorted(groups, key=str):
        log.info("masking opt-outs in %s", table.full_name)
        rewrite(group)
    return bool(groups)
