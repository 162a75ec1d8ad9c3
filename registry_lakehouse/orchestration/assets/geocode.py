from collections.abc import Iterator

import dagster as dg

from registry_lakehouse.contracts import Contracts
from registry_lakehouse.geocode.tables import GAZETTEER_TABLES, LOCATION
from registry_lakehouse.operations.status import missing_gazetteer
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets.landing import landing_key
from registry_lakehouse.orchestration.assets.silver import COMPANY, WORKPLACE_KEY
from registry_lakehouse.orchestration.partitions import partition_of
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.pipeline import derive
from registry_lakehouse.pipeline.gazetteer import gazetteer as build_gazetteer

LOCATION_KEY = specs.asset_key(LOCATION)
_GAZETTEER_KEYS = [specs.asset_key(table) for table in GAZETTEER_TABLES]
_FILES_CHECK = "files_pass_the_guards"
_CHECK = "most_locations_are_placed"
# Low, because foreign and abandoned addresses are distinct locations too.
_LEAST_SHARE_PLACED = 0.5


def gazetteer_assets(contracts: Contracts) -> dg.AssetsDefinition:
    files = [landing_key(contract.source) for contract in contracts.references]
    description = "GeoNames' files can be read, and resemble the last accepted ones."

    @dg.multi_asset(
        specs=[specs.table_spec(table, "gazetteer", files, None) for table in GAZETTEER_TABLES],
        check_specs=[specs.check_spec(_FILES_CHECK, _GAZETTEER_KEYS[0], description, None)],
        can_subset=True,
        pool=specs.WRITER_POOL,
    )
    def gazetteer(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
        with lakehouse.writing(context) as session:
            entry = build_gazetteer(session)
            check = dg.AssetCheckResult(
                asset_key=_GAZETTEER_KEYS[0],
                check_name=_FILES_CHECK,
                passed=entry.outcome == "done",
                description=entry.message,
            )
            yield from specs.selected(context, [check])
            specs.stop_if_blocked(entry)
            events = (
                specs.materialised(
                    session.plan, specs.asset_key(t), entry, entry.details[t.full_name]
                )
                for t in GAZETTEER_TABLES
            )
            yield from specs.selected(context, events)

    return gazetteer


def geocode_assets(partitions: specs.Partitions) -> dg.AssetsDefinition:
    description = f"At least {_LEAST_SHARE_PLACED:.0%} of distinct locations have a position."

    @dg.multi_asset(
        specs=[
            specs.table_spec(
                LOCATION, "geocode", [COMPANY, WORKPLACE_KEY, *_GAZETTEER_KEYS], partitions
            )
        ],
        check_specs=[specs.check_spec(_CHECK, LOCATION_KEY, description, partitions)],
        can_subset=True,
        pool=specs.WRITER_POOL,
    )
    def geocode(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
        with lakehouse.writing(context) as session:
            entry = derive.geocode(session, partition_of(context))
            by_gazetteer = (entry.rows or 0) - entry.details.get("address", 0)
            share = 1 - entry.details.get("none", 0) / (by_gazetteer or 1)
            check = dg.AssetCheckResult(
                asset_key=LOCATION_KEY,
                check_name=_CHECK,
                passed=share >= _LEAST_SHARE_PLACED,
                severity=dg.AssetCheckSeverity.WARN,
                description=missing_gazetteer(session.plan),
                metadata={"share_placed": round(share, 4)},
            )
            written = specs.materialised(
                session.plan, LOCATION_KEY, entry, entry.rows, entry.details
            )
            yield from specs.selected(context, [written, check])

    return geocode
