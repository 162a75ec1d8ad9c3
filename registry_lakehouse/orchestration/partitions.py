"""Country by ingest month, with only the countries and months that the lake has."""

import datetime as dt

import dagster as dg

from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.planning.steps import Partition

# Dynamic, so that an older file gets its partition without a reload of the code location.
# Every code location of an instance shares the names.
_COUNTRIES = dg.DynamicPartitionsDefinition(name="registry_lakehouse_countries")
_MONTHS = dg.DynamicPartitionsDefinition(name="registry_lakehouse_months")
COUNTRY_BY_MONTH = dg.MultiPartitionsDefinition({"country": _COUNTRIES, "month": _MONTHS})


def months_of(source: str) -> dg.DynamicPartitionsDefinition:
    """A source belongs to one country, so its bronze table is partitioned by month alone."""
    return dg.DynamicPartitionsDefinition(name=f"registry_lakehouse_{source}_months")


def month_key(month: dt.date) -> str:
    return f"{month:%Y-%m}"


def partition_key(partition: Partition) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"country": partition.country, "month": month_key(partition.month)})


def partition_of(context: dg.AssetExecutionContext) -> Partition:
    country, month = context.partition_key.split("|")
    return Partition(dt.date.fromisoformat(f"{month}-01"), country)


def loaded_partitions(plan: Plan) -> list[Partition]:
    """The partitions that silver holds a snapshot of, oldest first."""
    loads = ((country, e) for country in plan.contracts.countries for e in plan.accepted(country))
    return sorted({Partition(load.month, country) for country, load in loads if load.month})


def landed_partitions(plan: Plan) -> set[Partition]:
    """The partitions that have a snapshot, loaded or not."""
    landed = (Partition(s.month, c) for c in plan.contracts.countries for s in plan.snapshots(c))
    return {*landed, *loaded_partitions(plan)}


def add_partitions(instance: dg.DagsterInstance, plan: Plan) -> None:
    """Give Dagster the lake's countries and months. It starts no run for a key that it lacks."""
    for name, keys in _keys(plan).items():
        if keys:
            instance.add_dynamic_partitions(name, keys)


def replace_partitions(instance: dg.DagsterInstance, plan: Plan) -> None:
    """Leave Dagster with only the lake's keys, in order. A run's key may be gone for a moment."""
    for name, keys in _keys(plan).items():
        # The UI lists keys in the order in which they were added, and calls the last "Latest".
        wanted = list(keys)
        for key in instance.get_dynamic_partitions(name):
            if wanted[:1] == [key]:
                del wanted[0]
            else:
                instance.delete_dynamic_partition(name, key)
        if wanted:
            instance.add_dynamic_partitions(name, wanted)


def _keys(plan: Plan) -> dict[str, list[str]]:
    partitions = landed_partitions(plan)
    keys = {
        _COUNTRIES.name: {partition.country for partition in partitions},
        _MONTHS.name: {month_key(partition.month) for partition in partitions},
    }
    for source, snapshots in plan.landed.items():
        keys[months_of(source).name] = {month_key(snapshot.month) for snapshot in snapshots}
    return {str(name): sorted(found) for name, found in keys.items()}
