"""A real Dagster instance, read through the GraphQL API as the UI reads it."""

import datetime as dt
from functools import cached_property

import dagster as dg

from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.orchestration.partitions import add_partitions, partition_key
from registry_lakehouse.planning.steps import Partition

ASSETS = """
query ($keys: [AssetKeyInput!]) { assetNodes(assetKeys: $keys) {
  assetKey { path }
  partitionStats { numPartitions numMaterialized numFailed }
  partitionKeysByDimension { name partitionKeys }
  assetMaterializations(limit: 1) { partition metadataEntries { ...entry } }
  assetObservations { metadataEntries { ...entry } }
  assetChecksOrError { ... on AssetChecks { checks {
    name blocking description
    executionForLatestMaterialization { status evaluation { description } }
  } } }
} }
fragment entry on MetadataEntry {
  label ... on IntMetadataEntry { intValue } ... on TextMetadataEntry { text }
}
"""


def _metadata(event):
    return {e["label"]: e.get("intValue", e.get("text")) for e in event["metadataEntries"]}


class AssetPage:
    def __init__(self, node):
        stats = node["partitionStats"]
        # Materialised, failed and all partitions.
        self.partitions = stats and tuple(
            stats[name] for name in ("numMaterialized", "numFailed", "numPartitions")
        )
        self.keys = {d["name"]: d["partitionKeys"] for d in node["partitionKeysByDimension"]}
        self.latest = next(map(_metadata, node["assetMaterializations"]), None)
        self.observations = [_metadata(event) for event in node["assetObservations"]]
        self.checks = {check["name"]: check for check in node["assetChecksOrError"]["checks"]}
        self.check_statuses = {
            name: (check["executionForLatestMaterialization"] or {}).get("status")
            for name, check in self.checks.items()
        }


class Operator:
    """What someone does and sees in the UI. The test stands in for the daemon."""

    def __init__(self, settings, instance):
        self.settings, self.instance = settings, instance
        self.definitions = build_definitions(settings)
        self._cursor = None

    def materialise(self, month, *assets, job="load_partition", country="EE", tags=None):
        add_partitions(self.instance, read_plan(self.settings))
        return self.definitions.resolve_job_def(job).execute_in_process(
            instance=self.instance,
            partition_key=partition_key(Partition(dt.date(2026, month, 1), country)),
            asset_selection=[dg.AssetKey.from_user_string(key) for key in assets] or None,
            raise_on_error=False,
            tags=tags,
        )

    def execute_checks(self, asset):
        """As the Checks tab does: with no asset selected, and no partition."""
        key = dg.AssetKey.from_user_string(asset)
        checks = self.definitions.resolve_asset_graph().get(key).check_keys
        job = self.definitions.resolve_implicit_global_asset_job_def()
        subset = job.get_subset(asset_selection=set(), asset_check_selection=checks)
        return subset.execute_in_process(instance=self.instance, raise_on_error=False)

    def reconcile(self, *, afresh=False):
        """One tick of the sensor. Gives its message."""
        cursor = None if afresh else self._cursor
        context = dg.build_sensor_context(self.instance, cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("reconcile_assets").evaluate_tick(context)
        self._cursor = tick.cursor
        return tick.skip_message

    def pages(self, *assets):
        from dagster_graphql.test.utils import execute_dagster_graphql

        keys = [{"path": asset.split("/")} for asset in assets] or None
        with self._workspace.create_request_context() as context:
            nodes = execute_dagster_graphql(context, ASSETS, {"keys": keys}).data["assetNodes"]
        return {"/".join(node["assetKey"]["path"]): AssetPage(node) for node in nodes}

    @cached_property
    def _workspace(self):
        """As the webserver's, but in this process. Dagster has no public way to make one."""
        from dagster._core.remote_origin import InProcessCodeLocationOrigin
        from dagster._core.remote_representation.grpc_server_registry import GrpcServerRegistry
        from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
        from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
        from dagster._core.workspace.context import WorkspaceProcessContext
        from dagster._grpc.constants import GrpcServerCommand

        module = LoadableTargetOrigin(module_name="registry_lakehouse.definitions")
        target = InProcessTestWorkspaceLoadTarget(InProcessCodeLocationOrigin(module))
        unused = GrpcServerRegistry(None, GrpcServerCommand.API_GRPC, 60, 60, False)
        return WorkspaceProcessContext(self.instance, target, grpc_server_registry=unused)

    def page(self, asset):
        return self.pages(asset)[asset]


def materialised(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def failed_checks(result):
    return {
        check.check_name: check
        for check in result.get_asset_check_evaluations()
        if not check.passed
    }


def failure(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.user_failure_data.description
