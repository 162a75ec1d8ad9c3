"""Make Dagster's record of the assets agree with the lake, whatever changed the lake.

A new instance knows of no load, and `land`, `restore`, `erase` and `maintain` start no run.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import dagster as dg

from registry_lakehouse.catalog import all_tables, silver_tables
from registry_lakehouse.geocode.tables import LOCATION
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.assets import bronze, geocode, gold, links, silver
from registry_lakehouse.orchestration.assets.landing import landing_key
from registry_lakehouse.orchestration.partitions import (
    COUNTRY_BY_MONTH,
    entry_of,
    landed_partitions,
    loaded_partitions,
    partition_key,
    sync_partitions,
)
from registry_lakehouse.orchestration.run_requests import UNFINISHED, running_backfills
from registry_lakehouse.planning.code_versions import digest
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.planning.steps import RESTORE, SITE, WITHDRAWAL, Partition
from registry_lakehouse.settings import Settings

# Dagster gives a sensor a minute. The next tick goes on from there.
_SECONDS_A_TICK = 30
_OPERATIONS = (RESTORE, WITHDRAWAL, "erasure")
_SEQUENCE = "ledger_sequence"
_RECENT = 1000

_Report = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation


@dataclass(frozen=True)
class _Result:
    """What one stage has written of one partition."""

    keys: Sequence[dg.AssetKey]
    partition: str | None
    # None where any materialisation will do.
    version: str | None
    events: Callable[[], Iterable[specs.Event]]


def reconcile_sensor(settings: Settings) -> dg.SensorDefinition:
    @dg.sensor(
        # On S3 every look at the lake is paid for.
        minimum_interval_seconds=30 if settings.is_local else 1800,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def reconcile_assets(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Shows in the UI what the lake holds, also after commands that start no run."""
        if _is_busy(context.instance):
            return dg.SkipReason("Waiting for runs and backfills to end.")
        plan = read_plan(settings)
        if (state := _state(context.instance, plan)) == context.cursor:
            return dg.SkipReason("Nothing has changed.")
        assert context.repository_def
        checks = context.repository_def.asset_graph.asset_check_keys
        deadline, count = time.monotonic() + _SECONDS_A_TICK, 0
        for count, _ in enumerate(reconcile(context.instance, plan, checks), 1):
            if time.monotonic() > deadline:
                return dg.SkipReason(f"Reported {count} results, and more are to come.")
        context.update_cursor(state)
        return dg.SkipReason(f"Reported {count} results.")

    return reconcile_assets


def _is_busy(instance: dg.DagsterInstance) -> bool:
    """Writers report their own work, and a backfill waits for events that a wipe would hide."""
    writers = [run for run in instance.get_runs(UNFINISHED) if run.run_op_concurrency]
    return bool(writers or running_backfills(instance))


def _state(instance: dg.DagsterInstance, plan: Plan) -> str:
    root = plan.settings.root_path
    tables = (open_table(table_path(root, table)) for table in all_tables(plan.contracts))
    return digest(
        *(table and table.version() for table in tables),
        *(snapshot.id for snapshots in plan.landed.values() for snapshot in snapshots),
        *instance.get_run_ids(limit=1),
    )


def reconcile(
    instance: dg.DagsterInstance, plan: Plan, checks: Iterable[dg.AssetCheckKey]
) -> Iterator[None]:
    """Report what the instance lacks, pausing after each result. Doing it again adds nothing."""
    reconciler = _Reconciler(instance, plan, checks)
    if withdrawn := reconciler.withdrawn_assets():
        if _is_busy(instance):
            return
        # Dagster's own storage cannot wipe one partition, so the others are reported again.
        instance.wipe_assets(withdrawn)
    sync_partitions(instance, plan, prune=True)
    for reports in reconciler.missing():
        for report in reports:
            instance.report_runless_asset_event(report)
        yield


