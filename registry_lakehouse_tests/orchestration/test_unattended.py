"""The real daemon and webserver of `ui`, left alone with stand-in publishers."""

import datetime as dt
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import dagster as dg
import httpx
import pytest
import yaml

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.ingest.fetch import fetch
from registry_lakehouse.orchestration.home import dagster_home
from registry_lakehouse_tests.support.automation import fixture_bytes, zipped
from registry_lakehouse_tests.support.dagster_ui import ASSETS, AssetPage
from registry_lakehouse_tests.support.publishers import Answer
from registry_lakehouse_tests.support.registers import british, estonian, write_file
from registry_lakehouse_tests.support.workshop import Workshop

pytestmark = pytest.mark.daemon

PATIENCE_SECONDS = 600
COMMAND = [sys.executable, "-m", "registry_lakehouse.cli"]
TODAY = dt.datetime.now(dt.UTC).date()
LAST_MONTH = TODAY.replace(day=1) - dt.timedelta(days=1)
OLDER = LAST_MONTH.replace(day=1) - dt.timedelta(days=1)
SHRUNK = "fr_legal_units"
# What each broken download's failure must say.
BROKEN = {
    "no_entities": "closed the connection",
    "fr_establishments": "checksum",
    "ie_companies": "HTML",
    SHRUNK: "under half",
    "geonames_cities": "limit",
}
Status = dg.DagsterRunStatus


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "the daemon did not get there; see ui.log"
        time.sleep(1)
    return found


@contextmanager
def running(command, log):
    """The command and all that it starts, which end with the block."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, cwd=log.parent, start_new_session=True
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def instance(settings, monkeypatch):
    home = dagster_home(settings)
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    # On a loaded machine the code server is slow to start.
    with (home / "dagster.yaml").open("a") as file:
        file.write("code_servers: {local_startup_timeout: 600}\n")
    with dg.DagsterInstance.from_config(str(home)) as lakes_own:
        yield lakes_own


class Ui:
    """The webserver that `registry-lakehouse ui` starts beside the daemon."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def ask(self, query, **variables):
        with suppress(httpx.TransportError):
            request = {"query": query, "variables": variables}
            address = f"http://127.0.0.1:{self.port}/graphql"
            return httpx.post(address, json=request, trust_env=False, timeout=None).json()["data"]

    def page(self, asset):
        (node,) = self.ask(ASSETS, keys=[{"path": asset.split("/")}])["assetNodes"]
        return AssetPage(node)

    def materialise_all(self, partitions):
        """As the button of the asset graph does. Gives the backfill's id."""
        nodes = self.ask("{ assetNodes { isMaterializable assetKey { path } } }")["assetNodes"]
        assets = [node["assetKey"] for node in nodes if node["isMaterializable"]]
        launch = """mutation ($params: LaunchBackfillParams!) {
          launchPartitionBackfill(backfillParams: $params) {
            ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message }
        } }"""
        answer = self.ask(launch, params={"assetSelection": assets, "partitionNames": partitions})
        assert "backfillId" in answer["launchPartitionBackfill"], answer
        return answer["launchPartitionBackfill"]["backfillId"]


def make_due_all_month(publishers, sources):
    for path in publishers.contracts_folder.glob("*.yml"):
        contract = yaml.safe_load(path.read_bytes())
        contract["release"] = {"day": 1} if path.stem in sources else None
        path.write_text(yaml.safe_dump(contract, sort_keys=False))
    load_contracts.cache_clear()


def break_downloads(publishers):
    url = publishers.publish("no_entities", fixture_bytes("no_entities"), TODAY)
    publishers.answers[urlsplit(url).path].cut_at = 100
    sites = fixture_bytes("fr_establishments")
    url = publishers.publish("fr_establishments", sites, TODAY)
    publishers.answers[urlsplit(url).path] = Answer(sites + b"\n")
    publishers.publish("ie_companies", b"<html>Down for maintenance</html>", TODAY)
    publishers.publish(SHRUNK, fixture_bytes(SHRUNK)[:500], TODAY)
    publishers.publish("geonames_cities", zipped(b"a\n" * 40_000_000), TODAY)


