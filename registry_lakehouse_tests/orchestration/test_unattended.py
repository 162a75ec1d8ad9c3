"""A real dagster-daemon, left alone with stand-in publishers."""

import datetime as dt
import hashlib
import os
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
from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.orchestration.home import dagster_home
from registry_lakehouse_tests.support.automation import fixture_bytes, zipped
from registry_lakehouse_tests.support.publishers import Answer
from registry_lakehouse_tests.support.registers import estonian, write_file

pytestmark = pytest.mark.daemon

PATIENCE_SECONDS = 600
COMMAND = [sys.executable, "-m", "registry_lakehouse.cli"]
TODAY = dt.datetime.now(dt.UTC).date()
LAST_MONTH = TODAY.replace(day=1) - dt.timedelta(days=1)
Status = dg.DagsterRunStatus


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "the daemon did not get there; see daemon.log"
        time.sleep(0.5)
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


def daemon(tmp_path):
    program = Path(sys.executable).with_name("dagster-daemon")
    return running(
        [program, "run", "-m", "registry_lakehouse.definitions"], tmp_path / "daemon.log"
    )


def make_due_all_month(publishers, sources):
    for path in publishers.contracts_folder.glob("*.yml"):
        contract = yaml.safe_load(path.read_bytes())
        contract["release"] = {"day": 1} if path.stem in sources else None
        path.write_text(yaml.safe_dump(contract, sort_keys=False))
    load_contracts.cache_clear()


def break_downloads(publishers):
    """What each source's failure must say."""

    def newer(source):
        return fixture_bytes(source) + b"\n"

    url = publishers.publish("no_entities", newer("no_entities"), TODAY)
    publishers.answers[urlsplit(url).path].cut_at = 100
    url = publishers.publish("fr_legal_units", newer("fr_legal_units"), TODAY)
    publishers.answers[urlsplit(url).path] = Answer(newer("fr_legal_units") + b"\n")
    publishers.publish("ie_companies", b"<html>Down for maintenance</html>", TODAY)
    publishers.publish("gb_companies", fixture_bytes("gb_companies")[:2000], TODAY)
    publishers.publish("geonames_cities", zipped(b"a\n" * 40_000_000), TODAY)
    return {
        "no_entities": "closed the connection",
        "fr_legal_units": "checksum",
        "ie_companies": "HTML",
        "gb_companies": "under half",
        "geonames_cities": "limit",
    }


