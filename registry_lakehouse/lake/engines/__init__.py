"""Where transforms run. Each engine is a module, imported only when it is chosen."""

from __future__ import annotations

import logging
import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import ENV_PREFIX, Settings

if TYPE_CHECKING:
    from registry_lakehouse.lake.lake import Lake

SESSION_CONF = {"spark.sql.ansi.enabled": "true", "spark.sql.session.timeZone": "UTC"}

# Apache Spark's defaults, which a server may have changed. Dates before 1582 depend on them.
SPARK_SESSION_CONF = SESSION_CONF | {
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
}


def open_lake(settings: Settings) -> Lake:
    """The lake on the chosen engine, which starts on first use and lasts for the process."""
    lake: Lake = _engine(settings).open_lake(settings)
    return lake


def start_for_server(settings: Settings) -> None:
    """Start the engine for a process that looks companies up until it is stopped."""
    engine = _engine(settings)
    (engine.start_for_server if settings.engine == "embedded" else engine.open_lake)(settings)


def _engine(settings: Settings) -> ModuleType:
    if settings.engine != "databricks" and find_spec("pysail") is None:
        raise LakehouseError(
            "This environment has only the databricks engine. Set "
            f"{ENV_PREFIX}ENGINE=databricks, or use a plain installation."
        )
    engine = import_module(f"{__name__}.{settings.engine}")
    # PySpark disables this log of stack traces, and Dagster's logging set-up enables it again.
    if "SPARK_CONNECT_LOG_LEVEL" not in os.environ:
        logging.getLogger("pyspark.sql.connect.logging").setLevel(logging.CRITICAL)
    return engine
