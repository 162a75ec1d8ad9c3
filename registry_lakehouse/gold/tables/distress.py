from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.counts import SECTION, UNIT, count_where, if_told, ratio
from registry_lakehouse.gold.coverage import is_excluded
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table

TABLE = Table(
    "gold",
    "distress",
    "The share of live companies in liquidation, insolvent or facing strike-off, by section. "
    "What a register or its file does not tell is null.",
    (
        COUNTRY_CODE,
        MONTH,
        SECTION,
        Column(
            "live_companies", "bigint", "Companies that are active, in liquidation or insolvent."
        ),
        Column("in_liquidation", "bigint", "Those being wound up."),
        Column("insolvent", "bigint", "Those in bankruptcy, administration or the like."),
        Column("facing_strike_off", "bigint", "Those that the registrar proposes to strike off."),
        Column("liquidation_rate", "double", "`in_liquidation` / `live_companies`."),
        Column("insolvency_rate", "double", "`insolvent` / `live_companies`."),
        Column("strike_off_rate", "double", "`facing_strike_off` / `live_companies`."),
        UNIT,
    ),
    partition_by=("country_code", "month"),
)


def build(month: GoldInputs) -> DataFrame | None:
    tells, status = month.signals.tells, F.col("status")
    if is_excluded(TABLE.name, month.signals):
        return None
    signals = {
        "in_liquidation": (tells("liquidation"), status == "liquidation"),
        "insolvent": (tells("insolvency"), status == "insolvency"),
        "facing_strike_off": (tells("strike_off"), F.col("is_facing_strike_off")),
    }
    counts = (if_told(told, count_where(shows)).alias(n) for n, (told, shows) in signals.items())
    return (
        month.companies.where(status.isin("active", "liquidation", "insolvency"))
        .groupBy("nace_section")
        .agg(F.count("*").alias("live_companies"), *counts)
        .withColumns(
            {
                "liquidation_rate": ratio("in_liquidation", "live_companies"),
                "insolvency_rate": ratio("insolvent", "live_companies"),
                "strike_off_rate": ratio("facing_strike_off", "live_companies"),
            }
        )
    )


GOLD_TABLE = GoldTable(TABLE, build, key=("nace_section",))
