from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.columns import UNIT
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.gold.labels import DIVISION_LABELS, SECTION_LABELS, label_of
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.tables import COUNTRY_CODE, Column, Table
from registry_lakehouse.silver.tables import ACTIVITY_LABEL

TABLE = Table(
    "gold",
    "dim_industry",
    "Each country's activity codes in use, with their NACE mapping.",
    (
        COUNTRY_CODE,
        Column("activity_scheme", "string", "The national scheme."),
        Column("activity_code", "string", "The code in that scheme."),
        Column("activity_label", "string", "The register's own label, where it gives one."),
        Column("nace_code", "string", "Null for schemes older than NACE Rev. 2."),
        Column("nace_revision", "string", "`2` or `2.1`."),
        Column("nace_division", "string", "The first two digits of `nace_code`."),
        Column("division_label", "string", "A short label for the division."),
        Column("nace_section", "string", "The Rev. 2.1 section, comparable across revisions."),
        Column("section_label", "string", "A short label for the section."),
        Column("companies", "bigint", "Companies with this code in the newest snapshot."),
        UNIT,
    ),
    partition_by=("country_code",),
)

_CODE = ["activity_scheme", "activity_code"]


def build(inputs: GoldInputs) -> DataFrame:
    codes = (
        inputs.companies.where(F.col("activity_code").isNotNull())
        .groupBy(*_CODE, "nace_code", "nace_revision", "nace_section")
        .agg(F.count("*").alias("companies"))
        .withColumn("nace_division", F.substring("nace_code", 1, 2))
    )
    of_load = matching(country_code=inputs.country, snapshot_date=inputs.snapshot_date)
    labels = inputs.lake.read(ACTIVITY_LABEL).where(of_load).select(*_CODE, "activity_label")
    return (
        codes.join(labels, _CODE, "left")
        .withColumn("division_label", label_of("nace_division", DIVISION_LABELS))
        .withColumn("section_label", label_of("nace_section", SECTION_LABELS))
    )


GOLD_TABLE = GoldTable(TABLE, build, key=tuple(_CODE), also_reads=(ACTIVITY_LABEL,))
