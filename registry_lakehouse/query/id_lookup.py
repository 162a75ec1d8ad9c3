"""Find the versions that have given ids, and choose one version for each id."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of

# The id that a version was found by. A register's kinds of id never look alike.
ASKED = ("asked", pa.string())
# What `representatives` needs.
RANKED_BY = (
    "business_id",
    "grain",
    "is_head_office",
    "status",
    "legal_entity_status",
    "valid_from",
    "valid_to",
)

# Up to here a list of values is quicker than a join, since it skips row groups.
_LONGEST_LIST = 20


def fetch_versions(
    reader: Reader, country: str, ids: Collection[TypedId], schema: pa.Schema
) -> pa.Table:
    """`versions_with_ids` of a country's history. The schema starts with `ASKED`."""
    found = []
    for column, values in _by_column(ids).items():
        rows = reader.index.with_ids([country], column, values, [column, *schema.names[1:]])
        if rows is None:
            return reader.fetch(versions_with_ids(reader.versions(country), ids), schema)
        found.append(pa.table(rows.columns, schema=schema))
    return pa.concat_tables(found)


def versions_with_ids(versions: DataFrame, ids: Iterable[TypedId]) -> DataFrame:
    """The versions that have one of the ids, which is added as `asked`. `ids` is not empty."""
    found = (with_values(versions, column, values) for column, values in _by_column(ids).items())
    return reduce(DataFrame.unionByName, found)


def _by_column(ids: Iterable[TypedId]) -> dict[str, set[str]]:
    by_column: dict[str, set[str]] = defaultdict(set)
    for typed in ids:
        by_column[typed.column].add(typed.value)
    return by_column


def with_values(versions: DataFrame, column: str, values: Collection[str]) -> DataFrame:
    """The rows with one of these distinct values in the column, which is added as `asked`."""
    keyed = versions.withColumn("asked", F.col(column))
    if len(values) <= _LONGEST_LIST:
        return keyed.where(F.col(column).isin(sorted(values)))
    # The small side first: Sail holds the left one in memory.
    asked = versions.sparkSession.createDataFrame(pa.table({"asked": list(values)}))
    return asked.join(keyed, "asked")


def owners_of_workplaces(
    reader: Reader, country: str, snapshot: dt.date, ids: Collection[TypedId]
) -> dict[TypedId, TypedId]:
    """The owner of each of these ids that is a workplace's."""
    own = [typed for typed in ids if typed.column == "business_id"]
    if not own or (workplaces := reader.workplaces(country, snapshot)) is None:
        return {}
    found = reader.fetch(versions_with_ids(workplaces, own), schema_of(ASKED, "legal_entity_id"))
    return {
        TypedId("business_id", row["asked"]): TypedId("business_id", row["legal_entity_id"])
        for row in found.drop_null().to_pylist()
    }


def representatives(versions: pa.Table, snapshot: dt.date) -> pa.Table:
    """For each `asked`, its last version up to the snapshot. Of several sites, the head office.

    Adds `is_listed`, and how many units with that id the snapshot has: `sites`, `active_sites`.
    Where `is_for_company`, a company's id found a site: `status` is then the company's, and only
    `site_status` is the site's.
    """
    versions = versions.filter(pc.field("valid_from") <= snapshot)
    is_listed = pc.greater(versions["valid_to"], snapshot).fill_null(True)
    is_active = pc.equal(versions["status"], "active")
    ranks = pa.table(
        {
            "asked": versions["asked"],
            "is_listed": is_listed,
            "left_on": pc.if_else(is_listed, snapshot, versions["valid_to"]),
            "is_head_office": versions["is_head_office"].fill_null(False),
            "is_active": pc.and_(is_listed, is_active),
            "business_id": versions["business_id"],
        }
    )
    preferred = [(name, "descending") for name in ranks.column_names[1:-1]]
    order = pc.sort_indices(ranks, [*preferred, ("business_id", "ascending")])
    best = (
        ranks.take(order)
        .append_column("row", order)
        .group_by("asked", use_threads=False)
        .aggregate([("row", "first"), ("is_listed", "sum"), ("is_active", "sum")])
    )
    return _with_company_status(
        versions.append_column("is_listed", is_listed)
        .take(best["row_first"])
        .append_column("sites", best["is_listed_sum"])
        .append_column("active_sites", best["is_active_sum"])
    )


def _with_company_status(best: pa.Table) -> pa.Table:
    is_site = pc.equal(best["grain"], "site").fill_null(False)
    is_for_company = pc.and_(is_site, pc.not_equal(best["asked"], best["business_id"]))
    # A company may live on without any open site.
    by_sites = pc.if_else(pc.greater(best["active_sites"], 0), "active", "unknown")
    of_company = pc.coalesce(
        best["legal_entity_status"], pc.if_else(best["is_listed"], by_sites, best["status"])
    )
    return (
        best.drop_columns("status")
        .append_column("status", pc.if_else(is_for_company, of_company, best["status"]))
        .append_column("site_status", best["status"])
        .append_column("is_for_company", is_for_company)
    )


def with_first_registration(best: pa.Table, versions: pa.Table) -> pa.Table:
    """A company is as old as its first site, and not as the head office that it has moved to."""
    name = "registration_date"
    firsts = versions.group_by("asked").aggregate([(name, "min")])
    first = firsts[f"{name}_min"].take(pc.index_in(best["asked"], firsts["asked"]))
    dates = pc.if_else(
        pc.and_(best["is_for_company"], pc.equal(best["grain"], "site")), first, best[name]
    )
    return best.set_column(best.column_names.index(name), name, dates)
