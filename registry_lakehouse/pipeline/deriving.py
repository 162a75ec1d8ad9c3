"""The steps that can always be done again: the gazetteer, geocoding and gold."""

import logging
from collections.abc import Collection

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.geocode.credits import SERVICES_USED, services_used
from registry_lakehouse.geocode.stage import place_locations
from registry_lakehouse.gold.product import all_products
from registry_lakehouse.gold.stage import build_gold
from registry_lakehouse.ingest.geocoding.store import Store
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.pipeline.plan import Partition
from registry_lakehouse.pipeline.queueing import queue_addresses
from registry_lakehouse.pipeline.side_files import contract_of
from registry_lakehouse.pipeline.work import Facts, Work
from registry_lakehouse.silver.workplaces import stored_workplaces

log = logging.getLogger(__name__)


def geocode(work: Work, partition: Partition) -> Entry:
    load = _load_of(work, partition)

    def place() -> Facts:
        assert load.snapshot_date
        log.info("placing addresses")
        companies = work.history(partition.country).as_of(load.snapshot_date)
        contract = contract_of(work.plan.contracts, load)
        if "workplaces" in contract.publishes:
            workplaces = stored_workplaces(work.lake, partition.country, partition.month)
            companies = companies.unionByName(workplaces, allowMissingColumns=True)
        results = Store(work.lake.root, partition.country).results()
        hits = [result for result in results if result.outcome == "hit"]
        by_precision = place_locations(work.lake, contract, companies, partition.month, hits)
        used = (
            {SERVICES_USED: sorted({h.service for h in hits})} if "address" in by_precision else {}
        )
        return {
            "rows": sum(by_precision.values()),
            "bytes": load.bytes,
            "details": {**by_precision, **used},
        }

    return work.attempt(work.plan.month_step("geocode", partition, load), place)


def gold(work: Work, partition: Partition, tables: Collection[str]) -> Entry:
    plan, load = work.plan, _load_of(work, partition)
    placed = plan.ledger.last_done(plan.month_step("geocode", partition, load))
    if placed is None or placed.sequence < load.sequence:
        raise LakehouseError(
            f"{partition} has not been geocoded. Materialise silver.location first."
        )

    def build() -> Facts:
        assert load.snapshot_date
        rows = load.rows
        # The load's own count still includes the units that were erased since.
        if any(e.sequence > load.sequence for e in plan.ledger.done("erasure", partition.country)):
            rows = work.history(partition.country).as_of(load.snapshot_date).count()
        measures = build_gold(
            work.history(partition.country),
            contract_of(plan.contracts, load),
            load.snapshot_date,
            tables,
            companies_in_silver=rows,
            is_newest=load == plan.accepted(partition.country)[-1],
            has_hits=bool(services_used([placed])),
        )
        if is_whole:
            queue_addresses(work, partition, batch=step.fingerprint)
        return {"rows": rows, "bytes": load.bytes, "details": measures}

    step = plan.month_step("gold", partition, placed)
    # Only a build of every table brings the partition up to date.
    is_whole = all(product.table.full_name in tables for product in all_products())
    return work.attempt(step, build) if is_whole else work.try_out(step, build)


def _load_of(work: Work, partition: Partition) -> Entry:
    load = work.plan.last_accepted_in(partition)
    if load is None:
        raise LakehouseError(
            f"Silver holds no snapshot of {partition}. Land one and load it first."
        )
    return load
