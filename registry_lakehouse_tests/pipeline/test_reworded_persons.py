"""Sole traders whose legal form the publisher rewords stay masked, however the load ends."""

import datetime as dt

import pytest

from registry_lakehouse.api import Registry
from registry_lakehouse.pipeline.approval import approve
from registry_lakehouse_tests.privacy.byte_search import holders, places
from registry_lakehouse_tests.query.answers import picked
from registry_lakehouse_tests.support.registers import estonian, estonian_code

EE, JANUARY, FEBRUARY = "ee_companies", "2026-01-04", "2026-02-04"
NAME, STREET = "Salanimi", "Salakodu"


def register(companies):
    """With 70 sole traders under a new wording. Two more have a wrong check digit."""
    traders = [
        estonian(
            number,
            nimi=f"Mari {NAME} {number}",
            asukoht_ettevotja_aadressis=f"{STREET} tn {number}",
            asukoha_ehak_kood="0784",
            ettevotja_oiguslik_vorm="FIE",
        )
        for number in range(72)
    ]
    for trader in traders[70:]:
        code = trader["ariregistri_kood"]
        trader["ariregistri_kood"] = f"{code[:-1]}{(int(code[-1]) + 1) % 10}"
    return traders + [estonian(number) for number in range(100, 100 + companies)]


def assert_only_landing_names_them(workshop):
    found = holders(workshop.settings.root, [NAME, STREET])
    assert {needle: places(files) for needle, files in found.items()} == {
        NAME: {f"landing/{EE}"},
        STREET: {f"landing/{EE}"},
    }
    assert len(workshop.rows(f"bronze.{EE}", "ettevotja_oiguslik_vorm = 'FIE'")) == 72
    assert any('"FIE"' in row["row_json"] for row in workshop.rows("silver.quarantine"))


@pytest.mark.parametrize(("companies", "outcome"), [(3600, "done"), (300, "blocked")])
def test_no_file_but_the_landed_one_holds_their_names_or_streets(workshop, companies, outcome):
    entry = workshop.load(EE, JANUARY, register(companies))
    assert entry.outcome == outcome
    if outcome == "blocked":
        assert "unknown_legal_form: 72 of 372" in entry.message
        assert_only_landing_names_them(workshop)
        approve(workshop.settings, "EE", dt.date.fromisoformat(JANUARY))

    workshop.run()

    assert_only_landing_names_them(workshop)
    traders = workshop.rows("gold.dim_company", "legal_form_raw = 'FIE'")
    assert [row["is_natural_person"] for row in traders] == [None] * 70


def test_a_company_that_may_have_become_a_person_is_not_found_by_its_old_name(workshop):
    other = estonian(2, nimi="Kalapood Kaks OÜ")
    workshop.load(EE, JANUARY, [estonian(1, nimi="Kalapood OÜ"), other])
    workshop.load(EE, FEBRUARY, [estonian(1, nimi=NAME, ettevotja_oiguslik_vorm="FIE"), other])
    registry = Registry(workshop.settings.root)

    assert picked(registry.search("Kalapood"), "business_id") == [estonian_code(2)]
    answer = registry.check(map(estonian_code, (1, 2)), country="EE")
    assert picked(answer, "company_name", "match_note") == [
        (None, "It may be a natural person: name and street are withheld."),
        ("Kalapood Kaks OÜ", None),
    ]
