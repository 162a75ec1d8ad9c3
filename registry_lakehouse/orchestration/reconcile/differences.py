"""Compare what the lake holds with what the instance has recorded."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

import dagster as dg

from registry_lakehouse.catalog import all_tables, silver_tables
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets import bronze, geocode, gold, links, silver
from registry_lakehouse.orchestration.assets.landing import landing_key
from registry_lakehouse.orchestration.partitions import (
    landed_partitions,
    loaded_partitions,
    partition_key,
)
from registry_lakehouse.orchestration.reconcile import lake_results
from registry_lakehouse.orchestration.reconcile.instance_history import (
    InstanceHistory,
    metadata_value,
)
from registry_lakehouse.orchestration.reconcile.lake_results import Result
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.planning.steps import WITHDRAWAL

_SEQUENCE = "ledger_sequence"

_Report = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation


class Differences:
    def __init__(self, history: InstanceHistory, plan: Plan) -> None:
        self.history, self.plan = history, plan
        self.results = list(lake_results.results(plan))
        self.table_metadata = cache(partial(specs.table_metadata, plan))
        self.silver = [specs.asset_key(table) for table in silver_tables(plan.contracts)]
        self.by_month = [*self.silver, geocode.LOCATION_KEY, *gold.TABLES, links.KEY]

    def withdrawn_assets(self) -> list[dg.AssetKey]:
        """The assets that show a partition which the lake does not have."""
        plan = self.plan
        loaded = set(map(partition_key, loaded_partitions(plan)))
        landed = set(map(partition_key, landed_partitions(plan)))
        found = {
            key
            for key in self.by_month
            if self.history.versions(key).keys() - loaded or self._failed(key) - landed
        }
        if not landed:
            found |= {check.asset_key for check in self.history.last_checks()} & {*self.by_month}
        held = {(key, result.partition) for result in self.results for key in result.keys}
        for key in (*map(landing_key, plan.contracts), *map(bronze.bronze_key, plan.contracts)):
            if any((key, partition) not in held for partition in self.history.versions(key)):
                found.add(key)
        return sorted(found)

    def missing(self) -> Iterator[Iterable[_Report]]:
        """What the instance lacks. Oldest first, since the UI shows an asset's last event."""
        notes, unfinished = self._new_notes(), lake_results.unfinished(self.plan)
        for entry in notes:
            yield [_observation(entry)]
        yield from self._changed_tables()

        versions, failed = cache(self.history.versions), cache(self._failed)
        reported: set[dg.AssetKey] = set()
        newest = {key: result for result in self.results for key in result.keys}
        outdated = {key for key in newest if self._has_old_row_count(key)}
        outdated |= self.history.assets_without_verdict(except_in=unfinished)
        if any(entry.stage == WITHDRAWAL for entry in notes):
            outdated |= {*self.silver, *geocode.GAZETTEER_KEYS}

        def is_missing(key: dg.AssetKey, result: Result) -> bool:
            if result.partition in failed(key):
                return result.partition not in unfinished
            if newest[key] is result and (key in outdated or key in reported):
                return True
            if result.partition not in versions(key):
                return True
            return result.version not in (None, versions(key)[result.partition])

        for result in self.results:
            if keys := {key for key in result.keys if is_missing(key, result)}:
                reported |= keys
                events = (event for event in result.events() if event.asset_key in keys)
                yield self._reports(events, result.partition)
        # Last, so that no other country's passed check hides a block.
        for blocked, partition in lake_results.standing_blocks(self.plan):
            for check in self._reports(blocked, partition):
                if isinstance(check, dg.AssetCheckEvaluation) and not check.passed:
                    last = self.history.last_checks().get(check.asset_check_key)
                    if not last or last.run_id or last.status.name != "FAILED":
                        yield [check]

    def _new_notes(self) -> list[Entry]:
        """The notable entries that silver/company has no event of."""
        seen = (metadata_value(e, _SEQUENCE) for e in self.history.observations(silver.COMPANY))
        last = max(filter(None, seen), default=0)
        return [e for e in lake_results.notable_entries(self.plan) if e.sequence > last]

    def _changed_tables(self) -> Iterator[Iterable[_Report]]:
        """An event for each table with commits that no run has reported, such as a compaction."""
        for table in all_tables(self.plan.contracts):
            key = specs.asset_key(table)
            now = self.table_metadata(key)
            events = [self.history.latest(key), *self.history.observations(key)]
            seen = [v for e in events if (v := metadata_value(e, specs.DELTA_VERSION)) is not None]
            version = now.get(specs.DELTA_VERSION)
            if version is None or version in seen:
                continue
            if seen and (stored := open_table(table_path(self.plan.settings.root_path, table))):
                commits = stored.history(max(version - max(seen), 1))
                operations = ", ".join(sorted({commit["operation"] for commit in commits}))
                now = now | {"operations": operations}
            # No step has an `ops` table as its output, so a commit is its materialisation.
            if table.layer == "ops":
                yield [dg.AssetMaterialization(key, metadata=now)]
            elif seen:
                yield [dg.AssetObservation(key, metadata=now)]

    def _reports(self, events: Iterable[specs.Event], partition: str | None) -> Iterator[_Report]:
        for event in events:
            assert event.asset_key
            if isinstance(event, dg.AssetCheckResult):
                yield dg.AssetCheckEvaluation(
                    asset_key=event.asset_key,
                    check_name=str(event.check_name),
                    passed=event.passed,
                    metadata=specs.of_partition(event, partition).metadata,
                    severity=event.severity,
                    description=event.description,
                )
            else:
                whole_table = self.table_metadata(event.asset_key)
                yield specs.as_materialization(event, partition, whole_table)

    def _failed(self, key: dg.AssetKey) -> set[str]:
        return self.history.failed(key) if key in self.by_month else set()

    def _has_old_row_count(self, key: dg.AssetKey) -> bool:
        shown = metadata_value(self.history.latest(key), specs.ROW_COUNT)
        return bool(shown != self.table_metadata(key).get(specs.ROW_COUNT))


def _observation(entry: Entry) -> dg.AssetObservation:
    facts = {
        "event": entry.stage if entry.outcome == "done" else f"{entry.stage} blocked",
        "country": entry.country_code,
        "snapshot_date": entry.snapshot_date and str(entry.snapshot_date),
        "message": entry.message,
        "recorded_at": f"{entry.recorded_at:%Y-%m-%d %H:%M} UTC",
        _SEQUENCE: entry.sequence,
    }
    return dg.AssetObservation(silver.COMPANY, metadata={k: v for k, v in facts.items() if v})
