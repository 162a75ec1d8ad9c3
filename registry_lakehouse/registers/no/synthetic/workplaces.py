"""Brønnøysund's workplaces. An entity's staff is shared out among its own."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from registry_lakehouse.registers.no.synthetic.fields import (
    activity,
    coded,
    email,
    entity_number,
    headcount,
    json_list,
    json_object,
    link,
    organisation_number,
    quoted,
    street_line,
)
from registry_lakehouse.synthetic import planted
from registry_lakehouse.synthetic.columns import Column, concat, iso_dates, upper, when
from registry_lakehouse.synthetic.draws import Draws, Numbers
from registry_lakehouse.synthetic.files import json_array, write_gzip
from registry_lakehouse.synthetic.population import Units
from registry_lakehouse.synthetic.writers import ReleaseSpec

_MOST_WORKPLACES = 3
# Below the entities' numbers, so that the two never meet.
_FIRST_BODY = 60_000_000
# Wherever a fishing company is registered, four in five of its staff work here.
FISHING_WORKPLACE_TOWN = "Båtsfjord"


def write(spec: ReleaseSpec) -> Iterator[Path]:
    chunks = (_Workplaces(units) for units in spec.population.chunks(16_384))
    records = (json_object(1, _members(sites, spec.date)) for sites in chunks if len(sites.index))
    yield write_gzip(spec.folder / "underenheter_alle.json.gz", json_array(records))


class _Workplaces(Units):
    """One row a workplace, with its own address and staff and its owner's other attributes."""

    def __init__(self, owners: Units) -> None:
        staff = owners.employees
        has_quay = planted.IS_FISHING[owners.activity] & (staff > 0) & ~owners.is_person
        counts = np.select(
            [has_quay, staff >= 10, staff > 0],
            [2, 1 + owners.draws.below("workplaces", _MOST_WORKPLACES), 1],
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
        port = self.profile.fishing_towns.index(FISHING_WORKPLACE_TOWN)
        return np.where(self.is_quay, self.population.places.fishing[port], super().area)


def _members(sites: _Workplaces, released: date) -> dict[str, Column]:
    draws, staff = sites.draws, sites.staff
    body = _FIRST_BODY + (sites.index * _MOST_WORKPLACES + sites.place_number) * 2
    number = organisation_number(body, sites.every(3000, 150))
    born = quoted(iso_dates(sites.born))
    branch = when(sites.place_number > 0, concat(" AVD ", upper(sites.place("town"))), "")
    return {
        "organisasjonsnummer": quoted(number),
        "navn": quoted(upper(sites.name), branch),
        "organisasjonsform": coded(
            "BEDR", "Underenhet til næringsdrivende og offentlig forvaltning"
        ),
        "registreringsdatoEnhetsregisteret": born,
        "registrertIMvaregisteret": "false",
        "naeringskode1": activity(sites.activity, released),
        **headcount(staff, released),
        "overordnetEnhet": quoted(entity_number(sites)),
        "epostadresse": email(sites),
        "oppstartsdato": born,
        "nedleggelsesdato": when((staff == 0) & draws.chance("closed down", 0.01), born),
        "beliggenhetsadresse": _address(sites),
        "respons_klasse": '"Underenhet"',
        "_links": link(2, "/underenheter/", number),
        "links": "[]",
    }


def _address(sites: _Workplaces) -> Column:
    """A workplace's address, which is in Norway even when its owner's is abroad."""
    members = {
        "land": '"Norge"',
        "landkode": '"NO"',
        "postnummer": quoted(sites.place("postcode")),
        "poststed": quoted(upper(sites.place("town"))),
        "adresse": json_list(3, quoted(street_line(sites))),
        "kommune": quoted(upper(sites.place("admin2_name"))),
        "kommunenummer": quoted(sites.place("municipality")),
    }
    return json_object(2, members)
