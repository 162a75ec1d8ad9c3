"""Country by ingest month."""

import datetime as dt

import dagster as dg

from registry_lakehouse.planning.plan import Partition

# The current month, and the two that a snapshot may be dated ahead.
_MONTHS_FROM_NOW = 3


def country_by_month(countries: list[str], first_month: str) -> dg.MultiPartitionsDefinition:
    months = dg.MonthlyPartitionsDefinition(first_month, fmt="%Y-%m", end_offset=_MONTHS_FROM_NOW)
    return dg.MultiPartitionsDefinition(
        {"country": dg.StaticPartitionsDefinition(countries), "month": months}
    )


def partition_key(partition: Partition) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"country": partition.country, "month": f"{partition.month:%Y-%m}"})


def partition_of(context: dg.AssetExecutionContext) -> Partition:
    country, month = context.partition_key.split("|")
    return Partition(dt.date.fromisoformat(f"{month}-01"), country)
