from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.counts import COUNT_COLUMNS, UNIT, count_where, counts, is_active
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.gold.labels import section_labels
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table

TABLE = Table(
    "gold",
    "map_by_section",
    "Companies by country, section and month. Those with no NACE code have a null row.",
    (
        COUNTRY_CODE,
        MONTH,
        Column("nace_section", "string", "The Rev. 2.1 section, comparable across revisions."),
        Column("section_label", "string", "A short label for the section."),
        *COUNT_COLUMNS,
        Column("active_placed", "bigint", "Active companies that have a position."),
        UNIT,
    ),
    partition_by=("country_code", "month"),
)


def build(month: GoldInputs) -> DataFrame:
    placed = count_where(is_active() & (F.col("geo_precision") != "none")).alias("active_placed")
    sections = month.companies.groupBy("nace_section").agg(*counts(), placed)
    return sections.join(section_labels(month.lake.spark), "nace_section", "left")


GOLD_TABLE = GoldTable(TABLE, build, key=("nace_section",), company_total="sum(companies)")
