import json
import logging
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import dagster as dg
import yaml
from dagster._daemon.monitoring.run_monitoring import check_run_timeout

from registry_lakehouse.operations.status import source_statuses
from registry_lakehouse.orchestration.home import dagster_home
from registry_lakehouse.orchestration.supervision import RETRIES, TIMEOUT_TAG
from registry_lakehouse.pipeline import decode
from registry_lakehouse_tests.support.automation import (
    FIXTURES,
    another_process,
    retries,
)
from registry_lakehouse_tests.support.registers import british, estonian

LOAD = "load_partition"


def land_gazetteer(workshop, date):
    (path,) = (FIXTURES / "geonames_cities").glob("*/*")
    workshop.land_file("geonames_cities", date, path)


def test_the_gazetteer_goes_first_and_then_each_countrys_oldest_month(automation, workshop):
    workshop.land("ee_companies", "2026-02-04", [estonian(1), estonian(2)])
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    workshop.land("gb_companies", "2026-02-01", [british(1)])
    land_gazetteer(workshop, "2026-02-01")

    (request,) = automation.requests()
    assert request.job_name == "build_gazetteer"
    run = automation.start(request)
    assert automation.requested() == []

    plan = workshop.plan
    plan.ledger.record(plan.gazetteer_step().ended("done"))
    automation.report(run, dg.DagsterEventType.RUN_SUCCESS)
    assert automation.requested() == [(LOAD, "EE|2026-01"), (LOAD, "GB|2026-02")]


def test_a_country_with_a_run_in_flight_gets_no_second_one(automation, workshop):
    workshop.land("ee_companies", "2026-02-04", [estonian(1)])
    automation.start(*automation.requests())
    workshop.land("ee_companies", "2026-01-04", [estonian(2)])
    workshop.land("gb_companies", "2026-02-01", [british(1)])

    assert automation.requested() == [(LOAD, "GB|2026-02")]


def test_a_contract_edited_while_the_daemon_runs_is_noticed(automation, workshop, publishers):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    automation.finish_all()
    path = publishers.contracts_folder / "ee_companies.yml"
    contract = yaml.safe_load(path.read_bytes()) | {"quality": {"min_share_of_previous": 0.1}}
    path.write_text(yaml.safe_dump(contract))

    assert automation.requested() == [(LOAD, "EE|2026-01")]


