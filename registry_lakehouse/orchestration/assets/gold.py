from collections.abc import Iterator

import dagster as dg

from registry_lakehouse.errors import RefusedError
from registry_lakehouse.gold.checks import MiscountError
from registry_lakehouse.gold.gold_table import GoldTable, all_gold_tables
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets.geocode import LOCATION_KEY
from registry_lakehouse.orchestration.assets.silver import COMPANY
from registry_lakehouse.orchestration.partitions import partition_of
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.pipeline import derive
from registry_lakehouse.planning.plan import Plan

_CHECK = "rows_add_up"


def gold_assets(partitions: specs.Partitions) -> dg.AssetsDefinition:
    products = {specs.asset_key(product.table): product for product in all_gold_tables()}

    @dg.multi_asset(
        specs=[
            specs.table_spec(
                product.table,
                "gold",
                [COMPANY, LOCATION_KEY, *map(specs.asset_key, product.also_reads)],
                partitions,
            )
            for product in products.values()
        ],
        check_specs=[
            specs.check_spec(_CHECK, key, _promise(product), partitions)
            for key, product in products.items()
        ],
        can_subset=True,
        pool=specs.WRITER_POOL,
    )
    def gold(context: dg.AssetExecutionContext, lakehouse: Lakehouse) -> Iterator[specs.Event]:
        keys = context.selected_asset_keys | {
            c.asset_key for c in context.selected_asset_check_keys
        }
        with lakehouse.writing(context) as session:
            tables = {products[key].table.full_name for key in keys}
            try:
                entry = derive.gold(session, partition_of(context), tables)
            except MiscountError as error:
                yield from specs.selected(context, map(_failed_check, error.tables))
                raise RefusedError(str(error)) from None
            yield from specs.selected(context, _events(session.plan, entry))

    return gold


def _promise(product: GoldTable) -> str:
    unique = f"There is one row for each {', '.join(product.key)}."
    complete = "Every company in silver is counted once." if product.company_total else ""
    return f"{unique} {complete}".strip()


def _failed_check(table: str) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(asset_key=table.split("."), check_name=_CHECK, passed=False)


def _events(plan: Plan, entry: Entry) -> Iterator[specs.Event]:
    for product in all_gold_tables():
        key = specs.asset_key(product.table)
        measures = entry.details.get(product.table.full_name)
        if measures is None:
            continue
        rows = measures["rows"]
        yield specs.materialised(plan, key, entry, rows)
        yield dg.AssetCheckResult(
            asset_key=key,
            check_name=_CHECK,
            passed=True,  # or the step would have raised
            metadata={**measures, "companies_in_silver": entry.rows},
        )
