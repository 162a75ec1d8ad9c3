"""One unit's events are those that the whole country's show for it."""

import pyarrow.compute as pc

from registry_lakehouse.api import Registry
from registry_lakehouse_tests.query.answers import picked
from registry_lakehouse_tests.support.registers import estonian, estonian_code

JANUARY, FEBRUARY = "2026-01-04", "2026-02-04"
RENUMBERED, MOVER, CONVERTED, REWORDED, STEADY = 0, 6, 7, 9, 10


def unit(number, place, form="Osaühing"):
    return estonian(number, asukoha_ehak_kood=place, ettevotja_oiguslik_vorm=form)


def test_show_and_a_watch_list_tell_a_relabelling_as_changes_does(workshop):
    # Unit 8 keeps the converted one's old form in use, and the steady ones the mover's old place.
    same = [unit(8, "0500", "Täisühing"), *(unit(n, "0500") for n in range(STEADY, 40))]
    before = [
        *(unit(n, "0400") for n in range(6)),
        unit(MOVER, "0500"),
        unit(CONVERTED, "0500", "Täisühing"),
        unit(REWORDED, "0500", "Tulundusühistu"),
    ]
    after = [
        *(unit(n, "0401") for n in range(6)),
        unit(MOVER, "0401"),
        unit(CONVERTED, "0500", "Usaldusühing"),
        unit(REWORDED, "0500", "Maaparandusühistu"),
    ]
    workshop.load("ee_companies", JANUARY, before + same)
    assert workshop.load("ee_companies", FEBRUARY, after + same).outcome == "done"
    registry = Registry(workshop.settings.root)
    expected = {
        RENUMBERED: [],
        MOVER: ["moved"],
        CONVERTED: ["form_changed"],
        REWORDED: [],
        STEADY: [],
    }

    everyone = registry.changes("EE").read_all()
    watched = registry.changes("EE", watch=map(estonian_code, expected)).read_all()

    assert watched.to_pylist() == everyone.to_pylist()
    for number, kinds in expected.items():
        code = estonian_code(number)
        assert picked(everyone.filter(pc.field("business_id") == code), "change") == kinds
        shown = [event.change for event in registry.show("EE", code).events]
        assert [kind for kind in shown if kind not in ("first_seen", "updated")] == kinds
