import re
import shutil
import signal

import pytest
from typer.testing import CliRunner

from registry_lakehouse.cli import app
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.pipeline import decode, derive
from registry_lakehouse_tests.cli.terminal import BAR, at_terminal
from registry_lakehouse_tests.support.command import command, states
from registry_lakehouse_tests.support.registers import british, estonian, write_file

EE = "ee_companies"


@pytest.fixture
def ask(workshop, monkeypatch):
    """A command in this process, which spares the engine's start."""
    monkeypatch.setenv("REGISTRY_LAKEHOUSE_ROOT", workshop.settings.root)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_blocked_country_holds_back_no_other_until_it_is_accepted(workshop):
    root = workshop.settings.root
    workshop.load(EE, "2026-01-04", [estonian(number) for number in range(10)])
    workshop.land(EE, "2026-02-04", [estonian(1)])
    workshop.land("gb_companies", "2026-03-03", [british(1)])

    first = command(root, "run", succeeds=False)
    assert "ee_companies of 2026-02-04 is blocked. snapshot_size" in first.stderr
    assert "fetch geonames_cities geonames_postal" in first.stderr
    runs = int(re.search(r"(\d+) runs in", first.stdout)[1])
    lines = [line for line in first.stderr.splitlines() if line.startswith("[")]
    assert [line.partition("/")[0] for line in lines] == [f"[{n + 1}" for n in range(runs)]
    assert any(line.endswith("] GB 2026-03") for line in lines)
    assert states(root).items() >= {(EE, "blocked"), ("gb_companies", "up to date")}

    before = workshop.versions()
    assert "is blocked" in command(root, "run", succeeds=False).stderr
    assert workshop.versions() == before

    command(root, "run", "--country", "ee", "--accept", "2026-02-04")
    assert len(workshop.rows("gold.dim_company")) == 2


def test_rebuild_takes_in_a_late_month_and_redoes_its_gold(workshop):
    workshop.load(EE, "2026-02-04", [estonian(1), estonian(2)])
    workshop.load(EE, "2026-01-04", [estonian(1)])
    shown = at_terminal(workshop.settings.root, "rebuild", "--country", "EE")
    assert re.search(rf"{BAR}.* \[1/\d\] EE 2026-02", shown)
    months = {str(row["month"]): row["companies"] for row in workshop.rows("gold.map_by_section")}
    assert months == {"2026-01-01": 1, "2026-02-01": 2}
    assert len(workshop.rows("gold.dim_company")) == 2


def test_rebuild_redoes_gold_although_the_newest_snapshot_is_blocked(workshop, ask):
    workshop.load(EE, "2026-01-04", [estonian(number) for number in range(10)])
    workshop.load(EE, "2026-02-04", [estonian(1)])

    result = CliRunner().invoke(app, ["rebuild", "--country", "EE"])

    assert result.exit_code == 1 and "2026-02-04 is blocked" in result.stderr
    assert workshop.plan.tasks() == []


def test_land_says_when_the_bytes_are_already_there(ask, tmp_path):
    path = str(write_file(tmp_path / "ee.csv", EE, [estonian(1)]))
    assert ask("land", EE, path, "--date", "2026-01-04") == f"Landed {EE} of 2026-01-04.\n"
    assert "Nothing landed" in ask("land", EE, path, "--date", "2026-02-04")


def test_land_shows_a_bar_at_a_terminal_and_one_line_elsewhere(tmp_path):
    path = write_file(tmp_path / "ee.csv", EE, [estonian(1)])
    arguments, line = ("land", EE, path, "--date", "2026-01-04"), f"Landed {EE} of 2026-01-04."

    piped, shown = command(tmp_path / "a", *arguments), at_terminal(tmp_path / "b", *arguments)

    assert (piped.stdout, piped.stderr) == (f"{line}\n", "")
    assert re.search(rf"{BAR} landing {EE}  0.0 of 0.0 MB.*{line}", shown, re.S)


def test_generated_files_land_as_synthetic(ask, tmp_path):
    options = ("--scale=0.00001", "--months=1", "--seed=3", "--last-month=2026-05")
    ask("generate", str(tmp_path / "files"), *options)
    (path,) = (tmp_path / "files" / EE).glob("2026-05-*/*")
    assert "(synthetic)" in ask("land", EE, str(path), "--date", path.parent.name)

    real = str(write_file(tmp_path / "gb.csv", "gb_companies", [british(1)]))
    mixing = CliRunner().invoke(app, ["land", "gb_companies", real, "--date", "2026-01-03"])
    assert "holds synthetic data" in str(mixing.exception)
    both = CliRunner().invoke(app, ["land", EE, str(path), real, "--date", path.parent.name])
    assert f"is synthetic and {real} is not" in str(both.exception)


def test_an_old_months_failed_gold_holds_up_no_later_month(workshop, ask, monkeypatch):
    workshop.land(EE, "2026-01-04", [estonian(1)])
    workshop.land(EE, "2026-02-04", [estonian(1), estonian(2)])
    build = derive.build_gold

    def fail_in_january(history, contract, date, *others, **options):
        assert date.month != 1
        return build(history, contract, date, *others, **options)

    monkeypatch.setattr(derive, "build_gold", fail_in_january)
    done = CliRunner().invoke(app, ["run"])

    assert (done.exit_code, done.stderr.count("Error: EE 2026-01 failed")) == (1, 1)
    assert len(workshop.rows("gold.dim_company")) == 2


def test_ctrl_c_stops_the_command_and_not_only_its_run(workshop, ask, monkeypatch):
    workshop.land(EE, "2026-01-04", [estonian(1)])
    workshop.land("gb_companies", "2026-01-03", [british(1)])
    monkeypatch.setattr(decode, "load_bronze", lambda *_, **__: signal.raise_signal(signal.SIGINT))

    done = CliRunner().invoke(app, ["run"])

    assert (done.exit_code, re.findall(r"^\[(\d)/", done.stderr, re.M)) == (130, ["1"])
    assert open_lake(workshop.settings).spark.range(2).count() == 2


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["land", "estonia", "x.csv", "--date", "2026-01-04"], {}, "ee_companies, es_navarra"),
        (["land", EE, "missing.csv", "--date", "2026-01-04"], {}, "missing.csv"),
        (["run", "--country", "DE"], {}, "Choose from: CZ, EE"),
        (["status"], {"REGISTRY_LAKEHOUSE_ENGINE": "duckdb"}, "REGISTRY_LAKEHOUSE_ENGINE"),
    ],
)
def test_a_mistake_gets_one_plain_line(tmp_path, arguments, environment, cause):
    failed = command(tmp_path / "lake", *arguments, succeeds=False, **environment)
    (line,) = failed.stderr.splitlines()
    assert cause in line


def test_too_little_disk_is_reported_before_any_work(workshop, ask, monkeypatch):
    workshop.land(EE, "2026-01-04", [estonian(number) for number in range(5000)])
    nearly_full = shutil.disk_usage(".")._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    with pytest.raises(LakehouseError, match=r"needs about 0\.4 MB .* 0\.1 MB is free"):
        ask("run")
    assert workshop.versions() == {}
