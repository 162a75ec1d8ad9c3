"""Building one country's gold tables for one month."""

import datetime as dt
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.geocode.positions import with_positions
from registry_lakehouse.geocode.tables import LOCATION
from registry_lakehouse.gold.checks import check_counts, measure
from registry_lakehouse.gold.counts import UNIT
from registry_lakehouse.gold.coverage import unit_of
from registry_lakehouse.gold.events import dates_described
from registry_lakehouse.gold.gold_table import GoldInputs, GoldTable, all_gold_tables
from registry_lakehouse.gold.signals import Signals, count_file
from registry_lakehouse.gold.tables import dim_company
from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.lake.drafts import Draft, draft
from registry_lakehouse.lake.ledger import Ledger
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.workplaces import stored_workplaces

log = logging.getLogger(__name__)

_Built = dict[str, tuple[Draft, dict[str, int]]]


def build_gold(
    history: History,
    contract: Contract,
    snapshot_date: dt.date,
    tables: Collection[str],
    *,
    companies_in_silver: int | None,
    is_newest: bool,
    has_hits: bool = False,
) -> dict[str, dict[str, int]]:
    """Build the named tables, check them all, and only then write them.

    Returns each one's `rows`, `keys` and `companies`. `contract` is the register's as it was
    loaded, with what its side files added.
    """
    month = _month(history, contract, snapshot_date, has_hits=has_hits)
    # An old month never moves the dimensions back.
    wanted = [
        product
        for product in all_gold_tables()
        if product.table.full_name in tables and (product.is_monthly or is_newest)
    ]
    built: _Built = {}
    with month.lake.staging() as staging:
        # Companies are joined to their positions once, whatever is built from them.
        if dim_company.GOLD_TABLE in wanted:
            wanted.remove(dim_company.GOLD_TABLE)
            built |= _build_together([dim_company.GOLD_TABLE], month, staging)
            companies = built[dim_company.TABLE.full_name][0].rows
        else:
            companies = staging.checkpoint(month.companies)
        signals = Signals(contract, count_file(companies))
        month = replace(month, companies=companies, signals=signals)
        while wanted:
            unbuilt = {product.table for product in wanted}
            ready = [product for product in wanted if unbuilt.isdisjoint(product.also_reads)]
            assert ready, "gold tables read each other in a circle"
            drafts = {each.table: each.rows for each, _ in built.values()}
            built |= _build_together(ready, replace(month, drafts=drafts), staging)
            wanted = [product for product in wanted if product not in ready]
        measures = {name: found for name, (_, found) in built.items()}
        check_counts(measures, companies_in_silver)
        for checked, _ in built.values():
            checked.commit()
    return measures


def _month(
    history: History, contract: Contract, snapshot_date: dt.date, *, has_hits: bool
) -> GoldInputs:
    """Its signals follow the contract alone until the companies have been counted."""
    lake, first_day = history.lake, snapshot_date.replace(day=1)
    columns = dim_company.TABLE.column_names
    locations = lake.read(LOCATION).where(matching(country_code=history.country, month=first_day))
    companies = with_positions(history.as_of(snapshot_date), locations, contract, has_hits=has_hits)
    workplaces = None
    if "workplaces" in contract.publishes:
        stored = stored_workplaces(lake, history.country, first_day)
        workplaces = with_positions(stored, locations, contract).select(*columns)
    seen = dates_described(Ledger(lake.root).done("silver", history.country))
    return GoldInputs(
        lake=lake,
        signals=Signals.promised(contract),
        month=first_day,
        snapshot_date=snapshot_date,
        snapshots=[day for day in seen if day <= snapshot_date],
        companies=companies.withColumn("snapshot_date", F.lit(snapshot_date)).select(*columns),
        versions=history.versions(),
        workplaces=workplaces,
    )


def _build_together(products: Sequence[GoldTable], month: GoldInputs, staging: Staging) -> _Built:
    names = [product.table.full_name for product in products]
    log.info("building %s", ", ".join(names))
    built = run_concurrently(*(partial(_build, product, month, staging) for product in products))
    return dict(zip(names, built, strict=True))


def _build(product: GoldTable, month: GoldInputs, staging: Staging) -> tuple[Draft, dict[str, int]]:
    table, rows = product.table, product.build(month)
    if rows is not None and UNIT in table.columns:
        rows = rows.withColumn(UNIT.name, F.lit(unit_of(table.name, month.contract)))
    partition: dict[str, str | dt.date] = {"country_code": str(month.contract.country)}
    if product.is_monthly:
        partition["month"] = month.month
    drafted = draft(month.lake, staging, table, partition, rows)
    return drafted, {"rows": 0} if rows is None else measure(product, drafted.rows)
