from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.counts import (
    ACTIVE,
    SECTION,
    UNIT,
    count_where,
    if_told,
    position_columns,
    ratio,
)
from registry_lakehouse.gold.coverage import is_excluded
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.gold.operating import active_with_signals
from registry_lakehouse.gold.tables import address_hotspots
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table

_GROUP = (*position_columns("town_id", "town_name"), SECTION)

TABLE = Table(
    "gold",
    "operating_companies",
    "Active companies that seem to operate where they are registered, by town and section. "
    "Those with no town have null rows.",
    (
        COUNTRY_CODE,
        MONTH,
        *_GROUP,
        ACTIVE,
        Column("dormant", "bigint", "Those that are dormant. Null where the file can't tell."),
        Column("facing_strike_off", "bigint", "Those facing strike-off. Null likewise."),
        Column("at_hotspot", "bigint", "Those at one of `address_hotspots`. Null likewise."),
        Column("operating_companies", "bigint", "Those with none of these signals, which overlap."),
        Column("operating_share", "double", "`operating_companies` / `active_companies`."),
        UNIT,
    ),
    partition_by=("country_code", "month"),
)


def build(month: GoldInputs) -> DataFrame | None:
    tells = month.signals.tells
    if is_excluded(TABLE.name, month.signals):
        return None
    group = [column.name for column in _GROUP]
    counts = {
        "active_companies": F.count("*"),
        "dormant": if_told(tells("dormancy"), count_where(F.col("dormant"))),
        "facing_strike_off": if_told(tells("strike_off"), count_where(F.col("striking_off"))),
        "at_hotspot": if_told(tells("addresses"), count_where(F.col("at_hotspot"))),
        "operating_companies": count_where(F.col("operates")),
    }
    return (
        active_with_signals(month, *group)
        .groupBy(*group)
        .agg(*(count.alias(name) for name, count in counts.items()))
        .withColumn("operating_share", ratio("operating_companies", "active_companies"))
    )


GOLD_TABLE = GoldTable(
    TABLE, build, key=("town_id", "nace_section"), also_reads=(address_hotspots.TABLE,)
)
