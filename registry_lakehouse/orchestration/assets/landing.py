"""One asset for each source's snapshots in landing."""

from collections.abc import Iterator

import dagster as dg

from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest.fetch import Fetched, fetch
from registry_lakehouse.ingest.lake_kind import prepare_for_real_data
from registry_lakehouse.ingest.snapshots import list_snapshots
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.integrations import Lambdas
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.orchestration.supervision import supervised
from registry_lakehouse.settings import Settings
from registry_lakehouse.throttle import throttled


def landing_key(source: str) -> dg.AssetKey:
    return dg.AssetKey(["landing", source])


def landing_assets(
    contracts: Contracts, settings: Settings
) -> list[dg.AssetSpec | dg.AssetsDefinition]:
    """A source that Dagster cannot fetch is an external asset."""
    can_fetch = settings.is_fetching or settings.fetch_function
    return [
        _fetch_asset(contract) if can_fetch and contract.resolver else _spec(contract)
        for contract in contracts.values()
    ]


def _spec(contract: Contract, *, skippable: bool = False) -> dg.AssetSpec:
    return dg.AssetSpec(
        landing_key(contract.source),
        description=f"{contract.title}, as {contract.publisher} published it.",
        group_name="landing",
        metadata={"licence": contract.licence.name, "credit": contract.licence.credit},
        skippable=skippable,
    )


def _fetch_asset(contract: Contract) -> dg.AssetsDefinition:
    @dg.multi_asset(name=f"fetch_{contract.source}", specs=[_spec(contract, skippable=True)])
    def download(
        context: dg.AssetExecutionContext,
        lakehouse: Lakehouse,
        lambdas: dg.ResourceParam[Lambdas],
    ) -> Iterator[dg.MaterializeResult[None]]:
        def report(done: int, total: int | None) -> None:
            context.log.info(f"{done / 1e6:,.0f} MB" + (f" ({done / total:.0%})" if total else ""))

        settings, source = lakehouse.settings, contract.source
        if specs.is_backfill(context):
            # "Materialize all" takes in every source, and would download gigabytes.
            yield dg.MaterializeResult(metadata={"note": "A backfill fetches nothing."})
            return
        with supervised(context, settings):
            prepare_for_real_data(settings)
            if settings.fetch_function:
                fetched = _fetch_in_lambda(context, lambdas, settings, source)
            else:
                fetched = fetch(settings, contract, on_progress=throttled(report))
        context.log.info(fetched.message)
        if snapshot := fetched.snapshot:
            yield dg.MaterializeResult(
                asset_key=landing_key(source),
                data_version=dg.DataVersion(snapshot.id),
                metadata={
                    "outcome": fetched.outcome,
                    "snapshot_date": str(snapshot.date),
                    "bytes": snapshot.size,
                },
            )

    return download


def _fetch_in_lambda(
    context: dg.AssetExecutionContext, lambdas: Lambdas, settings: Settings, source: str
) -> Fetched:
    event = {"root": settings.root, "sources": [source], "force": True}
    outcome = lambdas.invoke(context, str(settings.fetch_function), event)[source]
    # Pipes fails a step that materializes nothing, so a late release reports the one before it.
    if not (landed := list_snapshots(settings.root_path, source)):
        raise RefusedError(f"{source}: no release is out yet. Try again later.")
    return Fetched(outcome, landed[-1], f"{source}: the function answered {outcome}.")
