"""Parse a contract's date columns, and flag the values that are not dates."""

import datetime as dt
import operator
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.contracts import Layout
from registry_lakehouse.silver.text import is_filled

HAS_UNPARSEABLE_DATE = "_has_unparseable_date"
HAS_ANCIENT_DATE = "_has_ancient_date"

# Registers hold real dates from 1327, and typing errors from the year 8.
_EARLIEST = dt.date(1100, 1, 1)
_DAY_FIRST = "^([0-9]{1,2})[./-]([0-9]{1,2})[./-]([0-9]{4})( .*)?$"


def parse_date(value: Column, date_format: str) -> Column:
    """Parse the contract's format, or ISO with or without a time, as spreadsheets and R write."""
    trimmed = F.trim(value)
    if not date_format.startswith("d"):
        # A cast alone would read "2020" as 1 January. Sail parses timestamps faster than dates.
        day = F.when(F.length(trimmed) >= 10, F.substring(trimmed, 1, 10))
        return day.try_cast("timestamp_ntz").try_cast("date")
    iso = F.regexp_replace(trimmed, _DAY_FIRST, "$3-$2-$1")
    return F.when(iso.like("____-%-%"), F.substring(iso, 1, 10)).try_cast("date")


def with_dates(rows: DataFrame, layout: Layout) -> DataFrame:
    """The rows with their date columns typed, and two flags for the quality rules."""
    names = [column_name(column) for column in layout.date_columns]
    parsed = rows.select(
        "*", *(parse_date(F.col(n), layout.date_format).alias(f"_parsed_{n}") for n in names)
    )
    dates = {name: F.col(f"_parsed_{name}") for name in names}
    unparseable = [date.isNull() & is_filled(F.trim(name)) for name, date in dates.items()]
    ancient = [date < F.lit(_EARLIEST) for date in dates.values()]
    return parsed.select(
        *(name for name in rows.columns if name not in names),
        *(F.when(date >= F.lit(_EARLIEST), date).alias(name) for name, date in dates.items()),
        reduce(operator.or_, unparseable, F.lit(False)).alias(HAS_UNPARSEABLE_DATE),
        reduce(operator.or_, ancient, F.lit(False)).alias(HAS_ANCIENT_DATE),
    )


def overdue_accounts(due: Column) -> dict[str, Column]:
    """The fields for accounts that must be filed by `due`.

    The day itself moves with every filing, so it is kept only once it has passed.
    """
    is_overdue = due < F.col("_valid_from")
    return {"has_overdue_accounts": is_overdue, "accounts_overdue_since": F.when(is_overdue, due)}


def falls_due(due: Column, since: dt.date, until: dt.date) -> Column:
    """Whether `overdue_accounts` differs between two snapshots that give the same day."""
    return (due >= F.lit(since)) & (due < F.lit(until))
