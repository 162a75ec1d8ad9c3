"""What a planted branch says of its home, and the truth about every planted case."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from registry_lakehouse import countries
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.groups import CASES, Part
from registry_lakehouse.synthetic.population import Population, Units
from registry_lakehouse.synthetic.text import NULL, Column, concat, digits, join, upper, when


class Identity(NamedTuple):
    """A legal entity as its own register has it. An address only where a case needs one."""

    number: Column
    street: Column = NULL
    place: Column = NULL


class Planted(NamedTuple):
    case: str
    kind: str
    country: str
    legal_entity_id: str
    home_country: str
    home_legal_entity_id: str


def told_of_home(units: Units) -> Identity:
    """Null for all but the branches that give a number or an address."""
    roles = units.roles
    rows = np.full(len(units.index), -1)
    told = [pa.table(dict.fromkeys(Identity._fields, pa.array([], pa.string())))]
    for position, part in enumerate(roles.parts):
        if part.home is None and (part.case.number or part.case.address):
            at = np.flatnonzero(roles.part == position)
            if at.size:
                rows[at] = sum(map(len, told)) + np.arange(at.size)
                told.append(_told(Units(units.population, units.index[at]), part))
    found = pa.concat_tables(told).take(pa.array(rows, mask=rows < 0))
    return Identity(*(column.combine_chunks() for column in found.columns))


def _told(branches: Units, part: Part) -> pa.Table:
    case = part.case
    home = _identity(branches.population, case.homes[0], Part(part.name, 0), branches.roles.copy)
    if case.number == "another":
        home = home._replace(number=unknown_british_number(branches))
    if case.address == "another":
        street = concat(digits(branches.house_number), " ", upper(branches.street), " ROAD")
        home = home._replace(street=street, place=pa.repeat("LONDON", len(street)))
    nothing = pa.nulls(len(branches.index), pa.string())
    number = home.number if case.number else nothing
    address = (home.street, home.place) if case.address else (nothing, nothing)
    return pa.table([number, *address], names=Identity._fields)


def unknown_british_number(units: Units) -> Column:
    """Above all that the UK's register uses, so that no unplanted branch finds a home by chance."""
    return digits(20_000_000 + units.draws.below("home number", 17_000_000))


def with_ending(units: Units, usual: Column, suffix: str = "") -> Column:
    """The end of each name: a planted branch has its home's legal form, and then the suffix."""
    planted = join("", units.roles.text(lambda case: case.ending), suffix)
    return when(units.roles.branches(lambda case: True), planted, usual)


def planted_links(*, scale: float, seed: int) -> Iterator[Planted]:
    """Each planted unit with its home or, for a look-alike, with its first namesake."""
    # Ids depend on neither the date nor the month.
    population = Population(_writer("GB").PROFILE, scale, seed, date(2020, 1, 1), 0)
    copies = np.arange(population.cast.copies)
    for name, case in CASES.items() if copies.size else ():
        own = _identity(population, case.country, Part(name, None), copies).number
        home = _identity(population, case.homes[0], Part(name, 0), copies).number
        for number, home_number in zip(own.to_pylist(), home.to_pylist(), strict=True):
            yield Planted(name, case.kind, case.country, number, case.homes[0], home_number)


def _identity(beside: Population, country: str, part: Part, copies: Numbers) -> Identity:
    writer = _writer(country)
    population = replace(beside, profile=writer.PROFILE)
    owners = population.cast.owners(part, copies)
    head_offices = -(-owners * population.profile.sites_per_hundred_owners // 100)
    identity: Identity = writer.identity(Units(population, head_offices))
    return identity


def _writer(country: str) -> ModuleType:
    return import_module(countries.country(country).synthetic or "")
