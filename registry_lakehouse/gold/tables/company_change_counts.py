from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.counts import UNIT
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.gold.tables import company_change
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table

TABLE = Table(
    "gold",
    "company_change_counts",
    "Events by country, month and kind. A month with nothing to compare has no rows.",
    (
        COUNTRY_CODE,
        MONTH,
        company_change.CHANGE,
        Column("events", "bigint", "How many there were."),
        Column("period_start", "date", "The date that the month's first comparison starts from."),
        Column("period_end", "date", "The date that its last one ends on. Navarra's span years."),
        UNIT,
    ),
    partition_by=("country_code", "month"),
)


def build(month: GoldInputs) -> DataFrame | None:
    dates = company_change.period(month)
    if dates is None:
        return None
    return (
        month.rows_of(company_change.TABLE)
        .groupBy("change")
        .agg(F.count("*").alias("events"))
        .withColumns({"period_start": F.lit(dates[0]), "period_end": F.lit(dates[1])})
    )


GOLD_TABLE = GoldTable(TABLE, build, key=("change",), also_reads=(company_change.TABLE,))
