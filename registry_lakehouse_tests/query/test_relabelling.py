"""One unit's events are those that the whole country's show for it."""

import pyarrow.compute as pc
import pytest

from registry_lakehouse.api import Registry
from registry_lakehouse_tests.query.answers import picked
from registry_lakehouse_tests.query.special_cases import (
    CONVERTED,
    MOVER,
    RENUMBERED,
    REWORDED,
    STEADY,
)
from registry_lakehouse_tests.support.registers import estonian_code

pytestmark = pytest.mark.xdist_group("special")


def test_show_and_a_watch_list_tell_a_relabelling_as_changes_does(special_lake):
    registry = Registry(special_lake.settings.root)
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
