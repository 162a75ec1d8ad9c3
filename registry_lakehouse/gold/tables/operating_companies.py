from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.addresses import has_address, place, spelling_key
from registry_lakehouse.gold.columns import (
    ACTIVE,
    SECTION,
    UNIT,
    count_where,
    if_available,
    is_active,
    position_columns,
    ratio,
)
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table
from registry_lakehouse.gold.tables import address_hotspots
from registry_lakehouse.lake.tables import Column

_GROUP = (*position_columns("town_id", "town_name"), SECTION)

TABLE = monthly_table(
    "operating_companies",
    "Active companies that seem to operate where they are registered, by town and section. "
    "Those with no town have null rows.",
    *_GROUP,
    ACTIVE,
    Column("dormant", "bigint", "Those that are dormant. Null where the file can't tell."),
    Column("facing_strike_off", "bigint", "Those facing strike-off. Null likewise."),
    Column("at_hotspot", "bigint", "Those at one of `address_hotspots`. Null likewise."),
    Column("operating_companies", "bigint", "Those with none of these signals, which overlap."),
    Column("operating_share", "double", "`operating_companies` / `active_companies`."),
    UNIT,
)


def build(inputs: GoldInputs) -> DataFrame:
    has = inputs.availability.has
    group = [column.name for column in _GROUP]
    counts = {
        "active_companies": F.count("*"),
        "dormant": if_available(has("dormancy"), count_where(F.col("dormant"))),
        "facing_strike_off": if_available(has("strike_off"), count_where(F.col("striking_off"))),
        "at_hotspot": if_available(has("addresses"), count_where(F.col("at_hotspot"))),
        "operating_companies": count_where(F.col("operates")),
    }
    return (
        active_with_signals(inputs, *group)
        .groupBy(*group)
        .agg(*(count.alias(name) for name, count in counts.items()))
        .withColumn("operating_share", ratio("operating_companies", "active_companies"))
    )


def active_with_signals(inputs: GoldInputs, *columns: str) -> DataFrame:
    """Active companies' `columns`, and `dormant`, `striking_off`, `at_hotspot` and `operates`.

    A signal that is not known is false.
    """
    contract, active = inputs.contract, inputs.companies.where(is_active())
    has, at_hotspot = inputs.availability.has, F.lit(False)
    if has("addresses"):
        hotspots = inputs.rows_of(address_hotspots.TABLE)
        keys = hotspots.select(F.explode(F.split("spelling_keys", ",")).alias("key"))
        own = F.when(has_address(), spelling_key(place(contract), varying="company_key"))
        # The small side first: Sail holds the left one in memory.
        active = keys.select(F.col("key").try_cast("bigint").alias("hotspot")).join(
            active.withColumn("spelling", own), F.col("hotspot") == F.col("spelling"), "right"
        )
        at_hotspot = F.col("hotspot").isNotNull()
    dormant = F.col("is_dormant").eqNullSafe(True) & has("dormancy")
    striking_off = F.col("is_facing_strike_off").eqNullSafe(True) & has("strike_off")
    return active.select(
        *columns,
        dormant.alias("dormant"),
        striking_off.alias("striking_off"),
        at_hotspot.alias("at_hotspot"),
        (~(dormant | striking_off | at_hotspot)).alias("operates"),
    )


GOLD_TABLE = GoldTable(
    TABLE, build, key=("town_id", "nace_section"), also_reads=(address_hotspots.TABLE,)
)
