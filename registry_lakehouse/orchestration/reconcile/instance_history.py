"""What a Dagster instance has recorded of the assets."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import dagster as dg

from registry_lakehouse.orchestration.partitions import COUNTRY_BY_MONTH
from registry_lakehouse.orchestration.specs import DATA_VERSION_TAG

_RECENT = 1000


@dataclass(frozen=True)
class InstanceHistory:
    instance: dg.DagsterInstance
    checks: Collection[dg.AssetCheckKey]

    def latest(self, key: dg.AssetKey) -> dg.AssetMaterialization | None:
        event = self.instance.get_latest_materialization_event(key)
        return event.asset_materialization if event else None

    def observations(self, key: dg.AssetKey) -> list[dg.AssetObservation | None]:
        records = self.instance.fetch_observations(key, _RECENT).records
        return [record.asset_observation for record in records]

    def versions(self, key: dg.AssetKey) -> dict[str | None, str | None]:
        """The data version of each materialised partition, or of the asset if it has none."""
        if not (latest := self.latest(key)):
            return {}
        if latest.partition is None:
            return {None: (latest.tags or {}).get(DATA_VERSION_TAG)}
        tags = self.instance.event_log_storage.get_latest_tags_by_partition(
            key, dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION_TAG]
        )
        return {
            partition: tags.get(partition, {}).get(DATA_VERSION_TAG)
            for partition in self.instance.get_materialized_partitions(key)
        }

    def failed(self, key: dg.AssetKey) -> set[str]:
        """The failed partitions of an asset that is partitioned by country and month."""
        keys = COUNTRY_BY_MONTH.get_partition_keys(dynamic_partitions_store=self.instance)
        statuses = self.instance.get_status_by_partition(key, keys, COUNTRY_BY_MONTH) or {}
        return {p for p, status in statuses.items() if status == dg.AssetPartitionStatus.FAILED}

    def last_checks(self) -> Mapping[dg.AssetCheckKey, Any]:
        storage = self.instance.event_log_storage
        return storage.get_latest_asset_check_execution_by_key(list(self.checks))

    def assets_without_verdict(self, except_in: Collection[str | None]) -> set[dg.AssetKey]:
        """The assets with a check that has no result, unless one of these partitions owes it."""
        last = self.last_checks()
        found = {key.asset_key for key in self.checks if key not in last}
        for key, record in last.items():
            if record.status.name == "PLANNED":
                run = self.instance.get_run_by_id(record.run_id)
                if not run or run.tags.get("dagster/partition") not in except_in:
                    found.add(key.asset_key)
        return found


def metadata_value(event: dg.AssetMaterialization | dg.AssetObservation | None, label: str) -> Any:
    return event.metadata[label].value if event and label in event.metadata else None
