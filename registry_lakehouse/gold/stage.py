"""Building one country's gold tables for one month."""

import datetime as dt
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.geocode.positions import with_positions
from registry_lakehouse.geocode.tables import LOCATION
from registry_lakehouse.gold.events import dates_described
from registry_lakehouse.gold.product import Month, Product, all_products
from registry_lakehouse.gold.products import dim_company
from registry_lakehouse.gold.signals import Signals, count_file
from registry_lakehouse.lake.ledger import Ledger
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.threads import together
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.workplaces import stored_workplaces

log = logging.getLogger(__name__)


def build_gold(
    history: History,
    contract: Contract,
    snapshot_date: dt.date,
    tables: Collection[str],
    *,
    is_newest: bool,
    has_hits: bool = False,
) -> dict[str, dict[str, int]]:
    """Build the named tables, and measure each: its `rows`, `keys` and `companies`.

    `contract` is the register's as it was loaded, with what its side files added.
    """
    lake, first_day = history.lake, snapshot_date.replace(day=1)
    locations = lake.read(LOCATION).where(matching(country_code=history.country, month=first_day))
    companies = (
        with_positions(history.as_of(snapshot_date), locations, contract, has_hits=has_hits)
        .withColumn("snapshot_date", F.lit(snapshot_date))
        .select(*dim_company.TABLE.column_names)
    )
    seen = dates_described(Ledger(lake.root).done("silver", history.country))
    snapshots = [day for day in seen if day <= snapshot_date]
    month = Month(
        lake,
        Signals(contract, {}),
        first_day,
        snapshot_date,
        snapshots,
        companies,
        history.versions(),
    )
    if "workplaces" in contract.publishes:
        workplaces = stored_workplaces(lake, history.country, first_day)
        placed = with_positions(workplaces, locations, contract)
        month = replace(month, workplaces=placed.select(*dim_company.TABLE.column_names))
    # An old month never moves the dimensions back.
    wanted = [
        product
        for product in all_products()
        if product.table.full_name in tables and (product.is_monthly or is_newest)
    ]
    measures: dict[str, dict[str, int]] = {}
    with lake.staging() as staging:
        # Companies are joined to their positions once, whatever is built from them.
        if dim_company.PRODUCT in wanted:
            wanted.remove(dim_company.PRODUCT)
            measures |= _build_together([dim_company.PRODUCT], month)
            companies = _stored(dim_company.PRODUCT, month)
        else:
            companies = staging.keep(companies)
        signals = Signals(contract, count_file(companies))
        month = replace(month, companies=companies, signals=signals)
        while wanted:
            unbuilt = {product.table for product in wanted}
            ready = [product for product in wanted if unbuilt.isdisjoint(product.also_reads)]
            assert ready, "gold tables read each other in a circle"
            measures |= _build_together(ready, month)
            wanted = [product for product in wanted if product not in ready]
    return measures


def _build_together(products: Sequence[Product], month: Month) -> dict[str, dict[str, int]]:
    names = [product.table.full_name for product in products]
    log.info("building %s", ", ".join(names))
    measures = together(*(partial(_build, product, month) for product in products))
    return dict(zip(names, measures, strict=True))


def _build(product: Product, month: Month) -> dict[str, int]:
    scope, rows = _scope(product, month), product.build(month)
    if rows is None:
        if not _stored(product, month).isEmpty():
            month.lake.replace(product.table, month.lake.empty(product.table), matching(**scope))
        return {"rows": 0}
    stamped = rows.withColumns({name: F.lit(value) for name, value in scope.items()})
    month.lake.replace(product.table, stamped, matching(**scope))
    return _measure(product, _stored(product, month))


def _scope(product: Product, month: Month) -> dict[str, str | dt.date]:
    country: dict[str, str | dt.date] = {"country_code": str(month.contract.country)}
    return country | ({"month": month.month} if product.is_monthly else {})


def _stored(product: Product, month: Month) -> DataFrame:
    return month.lake.read(product.table).where(matching(**_scope(product, month)))


def _measure(product: Product, written: DataFrame) -> dict[str, int]:
    measures = [F.count("*").alias("rows")]
    if product.key:
        measures.append(F.count_distinct(F.to_json(F.struct(*product.key))).alias("keys"))
    if product.company_total:
        measures.append(F.expr(product.company_total).alias("companies"))
    return small_result(written.agg(*measures))[0]
