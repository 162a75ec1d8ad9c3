"""Find failures, cancelled and slow runs and stale sources, and send each alert once."""

import datetime as dt
import time
from collections.abc import Callable, Iterator

import dagster as dg
from pydantic import BaseModel

from registry_lakehouse.errors import describe
from registry_lakehouse.ingest.release_calendar import is_stale
from registry_lakehouse.orchestration.channels import Alert, DeliveryError, channels
from registry_lakehouse.orchestration.run_requests import COUNTRY_TAG, fresh_plan
from registry_lakehouse.orchestration.supervision import TIMEOUT_TAG
from registry_lakehouse.planning.planner import PAUSE_AFTER_CANCELLING
from registry_lakehouse.settings import ENV_PREFIX, Settings

SLOW_SHARE_OF_TIMEOUT = 0.75

# A run's end may be stored a little after the time that it carries.
_OVERLAP = dt.timedelta(minutes=10)
# Dagster gives a sensor a minute.
_SECONDS_PER_CHANNEL = 10

_Event, _Status = dg.DagsterEventType, dg.DagsterRunStatus


class _Cursor(BaseModel):
    """Runs that ended before `since` are dealt with. Of the rest, `sent` has each channel's."""

    since: dt.datetime
    sent: dict[str, set[tuple[str, str]]] = {}


def send_alerts(context: dg.SensorEvaluationContext, settings: Settings) -> str:
    now = dt.datetime.now(dt.UTC)
    cursor = _Cursor(since=now - _OVERLAP)
    if context.cursor:
        cursor = _Cursor.model_validate_json(context.cursor)
    alerts = [
        *_ended_runs(context.instance, cursor.since),
        *_slow_runs(context.instance, now),
        *_stale_sources(settings, now.date()),
    ]
    current = {(alert.kind, alert.about) for alert in alerts}

    def log(alert: Alert) -> None:
        context.log.warning(f"{alert.subject}. {alert.body}")

    sent, faults = {}, []
    for name, send in {"log": log, **channels(settings)}.items():
        sent[name] = cursor.sent.get(name, set()) & current
        try:
            _deliver(alerts, send, sent[name])
        except DeliveryError as error:
            context.log.error(str(error))
            faults.append(str(error))
    is_all_sent = all(keys == current for keys in sent.values())
    since = now - _OVERLAP if is_all_sent else cursor.since
    context.update_cursor(_Cursor(since=since, sent=sent).model_dump_json())
    return " ".join(faults) or ("No alert is waiting." if is_all_sent else "More are to be sent.")


def _deliver(
    alerts: list[Alert], send: Callable[[Alert], None], sent: set[tuple[str, str]]
) -> None:
    deadline = time.monotonic() + _SECONDS_PER_CHANNEL
    for alert in alerts:
        if (alert.kind, alert.about) not in sent and time.monotonic() < deadline:
            send(alert)
            sent.add((alert.kind, alert.about))


def _ended_runs(instance: dg.DagsterInstance, since: dt.datetime) -> Iterator[Alert]:
    ended = dg.RunsFilter(
        statuses=[_Status.FAILURE, _Status.SUCCESS, _Status.CANCELED], updated_after=since
    )
    for record in instance.get_run_records(ended, ascending=True):
        run = record.dagster_run
        checks = list(_failed_checks(instance, run))
        if run.status == _Status.FAILURE:
            body = "\n".join([*_causes(instance, run), *checks, f"Run {run.run_id}"])
            yield Alert("failure", run.run_id, f"{_name(run)} failed", body)
        elif run.status == _Status.CANCELED and COUNTRY_TAG in run.tags:
            yield Alert("cancelled", run.run_id, f"{_name(run)} was cancelled", _cancelled(run))
        elif checks:
            body = "\n".join([*checks, f"Run {run.run_id}"])
            yield Alert("failed_check", run.run_id, f"{_name(run)} failed a check", body)


def _cancelled(run: dg.DagsterRun) -> str:
    minutes = PAUSE_AFTER_CANCELLING // dt.timedelta(minutes=1)
    return (
        f"Work that is still due is requested again within {minutes} minutes, and the country's "
        f"later months wait for it. To keep it from running, stop the sensor `landing_changes`.\n"
        f"Run {run.run_id}"
    )


def _causes(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Iterator[str]:
    steps = instance.all_logs(run.run_id, of_type=_Event.STEP_FAILURE)
    for entry in steps:
        failure = entry.get_dagster_event().step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            yield f"{entry.step_key}: {failure.user_failure_data.description}"
        elif failure.error:
            # An engine's own message may quote a register's values, and this leaves the machine.
            kind = (failure.error.cause or failure.error).cls_name
            yield f"{entry.step_key}: {kind}. The run's log has the details."
    for entry in instance.all_logs(run.run_id, of_type=_Event.RUN_FAILURE)[:1]:
        yield entry.message.strip().partition("\n")[0]


def _failed_checks(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Iterator[str]:
    for entry in instance.all_logs(run.run_id, of_type=_Event.ASSET_CHECK_EVALUATION):
        check = entry.get_dagster_event().asset_check_evaluation_data
        if not check.passed:
            failed = f"{'.'.join(check.asset_key.path)} failed the check {check.check_name}."
            yield f"{failed} {check.description or ''}".strip()


def _slow_runs(instance: dg.DagsterInstance, now: dt.datetime) -> Iterator[Alert]:
    for record in instance.get_run_records(dg.RunsFilter(statuses=[_Status.STARTED])):
        run = record.dagster_run
        limit = run.tags.get(TIMEOUT_TAG, "")
        seconds = now.timestamp() - (record.start_time or now.timestamp())
        if limit.isdecimal() and 0 < int(limit) * SLOW_SHARE_OF_TIMEOUT < seconds:
            body = (
                f"It has run for {seconds / 60:.0f} minutes and will be stopped at "
                f"{int(limit) / 60:.0f}. If that is too soon, raise "
                f"{ENV_PREFIX}RUN_TIMEOUT_SECONDS.\nRun {run.run_id}"
            )
            yield Alert("slow_run", run.run_id, f"{_name(run)} is slow", body)


def _stale_sources(settings: Settings, today: dt.date) -> Iterator[Alert]:
    try:
        plan = fresh_plan(settings)
        if plan.is_synthetic:
            return
    except Exception as error:
        # The other sensors fail on this too, and no run would ever show it.
        yield Alert(
            "failure", "lake", f"The lake at {settings.root} is unreadable", describe(error)
        )
        return
    for source, snapshots in plan.landed.items():
        if is_stale(plan.contracts[source], snapshots, today):
            body = (
                f"Its newest snapshot is of {snapshots[-1].date}, older than its contract allows. "
                f"`registry-lakehouse fetch {source}` shows what the publisher has."
            )
            yield Alert("stale_source", f"{source} {snapshots[-1].id}", f"{source} is stale", body)


def _name(run: dg.DagsterRun) -> str:
    return f"{run.job_name} {run.tags.get('dagster/partition', '').replace('|', ' ')}".strip()
