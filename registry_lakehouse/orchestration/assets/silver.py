from collections.abc import Iterator
from typing import Any

import dagster as dg

from registry_lakehouse.catalog import silver_tables
from registry_lakehouse.contracts import Contracts
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets import bronze
from registry_lakehouse.orchestration.partitions import partition_of
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.pipeline import load as loading
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.silver.guards import GUARDS, Guard, guard_of
from registry_lakehouse.silver.history import CHANGES
from registry_lakehouse.silver.rules import RULES, WORKPLACE_PREFIX, Rule
from registry_lakehouse.silver.tables import ACTIVITY_LABEL, QUALITY_RESULTS, QUARANTINE, WORKPLACE

COMPANY = dg.AssetKey(["silver", "company"])
WORKPLACE_KEY = specs.asset_key(WORKPLACE)
_CHECKS: tuple[Rule | Guard, ...] = (*RULES, *GUARDS)
_WORKPLACE_CHECK = "workplaces_pass_the_rules"


class SilverConfig(dg.Config):
    # Replay all of the country's snapshots, whichever month the partition is.
    rebuild: bool = False


def silver_assets(contracts: Contracts, partitions: specs.Partitions) -> dg.AssetsDefinition:
    @dg.multi_asset(
        specs=[
            specs.table_spec(table, "silver", [bronze.KEY], partitions)
            for table in silver_tables(contracts)
        ],
        check_specs=[
            *(specs.check_spec(r.name, COMPANY, r.description, partitions) for r in _CHECKS),
            specs.check_spec(
                _WORKPLACE_CHECK,
                WORKPLACE_KEY,
                "No rule is past its abort rate among the workplaces.",
                partitions,
            ),
        ],
        can_subset=True,
        pool=specs.WRITER_POOL,
    )
    def silver(
        context: dg.AssetExecutionContext, config: SilverConfig, lakehouse: Lakehouse
    ) -> Iterator[specs.Event]:
        partition = partition_of(context)
        with lakehouse.writing(context) as session:
            if config.rebuild:
                loading.rebuild(session, partition.country)
            entries = loading.silver(session, partition)
            if not entries:
                context.log.warning(f"Nothing has landed for {partition}.")
                return
            yield from specs.selected(context, _events(session.plan, entries[-1]))
            # An earlier snapshot of the month, refused just now, must be heard of too.
            for entry in entries:
                if entry is entries[-1] or entry.run_id == context.run.run_id:
                    specs.stop_if_blocked(entry)

    return silver


def _events(plan: Plan, load: Entry) -> Iterator[specs.Event]:
    is_accepted = load.outcome == "done"
    if is_accepted:
        changes = {kind: load.details[kind] for kind in CHANGES}
        yield specs.materialised(plan, COMPANY, load, load.rows, changes)
        for table, counts in (
            (QUARANTINE, ("quarantined", "quarantined_workplaces")),
            (ACTIVITY_LABEL, ("labels",)),
            (WORKPLACE, ("workplaces",)),
        ):
            rows = sum(load.details.get(count, 0) for count in counts)
            yield specs.materialised(plan, specs.asset_key(table), load, rows)
    assert load.country_code and load.snapshot_date
    of_load = matching(
        country_code=load.country_code, snapshot_date=load.snapshot_date, load_outcome=load.outcome
    )
    results = read_rows(plan.settings.root_path, QUALITY_RESULTS, of_load)
    # A file that could not be read was never checked.
    if results:
        for check in _CHECKS:
            own = [result for result in results if guard_of(result["rule"]) == check.name]
            yield _check(COMPANY, check.name, own, load)
        own = [result for result in results if result["rule"].startswith(WORKPLACE_PREFIX)]
        yield _check(WORKPLACE_KEY, _WORKPLACE_CHECK, own, load)


def _check(
    asset: dg.AssetKey, name: str, results: list[dict[str, Any]], load: Entry
) -> dg.AssetCheckResult:
    """Real files always have a few bad rows, so a check fails only past its limit."""
    aborts = any(result["aborts"] for result in results)
    metadata: dict[str, Any] = {}
    if alike := [result for result in results if result["rule"] == name]:
        metadata = {key: alike[-1][key] for key in ("level", "abort_rate")}
        metadata |= {key: sum(r[key] for r in alike) for key in ("failed_rows", "checked_rows")}
    # One for each column or side file.
    for result in results:
        if result["rule"] != name and (result["failed_rows"] or result["rule"] not in metadata):
            metadata[result["rule"]] = (
                f"{result['failed_rows']:,} of {result['checked_rows']:,} "
                f"(the limit is {result['abort_rate']})"
            )
    description = None if results else "There was nothing to compare."
    if aborts:
        description = load.message or "It is past its limit, and was accepted all the same."
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=name,
        passed=not aborts,
        severity=dg.AssetCheckSeverity.ERROR,
        description=description,
        metadata=metadata,
    )
