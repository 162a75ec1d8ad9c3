import pytest

from registry_lakehouse.lake_state import read_plan
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.crashes import Command
from registry_lakehouse_tests.support.registers import estonian, write_file

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("months")]


def at_once(root, *commands):
    started = [Command(root, arguments) for arguments in commands]
    ended = [command.end() for command in started]
    assert [command.status for command in ended] == [0] * len(ended), [c.output for c in ended]
    return [command.output for command in ended]


def plan(root):
    return read_plan(Settings(root=str(root)))


def test_two_runs_and_upkeep_at_once_load_a_month_once(february, root):
    february.copy(root)
    outputs = at_once(root, ("run",), ("run",), ("maintain",))
    assert any("Waiting for it" in output for output in outputs)
    february.assert_loaded(root)
    entries = plan(root).ledger.entries
    assert [entry.sequence for entry in entries] == list(range(1, len(entries) + 1))
    assert sum((entry.stage, entry.outcome) == ("silver", "done") for entry in entries) == 2


def test_landings_at_once_in_a_new_lake_keep_one_whole_snapshot_a_date(root, tmp_path):
    paths = [
        write_file(tmp_path / f"{name}.csv", "ee_companies", [estonian(1, nimi=name)] * 5000)
        for name in "AB"
    ]
    landings = [("land", "ee_companies", path, "--date", "2026-01-04") for path in paths]

    outputs = at_once(root, *[landings[0]] * 4)
    assert sum("Landed" in output for output in outputs) == 1
    at_once(root, *landings, *landings)

    (snapshot,) = plan(root).snapshots("EE")
    (stored,) = snapshot.manifest.stored
    original = tmp_path / snapshot.manifest.published[0].name
    assert (snapshot.folder / stored.path).read_bytes() == original.read_bytes()


def test_a_month_that_lands_during_a_run_is_loaded_once(months, root):
    january, february = months
    january.copy(root)
    run = Command(root, ("run",))
    # The run has made its plan by the time it first writes the ledger.
    run.wait_for(lambda: (root / "ops" / "ledger").exists())
    Command(root, february.landing).succeed()
    run.succeed()
    Command(root, ("run",)).succeed()
    february.assert_loaded(root)
