from pyspark.sql import DataFrame

from registry_lakehouse.geocode.tables import POSITION_COLUMNS
from registry_lakehouse.gold.counts import COUNT_COLUMNS, UNIT, counts
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Table

_TOWN = [c for c in POSITION_COLUMNS if c.name.startswith("town_") or c.name == "region"]

TABLE = Table(
    "gold",
    "map_by_town",
    "Companies by town and month, at the town's own point. Those with no town have a null row.",
    (COUNTRY_CODE, MONTH, *_TOWN, *COUNT_COLUMNS, UNIT),
    partition_by=("country_code", "month"),
)


def build(month: GoldInputs) -> DataFrame:
    return month.companies.groupBy(*(column.name for column in _TOWN)).agg(*counts())


GOLD_TABLE = GoldTable(TABLE, build, key=("town_id",), company_total="sum(companies)")
