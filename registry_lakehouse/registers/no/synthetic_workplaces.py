"""Brønnøysund's workplaces. An entity's staff is shared out among its own."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from registry_lakehouse.registers.no.synthetic import (
    _REV_21_FROM,
    _SMALL_HEADCOUNTS_WITHHELD_FROM,
    PROFILE,
    _array,
    _coded,
    _flag,
    _link,
    _number,
    _object,
    _string,
)
from registry_lakehouse.synthetic import check_digits, planted, vocabulary
from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.draws import Draws, Numbers
from registry_lakehouse.synthetic.files import json_array, write_gzip
from registry_lakehouse.synthetic.order import Order
from registry_lakehouse.synthetic.population import Units
from registry_lakehouse.synthetic.text import (
    Column,
    choose,
    concat,
    digits,
    iso_dates,
    pick,
    upper,
    when,
)

_MOST = 3
# Below the entities' numbers, so that the two never meet.
_FIRST_BODY = 60_000_000
_IS_FISHING = np.array([activity.rev2 in planted.FISHING_CLASSES for activity in ACTIVITIES])


def write(order: Order) -> Iterator[Path]:
    chunks = (_Workplaces(units) for units in order.population(PROFILE).chunks(16_384))
    records = (_object(1, _members(sites, order.date)) for sites in chunks if len(sites.index))
    yield write_gzip(order.folder / "underenheter_alle.json.gz", json_array(records))


class _Workplaces(Units):
    """Each owner once for every workplace. All but the address is the owner's."""

    def __init__(self, owners: Units) -> None:
        staff = owners.employees
        has_quay = _IS_FISHING[owners.activity] & (staff > 0) & ~owners.is_person
        counts = np.select(
            [has_quay, staff >= 10, staff > 0],
            [2, 1 + owners.draws.below("workplaces", _MOST), 1],
            owners.draws.chance("has workplace", 0.42),
        )
        super().__init__(owners.population, np.repeat(owners.index, counts))
        self.place_number = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        is_first = self.place_number == 0
        staff, has_quay, at_agent, count = (
            np.repeat(values, counts) for values in (staff, has_quay, owners.at_agent, counts)
        )
        self.is_quay = has_quay & ~is_first
        # Nobody works at a formation agent's.
        self.is_away = ~is_first | at_agent
        each = np.where(has_quay, staff - staff // 5, staff // count)
        self.staff = np.where(is_first, staff - each * (count - 1), each)

    @cached_property
    def address_draws(self) -> Draws:
        away = self.is_away * 1000 * (self.place_number + 1)
        return self.draws.version(self.changes("moved") + away)

    @cached_property
    def at_agent(self) -> Numbers:
        return np.zeros(len(self.index), bool)

    @cached_property
    def area(self) -> Numbers:
        port = planted.FISHING_TOWNS["NO"].index(planted.FISHING_WORKPLACE_TOWN)
        return np.where(self.is_quay, self.population.places.fishing[port], super().area)


def _members(sites: _Workplaces, released: date) -> dict[str, Column]:
    draws, staff = sites.draws, sites.staff
    body = _FIRST_BODY + (sites.index * _MOST + sites.place_number) * 2
    body += check_digits.norwegian(body) == 10
    number = digits(body * 10 + (check_digits.norwegian(body) + sites.every(3000, 150)) % 10)
    born = _string(iso_dates(sites.born))
    branch = when(sites.place_number > 0, concat(" AVD ", upper(sites.place("town"))), "")
    classes = [f"{a.rev21 if released >= _REV_21_FROM else a.rev2}0" for a in ACTIVITIES]
    least_shown = 5 if released >= _SMALL_HEADCOUNTS_WITHHELD_FROM else 0
    mailbox = when(sites.is_person, planted.PERSON_MARKER, "post")
    domain = concat(vocabulary.word(sites.name_code % vocabulary.WORDS), ".example")
    return {
        "organisasjonsnummer": _string(number),
        "navn": _string(upper(sites.name), branch),
        "organisasjonsform": _coded(
            "BEDR", "Underenhet til næringsdrivende og offentlig forvaltning"
        ),
        "registreringsdatoEnhetsregisteret": born,
        "registrertIMvaregisteret": "false",
        "naeringskode1": _coded(
            pick(classes, sites.activity), pick([a.label for a in ACTIVITIES], sites.activity)
        ),
        "antallAnsatte": when(staff >= least_shown, digits(staff)),
        "harRegistrertAntallAnsatte": _flag(staff > 0),
        "overordnetEnhet": _string(_number(sites)),
        "epostadresse": when(draws.chance("mail", 0.3), _string(mailbox, "@", domain)),
        "oppstartsdato": born,
        "nedleggelsesdato": when((staff == 0) & draws.chance("closed down", 0.01), born),
        "beliggenhetsadresse": _address(sites),
        "respons_klasse": '"Underenhet"',
        "_links": _link(2, "/underenheter/", number),
        "links": "[]",
    }


def _address(sites: _Workplaces) -> Column:
    """In Norway, also when the owner's is abroad."""
    kind = choose(sites.street_draws, "type", {"veien ": 5, "gata ": 3, "vegen ": 2})
    members = {
        "land": '"Norge"',
        "landkode": '"NO"',
        "postnummer": _string(sites.place("postcode")),
        "poststed": _string(upper(sites.place("town"))),
        "adresse": _array(3, _string(sites.street, kind, digits(sites.house_number))),
        "kommune": _string(upper(sites.place("admin2_name"))),
        "kommunenummer": _string(sites.place("municipality")),
    }
    return _object(2, members)
