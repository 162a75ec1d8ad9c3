from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.addresses import has_address, place, spelling_key, with_street
from registry_lakehouse.gold.counts import ACTIVE, UNIT, is_active, position_columns
from registry_lakehouse.gold.coverage import is_excluded
from registry_lakehouse.gold.product import Month, Product
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table
from registry_lakehouse.silver.text import without

MINIMUM_COMPANIES = 50

TABLE = Table(
    "gold",
    "address_hotspots",
    f"Addresses that host {MINIMUM_COMPANIES} or more active companies.",
    (
        COUNTRY_CODE,
        MONTH,
        Column("address_key", "string", "What all spellings of the address are reduced to."),
        Column("address", "string", "Street and number in the commonest spelling, with no name."),
        Column("postal_code", "string", "The postcode that goes with that spelling."),
        *position_columns("town_id", "town_name"),
        ACTIVE,
        Column("spelling_keys", "string", "A hash of each spelling, by which companies are found."),
        UNIT,
    ),
    partition_by=("country_code", "month"),
)

_LABELS = ("address", "postal_code", "town_id", "town_name")


def build(month: Month) -> DataFrame | None:
    if is_excluded(TABLE.name, month.signals):
        return None
    lines = (
        month.companies.where(is_active() & has_address())
        .groupBy(place(month.contract).alias("place"), "address_line", *_LABELS[1:])
        .agg(F.count("*").alias("uses"))
    )
    spellings = with_street(lines, month.contract).select(
        F.concat("place", F.lit("|"), "street_key").alias("address_key"),
        spelling_key(F.col("place"), varying="uses").alias("spelling_key"),
        F.col("street").alias("address"),
        *_LABELS[1:],
        "uses",
    )
    # With its count in front, the greatest text is the commonest spelling, and no tie is open.
    ranked = F.concat_ws(
        "\t",
        F.lpad(F.col("uses").cast("string"), 10, "0"),
        *(F.coalesce(label, F.lit("")) for label in _LABELS),
    )
    # A filter on the key itself would be pushed down, and every line read twice.
    hosted = F.sum(F.when(F.col("address_key").isNotNull(), F.col("uses")))
    hotspots = (
        spellings.groupBy("address_key")
        .agg(
            hosted.alias("active_companies"),
            F.max(ranked).alias("commonest"),
            F.collect_list("spelling_key").alias("spelling_keys"),
        )
        .where(F.col("active_companies") >= MINIMUM_COMPANIES)
    )
    keys = F.sort_array(F.array_distinct("spelling_keys")).try_cast("array<string>")
    return hotspots.select(
        "address_key",
        *(
            without(F.split_part("commonest", F.lit("\t"), F.lit(part)), "").alias(label)
            for part, label in enumerate(_LABELS, start=2)
        ),
        "active_companies",
        F.array_join(keys, ",").alias("spelling_keys"),
    )


PRODUCT = Product(TABLE, build, key=("address_key",))
