"""Read gold's exact aggregates for the site, a few months at a time."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.geocode.keys import is_domestic
from registry_lakehouse.gold.columns import is_active
from registry_lakehouse.gold.tables import (
    address_hotspots,
    cohort_survival,
    company_change_counts,
    demography,
    dim_company,
    distress,
    employment,
    field_coverage,
    industry_hubs,
    insight_coverage,
    map_by_town,
    operating_companies,
)
from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.results import stream_result
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.planning.editions import Edition
from registry_lakehouse.publish.disclosure import Row
from registry_lakehouse.publish.nace_revisions import UNCHANGED_DIVISIONS

# In place of a precision: no foreign address is looked for.
ABROAD = "abroad"
OPERATING_COUNTS = (
    "active_companies",
    "operating_companies",
    "dormant",
    "facing_strike_off",
    "at_hotspot",
)

_READ_WHOLE = (
    address_hotspots.TABLE,
    cohort_survival.TABLE,
    company_change_counts.TABLE,
    demography.TABLE,
    distress.TABLE,
    employment.TABLE,
    field_coverage.TABLE,
    insight_coverage.TABLE,
    map_by_town.TABLE,
)
TABLES_READ = (*_READ_WHOLE, industry_hubs.TABLE, operating_companies.TABLE, dim_company.TABLE)

# A query costs the same for a small month as for four, and four large ones still fit in memory.
_MONTHS_AT_ONCE = 4
_EDITION = ("country_code", "month")


@dataclass(frozen=True)
class Aggregates:
    edition: Edition
    _results: dict[str, pa.Table]

    def rows(self, name: str) -> list[Row]:
        """This month's rows of a gold table, or of a sum in `_queries`, in no particular order."""
        is_own = (pc.field("country_code") == self.edition.country) & (
            pc.field("month") == self.edition.month
        )
        own: list[Row] = self._results[name].filter(is_own).drop_columns(list(_EDITION)).to_pylist()
        return own


def read_aggregates(lake: Lake, editions: Sequence[Edition], least: int) -> Iterator[Aggregates]:
    """Read each edition, leaving out a town's industries with fewer than `least` companies."""
    months = sorted({edition.month for edition in editions})
    for start in range(0, len(months), _MONTHS_AT_ONCE):
        some = months[start : start + _MONTHS_AT_ONCE]
        countries = sorted({edition.country for edition in editions if edition.month in some})
        queries = _queries(lake, countries, some, least)
        fetched = run_concurrently(*(partial(_fetch, query) for query in queries.values()))
        results = dict(zip(queries, fetched, strict=True))
        yield from (Aggregates(edition, results) for edition in editions if edition.month in some)


def _fetch(query: DataFrame) -> pa.Table:
    return pa.concat_tables(stream_result(query))


def _queries(
    lake: Lake, countries: list[str], months: list[dt.date], least: int
) -> dict[str, DataFrame]:
    is_wanted = F.col("country_code").isin(countries)

    def read(table: Table) -> DataFrame:
        return lake.read(table).where(is_wanted & F.col("month").isin(months))

    def summed(rows: DataFrame, by: Sequence[str], counts: Sequence[str]) -> DataFrame:
        return rows.groupBy(*_EDITION, *by).agg(*(F.sum(name).alias(name) for name in counts))

    operating, hubs = read(operating_companies.TABLE), read(industry_hubs.TABLE)
    both = OPERATING_COUNTS[:2]
    precisions = (
        lake.read(dim_company.TABLE)
        .where(is_wanted)
        .withColumn("month", F.trunc("snapshot_date", "month"))
        .where(is_active() & F.col("month").isin(months))
        .withColumn(
            "geo_precision", F.when(is_domestic(), F.col("geo_precision")).otherwise(ABROAD)
        )
        .groupBy(*_EDITION, "snapshot_date", "geo_precision")
        .agg(F.count("*").alias("active_companies"))
    )
    return {table.name: read(table) for table in _READ_WHOLE} | {
        "operating_by_section": summed(operating, ["nace_section"], OPERATING_COUNTS),
        "operating_by_town": summed(operating, ["town_id"], both),
        "industries": summed(hubs, ["nace_code", "nace_level", "nace_revision"], both),
        "industries_by_town": _industries_by_town(hubs).where(F.col("active_companies") >= least),
        "precisions": precisions,
    }


def _industries_by_town(hubs: DataFrame) -> DataFrame:
    """Sum by town and code, and also by revision for a division whose meaning changed."""
    is_changed = ~F.col("nace_code").substr(1, 2).isin(*UNCHANGED_DIVISIONS)
    town = [*_EDITION, "town_id"]

    def in_town(kind: str) -> Column:
        count = F.sum(F.when(F.col("nace_level") == "division", F.col(f"{kind}_companies")))
        of_revision = count.over(Window.partitionBy(*town, "nace_revision"))
        return F.when(is_changed, of_revision).otherwise(count.over(Window.partitionBy(*town)))

    kinds = ("active", "operating")
    return (
        hubs.select(
            *town,
            "nace_code",
            F.when(is_changed, F.col("nace_revision")).alias("revision"),
            *(f"{kind}_companies" for kind in kinds),
            *(in_town(kind).alias(f"all_{kind}") for kind in kinds),
        )
        .groupBy(*town, "nace_code", "revision")
        .agg(
            *(F.sum(f"{kind}_companies").alias(f"{kind}_companies") for kind in kinds),
            *(F.max(f"all_{kind}").alias(f"{kind}_in_town") for kind in kinds),
        )
        .withColumnRenamed("revision", "nace_revision")
    )
