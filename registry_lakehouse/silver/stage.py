"""Load one snapshot into silver: stage it, check it, and only then merge it."""

import datetime as dt
import logging
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contracts
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.lake.ops import write_rows
from registry_lakehouse.lake.predicates import Value, matching
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.silver.affected import (
    Affected,
    Previous,
    can_be_cleaned_in_part,
    find_affected,
)
from registry_lakehouse.silver.first_load import stage_first_load
from registry_lakehouse.silver.history import CHANGES, History
from registry_lakehouse.silver.inputs import Inputs, canonical_rows
from registry_lakehouse.silver.quarantine import SplitRows, as_quarantine, split_rows
from registry_lakehouse.silver.rules import ERROR_BITS, RuleResult, evaluate_rules, explain
from registry_lakehouse.silver.side_file_checks import check_side_file
from registry_lakehouse.silver.snapshot_checks import (
    Baseline,
    check_registrations,
    check_snapshot,
    check_years,
)
from registry_lakehouse.silver.successions import stage_successions
from registry_lakehouse.silver.tables import (
    ACTIVITY_LABEL,
    QUALITY_RESULTS,
    QUARANTINE,
    WARNINGS,
    WORKPLACE,
)
from registry_lakehouse.silver.workplaces import stage_workplaces

log = logging.getLogger(__name__)


class QualityError(RefusedError):
    """A rule or guard stops the load. An operator may accept it all the same."""

    def __init__(self, results: Sequence[RuleResult]) -> None:
        super().__init__(explain(results))
        self.results = results


@dataclass(frozen=True)
class Loaded:
    current_rows: int
    # For the ledger.
    details: dict[str, Any]


def load_snapshot(
    history: History,
    contracts: Contracts,
    inputs: Inputs,
    baseline: Baseline | None = None,
    *,
    waive_rules: bool = False,
    unaccepted: Collection[str] = (),
    workplace_table: Table = WORKPLACE,
    previous: Previous | None = None,
) -> Loaded:
    """Check a snapshot and merge it. Waived rules still apply to `unaccepted` side sources.

    With `previous`, only the units that may have changed since are cleaned.
    """
    lake, contract = history.lake, inputs.contract
    with lake.staging() as staging:
        log.info("cleaning and checking %s of %s", contract.source, inputs.date)
        affected = find_affected(history, contracts, inputs, previous, staging)
        only = affected.records if affected else None
        canonical, first = canonical_rows(lake, contracts, inputs, only), None
        if baseline or contract.year_column or not history.takes_files():
            staged = staging.checkpoint(canonical)
        else:
            first = stage_first_load(history, canonical, staging)
            staged = first.sound.rows.unionByName(first.faulty)
        rows = split_rows(staged, staging, first.faulty if first else None)
        cleaned = sum(sum(tally.values()) for tally in rows.tallies.values())
        owners, unchanged = rows.valid, Counter[str]()
        if affected:
            rows = rows.with_others(inputs.date, affected.other_tally)
            owners = owners.unionByName(
                affected.others(history.current()), allowMissingColumns=True
            )
            unchanged = affected.other_counts
        results = evaluate_rules(contract, rows.tallies, rows.duplicates)
        rejected = as_quarantine(rows.rejected)
        if workplaces := stage_workplaces(lake, contracts, inputs, owners, staging):
            results += workplaces.results
            rejected = rejected.unionByName(as_quarantine(workplaces.rows.rejected))
        if successions := stage_successions(lake, contracts, inputs, staging):
            results += successions.results
        write_evidence = partial(_write_evidence, history, inputs.date, rejected)
        if all(bits & ERROR_BITS for tally in rows.tallies.values() for bits in tally):
            write_evidence(results, accepted=False)
            raise RefusedError(
                "It holds no usable row. See silver.quarantine, and land a corrected file."
            )

        if contract.year_column:
            merge = partial(_replay_years, history, rows, staging)
            results += check_years(contract, history, rows, inputs.date, baseline)
        else:
            among = affected.versions if affected else None
            difference = history.difference(rows.valid, rows.rejected, inputs.date, staging, among)
            merge = partial(history.merge, difference)
            results.append(check_registrations(contract, inputs.date, rows.valid, unchanged))
            if baseline:
                results += check_snapshot(contract, history, rows, difference, baseline, unchanged)
        for source, snapshot in inputs.side_snapshots.items():
            # First, since a wrong side file is the cause of what the register's rows then lack.
            results[:0] = check_side_file(lake, contracts[source], snapshot, baseline)
        aborting = [result for result in results if result.aborts]
        if waive_rules:
            aborting = [r for r in aborting if any(r.is_about(contracts[s]) for s in unaccepted)]
        if aborting:
            write_evidence(results, accepted=False)
            raise QualityError(aborting)

        log.info("merging %s of %s into history", contract.source, inputs.date)
        writes: list[Callable[[], Any]] = [
            partial(_write_labels, history, contracts, inputs, None if affected else staged),
            partial(_write_warnings, history, inputs, rows, affected),
            *([partial(workplaces.store, lake, workplace_table)] if workplaces else []),
            *([partial(successions.store, lake)] if successions else []),
        ]
        if first and not rows.duplicates:
            # Last, since it takes the staged files away.
            labels, *_ = run_concurrently(*writes)
            changes = first.merge()
        else:
            changes, labels, *_ = run_concurrently(merge, *writes)
        write_evidence(results, accepted=True)
        details = {kind: changes[kind] for kind in CHANGES} | {
            "cleaned": cleaned,
            "quarantined": rows.rejected_count,
            "labels": labels,
            "workplaces": workplaces.rows.valid_count if workplaces else 0,
            "quarantined_workplaces": workplaces.rows.rejected_count if workplaces else 0,
            "successions": successions.count if successions else 0,
            "side_files": dict(inputs.side_snapshots),
            "sizes": {str(date): rows.size(date) for date in rows.tallies},
        }
        return Loaded(history.current().count(), details)


