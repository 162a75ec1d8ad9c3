"""Creating tables through the engine, for what `deltalake` cannot: clustering and catalogs."""

import re
import time

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from registry_lakehouse.lake.delta import table_properties
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.tables import Column, Table

_CONCURRENT_CREATE_SECONDS = 5
_IS_MISSING = re.compile(r"TABLE_OR_VIEW_NOT_FOUND|DELTA_MISSING_DELTA_TABLE|PATH_DOES_NOT_EXIST")


def quoted(*names: str) -> str:
    """Quote a dotted name, since a part such as `location` can be a keyword."""
    return ".".join(f"`{name.replace('`', '``')}`" for name in names)


def string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"


def ensure_table(spark: SparkSession, name: str, table: Table, *, clustered: bool) -> None:
    """Create the table, or add the declared columns and constraints that it lacks."""
    stored = _stored_properties(spark, name)
    if stored is None:
        try:
            spark.sql(_create_statement(name, table, clustered))
            return
        except PySparkException:
            # Another process may be creating it too, and need a moment to finish.
            time.sleep(_CONCURRENT_CREATE_SECONDS)
            if (stored := _stored_properties(spark, name)) is None:
                raise
    present = {column.lower() for column in spark.sql(f"SELECT * FROM {name}").columns}
    if missing := [_column(c) for c in table.columns if c.name.lower() not in present]:
        spark.sql(f"ALTER TABLE {name} ADD COLUMNS ({', '.join(missing)})")
    for constraint, sql in table.constraints.items():
        found = stored.get(f"delta.constraints.{constraint}")
        if found is not None and _without_spaces(found) == _without_spaces(sql):
            continue
        spark.sql(f"ALTER TABLE {name} DROP CONSTRAINT IF EXISTS {quoted(constraint)}")
        spark.sql(f"ALTER TABLE {name} ADD CONSTRAINT {constraint} CHECK ({sql})")


def _stored_properties(spark: SparkSession, name: str) -> dict[str, str] | None:
    try:
        # Spark Connect may report a missing table only when rows are fetched.
        found = small_result(spark.sql(f"SHOW TBLPROPERTIES {name}"))
    except PySparkException as error:
        if _IS_MISSING.search(str(error)):
            return None
        raise
    return {row["key"]: row["value"] for row in found} or None


def _create_statement(name: str, table: Table, clustered: bool) -> str:
    # Constraints are part of the first commit, so no crash can leave a table without them.
    properties = table_properties(table)
    layout = ""
    if clustered and table.cluster_by:
        layout = f"CLUSTER BY ({', '.join(map(quoted, table.cluster_by))})"
        # Files are then skipped by statistics alone. These columns hold codes, never names.
        properties.pop("delta.dataSkippingNumIndexedCols", None)
        properties["delta.dataSkippingStatsColumns"] = ",".join(
            dict.fromkeys([*table.cluster_by, *table.statistics_columns])
        )
        properties["delta.enableChangeDataFeed"] = "true"
    elif table.partition_by:
        layout = f"PARTITIONED BY ({', '.join(map(quoted, table.partition_by))})"
    listed = ", ".join(f"{string(key)} = {string(value)}" for key, value in properties.items())
    return (
        f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(map(_column, table.columns))}) "
        f"USING delta {layout} COMMENT {string(table.description)} TBLPROPERTIES ({listed})"
    )


def _column(column: Column) -> str:
    comment = f" COMMENT {string(column.description)}" if column.description else ""
    return f"{quoted(column.name)} {column.type}{comment}"


def _without_spaces(sql: str) -> str:
    """Delta stores an added constraint with a space between all tokens."""
    return "".join(sql.split())