class _Reconciler:
    def __init__(
        self, instance: dg.DagsterInstance, plan: Plan, checks: Iterable[dg.AssetCheckKey]
    ) -> None:
        self.instance, self.plan, self.checks = instance, plan, list(checks)
        self.results = list(_results(plan))
        self.table_metadata = cache(partial(specs.table_metadata, plan))
        self.silver = [specs.asset_key(table) for table in silver_tables(plan.contracts)]
        self.by_month = [*self.silver, geocode.LOCATION_KEY, *gold.TABLES, links.KEY]
        self.unfinished = {
            partition_key(Partition(entry.month, entry.country_code))
            for stage in ("silver", "geocode", "gold")
            for entry in plan.ledger.latest(stage)
            if entry.outcome in ("started", "failed", "blocked")
            and entry.month
            and entry.country_code
        }

    def withdrawn_assets(self) -> list[dg.AssetKey]:
        """The assets that show a partition which the lake does not have."""
        plan = self.plan
        loaded = set(map(partition_key, loaded_partitions(plan)))
        landed = set(map(partition_key, landed_partitions(plan)))
        found = {
            key
            for key in self.by_month
            if self._versions(key).keys() - loaded or self._failed(key) - landed
        }
        if not landed:
            found |= {check.asset_key for check in self._last_checks()}.intersection(self.by_month)
        held = {(key, result.partition) for result in self.results for key in result.keys}
        for key in (*map(landing_key, plan.contracts), *map(bronze.bronze_key, plan.contracts)):
            if any((key, partition) not in held for partition in self._versions(key)):
                found.add(key)
        return sorted(found)

    def missing(self) -> Iterator[Iterable[_Report]]:
        """Oldest first, since the UI's summary of an asset is its latest event."""
        notes = self._new_notes()
        for entry in notes:
            yield [_observation(entry)]
        yield from self._changed_tables()

        versions, failed = cache(self._versions), cache(self._failed)
        reported: set[dg.AssetKey] = set()
        newest = {key: result for result in self.results for key in result.keys}
        outdated = {key for key in newest if self._has_old_row_count(key)}
        outdated |= self._has_unrun_checks()
        if any(entry.stage == WITHDRAWAL for entry in notes):
            outdated |= {*self.silver, *geocode.GAZETTEER_KEYS}

        def is_missing(key: dg.AssetKey, result: _Result) -> bool:
            if result.partition in failed(key):
                return result.partition not in self.unfinished
            if newest[key] is result and (key in outdated or key in reported):
                return True
            shown = versions(key)
            return result.partition not in shown or result.version not in (
                None,
                shown[result.partition],
            )

        for result in self.results:
            if keys := {key for key in result.keys if is_missing(key, result)}:
                reported |= keys
                events = (event for event in result.events() if event.asset_key in keys)
                yield self._reports(events, result.partition)
        # Last, so that no other country's passed check hides a block.
        for check in self._standing_blocks():
            last = self._last_checks().get(check.asset_check_key)
            if not last or last.run_id or last.status.name != "FAILED":
                yield [check]

    def _standing_blocks(self) -> list[dg.AssetCheckEvaluation]:
        """The failed checks that keep the gazetteer or a country from its newest file."""
        plan = self.plan
        reports: list[_Report] = []
        for country in plan.contracts.countries:
            for snapshot in plan.snapshots(country)[-1:]:
                load = plan.ledger.last(plan.silver_step(snapshot))
                if load and load.outcome == "blocked":
                    partition = partition_key(Partition(snapshot.month, country))
                    reports += self._reports(silver.events(plan, load), partition)
        gazetteer = plan.ledger.last(plan.gazetteer_step())
        if gazetteer and gazetteer.outcome == "blocked":
            reports += self._reports(geocode.gazetteer_events(gazetteer), None)
        return [r for r in reports if isinstance(r, dg.AssetCheckEvaluation) and not r.passed]

    def _new_notes(self) -> list[Entry]:
        """The operators' commands and the blocked loads that silver/company has no event of."""
        ledger = self.plan.ledger
        notes = [e for e in ledger.entries if e.stage in _OPERATIONS and e.outcome == "done"]
        notes += [
            entry
            for stage in ("silver", "gazetteer")
            for entry in ledger.latest(stage)
            if entry.outcome == "blocked"
        ]
        seen = (_value(metadata, _SEQUENCE) for metadata in self._observed(silver.COMPANY))
        last = max(filter(None, seen), default=0)
        return sorted((e for e in notes if e.sequence > last), key=lambda entry: entry.sequence)

    def _changed_tables(self) -> Iterator[Iterable[_Report]]:
        """An event for each table with commits that no run has reported, such as a compaction."""
        for table in all_tables(self.plan.contracts):
            key = specs.asset_key(table)
            now = self.table_metadata(key)
            events = [self._latest(key), *self._observed(key)]
            seen = [v for e in events if (v := _value(e, specs.DELTA_VERSION)) is not None]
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

    def _versions(self, key: dg.AssetKey) -> dict[str | None, str | None]:
        """The data version of each materialised partition, or of the asset if it has none."""
        event = self.instance.get_latest_materialization_event(key)
        if not (event and (latest := event.asset_materialization)):
            return {}
        if latest.partition is None:
            return {None: (latest.tags or {}).get(specs.DATA_VERSION_TAG)}
        tags = self.instance.event_log_storage.get_latest_tags_by_partition(
            key, dg.DagsterEventType.ASSET_MATERIALIZATION, [specs.DATA_VERSION_TAG]
        )
        return {
            partition: tags.get(partition, {}).get(specs.DATA_VERSION_TAG)
            for partition in self.instance.get_materialized_partitions(key)
        }

    def _failed(self, key: dg.AssetKey) -> set[str]:
        if key not in self.by_month:
            return set()
        keys = COUNTRY_BY_MONTH.get_partition_keys(dynamic_partitions_store=self.instance)
        statuses = self.instance.get_status_by_partition(key, keys, COUNTRY_BY_MONTH) or {}
        return {p for p, status in statuses.items() if status == dg.AssetPartitionStatus.FAILED}

    def _last_checks(self) -> Mapping[dg.AssetCheckKey, Any]:
        storage = self.instance.event_log_storage
        return storage.get_latest_asset_check_execution_by_key(self.checks)

    def _has_unrun_checks(self) -> set[dg.AssetKey]:
        """The assets whose checks read as failed or skipped, though no step is unfinished."""
        runs = {
            key.asset_key: self.instance.get_run_by_id(record.run_id)
            for key, record in self._last_checks().items()
            if record.status.name == "PLANNED"
        }
        return {
            key
            for key, run in runs.items()
            if not run or run.tags.get("dagster/partition") not in self.unfinished
        }

    def _has_old_row_count(self, key: dg.AssetKey) -> bool:
        shown = _value(self._latest(key), specs.ROW_COUNT)
        return bool(shown != self.table_metadata(key).get(specs.ROW_COUNT))

    def _latest(self, key: dg.AssetKey) -> Any:
        event = self.instance.get_latest_materialization_event(key)
        return event and event.asset_materialization

    def _observed(self, key: dg.AssetKey) -> list[Any]:
        records = self.instance.fetch_observations(key, _RECENT).records
        return [record.asset_observation for record in records]


