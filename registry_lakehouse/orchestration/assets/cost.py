"""The cost report as an asset, and its schedule."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from registry_lakehouse.lake.ops_tables import COST_REPORT
from registry_lakehouse.operations.cost.estimator import fitted_estimator
from registry_lakehouse.operations.cost.report import collect_bills
from registry_lakehouse.orchestration import specs
from registry_lakehouse.orchestration.resources import Lakehouse
from registry_lakehouse.orchestration.supervision import TIMEOUT_TAG, UNATTENDED
from registry_lakehouse.settings import Settings


@dg.asset(
    key_prefix="ops",
    group_name="cost",
    kinds={"databricks", "deltalake"},
    metadata=specs.column_schema(COST_REPORT.columns),
    pool=specs.WRITER_POOL,
    io_manager_key="ops_tables",
)
def cost_report(
    context: dg.AssetExecutionContext, lakehouse: Lakehouse
) -> Iterator[dg.Output[Any]]:
    """What each run cost, from Databricks' billing tables."""
    with lakehouse.writing(context) as session:
        rows, entry = collect_bills(session)
        # The I/O manager appends the rows during the yield, so under the writer lock.
        yield dg.Output(
            rows, metadata={"new_rows": entry.rows, "new_dbus": float(entry.details["dbus"])}
        )
        session.record(entry)
        fit = fitted_estimator(session.plan.settings.root_path, session.plan.ledger).dbus
        fitted = {"runs_fitted": len(fit.points), "estimate_error": fit.error}
        context.log_event(dg.AssetObservation(context.asset_key, metadata=fitted))


def cost_schedule(settings: Settings) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name="report_costs_weekly",
        description="Appends new bills. Not daily, since reading them is billed too.",
        cron_schedule=settings.cost_schedule,
        job=dg.define_asset_job(
            "report_costs", [cost_report], tags={TIMEOUT_TAG: str(settings.run_timeout_seconds)}
        ),
        tags=UNATTENDED,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
