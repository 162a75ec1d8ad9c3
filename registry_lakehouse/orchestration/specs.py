"""Tables as assets, and ledger entries as their materialisations."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import dagster as dg

from registry_lakehouse.errors import RefusedError
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.tables import Column, Table
from registry_lakehouse.planning.plan import Plan

# Every step that writes takes this pool's one slot.
WRITER_POOL = "registry_lakehouse_writer"

Partitions = dg.PartitionsDefinition[Any]
Event = dg.MaterializeResult[Any] | dg.AssetCheckResult


def asset_key(table: Table) -> dg.AssetKey:
    return dg.AssetKey([table.layer, table.name])


def column_schema(columns: Iterable[Column]) -> dict[str, dg.TableSchema]:
    described = [dg.TableColumn(c.name, c.type, c.description or None) for c in columns]
    return {"dagster/column_schema": dg.TableSchema(described)}


def table_spec(
    table: Table, group: str, deps: Iterable[dg.AssetKey], partitions: Partitions | None
) -> dg.AssetSpec:
    return dg.AssetSpec(
        asset_key(table),
        deps=deps,
        description=table.description,
        group_name=group,
        kinds={"pyspark", "deltalake"},
        metadata={**column_schema(table.columns), "dagster/table_name": table.full_name},
        partitions_def=partitions,
        skippable=True,
    )


def check_spec(
    name: str, asset: dg.AssetKey, description: str, partitions: Partitions | None
) -> dg.AssetCheckSpec:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.AssetCheckSpec(
            name, asset=asset, description=description, partitions_def=partitions
        )


def materialised(
    plan: Plan, key: dg.AssetKey, entry: Entry, rows: int | None, facts: Mapping[str, Any] = {}
) -> dg.MaterializeResult[Any]:
    metadata = {"dagster/partition_row_count": rows, "dagster/row_count": rows, **facts}
    if plan.is_synthetic:
        metadata["data"] = "synthetic"
    return dg.MaterializeResult(
        asset_key=key, metadata=metadata, data_version=dg.DataVersion(entry.fingerprint)
    )


def selected(context: dg.AssetExecutionContext, events: Iterable[Event]) -> list[Event]:
    """Leave out what the run did not ask for."""

    def is_selected(event: Event) -> bool:
        assert event.asset_key
        if isinstance(event, dg.AssetCheckResult):
            key = dg.AssetCheckKey(event.asset_key, str(event.check_name))
            return key in context.selected_asset_check_keys
        return event.asset_key in context.selected_asset_keys

    return [event for event in events if is_selected(event)]


def stop_if_blocked(entry: Entry) -> None:
    if entry.outcome == "blocked":
        raise RefusedError(entry.message)
