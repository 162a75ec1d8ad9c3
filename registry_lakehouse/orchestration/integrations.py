"""The resources from `dagster-aws` and `dagster-deltalake`.

Each takes up to a second to import, so only a lake that uses it imports it.
"""

from typing import Any, Protocol

import dagster as dg

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.ingest.snapshots import Snapshot, snapshots_from_listing
from registry_lakehouse.settings import Settings


class S3(Protocol):
    """An `S3Resource`."""

    def get_client(self) -> Any: ...


class Lambdas(Protocol):
    """A `LambdaClient`."""

    def invoke(self, context: Any, function: str, event: dict[str, Any]) -> Any: ...


def integration_resources(settings: Settings) -> dict[str, Any]:
    """`s3` and `lambdas` are None where the settings name no bucket or no function."""
    resources: dict[str, Any] = dict.fromkeys(
        ("s3", "lambdas"), dg.ResourceDefinition.none_resource()
    )
    if not settings.is_local or (settings.site or "").startswith("s3://"):
        from dagster_aws.s3 import S3Resource

        resources["s3"] = S3Resource()
    if settings.fetch_function or settings.geocode_function:
        from registry_lakehouse.orchestration.lambda_client import LambdaClient

        resources["lambdas"] = LambdaClient()
    if settings.engine == "databricks":
        from registry_lakehouse.orchestration.ops_io_manager import ops_io_manager

        resources["ops_tables"] = ops_io_manager(settings)
    return resources


def list_landing(settings: Settings, s3: S3 | None) -> dict[str, list[Snapshot]] | None:
    """Every source's snapshots from one listing of the bucket, or None for a local lake."""
    if s3 is None or settings.is_local:
        return None
    from dagster_aws.s3.sensor import get_objects

    bucket, _, prefix = (settings.root_path / "landing").path.partition("/")
    objects = get_objects(bucket, f"{prefix}/", client=s3.get_client())
    etags = {f"{bucket}/{found['Key']}": str(found["ETag"]) for found in objects}
    return snapshots_from_listing(settings.root_path, load_contracts(settings.contracts), etags)
