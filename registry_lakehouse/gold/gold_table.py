"""What a gold table is made of, and how they are all found."""

import datetime as dt
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from pyspark.sql import DataFrame

from registry_lakehouse.contracts import Contract
from registry_lakehouse.gold import tables
from registry_lakehouse.gold.signals import Signals
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.tables import Table


@dataclass(frozen=True)
class GoldInputs:
    """One country as of the last snapshot of one month."""

    lake: Lake
    signals: Signals
    month: dt.date
    snapshot_date: dt.date
    snapshots: Sequence[dt.date]  # the days on which the register was seen, up to that one
    companies: DataFrame  # the columns of gold.dim_company
    versions: DataFrame  # the country's rows of silver.company, later ones included
    workplaces: DataFrame | None = None  # like `companies`, if they were loaded
    drafts: Mapping[Table, DataFrame] = field(default_factory=dict)  # built, and not yet written

    @property
    def contract(self) -> Contract:
        return self.signals.contract

    def rows_of(self, table: Table) -> DataFrame:
        """This month's rows of another gold table: as just built, or else as stored."""
        if table in self.drafts:
            return self.drafts[table]
        of_month = matching(country_code=str(self.contract.country), month=self.month)
        return self.lake.read(table).where(of_month)


@dataclass(frozen=True)
class GoldTable:
    """A table with a `month` column is kept for every month; one without follows the newest.

    `build` leaves out `country_code`, `month` and `unit`, and gives None when there are no rows.
    """

    table: Table
    build: Callable[[GoldInputs], DataFrame | None]
    # Checked before anything is written: these columns tell a month's rows apart,
    key: tuple[str, ...]
    # and this SQL count or sum gives the number of companies in silver.
    company_total: str | None = None
    # Tables besides the companies. Another product's table among them is built first.
    also_reads: tuple[Table, ...] = ()

    @property
    def is_monthly(self) -> bool:
        return "month" in self.table.column_names


@cache
def all_gold_tables() -> tuple[GoldTable, ...]:
    modules = (f"{tables.__name__}.{m.name}" for m in pkgutil.iter_modules(tables.__path__))
    return tuple(import_module(name).GOLD_TABLE for name in sorted(modules))
