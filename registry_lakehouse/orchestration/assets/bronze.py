"""One asset a source. The load that reads a file decodes it, and reports it here."""

import datetime as dt
from dataclasses import replace
from typing import Any

import dagster as dg

from registry_lakehouse.bronze.tables import bronze_table
from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets.landing import landing_key
from registry_lakehouse.orchestration.partitions import month_key, months_of
from registry_lakehouse.planning.code_versions import digest
from registry_lakehouse.planning.plan import Plan


def bronze_key(source: str) -> dg.AssetKey:
    return dg.AssetKey(["bronze", source])


def dependency(source: str) -> dg.AssetDep:
    """On every month, since a load may read an older side file and earlier snapshots."""
    return dg.AssetDep(bronze_key(source), partition_mapping=dg.AllPartitionMapping())


def bronze_assets(contracts: Contracts) -> list[dg.AssetSpec]:
    """Not steps of their own, since a job's steps would be planned for every country."""
    return [
        specs.table_spec(
            bronze_table(contract),
            "bronze",
            [landing_key(source)],
            kinds={"python", "deltalake"},
            partitions_def=months_of(source),
            freshness_policy=_freshness(contract),
        )
        for source, contract in contracts.items()
    ]


def _freshness(contract: Contract) -> dg.FreshnessPolicy | None:
    if contract.release is None:
        return None
    return dg.FreshnessPolicy.time_window(dt.timedelta(days=contract.release.stale_after_days))


def decoded(plan: Plan, source: str) -> dict[str, list[Entry]]:
    """The snapshots that the source's table holds, by partition key."""
    months: dict[str, list[Entry]] = {}
    for entry in plan.ledger.done("bronze", plan.contracts[source].country):
        if entry.source == source and entry.month:
            months.setdefault(month_key(entry.month), []).append(entry)
    return months


def materialised(entries: list[Entry]) -> dg.MaterializeResult[Any]:
    """The result for one month's snapshots of one source."""
    month = replace(entries[0], fingerprint=digest(*(entry.fingerprint for entry in entries)))
    files = {str(entry.snapshot_date): summary(entry) for entry in entries}
    rows = sum(entry.rows or 0 for entry in entries)
    return specs.materialised(bronze_key(str(month.source)), month, rows, files)


def report_decoded(context: dg.AssetExecutionContext, plan: Plan) -> None:
    """Report the partitions that this run has written."""
    for source in plan.contracts:
        for month, entries in decoded(plan, source).items():
            if any(entry.run_id == context.run.run_id for entry in entries):
                whole_table = specs.table_metadata(plan, bronze_key(source))
                event = specs.as_materialization(materialised(entries), month, whole_table)
                context.log_event(event)


def summary(entry: Entry) -> str:
    if entry.outcome != "done":
        return entry.message or entry.outcome
    corrupt, blank = entry.details["corrupt"], entry.details["blank"]
    counts = f"{entry.rows:,} records, {corrupt:,} of them corrupt, and {blank:,} blank lines."
    return " ".join([counts, *entry.details["notes"]])