def _value(event: Any, label: str) -> Any:
    return event.metadata[label].value if event and label in event.metadata else None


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


def _results(plan: Plan) -> Iterator[_Result]:
    """All that the lake holds, upstream and oldest first."""
    for source, snapshots in plan.landed.items():
        for snapshot in snapshots[-1:]:
            facts = {"snapshot_date": str(snapshot.date), "bytes": snapshot.size}
            yield _single(landing_key(source), snapshot.id, facts)
        for month, entries in bronze.decoded(plan, source).items():
            result = bronze.materialised(entries)
            assert result.data_version
            version = result.data_version.value
            yield _Result([bronze.bronze_key(source)], month, version, partial(list, [result]))
    if entry := plan.gazetteer():
        events = partial(geocode.gazetteer_events, entry)
        yield _Result(geocode.GAZETTEER_KEYS, None, entry.fingerprint, events)
    stages = (
        ("silver", silver_tables(plan.contracts), partial(silver.events, plan)),
        ("geocode", [LOCATION], partial(geocode.events, plan)),
        ("gold", [each.table for each in gold.TABLES.values()], gold.events),
    )
    for partition in loaded_partitions(plan):
        key = partition_key(partition)
        for stage, tables, events_of in stages:
            if entry := entry_of(plan, stage, partition):
                keys = [specs.asset_key(table) for table in tables]
                yield _Result(keys, key, entry.fingerprint, partial(events_of, entry))
        if not links.has_links(plan, partition):
            yield _Result([links.KEY], key, None, partial(links.events, None))
        elif entry := links.standing(plan, partition):
            yield _Result([links.KEY], key, entry.fingerprint, partial(links.events, entry))
    for entry in plan.ledger.done(SITE, None):
        yield _single(dg.AssetKey(SITE), entry.fingerprint, {"release": entry.details["release"]})


def _single(key: dg.AssetKey, version: str, metadata: dict[str, Any]) -> _Result:
    result: specs.Event = dg.MaterializeResult(
        asset_key=key, metadata=metadata, data_version=dg.DataVersion(version)
    )
    return _Result([key], None, version, lambda: [result])
