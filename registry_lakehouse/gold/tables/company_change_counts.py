from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.columns import UNIT
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table
from registry_lakehouse.gold.tables import company_change
from registry_lakehouse.lake.tables import Column

TABLE = monthly_table(
    "company_change_counts",
    "Events by country, month and kind. A month with nothing to compare has no rows.",
    company_change.CHANGE,
    Column("events", "bigint", "How many there were."),
    Column("period_start", "date", "The date that the month's first comparison starts from."),
    Column("period_end", "date", "The date that its last one ends on. It may be years later."),
    UNIT,
)


def build(inputs: GoldInputs) -> DataFrame | None:
    dates = inputs.change_period
    if dates is None:
        return None
    return (
        inputs.rows_of(company_change.TABLE)
        .groupBy("change")
        .agg(F.count("*").alias("events"))
        .withColumns({"period_start": F.lit(dates[0]), "period_end": F.lit(dates[1])})
    )


GOLD_TABLE = GoldTable(TABLE, build, key=("change",), also_reads=(company_change.TABLE,))
