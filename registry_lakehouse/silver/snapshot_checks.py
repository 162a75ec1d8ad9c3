"""Compare a snapshot with the last accepted one, for the guards."""

import datetime as dt
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.bronze.columns import CORRUPT_RECORD, column_name
from registry_lakehouse.bronze.stored_snapshots import StoredSnapshots
from registry_lakehouse.contracts import Contract
from registry_lakehouse.ingest.snapshots import date_of
from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.lake.hashing import hash_of
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.silver.comparison import Counts, compare, count_values, with_unchanged
from registry_lakehouse.silver.guards import GuardChecks, check_limits
from registry_lakehouse.silver.history import Difference, History
from registry_lakehouse.silver.quarantine import SplitRows
from registry_lakehouse.silver.rules import FEWEST_ROWS, RuleResult
from registry_lakehouse.silver.tables import ATTRIBUTES

# In a first snapshot, the new units are those that were registered in so many days before it.
NEW_UNIT_DAYS = 31

_ID = "business_id"
_KEY = "_key"
# Accounts fall due, and are filed, for much of a register on one day.
_UNGUARDED = (_ID, "grain", "has_overdue_accounts", "accounts_overdue_since")
_COLUMNS = [column.name for column in ATTRIBUTES if column.name not in _UNGUARDED]
_NAMES = {name: name for name in _COLUMNS}
# A recoding gives every unit another code, and says so in its scheme.
_RECODED = {"activity_code": "activity_scheme"}
_compare_units = partial(compare, key=_ID, columns=_COLUMNS, unless=_RECODED)


@dataclass(frozen=True)
class Baseline:
    """The accepted load that a snapshot is compared with.

    That is the one before it, so that a correction need not resemble the file that it corrects.
    Only a first snapshot's correction is compared with the file that it replaces.
    """

    date: dt.date
    is_first: bool
    # Every date that history describes. A file of many years gives several.
    dates: Collection[dt.date]
    side_snapshots: Mapping[str, str]
    # For each of those, the accepted one before it.
    earlier_side_snapshots: Mapping[str, str]


def check_registrations(
    contract: Contract, date: dt.date, rows: DataFrame, unchanged: Counts
) -> RuleResult:
    """`unchanged` counts the snapshot's other rows, none of which was registered later."""
    later, dated = count_registrations(rows, F.col("registration_date"), date)
    dated += unchanged["new.registration_date"]
    return GuardChecks(contract, date, date).registrations(later, dated)


def count_registrations(rows: DataFrame, registered: Column, date: dt.date) -> tuple[int, int]:
    """Count the rows that were registered after `date`, and all that have a date."""
    days = rows.select(registered.alias("day"))
    later = F.count(F.when(F.col("day") > F.lit(date), 1)).alias("later")
    (row,) = small_result(days.agg(later, F.count("day").alias("dated")))
    return row["later"], row["dated"]


def check_snapshot(
    contract: Contract,
    history: History,
    rows: SplitRows,
    difference: Difference,
    baseline: Baseline,
    unchanged: Counts,
) -> list[RuleResult]:
    """`unchanged` counts the values of the snapshot's rows that were not cleaned again."""
    check_limits(contract, _COLUMNS)
    guards = GuardChecks(contract, difference.date, baseline.date)
    old = history.as_of(baseline.date)
    if difference.closes is None:
        (counts,) = _compare_units(old, rows.valid).values()
        previous = counts["old"]
    else:
        compared = old if difference.compared is None else difference.compared
        ended = compared.join(
            difference.closes.select(F.col("closes").alias(_ID)), _ID, "left_semi"
        )
        differing, whole, previous = run_concurrently(
            lambda: _compare_units(ended, difference.opens)[None],
            partial(count_values, rows.valid, _COLUMNS),
            old.count,
        )
        counts = with_unchanged(differing, whole + unchanged, _COLUMNS)
    results = [guards.size(rows.size(guards.date), previous), *guards.differences(counts, _NAMES)]
    results += guards.standstill(counts, _COLUMNS)
    if difference.closes is not None and counts["left"]:
        results.append(guards.direction(*_count_reversals(history, difference, baseline)))
    return results


def _count_reversals(history: History, difference: Difference, baseline: Baseline) -> list[int]:
    """Count the baseline's new units, those of them now gone, its leavers, and those now back."""
    assert difference.closes is not None
    units, day = history.as_of(baseline.date), F.lit(baseline.date)
    ended = history.versions().where(F.col("valid_to") == day)
    if baseline.is_first:
        # Every unit is new in a first snapshot, so the register's own date must tell.
        arrived = units.where(F.col("registration_date") > F.date_sub(day, NEW_UNIT_DAYS))
    else:
        arrived = units.where(F.col("valid_from") == day).join(ended.select(_ID), _ID, "left_anti")
    going = difference.closes.where(F.col("change") == "left").select(F.col("closes").alias(_ID))
    counts = []
    for moved, back in (
        (arrived, going),
        (ended.where(F.col("end_reason") == "left"), difference.opens),
    ):
        marked = moved.select(_ID).join(back.select(_ID, F.lit(True).alias("back")), _ID, "left")
        (row,) = small_result(marked.agg(F.count("*").alias("all"), F.count("back").alias("back")))
        counts += [row["all"], row["back"]]
    return counts


