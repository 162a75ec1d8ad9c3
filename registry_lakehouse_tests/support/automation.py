"""Sensors and schedules on a real Dagster instance, with the test in the daemon's place."""

import datetime as dt
import io
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import pytest

from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.planning.plan import LINKS, SITE
from registry_lakehouse.planning.planner import decide
from registry_lakehouse.publish.target import Target
from registry_lakehouse.settings import ENV_PREFIX, Settings
from registry_lakehouse_tests.support.publishers import stand_in_publishers

FIXTURES = Path(__file__).parents[2] / "fixtures"


def fixture_bytes(source):
    (path,) = (FIXTURES / source).glob("*/*")
    return path.read_bytes()


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr(zipfile.ZipInfo("data.txt"), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def record_as_done(plan, task):
    """The ledger entries of a run that went well, for tests of what is asked for next."""
    if SITE in task.stages:
        release = Target(plan.settings).release()
        plan.ledger.record(plan.site_step().ended("done", details={"release": release}))
        return
    if task.partition is None:
        plan.ledger.record(plan.gazetteer_step().ended("done"))
        return
    if LINKS in task.stages:
        step = plan.links_step(task.partition.country)
        plan.ledger.record(step.ended("done", details={"searched": []}))
        return
    if "silver" in task.stages:
        steps = map(plan.silver_step, plan.snapshots_in(task.partition))
        plan.ledger.record(*(step.ended("done") for step in steps))
    entry = plan.last_accepted_in(task.partition)
    for stage in ("geocode", "gold"):
        (entry,) = plan.ledger.record(plan.month_step(stage, task.partition, entry).ended("done"))


@contextmanager
def another_process(code):
    """A process that has run the code, and then waits until it is killed."""
    script = f"{code}\nprint('ready', flush=True)\ninput()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.kill()


class Automation:
    """Settings go through the environment, which is where a run's steps read them."""

    def __init__(self, instance, monkeypatch, **settings):
        self.instance = instance
        self._monkeypatch = monkeypatch
        self._cursors = {}
        self.configure(**settings)

    def configure(self, **settings):
        for name, value in settings.items():
            self._monkeypatch.setenv(ENV_PREFIX + name.upper(), str(value))
        self.settings = Settings()
        assert self.settings.contracts, "the stand-in publishers' contracts must be in use"
        self.definitions = build_definitions(self.settings)

    def tick(self, name):
        context = dg.build_sensor_context(
            self.instance,
            self._cursors.get(name),
            definitions=self.definitions,
            resources=self.definitions.resources,
        )
        with context, self._partitions():
            result = self.definitions.resolve_sensor_def(name).evaluate_tick(context)
        self._cursors[name] = result.cursor
        return result

    def requests(self):
        return self.tick("landing_changes").run_requests

    def requested(self):
        return [(request.job_name, request.partition_key) for request in self.requests()]

    def scheduled(self, name, day):
        return self.schedule_tick(name, day).run_requests

    def schedule_tick(self, name, day):
        schedule = self.definitions.resolve_schedule_def(name)
        context = dg.build_schedule_context(
            self.instance,
            dt.datetime.fromisoformat(f"{day}T12:00Z"),
            repository_def=self.definitions.get_repository_def(),
        )
        with self._partitions():
            return schedule.evaluate_tick(context)

    def _partitions(self):
        """Dagster finds an instance's partitions by itself only if the instance is on disk."""
        return dg.partition_loading_context(dynamic_partitions_store=self.instance)

    def execute(self, request, job_name=None):
        return self.definitions.resolve_job_def(job_name or request.job_name).execute_in_process(
            instance=self.instance,
            tags=request.tags,
            partition_key=request.partition_key,
            asset_selection=request.asset_selection,
            raise_on_error=False,
        )

    def start(self, request, job_name=None, **tags):
        """A run that has started, and that goes no further."""
        job = self.definitions.resolve_job_def(job_name or request.job_name)
        run = self.instance.create_run_for_job(job, tags={**job.run_tags, **request.tags, **tags})
        self.report(run, dg.DagsterEventType.RUN_START)
        return run

    def report(self, run, kind):
        self.instance.report_dagster_event(dg.DagsterEvent(kind.value, run.job_name), run.run_id)

    def finish_all(self):
        plan = read_plan(self.settings)
        for decision in decide(plan, [], dt.datetime.now(dt.UTC)):
            record_as_done(plan, decision.task)


def retries(result):
    return [event.step_retry_data for event in result.all_events if event.is_step_up_for_retry]


@pytest.fixture
def publishers(tmp_path):
    with stand_in_publishers(tmp_path / "contracts") as stand_ins:
        yield stand_ins


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as in_memory:
        yield in_memory


@pytest.fixture
def automation(instance, settings, publishers, monkeypatch):
    return Automation(
        instance,
        monkeypatch,
        root=settings.root,
        contracts=publishers.contracts_folder,
        fetch_attempts=1,
        retry_delay_seconds=0.001,
    )
