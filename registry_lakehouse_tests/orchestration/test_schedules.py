import datetime as dt

import dagster as dg
import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest.landing import land
from registry_lakehouse.orchestration.assets.landing import landing_key
from registry_lakehouse.orchestration.supervision import UNATTENDED
from registry_lakehouse_tests.support.automation import FIXTURES, fixture_bytes, retries
from registry_lakehouse_tests.support.publishers import Answer
from registry_lakehouse_tests.support.registers import british, estonian

RELEASED = dt.date(2026, 6, 4)


@pytest.fixture(scope="module")
def stored_instance(tmp_path_factory):
    with dg.DagsterInstance.local_temp(str(tmp_path_factory.mktemp("dagster"))) as stored:
        yield stored


@pytest.fixture
def instance(stored_instance):
    """A schedule cannot be given one that lives in memory."""
    yield stored_instance
    stored_instance.wipe()


def due(automation, day):
    requests = automation.scheduled("fetch_due_sources", day)
    return {key.path[-1] for request in requests for key in request.asset_selection}


def fetch(automation, *sources, tags=UNATTENDED):
    request = dg.RunRequest(asset_selection=list(map(landing_key, sources)), tags=tags)
    return automation.execute(request, "fetch")


def test_a_source_is_fetched_from_its_day_until_its_release_lands(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    assert "ee_companies" not in due(automation, "2026-02-03")
    assert "ee_companies" in due(automation, "2026-02-04")
    assert "ee_companies" in due(automation, "2026-02-19")

    workshop.land("ee_companies", "2026-02-19", [estonian(2)])
    assert "ee_companies" not in due(automation, "2026-02-20")


def test_only_the_lakes_own_sources_and_the_named_ones_are_fetched(automation, workshop):
    skipped = automation.schedule_tick("fetch_due_sources", "2026-02-20")
    assert not skipped.run_requests
    assert "fetch SOURCE" in skipped.skip_message and "FETCH_SOURCES" in skipped.skip_message

    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    assert due(automation, "2026-02-20") == {"ee_companies"}
    automation.configure(fetch_sources="no_entities, ie_companies")
    assert due(automation, "2026-02-20") == {"ee_companies", "no_entities", "ie_companies"}
    automation.configure(fetch_sources="all")
    assert due(automation, "2026-02-20") == set(workshop.plan.contracts)
    with pytest.raises(LakehouseError, match=r"FETCH_SOURCES names 'norway'.*no_entities"):
        automation.configure(fetch_sources="norway")


def test_a_source_that_rarely_changes_gets_one_look_a_month(automation, publishers):
    automation.configure(fetch_sources="all")
    for source in ("ee_companies", "geonames_cities"):
        publishers.publish(source, fixture_bytes(source), dt.date(2020, 1, 1))
    late_this_month = dt.datetime.now(dt.UTC).date().replace(day=28)
    assert {"ee_companies", "geonames_cities"} <= due(automation, late_this_month)

    assert fetch(automation, "ee_companies", "geonames_cities").success

    assert due(automation, late_this_month) & {"ee_companies", "geonames_cities"} == {
        "ee_companies"
    }
    assert "geonames_cities" in due(automation, late_this_month + dt.timedelta(days=5))


def test_unchanged_bytes_keep_the_assets_data_version(automation, publishers):
    publishers.publish("ee_companies", fixture_bytes("ee_companies"), RELEASED)
    results = [fetch(automation, "ee_companies") for _ in range(2)]

    first, second = (r.asset_materializations_for_node("fetch_ee_companies")[0] for r in results)
    assert [m.metadata["outcome"].value for m in (first, second)] == ["landed", "unchanged"]
    assert first.tags["dagster/data_version"] == second.tags["dagster/data_version"]


def test_a_passing_fault_is_retried_with_backoff(automation, publishers, workshop):
    url = publishers.publish("ee_companies", fixture_bytes("ee_companies"), RELEASED)
    publishers.fail(url, Answer(status=503), Answer(status=503))

    result = fetch(automation, "ee_companies")

    assert [retry.seconds_to_wait for retry in retries(result)] == [0.001, 0.002]
    assert [snapshot.date for snapshot in workshop.plan.snapshots("EE")] == [RELEASED]


def test_a_run_started_by_hand_fails_at_once(automation, publishers):
    url = publishers.publish("ee_companies", fixture_bytes("ee_companies"), RELEASED)
    publishers.fail(url, Answer(status=503))

    assert not fetch(automation, "ee_companies", tags={}).success
    assert publishers.statuses(url) == [503]


def test_unfit_content_is_not_retried_and_stops_no_other_source(automation, publishers, workshop):
    url = publishers.publish("ee_companies", b"<html>Down for maintenance</html>", RELEASED)
    publishers.publish("no_entities", fixture_bytes("no_entities"), RELEASED)

    assert not fetch(automation, "ee_companies", "no_entities").success

    assert publishers.statuses(url) == [200]
    assert [source for source, landed in workshop.plan.landed.items() if landed] == ["no_entities"]


def test_nothing_is_fetched_into_a_synthetic_lake(automation, publishers):
    automation.configure(fetch_sources="all")
    files = list((FIXTURES / "ee_companies").glob("*/*"))
    land(automation.settings, publishers.contracts["ee_companies"], files, RELEASED, synthetic=True)

    assert due(automation, "2026-07-20") == set()
    assert not fetch(automation, "no_entities").success
    assert publishers.requests == []


def test_no_fetch_starts_while_the_last_is_running(automation):
    automation.configure(fetch_sources="all")
    automation.start(*automation.scheduled("fetch_due_sources", "2026-07-20"), "fetch")

    assert due(automation, "2026-07-21") == set()


def test_with_fetching_off_landing_is_external(automation):
    automation.configure(fetch_schedule="off")

    names = [schedule.name for schedule in automation.definitions.schedules]
    assert "monthly_catch_up" in names and "fetch_due_sources" not in names
    graph = automation.definitions.resolve_asset_graph()
    assert landing_key("ee_companies") in graph.external_asset_keys


def test_the_sixth_asks_for_nothing_when_nothing_changed(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    automation.finish_all()

    assert (
        automation.definitions.resolve_schedule_def("monthly_catch_up").cron_schedule
        == "0 12 6 * *"
    )
    assert automation.scheduled("monthly_catch_up", "2026-02-06") == []


def test_the_sixth_asks_in_order_for_all_that_is_not_running(automation, workshop):
    workshop.land("ee_companies", "2026-02-04", [estonian(2)])
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    workshop.land("gb_companies", "2026-02-01", [british(1)])
    automation.start(automation.requests()[-1])
    workshop.land_file("geonames_cities", "2026-02-01", *(FIXTURES / "geonames_cities").glob("*/*"))

    requests = automation.scheduled("monthly_catch_up", "2026-02-06")

    loads = ["EE|2026-01", "EE|2026-02"]
    assert [r.partition_key for r in requests] == [None, *loads, "EE|2026-02", "GB|2026-02", None]
    assert requests[-2].asset_selection == [dg.AssetKey(["silver", "company_link"])]
    graph = automation.definitions.resolve_asset_graph()
    assert {graph.get(key).group_name for key in requests[0].asset_selection} == {"gazetteer"}
    assert requests[-1].asset_selection == [dg.AssetKey("site")]


def test_the_sixth_loads_a_partition_that_the_sensor_gave_up_on(automation, workshop):
    workshop.land("ee_companies", "2026-01-04", [estonian(1)])
    obstacle = workshop.settings.root_path / "silver"
    obstacle.write_text("A file where a folder must be.")
    assert not automation.execute(*automation.requests()).success
    obstacle.unlink()
    assert automation.requests() == []

    load, _site = automation.scheduled("monthly_catch_up", "2026-02-06")
    result = automation.execute(load, "catch_up")

    assert result.success and result.get_asset_check_evaluations()
    assert [row["company_name"] for row in workshop.rows("gold.dim_company")] == ["Firma 1 OÜ"]
