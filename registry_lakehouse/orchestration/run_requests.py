"""Which tasks to ask Dagster for, given what it is running and has already tried."""

import datetime as dt
from collections.abc import Sequence

import dagster as dg
from pydantic import SecretStr

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration.jobs import FETCH_JOB, GEOCODE_JOB
from registry_lakehouse.orchestration.partitions import partition_key
from registry_lakehouse.orchestration.supervision import UNATTENDED
from registry_lakehouse.planning.code_versions import digest
from registry_lakehouse.planning.plan import LINKS, SITE, STAGES, Partition, Plan, Task
from registry_lakehouse.settings import Settings

# Whatever its key says. This stops a loop in which every run puts its own task out of date.
MOST_RUNS_A_DAY = 10
# The site follows every country, but two lakes that share one would take turns without end.
_MOST_SHARED_RUNS_A_DAY = 100
LARGE_COUNTRY_ROWS = 2_000_000
_BETWEEN_PLACINGS = dt.timedelta(days=7)

_TASK_TAG = "registry_lakehouse/task"
_WORK_TAG = "registry_lakehouse/work"
_COUNTRY_TAG = "dagster/partition/country"

_Status = dg.DagsterRunStatus
_UNFINISHED = [s for s in _Status if s not in (_Status.SUCCESS, _Status.FAILURE, _Status.CANCELED)]


def fresh_plan(settings: Settings) -> Plan:
    """From the contracts on disk, as a run would see them. A code server outlives their edits."""
    load_contracts.cache_clear()
    return read_plan(settings)


def in_flight(instance: dg.DagsterInstance) -> Sequence[dg.DagsterRun]:
    return instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))


def is_fetching(runs: Sequence[dg.DagsterRun]) -> bool:
    return any(run.job_name == FETCH_JOB for run in runs)


def is_geocoding(runs: Sequence[dg.DagsterRun]) -> bool:
    return any(run.job_name == GEOCODE_JOB for run in runs)


def is_in_hand(task: Task, runs: Sequence[dg.DagsterRun]) -> bool:
    if task.partition:
        return any(run.tags.get(_COUNTRY_TAG) == task.partition.country for run in runs)
    return any(run.tags.get(_TASK_TAG) == str(task) for run in runs)


def ready_tasks(plan: Plan, instance: dg.DagsterInstance) -> list[Task]:
    """At most one a country. A task of no country goes alone, in its place in the order."""
    runs = [r for r in in_flight(instance) if _TASK_TAG in r.tags or _COUNTRY_TAG in r.tags]
    if any(_COUNTRY_TAG not in run.tags for run in runs):
        return []
    ready: list[Task] = []
    waiting: set[str] = set()
    # A sweep saves in pieces, and each would earn a run of its own.
    postponed = ["geocode"] if is_geocoding(in_flight(instance)) else []
    tasks = (t for t in plan.tasks() if t.stages[0] not in postponed and not _can_wait(t, plan))
    for task in tasks:
        if task.partition is None:
            if not _is_spent(task, plan.settings, instance):
                return ready if ready or runs else [task]
        elif LINKS in task.stages and (runs or any(LINKS not in t.stages for t in ready)):
            # Links read the other countries, so they wait for every load.
            return ready
        elif task.partition.country not in waiting and not is_in_hand(task, runs):
            is_spent = _is_spent(task, plan.settings, instance)
            if not is_spent:
                ready.append(task)
            # History is loaded in order, but a month's failed gold holds up no other month.
            if not is_spent or "silver" in task.stages:
                waiting.add(task.partition.country)
    return ready


def _can_wait(task: Task, plan: Plan) -> bool:
    """Each day's few geocoding results would otherwise rewrite a large country's gold daily."""
    if not task.partition or task.stages[0] != "geocode":
        return False
    load = plan.last_accepted_in(task.partition)
    if not load or (load.rows or 0) < LARGE_COUNTRY_ROWS:
        return False
    placed = plan.ledger.last(plan.month_step("geocode", task.partition, load))
    if not placed or placed.outcome != "done" or placed.sequence < load.sequence:
        return False
    assert placed.recorded_at
    return dt.datetime.now(dt.UTC) - placed.recorded_at < _BETWEEN_PLACINGS


def every_task(plan: Plan) -> list[Task]:
    """For asking all at once: links and site too, if only earlier tasks will make them due."""
    tasks, site = _with_coming_links(plan, plan.tasks()), plan.site_task()
    return [*tasks, site] if any(task.partition for task in tasks) and site not in tasks else tasks


def _with_coming_links(plan: Plan, tasks: list[Task]) -> list[Task]:
    loaded = {country: load.month for country, load in plan.newest_loads().items() if load.month}
    loading = {
        t.partition.country: t.partition.month for t in tasks if t.partition and t.stages == STAGES
    }
    months = {c: max(month, loaded.get(c, month)) for c, month in (loaded | loading).items()}
    is_any_new = len(months) > len(loaded)
    coming = [
        plan.links_task(Partition(months[country], country))
        for country in plan.linked_countries(months)
        if is_any_new or country in loading
    ]
    site = [task for task in tasks if SITE in task.stages]
    return [*(task for task in tasks if task not in coming + site), *coming, *site]


def run_request(task: Task, settings: Settings, **target: object) -> dg.RunRequest:
    return dg.RunRequest(
        partition_key=partition_key(task.partition) if task.partition else None,
        tags={**UNATTENDED, _TASK_TAG: str(task), _WORK_TAG: _work_key(task, settings)},
        **target,  # type: ignore[arg-type]
    )


def next_run_key(task: Task, settings: Settings, instance: dg.DagsterInstance) -> str:
    return f"{task} {_work_key(task, settings)} {len(_attempts(task, settings, instance)) + 1}"


def _work_key(task: Task, settings: Settings) -> str:
    """Changes with the task's inputs, and with any setting that could change how its run ends."""
    values = (
        value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in settings
        if not name.startswith(("alert_", "fetch_"))
    )
    return digest(task, task.key, *values)


def _attempts(
    task: Task, settings: Settings, instance: dg.DagsterInstance
) -> Sequence[dg.DagsterRun]:
    return instance.get_runs(dg.RunsFilter(tags={_WORK_TAG: _work_key(task, settings)}))


def _is_spent(task: Task, settings: Settings, instance: dg.DagsterInstance) -> bool:
    """A run that ended without a verdict on the work, as a killed one does, earns one more."""
    attempts = _attempts(task, settings, instance)
    if len(attempts) > 1 or any(_has_verdict(run, instance) for run in attempts):
        return True
    yesterday = dt.datetime.now(dt.UTC) - dt.timedelta(days=1)
    recent = dg.RunsFilter(tags={_TASK_TAG: str(task)}, created_after=yesterday)
    most = MOST_RUNS_A_DAY if task.partition else _MOST_SHARED_RUNS_A_DAY
    return instance.get_runs_count(recent) >= most


def _has_verdict(run: dg.DagsterRun, instance: dg.DagsterInstance) -> bool:
    # A run that times out is first asked to cancel, and then marked as failed.
    kinds = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_CANCELING}
    return run.status == _Status.CANCELED or bool(instance.all_logs(run.run_id, of_type=kinds))
