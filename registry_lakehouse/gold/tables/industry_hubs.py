from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.gold.columns import UNIT, count_where, if_available, position_columns, ratio
from registry_lakehouse.gold.coverage import is_excluded
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, monthly_table
from registry_lakehouse.gold.labels import FISHING_CLASS_LABELS
from registry_lakehouse.gold.tables import address_hotspots, operating_companies
from registry_lakehouse.gold.workplaces import at_workplaces
from registry_lakehouse.lake.tables import Column
from registry_lakehouse.silver.tables import WORKPLACE

# In active companies with a NACE code.
MINIMUM_TOWN_SIZE = 50

_TOWN = position_columns("town_id", "town_name", "town_population")
_KINDS = ("active", "operating")


def _counts(kind: str) -> tuple[Column, ...]:
    among = f"{kind.capitalize()} companies"
    return (
        Column(f"{kind}_companies", "bigint", f"{among} of this industry in this town."),
        Column(f"{kind}_in_town", "bigint", f"{among} of any industry in this town."),
        Column(f"{kind}_in_industry", "bigint", f"{among} of this industry in any town."),
        Column(f"{kind}_in_country", "bigint", f"{among} of any industry in any town."),
    )


TABLE = monthly_table(
    "industry_hubs",
    "How concentrated each NACE division, and each class of fishing, is in each town. Every count "
    "is of companies with a town and a code of the row's revision. A company's workplaces, where "
    "they are loaded, count in its place.",
    *_TOWN,
    Column("nace_revision", "string", "`2` or `2.1`."),
    Column("nace_code", "string", "A division such as `03`, or a fishing class: `03.11`."),
    Column("nace_level", "string", "`division` or `class`. Add up only one of them."),
    *_counts("active"),
    *_counts("operating"),
    Column("is_large_enough", "boolean", f"`active_in_town` is {MINIMUM_TOWN_SIZE} or more."),
    Column(
        "location_quotient",
        "double",
        "The industry's share of the town's active companies, over its share of the "
        "country's. Null unless `is_large_enough`.",
    ),
    Column("operating_location_quotient", "double", "The same for operating companies."),
    Column(
        "per_1000_inhabitants",
        "double",
        "`active_companies` for 1,000 of `town_population`. Null unless `is_large_enough`.",
    ),
    UNIT,
)


def build(inputs: GoldInputs) -> DataFrame:
    group = [*(column.name for column in _TOWN), "nace_revision"]
    code = F.col("nace_code")
    fishing_class = F.when(code.isin(*FISHING_CLASS_LABELS), code)
    can_tell = not is_excluded(operating_companies.TABLE.name, inputs.availability)
    by_class = (
        operating_companies.active_with_signals(at_workplaces(inputs), *group, "nace_code")
        .where(F.col("town_id").isNotNull() & code.isNotNull())
        .groupBy(*group, code.substr(1, 2).alias("division"), fishing_class.alias("fishing_class"))
        .agg(
            F.count("*").alias("active"),
            if_available(can_tell, count_where(F.col("operates"))).alias("operating"),
        )
    )
    # A fishing company counts under its division and again under its class.
    industries = (
        by_class.withColumn("nace_code", F.explode(F.array("division", "fishing_class")))
        .where(code.isNotNull())
        .groupBy(*group, "nace_code")
        .agg(*(F.sum(kind).alias(f"{kind}_companies") for kind in _KINDS))
    )
    is_large_enough = F.col("active_in_town") >= MINIMUM_TOWN_SIZE
    per_1000 = ratio(F.col("active_companies") * 1000, "town_population")
    return industries.withColumns(_totals("active") | _totals("operating")).withColumns(
        {
            "nace_level": F.when(_is_division(), "division").otherwise("class"),
            "is_large_enough": is_large_enough,
            "location_quotient": F.when(is_large_enough, _quotient("active")),
            "operating_location_quotient": F.when(is_large_enough, _quotient("operating")),
            "per_1000_inhabitants": F.when(is_large_enough, per_1000),
        }
    )


def _is_division() -> Expression:
    return F.length("nace_code") == 2


def _totals(kind: str) -> dict[str, Expression]:
    count = F.col(f"{kind}_companies")
    each_once = F.sum(F.when(_is_division(), count))
    return {
        f"{kind}_in_town": each_once.over(Window.partitionBy("nace_revision", "town_id")),
        f"{kind}_in_industry": F.sum(count).over(Window.partitionBy("nace_revision", "nace_code")),
        f"{kind}_in_country": each_once.over(Window.partitionBy("nace_revision")),
    }


def _quotient(kind: str) -> Expression:
    # Whole numbers until the one division, so that every engine gives the same digits.
    return ratio(
        F.col(f"{kind}_companies") * F.col(f"{kind}_in_country"),
        F.col(f"{kind}_in_town") * F.col(f"{kind}_in_industry"),
    )


GOLD_TABLE = GoldTable(
    TABLE,
    build,
    key=("town_id", "nace_revision", "nace_code"),
    also_reads=(address_hotspots.TABLE, WORKPLACE),
)
