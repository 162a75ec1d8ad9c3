"""A company's status, where the register lists sites or several companies share an id."""

import datetime as dt

import pytest

from registry_lakehouse.api import Registry
from registry_lakehouse_tests.query.answers import picked
from registry_lakehouse_tests.query.special_cases import CEASING, LIVING, SHARED_VAT, UNTOLD_OPEN
from registry_lakehouse_tests.support.registers import siren, siret

pytestmark = pytest.mark.xdist_group("special")

JANUARY = dt.date(2026, 1, 2)
NOT_KNOWN = "The lake does not know whether the company itself is closed."


@pytest.fixture
def registry(special_lake):
    return Registry(special_lake.settings.root)


def test_a_companys_id_gets_the_companys_status(registry):
    answer = registry.check(map(siren, (1, 2, 3, 4)), country="FR")

    outlives = "The company is active, but its head office is closed."
    assert picked(answer, "status", "match_note") == [
        ("active", outlives),
        ("closed", None),
        ("active", f"The head office of 2 sites, 1 active. {outlives}"),
        ("unknown", f"No site is open. {NOT_KNOWN}"),
    ]
    assert picked(registry.check([siren(CEASING)], country="FR", as_of=JANUARY), "status") == [
        "active"
    ]


def test_a_closed_site_says_what_became_of_its_company(registry):
    answer = registry.check(map(siret, (1, 2, 3, 4)), country="FR")

    assert picked(answer, "status", "match_note") == [
        ("closed", f"This site is closed, but its company, {siren(LIVING)}, is active."),
        ("closed", f"Its company, {siren(CEASING)}, is closed."),
        ("closed", f"This site is closed, but its company, {siren(UNTOLD_OPEN)}, is active."),
        ("closed", f"This site is closed. {NOT_KNOWN}"),
    ]


def test_show_and_search_give_the_companys_status_too(registry):
    company, site = (registry.show("FR", typed(LIVING)).company for typed in (siren, siret))
    found = dict(picked(registry.search("fournil"), "business_id", "status"))

    assert (company.status, company.closure_date) == ("active", None)
    assert (site.status, site.closure_date) == ("closed", dt.date(2020, 1, 1))
    assert registry.show("FR", siren(CEASING), as_of=JANUARY).company.status == "active"
    assert [found[siret(n)] for n in (1, 2, 3, 4)] == ["active", "closed", "active", "unknown"]


def test_a_vat_group_is_not_taken_for_sites(registry):
    note = "2 companies share this VAT number, 2 active. This is one of them."

    assert picked(registry.check([SHARED_VAT], country="EE"), "match_note") == [note]
    assert registry.show("EE", SHARED_VAT).note == note
