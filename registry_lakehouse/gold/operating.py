"""Which active companies seem to operate where they are registered."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.addresses import has_address, place, spelling_key
from registry_lakehouse.gold.counts import is_active
from registry_lakehouse.gold.gold_table import GoldInputs
from registry_lakehouse.gold.tables import address_hotspots


def active_with_signals(month: GoldInputs, *columns: str) -> DataFrame:
    """Active companies' `columns`, and `dormant`, `striking_off`, `at_hotspot` and `operates`.

    A signal that is not known is false.
    """
    contract, active = month.contract, month.companies.where(is_active())
    tells, at_hotspot = month.signals.tells, F.lit(False)
    if tells("addresses"):
        hotspots = month.rows_of(address_hotspots.TABLE)
        keys = hotspots.select(F.explode(F.split("spelling_keys", ",")).alias("key"))
        own = F.when(has_address(), spelling_key(place(contract), varying="company_key"))
        # The small side first: Sail holds the left one in memory.
        active = keys.select(F.col("key").try_cast("bigint").alias("hotspot")).join(
            active.withColumn("spelling", own), F.col("hotspot") == F.col("spelling"), "right"
        )
        at_hotspot = F.col("hotspot").isNotNull()
    dormant = F.col("is_dormant").eqNullSafe(True) & tells("dormancy")
    striking_off = F.col("is_facing_strike_off").eqNullSafe(True) & tells("strike_off")
    return active.select(
        *columns,
        dormant.alias("dormant"),
        striking_off.alias("striking_off"),
        at_hotspot.alias("at_hotspot"),
        (~(dormant | striking_off | at_hotspot)).alias("operates"),
    )
