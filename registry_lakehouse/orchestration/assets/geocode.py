"""The gazetteer's tables, and the positions of each partition's locations."""

from collections.abc import Iterator

import dagster as dg

from registry_lakehouse.contracts import Contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.geocode.tables import GAZETTEER_TABLES, LOCATION
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.operations.status import missing_gazetteer
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets import bronze
from registry_lakehouse.orchestration.assets.silver import COMPANY, WORKPLACE_KEY
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.pipeline import derive
from registry_lakehouse.pipeline.gazetteer import gazetteer as build_gazetteer
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.planning.steps import Partition

LOCATION_KEY = specs.asset_key(LOCATION)
GAZETTEER_KEYS = [specs.asset_key(table) for table in GAZETTEER_TABLES]
_FILES_CHECK = dg.AssetCheckKey(GAZETTEER_KEYS[0], "files_pass_the_guards")
_CHECK = dg.AssetCheckKey(LOCATION_KEY, "most_locations_are_placed")
# Low, because foreign and abandoned addresses are distinct locations too.
_LEAST_SHARE_PLACED = 0.5


def gazetteer_assets(contracts: Contracts) -> dg.AssetsDefinition:
    files = [bronze.bronze_key(contract.source) for contract in contracts.references]
    description = (
        "GeoNames' files can be read, and resemble the last accepted ones. If not, the gazetteer "
        "stays as it was. Load a file that is right with `registry-lakehouse run --source SOURCE "
        "--accept DATE`, or take it back with `registry-lakehouse withdraw SOURCE --date DATE`."
    )

    @dg.multi_asset(
        specs=[
            specs.table_spec(table, "gazetteer", files, partitions_def=None)
            for table in GAZETTEER_TABLES
        ],
        check_specs=[specs.check_spec(_FILES_CHECK, description)],
        can_subset=True,
        pool=specs.WRITER_POOL,
    )
    def gazetteer(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
        with lakehouse.writing(context) as session:
            plan = session.plan
            if context.selected_asset_keys:
                entry = build_gazetteer(session)
                bronze.report_decoded(context, plan)
                yield from specs.outputs(context, plan, gazetteer_events(entry))
                specs.stop_if_blocked(entry)
            elif (last := plan.ledger.last(plan.gazetteer_step())) and last.is_final:
                yield _files_check(last)
            else:
                raise RefusedError(specs.NOTHING_TO_CHECK)

    return gazetteer


def gazetteer_events(entry: Entry) -> Iterator[specs.Event]:
    for table in GAZETTEER_TABLES if entry.outcome == "done" else ():
        yield specs.materialised(specs.asset_key(table), entry, None)
    yield _files_check(entry)


def _files_check(entry: Entry) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=GAZETTEER_KEYS[0],
        check_name=_FILES_CHECK.name,
        passed=entry.outcome == "done",
        description=entry.message,
    )


@dg.multi_asset(
    specs=[specs.table_spec(LOCATION, "geocode", [COMPANY, WORKPLACE_KEY, *GAZETTEER_KEYS])],
    check_specs=[
        specs.check_spec(
            _CHECK,
            f"At least {_LEAST_SHARE_PLACED:.0%} of distinct locations have a position.",
            blocking=False,
        )
    ],
    can_subset=True,
    pool=specs.WRITER_POOL,
)
def geocode(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
    with lakehouse.writing(context) as session:
        plan = session.plan

        def recheck(partition: Partition) -> Iterator[specs.Event]:
            if entry := plan.last_done_in("geocode", partition):
                yield from events(plan, entry)

        yield from specs.step_events(
            context, plan, lambda p: events(plan, derive.geocode(session, p)), recheck
        )


def events(plan: Plan, entry: Entry) -> Iterator[specs.Event]:
    yield specs.materialised(LOCATION_KEY, entry, entry.rows, entry.details)
    by_gazetteer = (entry.rows or 0) - entry.details.get("address", 0)
    share = 1 - entry.details.get("none", 0) / (by_gazetteer or 1)
    yield dg.AssetCheckResult(
        asset_key=LOCATION_KEY,
        check_name=_CHECK.name,
        passed=share >= _LEAST_SHARE_PLACED,
        severity=dg.AssetCheckSeverity.WARN,
        description=missing_gazetteer(plan),
        metadata={"share_placed": round(share, 4)},
    )
