"""The I/O manager that appends an asset's rows to the `ops` table of its name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import dagster as dg
from dagster_deltalake import (
    DeltaLakeIOManager,
    DeltaLakePyArrowTypeHandler,
    LocalConfig,
    S3Config,
    WriteMode,
)

from registry_lakehouse.lake.locks import check_held
from registry_lakehouse.lake.s3 import s3_access
from registry_lakehouse.settings import Settings


class _Handler(DeltaLakePyArrowTypeHandler):
    def handle_output(
        self, context: dg.OutputContext, table_slice: Any, obj: Any, connection: Any
    ) -> None:
        # Keys in the manager's configuration would expire, and the UI would show them.
        if connection.table_uri.startswith("s3://"):
            connection = replace(connection, storage_options=s3_access().storage_options)
        # The library cannot read deltalake 1.7's file statistics, and would warn on every run.
        context.log.addFilter(lambda record: "computing table stats" not in record.getMessage())
        check_held()
        super().handle_output(context, table_slice, obj, connection)


class OpsIOManager(DeltaLakeIOManager):
    @staticmethod
    def type_handlers() -> Sequence[_Handler]:
        return [_Handler()]


def ops_io_manager(settings: Settings) -> OpsIOManager:
    storage = LocalConfig() if settings.is_local else S3Config()
    return OpsIOManager(
        root_uri=settings.root, schema="ops", mode=WriteMode.append, storage_options=storage
    )