def contents(root):
    """Every file of the lake, tables' logs and all, but for locks and Dagster's own."""
    files = (path for path in Path(root).glob("[!_]*/**/*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_ui_serves_the_assets_and_ends_when_asked(automation, tmp_path):
    automation.configure(fetch_schedule="off")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def assets():
        assert process.poll() is None, (tmp_path / "ui.log").read_text()
        with suppress(httpx.TransportError):
            query = {"query": "{ assetNodes { assetKey { path } } }"}
            answer = httpx.post(f"http://127.0.0.1:{port}/graphql", json=query, trust_env=False)
            return [node["assetKey"]["path"] for node in answer.json()["data"]["assetNodes"]]

    with running([*COMMAND, "ui", "--port", str(port)], tmp_path / "ui.log") as process:
        assert ["gold", "dim_company"] in wait_for(assets)
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def test_left_alone_it_loads_what_changed_and_nothing_else(
    automation, instance, publishers, workshop, httpserver, tmp_path
):
    def runs(*statuses, **filters):
        return instance.get_runs(dg.RunsFilter(statuses=list(statuses) or None, **filters))

    def loads():
        found = (run for run in runs() if run.job_name != "fetch")
        return [(run.tags.get("dagster/partition"), run.status) for run in found]

    def the_sensors_run_of(day):
        tags = {"dagster/sensor_name": "landing_changes", "dagster/partition": f"EE|{day:%Y-%m}"}
        return wait_for(lambda: runs(Status.SUCCESS, Status.FAILURE, tags=tags))[-1]

    def let_all_work_end():
        def is_done():
            return not read_plan(automation.settings).tasks() and not runs(Status.STARTED)

        wait_for(is_done)

    def let_the_sensor_look():
        since = time.time()
        (state,) = [s for s in instance.all_instigator_state() if s.name == "landing_changes"]

        def ticks():
            return instance.get_ticks(state.instigator_origin_id, state.selector_id, after=since)

        wait_for(lambda: any("Nothing is out of date" in (t.skip_reason or "") for t in ticks()))

    def publish_estonia(numbers, date):
        rows = [estonian(n, indeks_ettevotja_aadressis=f"1011{n}") for n in numbers]
        path = write_file(tmp_path / "ee.csv", "ee_companies", rows)
        return publishers.publish("ee_companies", zipped(path.read_bytes()), date)

    def alert_with(text):
        return next((r.json for r, _ in httpserver.log if text in r.json["body"]), None)

    others = ["no_entities", "fr_legal_units", "ie_companies", "gb_companies", "geonames_cities"]
    make_due_all_month(publishers, ["ee_companies", *others])
    httpserver.expect_request("/s3cret").respond_with_data("ok")
    automation.configure(fetch_schedule="* * * * *", alert_webhook=httpserver.url_for("/s3cret"))
    for source in others:
        publishers.publish(source, fixture_bytes(source), LAST_MONTH)
    publish_estonia([1, 2], LAST_MONTH)
    subprocess.run([*COMMAND, "fetch", *others], check=True)
    subprocess.run([*COMMAND, "run"], check=True)

    # A `run` is killed while it holds the pool and the lock.
    subprocess.run([*COMMAND, "fetch", "ee_companies"], check=True)
    with running([*COMMAND, "run"], tmp_path / "run.log") as process:
        while not runs(Status.STARTED):
            assert process.poll() is None
            time.sleep(0.05)
    (killed,) = runs(Status.STARTED)
    assert killed.run_op_concurrency.all_pools

    # Estonia puts out the same bytes again, and every other publisher something broken.
    url = publish_estonia([1, 2], TODAY)
    del publishers.answers[urlsplit(url).path].headers["ETag"]
    causes = break_downloads(publishers)
    landed = contents(workshop.settings.root)
    landed = {path: sha for path, sha in landed.items() if "landing" in path.parts}
    with daemon(tmp_path):
        assert the_sensors_run_of(LAST_MONTH).is_success
        let_all_work_end()
        assert instance.get_run_by_id(killed.run_id).is_failure
        before, earlier_loads = contents(workshop.settings.root), loads()
        earlier_fetches = runs(job_name="fetch")
        assert landed.items() <= before.items()

        fetch, *_ = wait_for(
            lambda: [r for r in runs(Status.FAILURE, job_name="fetch") if r not in earlier_fetches]
        )
        let_the_sensor_look()
        assert publishers.statuses(url)[-1] == 200
        assert loads() == earlier_loads
        assert contents(workshop.settings.root) == before
        assert not any((workshop.settings.root_path / "_incoming").iterdir())

        # Estonia's new release.
        gold = workshop.rows("gold.dim_company")
        publish_estonia([1, 2, 3], TODAY)
        this_month = (f"EE|{TODAY:%Y-%m}", Status.SUCCESS)
        assert the_sensors_run_of(TODAY).is_success
        let_all_work_end()
        let_the_sensor_look()
        assert [load for load in loads() if load[0]] == [
            this_month,  # its links
            this_month,
            *(load for load in earlier_loads if load[0]),
        ]
        now = workshop.rows("gold.dim_company")
        assert sorted(row["company_name"] for row in now if row["country_code"] == "EE") == [
            f"Firma {number} OÜ" for number in (1, 2, 3)
        ]
        untouched = [row for row in gold if row["country_code"] != "EE"]
        assert untouched and all(row in now for row in untouched)

        lines = wait_for(lambda: alert_with(fetch.run_id))["body"].splitlines()
        said = dict(line.split(": ", 1) for line in lines if line.startswith("fetch_"))
        assert set(said) == {f"fetch_{source}" for source in causes}
        assert all(cause in said[f"fetch_{source}"] for source, cause in causes.items()), said
        assert "killed" in alert_with(killed.run_id)["body"]
    assert "s3cret" not in (tmp_path / "daemon.log").read_text()
