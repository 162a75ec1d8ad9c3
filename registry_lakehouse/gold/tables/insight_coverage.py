import pyarrow as pa
from pyspark.sql import DataFrame

from registry_lakehouse.gold.coverage import INSIGHTS
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table
from registry_lakehouse.lake.tables import Column

TABLE = monthly_table(
    "insight_coverage",
    "How far each insight covers each country, and why, given the files loaded for the month.",
    Column("insight", "string", "The name of the insight's table."),
    Column("coverage", "string", "`included`, `partly` or `excluded`, which has no rows."),
    Column("reason", "string", "Why, in plain sentences."),
)


def build(inputs: GoldInputs) -> DataFrame:
    found = {insight: judge(inputs.availability) for insight, judge in INSIGHTS.items()}
    rows = [{"insight": name, "coverage": c.level, "reason": c.reason} for name, c in found.items()]
    return inputs.lake.spark.createDataFrame(pa.Table.from_pylist(rows))


GOLD_TABLE = GoldTable(TABLE, build, key=("insight",))
