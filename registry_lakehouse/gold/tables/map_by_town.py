from pyspark.sql import DataFrame

from registry_lakehouse.geocode.tables import POSITION_COLUMNS
from registry_lakehouse.gold.columns import COUNT_COLUMNS, UNIT, counts
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table

_TOWN = [c for c in POSITION_COLUMNS if c.name.startswith("town_") or c.name == "region"]

TABLE = monthly_table(
    "map_by_town",
    "Companies by town and month, at the town's own point. Those with no town have a null row.",
    *_TOWN,
    *COUNT_COLUMNS,
    UNIT,
)


def build(inputs: GoldInputs) -> DataFrame:
    return inputs.companies.groupBy(*(column.name for column in _TOWN)).agg(*counts())


GOLD_TABLE = GoldTable(TABLE, build, key=("town_id",), company_total="sum(companies)")
