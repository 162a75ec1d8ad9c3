import datetime as dt
import sys

import pytest

from registry_lakehouse.cli import main
from registry_lakehouse.ingest.landing import land
from registry_lakehouse_tests.cli.terminal import BAR, at_terminal
from registry_lakehouse_tests.support.automation import FIXTURES, fixture_bytes
from registry_lakehouse_tests.support.publishers import stand_in_publishers

RELEASED = dt.date(2026, 6, 4)
ESTONIA = fixture_bytes("ee_companies")


@pytest.fixture
def publishers(tmp_path):
    with stand_in_publishers(tmp_path / "contracts") as stand_ins:
        yield stand_ins


@pytest.fixture
def fetch(settings, publishers, monkeypatch, capsys):
    monkeypatch.setenv("REGISTRY_LAKEHOUSE_ROOT", settings.root)
    monkeypatch.setenv("REGISTRY_LAKEHOUSE_CONTRACTS", str(publishers.contracts_folder))

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["registry-lakehouse", "fetch", *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return command


def test_a_release_is_landed_once(fetch, publishers):
    publishers.publish("ee_companies", ESTONIA, RELEASED)

    assert fetch("ee_companies") == (0, "ee_companies: landed the release of 2026-06-04.\n", "")
    code, output, _ = fetch("ee_companies")
    assert (code, output) == (0, "ee_companies: unchanged since the release of 2026-06-04.\n")


def test_a_terminal_gets_a_bar_too(fetch, publishers, settings):
    publishers.publish("ee_companies", ESTONIA, RELEASED)

    shown = at_terminal(settings.root, "fetch", "ee_companies")

    assert f"{BAR} fetching ee_companies" in shown and "landed the release" in shown


def test_with_no_source_it_carries_on_past_failures_and_reports_them(fetch, publishers, workshop):
    publishers.publish("ee_companies", b"<html>Down for maintenance</html>", RELEASED)
    publishers.publish("no_entities", fixture_bytes("no_entities"), RELEASED)

    code, output, errors = fetch()

    assert code == 1
    assert [source for source, landed in workshop.plan.landed.items() if landed] == ["no_entities"]
    assert all(source in output + errors for source in publishers.contracts)
    (reported,) = [line for line in errors.splitlines() if line.startswith("Error: ee_companies")]
    assert "HTML" in reported


@pytest.mark.parametrize("source", ["ee_activities", "no_workplaces"])
def test_a_side_file_is_fetched_like_a_register(fetch, publishers, source):
    publishers.publish(source, fixture_bytes(source), RELEASED)

    assert fetch(source)[:2] == (0, f"{source}: landed the release of 2026-06-04.\n")


def test_an_address_skips_the_resolver(fetch, publishers):
    url = publishers.serve(f"{publishers.url}/mirror/ee-2026-03-04.csv", ESTONIA)

    assert fetch("ee_companies", "--url", url)[0] == 0
    assert [request.path for request in publishers.requests] == ["/mirror/ee-2026-03-04.csv"]


def test_a_much_smaller_file_needs_to_be_allowed(fetch, publishers):
    publishers.publish("ee_companies", ESTONIA, RELEASED)
    fetch("ee_companies")
    publishers.publish("ee_companies", b"\n".join(ESTONIA.splitlines()[:3]), dt.date(2026, 7, 4))

    code, _, errors = fetch("ee_companies")
    assert code == 1 and "--allow-smaller" in errors
    assert "landed the release of 2026-07-04" in fetch("ee_companies", "--allow-smaller")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ee_companies", "estonia"], "There is no source 'estonia'"),
        (["--url", "{}/x.csv"], "Name that one source"),
        (["ee_companies", "no_entities", "--url", "{}/x.csv"], "Name that one source"),
    ],
)
def test_a_mistake_is_named_before_any_download(fetch, publishers, arguments, cause):
    code, _, errors = fetch(*(argument.format(publishers.url) for argument in arguments))

    assert code == 1 and cause in errors
    assert publishers.requests == []


def test_a_demos_lake_is_refused(fetch, publishers, settings):
    files = list((FIXTURES / "ee_companies").glob("*/*"))
    land(settings, publishers.contracts["ee_companies"], files, RELEASED, synthetic=True)

    code, _, errors = fetch("no_entities")

    assert code == 1 and "synthetic" in errors and "REGISTRY_LAKEHOUSE_ROOT" in errors
    assert publishers.requests == []
