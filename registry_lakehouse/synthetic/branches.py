"""What a planted branch says of its home, and the true link of every planted case."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from registry_lakehouse.synthetic.columns import Column, join, when
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.groups import Case, Role
from registry_lakehouse.synthetic.population import Population, Units
from registry_lakehouse.synthetic.writers import (
    FIRST_YEAR,
    Identity,
    populations,
    synthetic_modules,
)


class PlantedLink(NamedTuple):
    case: str
    kind: str
    country: str
    legal_entity_id: str
    home_country: str
    home_legal_entity_id: str


def stated_home(units: Units) -> Identity:
    """The home's number and address, each null unless the unit is a branch that states it."""
    roles = units.roles
    rows = np.full(len(units.index), -1)
    homes = [pa.table(dict.fromkeys(Identity._fields, pa.array([], pa.string())))]
    for position, (_, case, home) in enumerate(roles.all):
        if home is None and (case.number or case.address):
            at = np.flatnonzero(roles.position == position)
            if at.size:
                rows[at] = sum(map(len, homes)) + np.arange(at.size)
                homes.append(_stated(units.population, case, roles.copy[at]))
    found = pa.concat_tables(homes).take(pa.array(rows, mask=rows < 0))
    return Identity(*(column.combine_chunks() for column in found.columns))


def _stated(population: Population, case: Case, copies: Numbers) -> pa.Table:
    home = _identity(population, Role(case.homes[0], case, 0), copies)
    nothing = pa.nulls(len(copies), pa.string())
    number = home.number if case.number == "home's" else nothing
    address = (home.street, home.place) if case.address == "home's" else (nothing, nothing)
    return pa.table([number, *address], names=Identity._fields)


def name_ending(units: Units, usual: Column, suffix: str = "") -> Column:
    """The end of each name: a planted branch has its home's legal form, and then the suffix."""
    planted = join("", units.roles.text(lambda case: case.ending), suffix)
    return when(units.roles.branches(lambda case: True), planted, usual)


def planted_links(*, scale: float, seed: int) -> Iterator[PlantedLink]:
    """Each planted unit with its home or, for a look-alike, with its first namesake."""
    # Ids depend on neither the date nor the month.
    population, *_ = populations(scale, seed, date(FIRST_YEAR, 1, 1)).values()
    copies = np.arange(population.role_layout.copies)
    for country, case in population.cases if copies.size else ():
        own = _identity(population, Role(country, case, None), copies).number
        home = _identity(population, Role(case.homes[0], case, 0), copies).number
        for number, home_number in zip(own.to_pylist(), home.to_pylist(), strict=True):
            yield PlantedLink(case.name, case.kind, country, number, case.homes[0], home_number)


def _identity(beside: Population, role: Role, copies: Numbers) -> Identity:
    module = synthetic_modules()[role.country]
    population = replace(beside, profile=module.PROFILE)
    owners = population.role_layout.owners(role, copies)
    head_offices = -(-owners * population.profile.sites_per_hundred_owners // 100)
    return module.identity(Units(population, head_offices))