def landing(workshop):
    files = (path for path in Path(workshop.settings.root).glob("landing/**/*") if path.is_file())
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_left_alone_it_loads_what_changed_and_a_backfill_publishes_the_site(
    automation, instance, publishers, httpserver, tmp_path
):
    """One test, since every daemon and every run costs a start of Python and Dagster."""

    def runs(*statuses, **filters):
        return instance.get_runs(dg.RunsFilter(statuses=list(statuses) or None, **filters))

    def sensor(name):
        return next((s for s in instance.all_instigator_state() if s.name == name), None)

    def let_all_work_end():
        since, state = time.time(), sensor("landing_changes")

        def ticks():
            return instance.get_ticks(state.instigator_origin_id, state.selector_id, after=since)

        wait_for(lambda: any("Nothing is out of date" in (t.skip_reason or "") for t in ticks()))

    def estonians(*numbers):
        return [estonian(n, indeks_ettevotja_aadressis=f"1011{n}") for n in numbers]

    def alert_with(text):
        return next((r.json for r, _ in httpserver.log if text in r.json["body"]), None)

    sources = ["ee_companies", "gb_companies", *BROKEN]
    make_due_all_month(publishers, sources)
    httpserver.expect_request("/s3cret").respond_with_data("ok")
    automation.configure(
        fetch_schedule="* * * * *",
        fetch_sources=",".join(BROKEN),
        alert_webhook=httpserver.url_for("/s3cret"),
    )
    workshop = Workshop(automation.settings, tmp_path)
    uk = zipped(write_file(tmp_path / "gb.csv", "gb_companies", [british(1)]).read_bytes())
    for source, body in {"gb_companies": uk, SHRUNK: fixture_bytes(SHRUNK)}.items():
        publishers.publish(source, body, LAST_MONTH.replace(day=1))
        fetch(workshop.settings, publishers.contracts[source])
    workshop.run()
    gold, landed = workshop.rows("gold.dim_company"), landing(workshop)

    # A `run` is killed while it holds the pool and the lock.
    site = workshop.settings.root_path / "site"
    shutil.rmtree(site)
    with running([*COMMAND, "run"], tmp_path / "run.log") as process:
        while not runs(Status.STARTED):
            assert process.poll() is None
            time.sleep(0.05)
    (killed,) = runs(Status.STARTED)
    assert killed.run_op_concurrency.all_pools

    # The UK puts out the same bytes again, and other publishers something broken.
    unchanged = publishers.publish("gb_companies", uk, TODAY.replace(day=1))
    del publishers.answers[urlsplit(unchanged).path].headers["ETag"]
    break_downloads(publishers)
    ui = Ui()
    with running([*COMMAND, "ui", "--port", str(ui.port)], tmp_path / "ui.log") as process:
        wait_for(lambda: sensor("landing_changes"))

        # A file from before the lake's first month, and then Estonia's new release.
        workshop.land("ee_companies", str(OLDER), estonians(1, 2))
        new = write_file(tmp_path / "ee.csv", "ee_companies", estonians(1, 2, 3))
        publishers.publish("ee_companies", zipped(new.read_bytes()), TODAY)
        estonia = dg.AssetKey(["landing", "ee_companies"])
        *_, fetching = wait_for(
            lambda: [run for run in runs(job_name="fetch") if estonia in run.asset_selection]
        )
        schedule = sensor("fetch_due_sources")
        instance.stop_schedule(schedule.instigator_origin_id, schedule.selector_id, None)
        wait_for(lambda: instance.get_run_by_id(fetching.run_id).is_failure)
        let_all_work_end()

        months = [f"EE|{OLDER:%Y-%m}", f"EE|{TODAY:%Y-%m}"]
        loads = reversed(runs(job_name="load_partition"))
        assert [(run.tags["dagster/partition"], run.status) for run in loads] == [
            (month, Status.SUCCESS) for month in months
        ]
        assert instance.get_run_by_id(killed.run_id).is_failure
        assert publishers.statuses(unchanged)[-1] == 200
        assert {p: sha for p, sha in landing(workshop).items() if "ee_companies" not in p} == landed
        assert not any((workshop.settings.root_path / "_incoming").iterdir())
        now = workshop.rows("gold.dim_company")
        assert sorted(row["company_name"] for row in now if row["country_code"] == "EE") == [
            f"Firma {number} OÜ" for number in (1, 2, 3)
        ]
        assert gold == [row for row in now if row["country_code"] != "EE"] != []

        # The UK was loaded without Dagster.
        wait_for(lambda: time.sleep(3) or ui.page("silver/company").partitions == (3, 0, 6))
        # If the sensor saw the UK's month first, only its next tick puts the older one before it.
        in_order = [f"{day:%Y-%m}" for day in (OLDER, LAST_MONTH, TODAY)]
        wait_for(lambda: ui.page("silver/company").keys["month"] == in_order)

        backfill = ui.materialise_all(months)
        wait_for(lambda: instance.get_backfill(backfill).status.name != "REQUESTED")
        assert instance.get_backfill(backfill).status.name == "COMPLETED_SUCCESS"
        its_runs = {run.run_id for run in runs(tags={"dagster/backfill": backfill})}
        published = [e for e in workshop.plan.ledger.entries if e.stage == "site"]
        assert "done" in [entry.outcome for entry in published if entry.run_id in its_runs]
        assert (site / "index.html").exists()

        lines = wait_for(lambda: alert_with(fetching.run_id))["body"].splitlines()
        said = dict(line.split(": ", 1) for line in lines if line.startswith("fetch_"))
        assert set(said) == {f"fetch_{source}" for source in BROKEN}
        assert all(cause in said[f"fetch_{source}"] for source, cause in BROKEN.items()), said
        assert "killed" in alert_with(killed.run_id)["body"]

        process.terminate()
        process.wait(PATIENCE_SECONDS)
    log = (tmp_path / "ui.log").read_text()
    assert "s3cret" not in log
    assert not re.findall(r".*(?:Deprecation|Supersession|Beta|Preview)Warning.*", log)
