import datetime as dt
import sys

import pytest
from typer.testing import CliRunner

from registry_lakehouse.cli import app, run_loop
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.withdraw import withdraw
from registry_lakehouse.privacy.erase import lift
from registry_lakehouse_tests.privacy.test_erase import erase, traces
from registry_lakehouse_tests.support.contents import files
from registry_lakehouse_tests.support.registers import (
    estonian,
    estonian_code,
    french_owner,
    french_site,
    siren,
    siret,
)

EE, JAN, FEB = "ee_companies", "2026-01-04", "2026-02-04"
COMPANY, PERSON = estonian_code(1), estonian_code(2)
ROWS = [
    estonian(1, nimi="Zzmarked OÜ", asukoha_ehak_tekstina="Tartu linn, Tartu maakond"),
    estonian(2, nimi="Zzperson", ettevotja_oiguslik_vorm="Füüsilisest isikust ettevõtja"),
    *map(estonian, range(3, 12)),
]


@pytest.fixture
def command(workshop, monkeypatch):
    monkeypatch.setenv("REGISTRY_LAKEHOUSE_ROOT", workshop.settings.root)
    # Making gold again takes long, and test_every_byte covers it.
    monkeypatch.setattr(run_loop, "catch_up", lambda *_, **__: None)

    def invoke(*arguments, typed=None):
        """With something `typed`, as at a terminal."""
        runner = CliRunner()
        with runner.isolation(), monkeypatch.context() as patch:
            patch.setattr(type(sys.stdin), "isatty", lambda _: typed is not None)
            return runner.invoke(app, ["erase", *arguments], input=typed)

    return invoke


def test_a_dry_run_names_the_units_but_no_person_and_changes_nothing(workshop, command):
    workshop.load(EE, JAN, ROWS)
    before = files(workshop.settings.root)
    result = command("EE", COMPANY, PERSON, estonian_code(99), "--dry-run")
    assert result.exit_code == 0, result.exception
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[2:5] == [
        "id 1 of 3 Zzmarked OÜ Tartu active 1",
        "id 2 of 3 (a natural person) active 1",
        "id 3 of 3 (not a loaded unit) 0",
    ]
    assert lines[-4:-1] == [f"bronze.{EE} 2", f"landing/{EE} 2", "silver.company 2"]
    assert files(workshop.settings.root) == before


def test_a_terminal_is_asked_first_and_a_log_gets_no_name(workshop, command):
    workshop.load(EE, JAN, ROWS)
    declined = command("EE", COMPANY, typed="\n")
    assert "Zzmarked OÜ" in declined.stderr and str(declined.exception) == "Nothing was erased."
    assert workshop.rows("ops.erasures") == []

    assert command("EE", COMPANY, typed="y\n").exit_code == 0
    assert not traces(workshop, "zzmarked")
    unasked = command("EE", estonian_code(3), "--yes", typed="")
    assert unasked.exit_code == 0 and "Firma 3" in unasked.stderr
    logged = command("EE", estonian_code(4))
    assert logged.exit_code == 0 and "Firma 4" not in logged.output
    assert len(workshop.history()) == len(ROWS) - 3


def test_a_lifted_id_loads_from_the_next_file_and_can_be_erased_again(workshop, command):
    workshop.load(EE, JAN, ROWS)
    erase(workshop, "EE", COMPANY)
    refused = command("--lift", "EE", COMPANY, PERSON)
    assert "id 2 of 2 is not on the list" in str(refused.exception)
    assert len(workshop.rows("ops.erasures")) == 1
    assert "No record has come back" in command("--lift", "EE", COMPANY).stdout
    assert not traces(workshop, "zzmarked")

    workshop.load(EE, FEB, [*ROWS, estonian(12)])
    assert (COMPANY, FEB, None) in workshop.history()
    assert erase(workshop, "EE", COMPANY).removed["silver.company"] == 1
    assert not traces(workshop, "zzmarked")


def test_lifting_a_last_site_lifts_its_owner_but_not_an_owner_that_was_erased_itself(workshop):
    workshop.land("fr_legal_units", JAN, [french_owner(1), french_owner(2)])
    workshop.land("fr_establishments", JAN, [french_site(1), french_site(2)])
    erase(workshop, "FR", siret(1), siren(2))
    assert len(workshop.rows("ops.erasures")) == 3
    with writing(workshop.settings) as session:
        with pytest.raises(LakehouseError, match="erased with its owner"):
            lift(session, "FR", [siret(2)])
        lift(session, "FR", [siret(1)])
    assert [row["scope"] for row in workshop.rows("ops.erasures")] == ["entity"]


def test_a_lifted_id_gets_its_past_back_from_a_file_that_is_landed_again(workshop):
    workshop.load(EE, JAN, ROWS)
    history = workshop.history("company_name")
    erase(workshop, "EE", COMPANY)
    with writing(workshop.settings) as session:
        lift(session, "EE", [COMPANY])
        withdraw(session, EE, dt.date.fromisoformat(JAN))
    workshop.load(EE, JAN, ROWS)
    assert workshop.history("company_name") == history
