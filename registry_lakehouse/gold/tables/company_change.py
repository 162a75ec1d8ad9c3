import datetime as dt
from itertools import pairwise

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.events import CHANGES, dates_described, events_between
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable
from registry_lakehouse.lake.ledger import Ledger
from registry_lakehouse.lake.tables import COUNTRY_CODE, MONTH, Column, Table
from registry_lakehouse.silver.codes import first_match

CHANGE = Column("change", "string", f"One of {', '.join(f'`{kind}`' for kind in CHANGES)}.")

TABLE = Table(
    "gold",
    "company_change",
    "What each snapshot showed against the one before it. A country's first shows nothing.",
    (
        COUNTRY_CODE,
        MONTH,
        Column("business_id", "string", "The register's id."),
        Column("seen_on", "date", "The snapshot that first showed it. Not a legal date."),
        CHANGE,
        Column("old_value", "string", "The value before. For `left`, the last status."),
        Column(
            "new_value", "string", "The value after. For `appeared` and `returned`, the status."
        ),
        Column("compared_with", "date", "The snapshot before `seen_on`. It happened between them."),
    ),
    partition_by=("country_code", "month"),
)


def period(month: GoldInputs) -> tuple[dt.date, dt.date] | None:
    """From the last date seen before this month's files to the last in them, if that is later."""
    loads = Ledger(month.lake.root).done("silver", month.contract.country)
    earlier = dates_described(load for load in loads if load.month and load.month < month.month)
    own = dates_described(load for load in loads if load.month == month.month)
    if not own:
        return None
    after = earlier[-1] if earlier else own[0]
    return (after, own[-1]) if after < own[-1] else None


def build(month: GoldInputs) -> DataFrame | None:
    dates = period(month)
    if dates is None:
        return None
    days = [day for day in month.snapshots if day >= dates[0]]
    before = first_match([(F.col("seen_on") == F.lit(b), F.lit(a)) for a, b in pairwise(days)])
    return events_between(month.versions, *dates).withColumn("compared_with", before)


GOLD_TABLE = GoldTable(TABLE, build, key=("business_id", "seen_on", "change"))