def restate_snapshot(history: History, contracts: Contracts, inputs: Inputs) -> None:
    """Clean the newest accepted snapshot again, and correct the current versions in place."""
    with history.lake.staging() as staging:
        staged = staging.checkpoint(canonical_rows(history.lake, contracts, inputs))
        history.restate(split_rows(staged, staging).valid)


def replay_years(history: History, contracts: Contracts, inputs: Inputs) -> None:
    """Rebuild history from an accepted file of all years, and keep its quality results."""
    with history.lake.staging() as staging:
        staged = staging.checkpoint(canonical_rows(history.lake, contracts, inputs))
        _replay_years(history, split_rows(staged, staging), staging)


def _replay_years(history: History, rows: SplitRows, staging: Staging) -> Counter[str]:
    """Merge year by year beside the table, so that readers never see half a replay."""
    changes: Counter[str] = Counter()
    with history.lake.scratch(history.table) as scratch:
        replayed = History(history.lake, scratch, history.country, is_scratch=True)
        for date in sorted(rows.tallies):
            of_year = F.col("valid_from") == F.lit(date)
            valid, rejected = rows.valid.where(of_year), rows.rejected.where(of_year)
            changes += replayed.merge(replayed.difference(valid, rejected, date, staging))
        history.replace_with(replayed)
    return changes


def _write_evidence(
    history: History,
    date: dt.date,
    rejected: DataFrame,
    results: list[RuleResult],
    *,
    accepted: bool,
) -> None:
    """Store the quarantined rows and the rules' results."""
    # A blocked correction leaves the evidence of the load that still stands.
    snapshot: dict[str, Value] = {"country_code": history.country, "snapshot_date": date}
    load = snapshot | {"load_outcome": "done" if accepted else "blocked"}
    replaced = matching(**(snapshot if accepted else load))
    stamped = rejected.withColumns({k: F.lit(v) for k, v in load.items()})
    history.lake.replace(QUARANTINE, stamped, replaced)
    stored = [load | asdict(result) for result in results]
    write_rows(history.lake.root, QUALITY_RESULTS, stored, replacing=replaced)


def _write_warnings(
    history: History, inputs: Inputs, rows: SplitRows, affected: Affected | None
) -> None:
    if not can_be_cleaned_in_part(inputs.contract):
        return
    warned = rows.valid.where(F.col("broken") != 0).select("business_id", "broken")
    if affected:
        warned = warned.unionByName(affected.other_warnings.select(*warned.columns))
    load: dict[str, Value] = {"country_code": history.country, "snapshot_date": inputs.date}
    stamped = warned.withColumns({name: F.lit(value) for name, value in load.items()})
    history.lake.replace(WARNINGS, stamped, matching(**load))


def _write_labels(
    history: History, contracts: Contracts, inputs: Inputs, staged: DataFrame | None
) -> int:
    """`staged` is None unless it has all of the snapshot's rows."""
    contract = contracts.as_loaded(history.country, inputs.side_snapshots)
    if "activity_labels" not in contract.publishes:
        return 0
    if staged is None:
        # The engine works out only the few columns that are read.
        staged = canonical_rows(history.lake, contracts, inputs)
    labels = (
        staged.where(F.col("activity_label").isNotNull() & F.col("activity_code").isNotNull())
        .groupBy("country_code", "activity_scheme", "activity_code")
        .agg(F.max("activity_label").alias("activity_label"))
        .withColumn("snapshot_date", F.lit(inputs.date))
    )
    of_load = matching(country_code=history.country, snapshot_date=inputs.date)
    history.lake.replace(ACTIVITY_LABEL, labels, of_load)
    return history.lake.read(ACTIVITY_LABEL).where(of_load).count()
