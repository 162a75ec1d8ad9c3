"""The one resource: which lake, and where its transforms run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import dagster as dg

from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.writer_lock import writer_lock
from registry_lakehouse.logs import logging_to
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.orchestration.supervision import supervised
from registry_lakehouse.settings import Settings
from registry_lakehouse.write_session import WriteSession


class Lakehouse(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The lake, with the settings that the code location was built with."""

    settings: dg.ResourceDependency[Settings]

    @contextmanager
    def writing(self, context: dg.AssetExecutionContext) -> Iterator[WriteSession]:
        with supervised(context, self.settings), logging_to(_RunLog(context)):
            start_engine(self.settings)
            with writing(self.settings, context.run.run_id) as session:
                yield session


@cache
def start_engine(settings: Settings) -> None:
    """Start Spark or reach the server before a step is recorded, and before a layout is chosen."""
    if settings.engine == "embedded":
        return
    with writer_lock(settings):
        if settings.engine == "spark" and not settings.spark_remote:
            from dagster_pyspark import LazyPySparkResource

            from registry_lakehouse.lake.engines.local_spark import local_session

            local_session(settings, lambda c: LazyPySparkResource(spark_config=c).spark_session)
        open_lake(settings).check_engine()


class _RunLog(logging.Handler):
    """Stages know nothing of Dagster, so their progress reaches the run's log this way."""

    def __init__(self, context: dg.AssetExecutionContext) -> None:
        super().__init__()
        self._context = context

    def emit(self, record: logging.LogRecord) -> None:
        self._context.log.log(record.levelno, record.getMessage())
