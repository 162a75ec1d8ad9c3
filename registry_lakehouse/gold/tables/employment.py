from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.columns import (
    ACTIVE,
    SECTION,
    UNIT,
    count_where,
    is_active,
    position_columns,
)
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table
from registry_lakehouse.gold.workplaces import at_workplaces
from registry_lakehouse.lake.tables import Column
from registry_lakehouse.silver.tables import WORKPLACE

TABLE = monthly_table(
    "employment",
    "Jobs at active companies by region and section, as a low and a high. Those with no region "
    "have null rows. A company's workplaces, where they are loaded, count in its place.",
    *position_columns("region"),
    SECTION,
    ACTIVE,
    Column("with_headcount", "bigint", "Those whose headcount is known. Only they add jobs."),
    Column("employers", "bigint", "Those known to have at least one employee."),
    Column("open_ended", "bigint", "Those in a top band, which has no high end."),
    Column("jobs_low", "bigint", "The sum of the low ends. Null if no headcount is known."),
    Column("jobs_high", "bigint", "The sum of the high ends. Also null if any is open-ended."),
    UNIT,
)


def build(inputs: GoldInputs) -> DataFrame:
    # A public body's headcount may include its subordinate bodies'. A workplace's is its own.
    may_be_a_total = (F.col("grain") == "legal_entity") & (F.col("legal_form") == "public_body")
    low, high = (
        F.when(~may_be_a_total.eqNullSafe(True), F.col(end))
        for end in ("employees_min", "employees_max")
    )
    open_ended = count_where(low.isNotNull() & high.isNull())
    return (
        at_workplaces(inputs)
        .companies.where(is_active())
        .groupBy("region", "nace_section")
        .agg(
            F.count("*").alias("active_companies"),
            F.count(low).alias("with_headcount"),
            count_where(low > 0).alias("employers"),
            open_ended.alias("open_ended"),
            F.sum(low).alias("jobs_low"),
            F.when(open_ended == 0, F.sum(high)).alias("jobs_high"),
        )
    )


GOLD_TABLE = GoldTable(TABLE, build, key=("region", "nace_section"), also_reads=(WORKPLACE,))
