"""The list of units that opted out of publication, and what it hides in the common model."""

import datetime as dt
import operator
from collections.abc import Mapping
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.lake import tables
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.silver.canonical import EXACT_PLACE_COLUMNS, NAME_COLUMNS, change_hash
from registry_lakehouse.silver.tables import ATTRIBUTES

# What an opt-out can hide, with its columns in the common model. It always hides the street.
PARTS = {
    "street": EXACT_PLACE_COLUMNS,
    "name": NAME_COLUMNS,
    "postcode": ("postal_code",),
    "town": ("city", "locality"),
}
UNTIL = {part: f"{part}_hidden_until" for part in PARTS}
IS_EXPOSED = "is_exposed"

OPT_OUTS = tables.Table(
    "ops",
    "opt_outs",
    "The units that opted out of publication. Each date is that of the last snapshot that "
    "withheld the value, which stays hidden in that snapshot and all before it.",
    (
        tables.COUNTRY_CODE,
        tables.Column("business_id", "string", "The register's id."),
        tables.Column("legal_entity_id", "string", "The id of its legal entity."),
        tables.Column(UNTIL["street"], "date", "For the street, exact position and shop signs."),
        tables.Column(UNTIL["name"], "date", "Null if the register never withheld the name."),
        tables.Column(UNTIL["postcode"], "date", "The same for the postcode."),
        tables.Column(UNTIL["town"], "date", "The same for the town."),
    ),
    partition_by=("country_code",),
)


def listed_opt_outs(lake: Lake, country: str) -> DataFrame | None:
    """The country's rows of `ops.opt_outs`, or None if it has none."""
    stored = open_table(table_path(lake.root, OPT_OUTS))
    if not (stored and stored.file_uris(file_pruning_predicate=[("country_code", "=", country)])):
        return None
    return lake.read(OPT_OUTS).where(matching(country_code=country)).drop("country_code")


def without_opted_out_values(lake: Lake, country: str, rows: DataFrame, date: dt.date) -> DataFrame:
    """Mask a snapshot's staged rows for the units that opted out later, and hash them again."""
    listed = listed_opt_outs(lake, country)
    if listed is None:
        return rows
    # A new snapshot is later than the whole list, so only a replay pays for the join.
    applying = listed.where(hides("street", F.lit(date)))
    if applying.isEmpty():
        return rows
    masks = nulled(rows.columns, F.lit(date))
    masked = with_dates_hidden(rows, applying).withColumn(IS_EXPOSED, changes_any(masks))
    return rehashed(masked.withColumns(masks)).select(*rows.columns)


def with_dates_hidden(rows: DataFrame, listed: DataFrame, how: str = "right") -> DataFrame:
    # The small side first: Sail holds the left one in memory.
    return listed.select("business_id", *UNTIL.values()).join(rows, "business_id", how)


def hides(part: str, date: Column) -> Column:
    return (date <= F.col(UNTIL[part])).eqNullSafe(True)


def nulled(columns: list[str], date: Column) -> dict[str, Column]:
    """A mask for each of these columns that an opt-out can hide."""
    masks = {
        name: F.when(~hides(part, date), F.col(name))
        for part, names in PARTS.items()
        for name in names
        if name in columns
    }
    if {"is_foreign_address", "municipality_code"} <= set(columns):
        # Where only the postcode showed an address to be domestic, masked bronze no longer does.
        is_foreign = F.col("is_foreign_address")
        is_untold = hides("postcode", date) & F.col("municipality_code").isNull() & ~is_foreign
        masks["is_foreign_address"] = F.when(~is_untold, is_foreign)
    return masks


def changes_any(masks: Mapping[str, Column]) -> Column:
    # A null shows nothing, and comparing one is slow: see `is_filled`.
    changes = (
        F.when(F.col(name).isNotNull(), ~F.col(name).eqNullSafe(mask)).eqNullSafe(True)
        for name, mask in masks.items()
    )
    return reduce(operator.or_, changes)


def rehashed(rows: DataFrame) -> DataFrame:
    """Recompute `hash_diff` for the rows that were masked."""
    # The old hash would confirm a guessed street, and would not match the row when reloaded.
    fresh = change_hash([F.col(column.name) for column in ATTRIBUTES])
    return rows.withColumn(
        "hash_diff", F.when(F.col(IS_EXPOSED), fresh).otherwise(F.col("hash_diff"))
    )