def check_years(
    contract: Contract, history: History, rows: SplitRows, date: dt.date, baseline: Baseline | None
) -> list[RuleResult]:
    """Compare each year with history's copy of it, and a new year with the one before it."""
    check_limits(contract, _COLUMNS)
    years = sorted(rows.tallies)
    if baseline is None:
        pairs = pairwise(years)
        return [GuardChecks(contract, b, a).size(rows.size(b), rows.size(a)) for a, b in pairs]
    guards_by_year, olds = {}, []
    for before, year in zip([None, *years], years, strict=False):
        if year in baseline.dates:
            guards_by_year[year] = GuardChecks(contract, date, baseline.date, allows_for_time=False)
            old = history.as_of(year)
        elif before:
            guards_by_year[year] = GuardChecks(contract, year, before)
            old = rows.valid.where(F.col("valid_from") == F.lit(before))
        else:
            continue
        olds.append(old.select(_ID, *_COLUMNS, F.lit(year).alias("valid_from")))
    if not olds:
        return []
    counts = _compare_units(reduce(DataFrame.unionByName, olds), rows.valid, by="valid_from")
    return [
        result.for_year(year)
        for year, guards in guards_by_year.items()
        if year in counts
        for result in (
            guards.size(rows.size(year), counts[year]["old"]),
            *guards.differences(counts[year], _NAMES),
        )
    ]


def check_file(
    lake: Lake, contract: Contract, snapshot: str, accepted: str, groups: Collection[str] = ()
) -> list[RuleResult]:
    """Compare a side or reference file's bronze rows with those of the `accepted` snapshot.

    Where the contract has a `group_column`, each of `groups` is judged by itself.
    """
    quality = contract.quality
    names = {c: column_name(c) for c in quality.compared_columns or contract.layout.columns}
    check_limits(contract, names)
    columns, by = list(names.values()), quality.group_column and column_name(quality.group_column)
    keys = quality.key_columns or ([contract.identifier.column] if contract.identifier else [])
    key = F.concat_ws("\t", *map(column_name, keys or contract.layout.columns)).alias(_KEY)
    stored = StoredSnapshots(lake, contract)
    has_ids = contract.identifier and not quality.key_columns

    def records(snapshot_id: str) -> DataFrame:
        rows = stored.rows(snapshot_id).where(F.col(CORRUPT_RECORD).isNull())
        if by and not has_ids:
            rows = rows.where(F.col(by).isin(*groups))
        return rows.select(key, *([by] if by else []), *columns)

    old, new = records(accepted), records(snapshot)
    if by or not has_ids:
        # Such a key repeats: a postcode has a row for each of its places.
        found = compare(_units(old, columns), _units(new, columns), _KEY, columns, by=by)
    else:
        differing = stored.differing(accepted, snapshot)
        among = None if differing is None else differing.select(key)
        found = {None: _compare_by_id(lake, old, new, columns, among)}
    date, since = date_of(snapshot), date_of(accepted)
    results = []
    for group, counts in found.items():
        guards = GuardChecks(
            contract, date, since, f"{contract.source}{f'/{group}' if by else ''}:"
        )
        size = guards.size(counts["new"], counts["old"], fewest=FEWEST_ROWS if by else 1)
        results += [size, *guards.differences(counts, names)]
    return results


def _compare_by_id(
    lake: Lake, old: DataFrame, new: DataFrame, columns: Sequence[str], among: DataFrame | None
) -> Counts:
    """`among` has the keys of all records that differ, if those are known."""
    with lake.staging() as staging:
        whole = _units_by_id(new, columns, staging)
        if among is None:
            return compare(_units_by_id(old, columns, staging), whole, _KEY, columns)[None]
        keys = staging.checkpoint(among.distinct())
        # The small side first: Sail holds the left one in memory.
        before, after = (
            staging.checkpoint(_units(keys.join(r, _KEY), columns)) for r in (old, new)
        )
        differing = compare(before, after, _KEY, columns)[None]
        return with_unchanged(differing, count_values(whole, columns), columns)


def _units(records: DataFrame, columns: Sequence[str]) -> DataFrame:
    """One row a key, since a join would count a repeated key's rows by their square."""
    keys = [name for name in records.columns if name not in columns]
    return records.groupBy(*keys).agg(*(F.max(name).alias(name) for name in columns))


def _units_by_id(records: DataFrame, columns: Sequence[str], staging: Staging) -> DataFrame:
    """`_units`, in far less time and memory where few keys repeat."""
    hashed = records.withColumn("_hash", hash_of(F.col(_KEY), varying=_KEY))
    counts = hashed.groupBy("_hash").count()
    repeated = staging.checkpoint(counts.where(F.col("count") > 1).select("_hash"))
    if repeated.isEmpty():
        return records
    single, others = (hashed.join(repeated, "_hash", how) for how in ("left_anti", "left_semi"))
    return single.unionByName(_units(others, columns)).drop("_hash")
