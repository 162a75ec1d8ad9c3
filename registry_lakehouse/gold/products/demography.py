from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.gold.counts import SECTION, if_told
from registry_lakehouse.gold.product import Month, Product
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table

TABLE = Table(
    "gold",
    "demography",
    "Births and deaths by year and section, as far as they were known in each month.",
    (
        COUNTRY_CODE,
        MONTH,
        Column("year", "int", "Null for births and deaths with no date, or one in the future."),
        SECTION,
        Column("births", "bigint", "Units registered in the year. Null without legal dates."),
        Column("deaths", "bigint", "Legal closures. Null unless the file has closed units."),
        Column(
            "entered_file",
            "bigint",
            "Units first listed in the year. Only for a register without dates, and null for "
            "years before its second snapshot could show any.",
        ),
        Column(
            "left_file",
            "bigint",
            "Units that left the file and have not come back, which is no dated closure. Null "
            "for years in which no two snapshots were compared.",
        ),
        Column(
            "births_are_undercounted",
            "boolean",
            "Whether units that closed before the first snapshot are missing from `births`.",
        ),
        Column("is_part_year", "boolean", "Whether the snapshot was taken during this year."),
    ),
    partition_by=("country_code", "month"),
)

_LIFE = ("nace_section", "status", "registration_date", "closure_date")


def build(month: Month) -> DataFrame:
    tells, today = month.signals.tells, F.lit(month.snapshot_date)
    has_dates, has_deaths = tells("legal_dates"), tells("legal_dates", "closure_dates")
    known = month.versions.where(F.col("valid_from") <= today)

    units = month.companies.select("company_key", *_LIFE).unionByName(
        _departed(known, month), allowMissingColumns=True
    )
    if has_dates:
        start = _year_of("registration_date", today)
    else:
        first_seen = known.groupBy("company_key").agg(F.min("valid_from").alias("first_seen"))
        units = units.join(first_seen, "company_key", "inner")
        start = _year_ended_by("first_seen")
    has_died = (F.col("status") == "closed") & has_deaths
    lives = units.groupBy(
        "nace_section",
        start.alias("start"),
        has_died.alias("has_died"),
        F.when(has_died, _year_of("closure_date", today))
        .otherwise(_year_ended_by("valid_to"))
        .alias("end"),
    ).agg(F.count("*").alias("units"))

    # Each life is an event in the year of its start, and perhaps one in the year of its end.
    is_start, has_died, count = F.col("is_start"), F.col("has_died"), F.col("units")
    events = (
        lives.withColumn("is_start", F.explode(F.array(F.lit(True), F.lit(False))))
        .where(is_start | has_died | F.col("end").isNotNull())
        .groupBy(
            "nace_section", F.when(is_start, F.col("start")).otherwise(F.col("end")).alias("year")
        )
        .agg(
            F.sum(F.when(is_start, count).otherwise(0)).alias("starts"),
            F.sum(F.when(~is_start & has_died, count).otherwise(0)).alias("deaths"),
            F.sum(F.when(~is_start & ~has_died, count).otherwise(0)).alias("left_file"),
        )
    )
    first = small_result(known.agg(F.min("valid_from").alias("first")))[0]["first"]
    year, first_snapshot = F.col("year"), F.lit(first or month.snapshot_date)
    was_watched = (year >= F.year(first_snapshot)) & (first_snapshot < today)
    if not has_dates:
        # Those in the first snapshot did not enter: they were there already.
        events = events.where(was_watched)
    lacks_closed = not tells("closed_units")
    is_undercounted = (F.make_date(year, F.lit(1), F.lit(1)) < first_snapshot) & lacks_closed
    return events.select(
        "year",
        "nace_section",
        if_told(has_dates, F.col("starts")).alias("births"),
        if_told(has_deaths, F.col("deaths")).alias("deaths"),
        if_told(not has_dates, F.col("starts")).alias("entered_file"),
        F.when(was_watched, F.col("left_file")).alias("left_file"),
        F.when(F.lit(has_dates), is_undercounted).alias("births_are_undercounted"),
        (year == month.snapshot_date.year).alias("is_part_year"),
    )


def _departed(known: DataFrame, month: Month) -> DataFrame:
    """The last version of each unit that has left the file and not come back."""
    has_left = (F.col("end_reason") == "left") & (F.col("valid_to") <= F.lit(month.snapshot_date))
    last_exit = F.max("valid_to").over(Window.partitionBy("company_key"))
    return (
        known.where(~F.col("is_current") & has_left)
        .select("company_key", *_LIFE, "valid_to", last_exit.alias("last_exit"))
        .where(F.col("valid_to") == F.col("last_exit"))
        .drop("last_exit")
        .join(month.companies.select("company_key"), "company_key", "left_anti")
    )


def _year_of(date: str, today: Expression) -> Expression:
    return F.when(F.col(date) <= today, F.year(date))


def _year_ended_by(snapshot_date: str) -> Expression:
    """What a snapshot of 1 January shows happened in the year before."""
    return F.year(F.date_sub(snapshot_date, 1))


PRODUCT = Product(TABLE, build, key=("year", "nace_section"))
