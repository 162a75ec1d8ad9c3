"""Planted groups across borders and their look-alikes, and the units that belong to them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from registry_lakehouse.synthetic import vocabulary
from registry_lakehouse.synthetic.columns import Column, pick
from registry_lakehouse.synthetic.draws import Draws, Numbers

# Owners whose numbers end in this digit get none of the planted faults.
_LAST_DIGIT = 3


class Case(NamedTuple):
    """A unit in one register, and its namesakes in others. A group's home is the first of them."""

    rank: int  # orders the cases of all countries, and so decides which units they get
    name: str
    kind: Literal["exact", "likely", "too weak", "look-alike"]
    homes: tuple[str, ...]
    ending: str = " LTD"
    # What it says of its home. Set only those that its register has a field for.
    states: str | None = None  # the country
    number: Literal["home's", "another"] | None = None
    address: Literal["home's", "another"] | None = None
    is_branch: bool = True
    shares_name: bool = True
    home_is_person: bool = False


class Role(NamedTuple):
    country: str
    case: Case
    home: int | None  # which of the case's homes. None for its branch


# Every case, in order, with the country of its branch.
Cases = tuple[tuple[str, Case], ...]


@dataclass(frozen=True)
class RoleLayout:
    """Spreads one country's roles in every copy of the cases evenly over its first owners."""

    country: str
    cases: Cases
    copies: int
    first_owners: int

    @cached_property
    def roles(self) -> list[Role]:
        branches = [Role(country, case, None) for country, case in self.cases]
        homes = [
            Role(country, case, place)
            for _, case in self.cases
            for place, country in enumerate(case.homes)
        ]
        return [role for role in branches + homes if role.country == self.country]

    @property
    def size(self) -> int:
        return len(self.roles) * self.copies

    @property
    def step(self) -> int:
        return max(self.first_owners // max(self.size, 1) // 10, 1) * 10

    def owners(self, role: Role, copy: Numbers) -> Numbers:
        member = copy * len(self.roles) + self.roles.index(role)
        return np.asarray(member * self.step + _LAST_DIGIT)


class Roles:
    """The role of each of some owners. Most have none."""

    def __init__(self, layout: RoleLayout, owners: Numbers) -> None:
        self.all = layout.roles
        self._cases = [case for _, case in layout.cases]
        self.member = owners // layout.step
        self.is_planted = owners - self.member * layout.step == _LAST_DIGIT
        self.is_planted &= self.member < layout.size

    @cached_property
    def position(self) -> Numbers:
        """Positions in `all`, and one past its end for no role."""
        position = np.full(len(self.member), len(self.all))
        position[self.is_planted] = self.member[self.is_planted] % max(len(self.all), 1)
        return position

    @property
    def copy(self) -> Numbers:
        return np.asarray(self.member // max(len(self.all), 1))

    def where(self, holds: Callable[[Role], object]) -> Numbers:
        return np.array([*(bool(holds(role)) for role in self.all), False]).take(self.position)

    def branches(self, holds: Callable[[Case], object] = lambda case: case.is_branch) -> Numbers:
        return self.where(lambda role: role.home is None and holds(role.case))

    def text(self, of: Callable[[Case], str | None]) -> Column:
        """A text from each branch's case, and null for every other unit."""
        texts = (of(role.case) if role.home is None else None for role in self.all)
        return pick([*texts, None], self.position).cast("string")

    def legal_form(self, drawn: Numbers, *, branch: int, company: int | Numbers) -> Numbers:
        """The drawn forms, except that a planted unit is a branch or a plain company."""
        return np.where(self.branches(), branch, np.where(self.is_planted, company, drawn))

    def with_shared_names(self, codes: Numbers, seed: int) -> Numbers:
        shares = self.where(lambda role: role.case.shares_name)
        cases = np.array([self._cases.index(role.case) for role in self.all], np.int64)
        group = self.copy[shares] * len(self._cases) + cases[self.position[shares]]
        codes = codes.copy()
        codes[shares] = Draws(f"{seed}/groups", group).below("name", vocabulary.COMPANY_NAMES)
        return codes