def test_a_failed_partition_waits_for_new_input_or_settings(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    (workshop.settings.root_path / "silver").write_text("A file where a folder must be.")
    workshop.land("ee_companies", "2026-02-04", [estonian(2)])
    result = automation.execute(*automation.requests())
    assert not result.success
    assert len(retries(result)) == RETRIES
    assert automation.requested() == []

    automation.configure(fetch_attempts=2)
    assert automation.requested() == []
    automation.configure(memory_limit="3GiB")
    assert automation.requested() == [(LOAD, "EE|2026-01")]
    automation.configure(memory_limit="")
    assert automation.requested() == []

    workshop.land("ee_companies", "2026-01-04", [estonian(3)])
    assert automation.requested() == [(LOAD, "EE|2026-01")]


def test_a_blocked_file_is_never_retried_and_holds_up_no_later_one(automation, workshop, tmp_path):
    (tmp_path / "other.csv").write_text("a;b\n1;2\n")
    workshop.land_file("ee_companies", "2026-01-04", tmp_path / "other.csv")
    workshop.land("ee_companies", "2026-02-04", [estonian(1)])

    result = automation.execute(*automation.requests())

    assert not result.success
    assert retries(result) == []
    assert automation.requested() == [(LOAD, "EE|2026-02")]


def test_a_load_stopped_by_ctrl_c_is_marked_and_retried(automation, workshop, monkeypatch):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    monkeypatch.setattr(decode, "load_bronze", lambda *_: signal.raise_signal(signal.SIGINT))

    for _ in range(3):
        with suppress(dg.DagsterExecutionInterruptedError):
            automation.execute(*automation.requests())

    assert [run.is_failure for run in automation.instance.get_runs()] == [True] * 3
    (status,) = (s for s in source_statuses(workshop.plan) if s.source == "ee_companies")
    assert status.state == "failed" and "cancelled or interrupted" in status.notes[-1]
    assert automation.requested() == [(LOAD, "EE|2026-01")]


def test_a_cancelled_load_is_named_and_holds_up_no_new_file(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    automation.instance.report_run_canceled(automation.start(*automation.requests()))

    tick = automation.tick("landing_changes")
    assert not tick.run_requests
    assert tick.skip_message.startswith("EE 2026-01 was cancelled, and is tried again at ")
    assert [kind for kind, _ in json.loads(automation.tick("alerts").cursor)["sent"]["log"]].count(
        "cancelled"
    ) == 1

    workshop.land("ee_companies", "2026-02-04", [estonian(2)])
    assert automation.requested() == [(LOAD, "EE|2026-01")]


def test_a_run_that_timed_out_is_not_tried_again(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    run = automation.start(*automation.requests(), **{TIMEOUT_TAG: "1"})
    record = automation.instance.get_run_record_by_id(run.run_id)

    long_running = record._replace(start_time=record.start_time - 60)
    check_run_timeout(automation.instance, long_running, logging.getLogger(), 0)

    assert automation.instance.get_run_by_id(run.run_id).is_failure
    assert automation.requested() == []


def test_nothing_is_requested_during_a_fetch(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    automation.start(dg.RunRequest(), "fetch")

    assert automation.requested() == []


def test_a_command_lines_work_is_left_to_it_until_it_is_killed(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    with another_process(
        "from registry_lakehouse.lake.writer_lock import writer_lock\n"
        "from registry_lakehouse.settings import Settings\n"
        "held = writer_lock(Settings()); held.__enter__()"
    ):
        assert automation.requested() == []

    assert automation.requested() == [(LOAD, "EE|2026-01")]


def test_a_killed_run_is_failed_and_tried_only_once_more(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    for _ in range(2):
        with another_process("") as process:
            tags = {"registry_lakehouse/process": f"{process.pid}@{socket.gethostname()}"}
            run = automation.start(*automation.requests(), **tags)
            automation.tick("killed_runs")
            assert not automation.instance.get_run_by_id(run.run_id).is_finished
        automation.tick("killed_runs")
        assert automation.instance.get_run_by_id(run.run_id).is_failure

    assert automation.requested() == []


def test_a_run_on_another_machine_is_not_taken_for_killed(automation):
    tags = {"registry_lakehouse/process": "4000000@elsewhere"}
    run = automation.start(dg.RunRequest(), "fetch", **tags)

    automation.tick("killed_runs")

    assert not automation.instance.get_run_by_id(run.run_id).is_finished


def test_sensors_start_no_engine(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    script = """
import sys, dagster as dg
from registry_lakehouse.definitions import defs
context = dg.build_sensor_context(dg.DagsterInstance.ephemeral(), definitions=defs,
    resources=defs.resources)
with context, dg.partition_loading_context(dynamic_partitions_store=context.instance):
    print(sum(len(sensor.evaluate_tick(context).run_requests) for sensor in defs.sensors))
engines = ("pysail", "registry_lakehouse.lake.engines.")
print([name for name in sys.modules if name.startswith(engines)])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert done.stdout.split() == ["1", "[]"], done.stderr


def test_everything_runs_by_default_and_every_job_has_the_timeout(automation):
    automation.configure(run_timeout_seconds=77)
    defs = automation.definitions
    assert {each.default_status.name for each in [*defs.sensors, *defs.schedules]} == {"RUNNING"}
    jobs = [job for job in defs.resolve_all_job_defs() if not job.name.startswith("__")]
    assert {job.run_tags["dagster/max_runtime"] for job in jobs} == {"77"}


def test_a_plain_dagster_dev_gets_the_same_settings_as_the_lakes_own_home(settings):
    own, checkout = dagster_home(settings) / "dagster.yaml", FIXTURES.parent / "dagster.yaml"

    assert yaml.safe_load(checkout.read_bytes()) == yaml.safe_load(own.read_bytes())
