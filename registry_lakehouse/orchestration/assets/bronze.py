from collections.abc import Iterator
from dataclasses import replace

import dagster as dg

from registry_lakehouse.bronze.tables import LINEAGE
from registry_lakehouse.contracts import Contracts
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets.landing import landing_key
from registry_lakehouse.orchestration.partitions import partition_of
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.pipeline import load
from registry_lakehouse.planning.code_versions import digest

KEY = dg.AssetKey(["bronze", "registers"])
_CHECK = "file_matches_contract"


def bronze_assets(contracts: Contracts, partitions: specs.Partitions) -> dg.AssetsDefinition:
    sources = [contract.source for contract in contracts.values() if contract.country]
    spec = dg.AssetSpec(
        KEY,
        deps=[landing_key(source) for source in sources],
        description="The partition's files as text with lineage, in one table a source: "
        + ", ".join(f"`bronze.{source}`" for source in sources),
        group_name="bronze",
        kinds={"python", "deltalake"},
        metadata=specs.column_schema(LINEAGE),
        partitions_def=partitions,
        skippable=True,
    )
    check = specs.check_spec(
        _CHECK, KEY, "The files have a known layout and can be read.", partitions
    )

    @dg.multi_asset(specs=[spec], check_specs=[check], can_subset=True, pool=specs.WRITER_POOL)
    def bronze(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
        partition = partition_of(context)
        with lakehouse.writing(context) as session:
            entries = load.bronze(session, partition)
            if not entries:
                context.log.warning(f"Nothing has landed for {partition}.")
                return
            done = [entry for entry in entries if entry.outcome == "done"]
            files = {f"{entry.source} {entry.snapshot_date}": _account(entry) for entry in entries}
            events: list[specs.Event] = []
            if done:
                rows = sum(entry.rows or 0 for entry in done)
                whole = replace(done[0], fingerprint=digest(*(e.fingerprint for e in done)))
                events.append(specs.materialised(session.plan, KEY, whole, rows, files))
            passed = len(done) == len(entries)
            events.append(
                dg.AssetCheckResult(asset_key=KEY, check_name=_CHECK, passed=passed, metadata=files)
            )
            yield from specs.selected(context, events)
            # Silver still has work when an earlier file of the month is the blocked one.
            if not done:
                specs.stop_if_blocked(entries[-1])

    return bronze


def _account(entry: Entry) -> str:
    if entry.outcome != "done":
        return entry.message or entry.outcome
    corrupt, blank = entry.details["corrupt"], entry.details["blank"]
    counts = f"{entry.rows:,} records, {corrupt:,} of them corrupt, and {blank:,} blank lines."
    return " ".join([counts, *entry.details["notes"]])
