"""The sensor that reports the differences, at times when no run is reporting its own work."""

import time

import dagster as dg

from registry_lakehouse.catalog import all_tables
from registry_lakehouse.lake.delta import open_table, table_path
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration.partitions import replace_partitions
from registry_lakehouse.orchestration.reconcile.differences import Differences
from registry_lakehouse.orchestration.reconcile.instance_history import InstanceHistory
from registry_lakehouse.orchestration.run_requests import UNFINISHED, running_backfills
from registry_lakehouse.planning.code_versions import digest
from registry_lakehouse.planning.plan import Plan
from registry_lakehouse.settings import Settings

# Dagster gives a sensor a minute. The next tick goes on from there.
_SECONDS_A_TICK = 30
_WAITING = "Waiting for runs and backfills to end."


def reconcile_sensor(settings: Settings) -> dg.SensorDefinition:
    @dg.sensor(
        # On S3 every look at the lake is paid for.
        minimum_interval_seconds=30 if settings.is_local else 1800,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def reconcile_assets(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Shows in the UI what the lake holds, also after commands that start no run."""
        return dg.SkipReason(_reconcile(context, settings))

    return reconcile_assets


def _reconcile(context: dg.SensorEvaluationContext, settings: Settings) -> str:
    instance, deadline = context.instance, time.monotonic() + _SECONDS_A_TICK
    last_run = instance.get_run_ids(limit=1)
    if _is_busy(instance):
        return _WAITING
    plan = read_plan(settings)
    if (state := digest(*last_run, _lake_state(plan))) == context.cursor:
        return "Nothing has changed."
    assert context.repository_def
    history = InstanceHistory(instance, context.repository_def.asset_graph.asset_check_keys)
    differences = Differences(history, plan)
    withdrawn = differences.withdrawn_assets()
    # A run that has started meanwhile knows more than the plan does.
    if instance.get_run_ids(limit=1) != last_run or running_backfills(instance):
        return _WAITING
    # Dagster's own storage cannot wipe one partition, so the others are reported again.
    instance.wipe_assets(withdrawn)
    replace_partitions(instance, plan)
    count = 0
    for count, reports in enumerate(differences.missing(), 1):
        if instance.get_run_ids(limit=1) != last_run:
            return _WAITING
        for report in reports:
            instance.report_runless_asset_event(report)
        if time.monotonic() > deadline:
            return f"Reported {count} results, and more are to come."
    context.update_cursor(state)
    return f"Reported {count} results."


def _is_busy(instance: dg.DagsterInstance) -> bool:
    """Writers report their own work, and a backfill waits for events that a wipe would hide."""
    writers = [run for run in instance.get_runs(UNFINISHED) if run.run_op_concurrency]
    return bool(writers or running_backfills(instance))


def _lake_state(plan: Plan) -> str:
    root = plan.settings.root_path
    tables = (open_table(table_path(root, table)) for table in all_tables(plan.contracts))
    return digest(
        # The ledger's table may already be ahead of the plan.
        len(plan.ledger.entries),
        *(table and table.version() for table in tables),
        *(snapshot.id for snapshots in plan.landed.values() for snapshot in snapshots),
    )
