"""Databricks Connect: tables in Unity Catalog, and the root seen as a volume."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, DataFrameWriter, SparkSession
from upath import UPath

from registry_lakehouse.errors import LakehouseError, describe
from registry_lakehouse.lake import ddl
from registry_lakehouse.lake.engines import SESSION_CONF
from registry_lakehouse.lake.engines.remote import check_sees_root, keep_alive, wait_for_server
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.maintenance import vacuum_by_engine
from registry_lakehouse.lake.metadata import table_layout
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.staging import SCRATCH_PREFIX
from registry_lakehouse.lake.tables import LAYERS, Table
from registry_lakehouse.settings import ENV_PREFIX, Settings

_CATALOG_LAYERS = [layer for layer in LAYERS if layer != "ops"]
_SCRATCH_NAME = re.compile(rf"{SCRATCH_PREFIX}[0-9a-f]{{32}}")


class CatalogLake(Lake):
    """Managed tables at `<catalog>.<layer>.<table>`. Only `ops` stays under the root."""

    def __init__(self, spark: SparkSession, settings: Settings) -> None:
        super().__init__(spark, settings)
        self._layout = table_layout(settings)
        self._catalog = str(self._layout.catalog)

    def uri(self, path: UPath) -> str:
        volume = str(self.settings.databricks_volume).rstrip("/")
        return volume + path.as_posix().removeprefix(self.root.as_posix().rstrip("/"))

    def check_engine(self) -> None:
        check_sees_root(self, f"Set {ENV_PREFIX}DATABRICKS_VOLUME to the volume of {self.root}.")
        try:
            for layer in set(_CATALOG_LAYERS) - set(self._schemas()):
                self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {ddl.quoted(self._catalog, layer)}")
        except PySparkException as error:
            raise LakehouseError(
                f"Cannot use the catalog {self._catalog}. Check {ENV_PREFIX}DATABRICKS_CATALOG and "
                f"the grants USE CATALOG and CREATE SCHEMA. It said: {describe(error)}"
            ) from None

    def sql_name(self, table: Table) -> str:
        if table.layer == "ops":
            return super().sql_name(table)
        return ddl.quoted(self._catalog, table.layer, table.name)

    def read_stored(self, table: Table) -> DataFrame:
        if table.layer == "ops":
            return super().read_stored(table)
        return self.spark.read.table(self.sql_name(table))

    def needs_engine(self, table: Table) -> bool:
        return table.layer != "ops"

    def stored_tables(self) -> list[str]:
        managed = (f"{layer}.{name}" for layer in self._schemas() for name in self._tables(layer))
        return sorted(
            [name for name in managed if f".{SCRATCH_PREFIX}" not in name]
            + [name for name in super().stored_tables() if name.startswith("ops.")]
        )

    def resolve_names(self, query: str) -> str:
        from registry_lakehouse.lake.sql_names import with_engine_names

        def engine_name(layer: str, name: str) -> str:
            if layer == "ops":
                return self._by_path(self.root / layer / name)
            return ddl.quoted(self._catalog, layer, name)

        names = {name: engine_name(*name.split(".")) for name in self.stored_tables()}
        return with_engine_names(query, names)

    @contextmanager
    def scratch(self, table: Table) -> Iterator[Table]:
        # What a killed run left is in the catalog, where clearing the root does not reach.
        in_use = {ensured.name for ensured in self._ensured}
        for name in self._tables(table.layer):
            if _SCRATCH_NAME.fullmatch(name) and name not in in_use:
                self.drop(replace(table, name=name))
        with super().scratch(table) as scratch:
            yield scratch

    def drop(self, table: Table) -> None:
        if table.layer != "ops" and table.name in self._tables(table.layer):
            # For seven days UNDROP would bring back rows that may be erased or masked by then.
            self.execute(f"DELETE FROM {self.sql_name(table)}")
            vacuum_by_engine(self, self.sql_name(table), hours=0)
            self.execute(f"DROP TABLE {self.sql_name(table)}")
        super().drop(table)

    def _create_or_extend(self, table: Table) -> None:
        if table.layer == "ops":
            super()._create_or_extend(table)
        else:
            name = self.sql_name(table)
            ddl.ensure_table(self.spark, name, table, clustered=self._layout.clustered)

    def _save(self, table: Table, writer: DataFrameWriter) -> None:
        if table.layer == "ops":
            super()._save(table, writer)
        else:
            writer.saveAsTable(self.sql_name(table))

    def _schemas(self) -> list[str]:
        # The column's name differs between Databricks and Apache Spark.
        listing = self.spark.sql(f"SHOW SCHEMAS IN {ddl.quoted(self._catalog)}").toDF("name")
        return [row["name"] for row in small_result(listing) if row["name"] in _CATALOG_LAYERS]

    def _tables(self, layer: str) -> list[str]:
        listing = self.spark.sql(f"SHOW TABLES IN {ddl.quoted(self._catalog, layer)}")
        return [row["tableName"] for row in small_result(listing) if not row["isTemporary"]]


def open_lake(settings: Settings) -> Lake:
    if not settings.databricks_volume:
        raise LakehouseError(
            f"The databricks engine needs {ENV_PREFIX}DATABRICKS_VOLUME: the path, such as "
            f"/Volumes/registry/files/lake, at which Databricks sees {settings.root}."
        )
    table_layout(settings)
    url = settings.spark_remote.get_secret_value() if settings.spark_remote else None
    return CatalogLake(_session(url), settings)


@cache
def _session(url: str | None) -> SparkSession:
    try:
        from databricks.connect import DatabricksSession
        from databricks.sdk.core import Config
    except ImportError:
        raise LakehouseError(
            "The databricks engine has an environment of its own. Run `make install-databricks`, "
            "then use .venv-databricks/bin/registry-lakehouse."
        ) from None
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    if url:
        wait_for_server(url)
    try:
        if url:
            session: SparkSession = DatabricksSession.builder.remote(url).create()
        elif "DATABRICKS_RUNTIME_VERSION" in os.environ:
            # In a job, a new session would be other compute, with a bill of its own.
            session = DatabricksSession.builder.getOrCreate()
        else:
            config = Config()
            # Otherwise a wrong secret is retried as if the network were down.
            config.authenticate()
            if not config.cluster_id:
                config.serverless_compute_id = "auto"
            session = DatabricksSession.builder.sdkConfig(config).create()
        # Serverless lets a session set only a few properties. These are among them.
        for key, value in SESSION_CONF.items():
            session.conf.set(key, value)
    except Exception as error:  # The client raises bare Exceptions.
        raise LakehouseError(
            "Cannot connect to Databricks. Set DATABRICKS_CONFIG_PROFILE, or DATABRICKS_HOST, "
            f"DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET. It said: {describe(error)}"
        ) from None
    keep_alive(session)
    return session
