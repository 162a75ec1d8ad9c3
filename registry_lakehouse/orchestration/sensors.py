"""What the daemon watches: landing, killed runs, privacy, and what someone should hear of."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import dagster as dg

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.locks import LockError
from registry_lakehouse.lake.writer_lock import writer_lock
from registry_lakehouse.orchestration import run_requests
from registry_lakehouse.orchestration.alerts import send_alerts
from registry_lakehouse.orchestration.jobs import job_name
from registry_lakehouse.orchestration.maintenance import privacy_job
from registry_lakehouse.orchestration.supervision import UNATTENDED, was_killed
from registry_lakehouse.privacy import erasure_status
from registry_lakehouse.settings import Settings

_RUNNING = dg.DefaultSensorStatus.RUNNING


def build_sensors(settings: Settings, jobs: Sequence[Any]) -> list[dg.SensorDefinition]:
    # On S3 every look at the lake is paid for.
    interval = 15 if settings.is_local else 300

    @dg.sensor(jobs=jobs, minimum_interval_seconds=interval, default_status=_RUNNING)
    def landing_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Requests what is out of date, one month of a country at a time, oldest first."""
        return _request_changes(settings, context.instance)

    @dg.sensor(minimum_interval_seconds=15, default_status=_RUNNING)
    def killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Fails a run whose process has gone, which frees its place in the writers' pool."""
        return dg.SkipReason(f"Found {_fail_killed_runs(context.instance)} killed runs.")

    @dg.sensor(minimum_interval_seconds=max(interval, 60), default_status=_RUNNING)
    def alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Reports failures, failed checks, slow runs and stale sources, each once."""
        return dg.SkipReason(send_alerts(context, settings))

    @dg.sensor(
        job=privacy_job(settings), minimum_interval_seconds=20 * interval, default_status=_RUNNING
    )
    def privacy_deadlines(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Requests what erasures and opt-outs need when no load is coming to do it."""
        return _request_privacy_work(settings, context.instance)

    return [landing_changes, killed_runs, alerts, privacy_deadlines]


def _request_privacy_work(
    settings: Settings, instance: dg.DagsterInstance
) -> dg.RunRequest | dg.SkipReason:
    if run_requests.in_flight(instance):
        return dg.SkipReason("Waiting for other runs to end.")
    if not erasure_status.is_anything_due(run_requests.fresh_plan(settings)):
        return dg.SkipReason("Erasures and opt-outs need nothing.")
    # At most hourly, since a file that cannot be searched stays due until someone deletes it.
    return dg.RunRequest(f"{dt.datetime.now(dt.UTC):%Y-%m-%d %H}h", tags=UNATTENDED)


def _request_changes(settings: Settings, instance: dg.DagsterInstance) -> dg.SensorResult:
    # Otherwise a register would be loaded once without its side file and again with it.
    if run_requests.is_fetching(run_requests.in_flight(instance)):
        return dg.SensorResult(skip_reason="Waiting for a fetch to end.")
    tasks = run_requests.ready_tasks(run_requests.fresh_plan(settings), instance)
    if not tasks:
        return dg.SensorResult(skip_reason="Nothing is out of date, bar running or failed work.")
    try:
        # A command line holds the lock from its first task to its last, and may just have ended.
        with writer_lock(settings, wait_seconds=0):
            tasks = run_requests.ready_tasks(run_requests.fresh_plan(settings), instance)
    except LockError:
        return dg.SensorResult(skip_reason="Waiting for the process that is writing to the lake.")
    except LakehouseError:
        pass  # Its run will fail in the same way, and only a run's failure is reported.
    return dg.SensorResult(
        [
            run_requests.run_request(
                task,
                settings,
                job_name=job_name(task),
                run_key=run_requests.next_run_key(task, settings, instance),
            )
            for task in tasks
        ]
    )


def _fail_killed_runs(instance: dg.DagsterInstance) -> int:
    """Dagster's default launcher checks no worker's health, so they would stay started."""
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
    gone = {r.dagster_run.run_id for r in instance.get_run_records(started) if was_killed(r)}
    # Asked again, since a process also ends when its run does.
    killed = [run for run in instance.get_runs(started) if run.run_id in gone]
    for run in killed:
        instance.report_run_failed(run, "The run's process was killed, or its machine restarted.")
    return len(killed)
