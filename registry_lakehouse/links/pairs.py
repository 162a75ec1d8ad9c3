"""Candidate pairs of a branch and a home. Sail holds a join's left side in memory."""

from collections.abc import Iterable
from functools import reduce

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.links.names import NameRules, compact

# A name that more entities of one country bear is not compared, which bounds a branch's pairs.
MOST_NAMESAKES = 20

_COUNTRY = "home_country_code"


def by_number(
    branches: DataFrame,
    numbers: DataFrame,
    columns: Iterable[str],
    homes: DataFrame,
    names: NameRules,
) -> DataFrame:
    """Pair branches with the homes that have their number in one of `columns`."""
    found = (
        numbers.where(F.col("column") == column)
        .select(_COUNTRY, "given_number", F.col("number").alias(column))
        .join(homes, [_COUNTRY, column], "inner")
        for column in columns
    )
    described = _home_columns(
        names.with_key(reduce(lambda a, b: a.unionByName(b), found)), "given_number"
    )
    return branches.join(described, [_COUNTRY, "given_number"], "inner").withColumn(
        "method", F.lit("exact")
    )


def by_name(branches: DataFrame, homes: DataFrame, names: NameRules) -> DataFrame:
    keys = branches.where(F.col("name_key") != "").select(_COUNTRY, "name_key").distinct()
    blocks = keys.select(_COUNTRY, F.explode(names.blocks("name_key")).alias("block")).distinct()
    # Normalising costs far more than reading, so only names that begin alike get that far.
    alike = blocks.join(
        homes.withColumn("block", names.block("company_name")), [_COUNTRY, "block"], "inner"
    )
    namesakes = keys.join(names.with_key(alike), [_COUNTRY, "name_key"], "inner")
    name = Window.partitionBy(_COUNTRY, "name_key")
    ranked = namesakes.withColumn("entity", F.dense_rank().over(name.orderBy("legal_entity_id")))
    counted = ranked.withColumn("entities", F.max("entity").over(name))
    described = _home_columns(counted.where(F.col("entities") <= MOST_NAMESAKES), "name_key")
    return branches.join(described, [_COUNTRY, "name_key"], "inner").withColumn(
        "method", F.lit("likely")
    )


def _home_columns(homes: DataFrame, key: str) -> DataFrame:
    own = ("legal_entity_id", "business_id", "is_head_office", "name_key", "legal_form")
    return homes.select(
        _COUNTRY,
        key,
        *(F.col(name).alias(f"home_{name}") for name in own),
        (F.col("status") == "closed").alias("home_is_closed"),
        compact("address_line").alias("home_street"),
        compact("postal_code").alias("home_postcode"),
    )
