"""Compare a side file with the accepted ones before it, for the guards."""

from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.bronze.columns import column_name
from registry_lakehouse.bronze.stored_snapshots import StoredSnapshots
from registry_lakehouse.contracts import Contract
from registry_lakehouse.ingest.snapshots import date_of
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.silver.dates import parse_date
from registry_lakehouse.silver.guards import UNITS_LEFT, GuardChecks, guard_of
from registry_lakehouse.silver.rules import RuleResult
from registry_lakehouse.silver.snapshot_checks import (
    NEW_UNIT_DAYS,
    Baseline,
    check_file,
    count_registrations,
)


def check_side_file(
    lake: Lake, contract: Contract, snapshot: str, baseline: Baseline | None
) -> list[RuleResult]:
    """There are no results for a file that has been accepted before."""
    accepted = baseline.side_snapshots.get(contract.source) if baseline else None
    if accepted == snapshot:
        return []
    stored, date = StoredSnapshots(lake, contract), date_of(snapshot)
    guards = GuardChecks(contract, date, date_of(accepted or snapshot), f"{contract.source}:")
    results = check_file(lake, contract, snapshot, accepted) if accepted else []
    if contract.identifier and any(r.failed_rows for r in results if _is_of_leavers(r)):
        assert baseline and accepted
        earlier = baseline.earlier_side_snapshots.get(contract.source)
        results.append(guards.direction(*_count_reversals(stored, earlier, accepted, snapshot)))
    if contract.quality.registration_column:
        counts = count_registrations(stored.rows(snapshot), _registered(contract), date)
        results.append(guards.registrations(*counts))
    return results


def _is_of_leavers(result: RuleResult) -> bool:
    return guard_of(result.rule) == UNITS_LEFT.name


def _count_reversals(
    stored: StoredSnapshots, earlier: str | None, accepted: str, snapshot: str
) -> list[int]:
    """Count the accepted file's new units, those now gone, its leavers, and those now back."""
    assert stored.contract.identifier
    unit = F.col(column_name(stored.contract.identifier.column)).alias("unit")
    if earlier:
        before, candidates = stored.rows(earlier), stored.differing(earlier, accepted)
    else:
        # Every unit is new in a first file, so their own dates must tell.
        since = F.date_sub(F.lit(date_of(accepted)), NEW_UNIT_DAYS)
        is_new = (_registered(stored.contract) > since).eqNullSafe(True)
        before, candidates = (stored.rows(accepted).where(own) for own in (~is_new, is_new))
    files = {"before": before, "accepted": stored.rows(accepted), "now": stored.rows(snapshot)}
    marked = (rows.select(unit, F.lit(name).alias("file")) for name, rows in files.items())
    listed = reduce(DataFrame.unionByName, marked)
    if candidates is not None:
        # The small side first: Sail holds the left one in memory.
        listed = candidates.select(unit).distinct().join(listed, "unit")
    units = listed.groupBy("unit").agg(*(F.max(F.col("file") == f).alias(f) for f in files))
    was, stayed, is_now = map(F.col, files)
    kinds = (~was & stayed, ~was & stayed & ~is_now, was & ~stayed, was & ~stayed & is_now)
    counts = (F.count(F.when(kind, 1)).alias(f"n{n}") for n, kind in enumerate(kinds))
    return list(small_result(units.agg(*counts))[0].values())


def _registered(contract: Contract) -> Column:
    if not (column := contract.quality.registration_column):
        return F.lit(None).try_cast("date")
    return parse_date(F.col(column_name(column)), contract.layout.date_format)
