"""Translate between Dagster's runs and the planner's tasks."""

import datetime as dt

import dagster as dg

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration.integrations import S3, list_landing
from registry_lakehouse.orchestration.partitions import partition_key
from registry_lakehouse.orchestration.supervision import UNATTENDED
from registry_lakehouse.planning.plan import Plan, Task
from registry_lakehouse.planning.planner import BACKFILL, Outcome, Run, retry_key
from registry_lakehouse.settings import Settings

COUNTRY_TAG = "dagster/partition/country"
_TASK_TAG = "registry_lakehouse/task"
_KEY_TAG = "registry_lakehouse/key"
_RETRY_KEY_TAG = "registry_lakehouse/retry_key"
# Longer than from one monthly catch-up to the next, which tries failed work again anyway.
_FAILURES_REMEMBERED = dt.timedelta(days=35)

_Status = dg.DagsterRunStatus
_ENDED = [_Status.SUCCESS, _Status.FAILURE, _Status.CANCELED]
UNFINISHED = dg.RunsFilter(statuses=[status for status in _Status if status not in _ENDED])


def fresh_plan(settings: Settings, s3: S3 | None = None) -> Plan:
    """Read the contracts from disk again, since a code server outlives edits to them."""
    load_contracts.cache_clear()
    return read_plan(settings, list_landing(settings, s3))


def run_request(task: Task, plan: Plan, **target: object) -> dg.RunRequest:
    tags = {_TASK_TAG: str(task), _KEY_TAG: task.key, _RETRY_KEY_TAG: retry_key(task, plan)}
    return dg.RunRequest(
        partition_key=partition_key(task.partition) if task.partition else None,
        tags=UNATTENDED | tags,
        **target,  # type: ignore[arg-type]
    )


def running_jobs(instance: dg.DagsterInstance) -> set[str]:
    return {run.job_name for run in instance.get_runs(UNFINISHED)}


def running_backfills(instance: dg.DagsterInstance) -> list[str]:
    recent = instance.get_backfills(limit=10)
    return [backfill.backfill_id for backfill in recent if backfill.status.name == "REQUESTED"]


def unfinished_runs(instance: dg.DagsterInstance) -> list[Run]:
    return [_as_run(record, instance) for record in instance.get_run_records(UNFINISHED)]


def recent_runs(instance: dg.DagsterInstance, now: dt.datetime) -> list[Run]:
    """The unfinished runs, the last day's, and older ones that did not succeed. Oldest first."""
    filters = (
        UNFINISHED,
        dg.RunsFilter(updated_after=now - dt.timedelta(days=1)),
        dg.RunsFilter(statuses=[_Status.FAILURE], updated_after=now - _FAILURES_REMEMBERED),
    )
    records = {r.storage_id: r for each in filters for r in instance.get_run_records(each)}
    runs = [
        _as_run(record, instance)
        for _, record in sorted(records.items())
        if _TASK_TAG in record.dagster_run.tags or not record.dagster_run.is_finished
    ]
    return runs + [Run(each, BACKFILL, "running", now) for each in running_backfills(instance)]


def _outcome(run: dg.DagsterRun, instance: dg.DagsterInstance) -> Outcome:
    if not run.is_finished:
        return "running"
    if run.is_success:
        return "succeeded"
    if not run.is_failure:
        return "cancelled"
    reason = run.tags.get("dagster/failure_reason")
    if reason == "UNEXPECTED_TERMINATION":
        return "interrupted"
    # A run that times out is first asked to cancel, and then marked as failed.
    cancelling = dg.DagsterEventType.RUN_CANCELING
    if reason == "STEP_FAILURE" or instance.all_logs(run.run_id, of_type=cancelling):
        return "failed"
    return "killed"


def _as_run(record: dg.RunRecord, instance: dg.DagsterInstance) -> Run:
    run, tags = record.dagster_run, record.dagster_run.tags
    return Run(
        run.run_id,
        tags.get(_TASK_TAG, run.job_name),
        _outcome(run, instance),
        record.update_timestamp.replace(tzinfo=dt.UTC),
        tags.get(COUNTRY_TAG),
        tags.get(_KEY_TAG),
        tags.get(_RETRY_KEY_TAG),
    )
