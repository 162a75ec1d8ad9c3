from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.columns import SECTION, UNIT, count_where, if_available, ratio
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table
from registry_lakehouse.lake.tables import Column

TABLE = monthly_table(
    "distress",
    "The share of live companies in liquidation, insolvent or facing strike-off, by section. "
    "What a register or its file does not tell is null.",
    SECTION,
    Column("live_companies", "bigint", "Companies that are active, in liquidation or insolvent."),
    Column("in_liquidation", "bigint", "Those being wound up."),
    Column("insolvent", "bigint", "Those in bankruptcy, administration or the like."),
    Column("facing_strike_off", "bigint", "Those that the registrar proposes to strike off."),
    Column("liquidation_rate", "double", "`in_liquidation` / `live_companies`."),
    Column("insolvency_rate", "double", "`insolvent` / `live_companies`."),
    Column("strike_off_rate", "double", "`facing_strike_off` / `live_companies`."),
    UNIT,
)


def build(inputs: GoldInputs) -> DataFrame:
    has, status = inputs.availability.has, F.col("status")
    signals = {
        "in_liquidation": (has("liquidation"), status == "liquidation"),
        "insolvent": (has("insolvency"), status == "insolvency"),
        "facing_strike_off": (has("strike_off"), F.col("is_facing_strike_off")),
    }
    counts = (
        if_available(told, count_where(shows)).alias(n) for n, (told, shows) in signals.items()
    )
    return (
        inputs.companies.where(status.isin("active", "liquidation", "insolvency"))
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
