"""A register's units and their changes by month, independent of any file format."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from registry_lakehouse.synthetic import planted, vocabulary
from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.columns import Column, concat, pick, when
from registry_lakehouse.synthetic.draws import Draws, Numbers, weight_table
from registry_lakehouse.synthetic.groups import Cases, RoleLayout, Roles
from registry_lakehouse.synthetic.places import Places, places
from registry_lakehouse.synthetic.planted import IS_FISHING, MONTHLY_CHURN
from registry_lakehouse.synthetic.profile import Profile

DEMO_SCALE = 0.002
CHUNK_ROWS = 65_536
SOUND, LIQUIDATION, INSOLVENCY, STRIKE_OFF = range(4)

_BY_WEIGHT = weight_table([activity.weight for activity in ACTIVITIES], 2**14)
_CLOSURE_RATE, _DISTRESS = np.array([planted.SECTION_RISK[a.section] for a in ACTIVITIES]).T


@dataclass(frozen=True)
class Population:
    """A register in one month. Units are numbered, and each month adds numbers at the end."""

    profile: Profile
    cases: Cases
    scale: float
    seed: int
    first_month: date
    month: int

    @property
    def places(self) -> Places:
        return places(self.profile, self.scale)

    @property
    def first_size(self) -> int:
        floor = self.profile.demo_rows * min(1, self.scale / DEMO_SCALE)
        return round(max(self.profile.production_rows * self.scale, floor, 20))

    @cached_property
    def role_layout(self) -> RoleLayout:
        floor = planted.DEMO_COPIES_OF_A_CASE * min(1, self.scale / DEMO_SCALE)
        copies = int(max(planted.COPIES_OF_A_CASE * self.scale, floor))
        owners = self.first_size * 100 // self.profile.sites_per_hundred_owners
        return RoleLayout(self.profile.country, self.cases, copies, owners)

    @property
    def monthly_births(self) -> int:
        return math.ceil(self.first_size * MONTHLY_CHURN["new"])

    @property
    def size(self) -> int:
        return self.first_size + self.monthly_births * self.month

    @cached_property
    def month_starts(self) -> Numbers:
        """Each month's first day, in days since 1970 like every date here."""
        months = np.datetime64(self.first_month, "M") + np.arange(self.month + 1)
        return months.astype("datetime64[D]").astype(np.int64)

    @property
    def today(self) -> int:
        return int(self.month_starts[-1])

    def serial_step(self, numbers: range) -> int:
        """The gap between two owners' numbers, which leaves room for twenty years of births."""
        return len(numbers) // (self.first_size + 240 * self.monthly_births) or 1

    def chunks(self, rows: int = CHUNK_ROWS) -> Iterator["Units"]:
        """The units in this month's file, by number."""
        for start in range(0, self.size, rows):
            units = Units(self, np.arange(start, min(start + rows, self.size)))
            yield Units(self, units.index[units.is_listed])

    def by_name(self, parts: int = 1) -> list[Iterator["Units"]]:
        """The units in this month's file, sorted by name in memory and split into parts."""
        keys = np.concatenate([units.name_code << 32 | units.index for units in self.chunks()])
        keys.sort()
        keys &= 2**32 - 1
        return [
            (Units(self, index) for index in np.array_split(part, len(part) // CHUNK_ROWS + 1))
            for part in np.array_split(keys, parts)
        ]


class Units:
    """Some of a population's units, an array for each attribute."""

    def __init__(self, population: Population, index: Numbers) -> None:
        self.population = population
        self.profile = population.profile
        self.index = index
        self.draws = Draws(f"{population.seed}/{self.profile.country}", index)

    def every(self, period: int, offset: int) -> Numbers:
        """Mark every nth unit, so that a planted fault cannot reach an abort rate by chance."""
        return np.asarray(self.index % period == offset)

    @cached_property
    def owner(self) -> Numbers:
        return np.asarray(self.index * 100 // self.profile.sites_per_hundred_owners)

    @cached_property
    def head_office(self) -> Numbers:
        return np.asarray(-(-self.owner * self.profile.sites_per_hundred_owners // 100))

    @cached_property
    def owner_draws(self) -> Draws:
        return self.draws.at(self.head_office)

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.population.role_layout, self.owner)

    def serial(self, numbers: range) -> Numbers:
        """A number for each owner, ascending, with at least one free number after it."""
        step = self.population.serial_step(numbers)
        return np.asarray(
            numbers.start + self.owner * step + self.owner_draws.below("serial", step - 1)
        )

    @cached_property
    def is_person(self) -> Numbers:
        drawn = self.owner_draws.chance("person", self.profile.person_share)
        home = self.roles.where(lambda role: role.home is not None and role.case.home_is_person)
        return np.asarray(drawn & ~self.roles.is_planted | home)

    @cached_property
    def born(self) -> Numbers:
        population = self.population
        month = np.maximum((self.index - population.first_size) // population.monthly_births + 1, 0)
        years = self.draws.exponential("age") * (16 if self.profile.keeps_dead else 9) % 80
        age = np.where(month == 0, years * 365, self.draws.below("birthday", 28)).astype(np.int64)
        return np.asarray(population.month_starts.take(month, mode="clip") - 1 - age)

    @cached_property
    def _first_activity(self) -> Numbers:
        return self._activity(self.owner_draws)

    def _activity(self, draws: Draws) -> Numbers:
        drawn = draws.among("activity", _BY_WEIGHT)
        return drawn if self.profile.fishing_towns else np.where(IS_FISHING[drawn], 0, drawn)

    @cached_property
    def died(self) -> Numbers:
        """The day of closure, perhaps in the future. A file of live units starts with none."""
        start = self.born
        if not self.profile.keeps_dead:
            start = np.maximum(start, self.population.month_starts[0])
        years = self.draws.exponential("life") / _CLOSURE_RATE[self._first_activity]
        # A planted group lasts.
        years[self.roles.is_planted] = 200
        return np.asarray(start + (years * 365).astype(np.int64) + 1)

    @cached_property
    def is_closed(self) -> Numbers:
        return self.died < self.population.today

    @property
    def is_listed(self) -> Numbers:
        month = self.population.month
        missing = self.draws.chance(f"missing {month}", MONTHLY_CHURN["missing_for_a_month"])
        return ~missing if self.profile.keeps_dead else ~missing & ~self.is_closed

    @cached_property
    def _months_of_change(self) -> Numbers:
        """Months lived, scaled up where most rows are dead so that the file's churn holds."""
        lived = np.searchsorted(self.population.month_starts[1:], self.died, side="right")
        return lived * (2.5 if self.profile.keeps_dead else 1.0)

    def changes(self, kind: str) -> Numbers:
        """How often each unit has changed in this way since the first month."""
        progress = self.draws.uniform(kind) + MONTHLY_CHURN[kind] * self._months_of_change
        return progress.astype(np.int64)

    @cached_property
    def activity(self) -> Numbers:
        """Positions in ACTIVITIES."""
        return self._activity(self.owner_draws.version(self.changes("activity")))

    @cached_property
    def distress(self) -> Numbers:
        # Units drift through a window, so that as many recover as fall into distress.
        drift = MONTHLY_CHURN["status"] / 2 * self._months_of_change
        distressed = (self.draws.uniform("status") + drift) % 1 < _DISTRESS[self._first_activity]
        return np.where(distressed, 1 + self.draws.weighted("distress", (4, 1, 5)), SOUND)

    @cached_property
    def employees(self) -> Numbers:
        """The headcount: mostly zero, with a long tail."""
        staff = np.minimum(1.5 * self.draws.uniform("staff") ** -0.85, 20_000).astype(np.int64)
        return np.where(self.draws.chance("employer", 0.4), staff, 0)

    def earlier_name_code(self, renamings_ago: int) -> Numbers:
        draws = self.owner_draws.version(self.changes("renamed") - renamings_ago)
        return draws.below("name", vocabulary.COMPANY_NAMES)

    @cached_property
    def name_code(self) -> Numbers:
        return self.roles.with_shared_names(self.earlier_name_code(0), self.population.seed)

    @cached_property
    def name(self) -> Column:
        """The name without a legal form. A person's surname comes first."""
        code = self.name_code
        company = vocabulary.company_name(code)
        if not self.profile.person_share:
            return company
        person = concat(vocabulary.surname(code), " ", vocabulary.given_name(code))
        return when(self.is_person, person, company)

    @property
    def domain(self) -> Column:
        return concat(vocabulary.word(self.name_code % vocabulary.WORDS), ".example")

    @cached_property
    def address_draws(self) -> Draws:
        return self.draws.version(self.changes("moved"))

    @cached_property
    def at_agent(self) -> Numbers:
        return self.address_draws.chance("at agent", self.profile.agent_share) & ~self.is_person

    @cached_property
    def _agent(self) -> Numbers:
        return self.address_draws.below("agent", len(self.population.places.agents))

    @cached_property
    def is_abroad(self) -> Numbers:
        is_free = ~self.at_agent & ~self.roles.is_planted
        return np.asarray(self.address_draws.chance("abroad", 0.004) & is_free)

    @cached_property
    def area(self) -> Numbers:
        """Positions in the country's postal areas."""
        known, draws = self.population.places, self.address_draws
        area = draws.among("area", known.by_population)
        if known.fishing.size:
            in_port = draws.chance("in port", planted.FISHING_SHARE_IN_THOSE_TOWNS)
            in_port &= IS_FISHING[self._first_activity]
            area = np.where(in_port, draws.among("port", known.fishing), area)
        if known.agents.size:
            area = np.where(self.at_agent, known.agents[self._agent], area)
        return area

    def place(self, field: str) -> Column:
        return pick(self.population.places.columns[field], self.area)

    @cached_property
    def street_draws(self) -> Draws:
        """Draws that are equal for all units of one street."""
        streets = self.population.places.street_counts[self.area]
        street = self.area.astype(np.int64) * 8191 + self.address_draws.below("street", streets)
        return self.draws.at(np.where(self.at_agent, -1 - self._agent, street))

    @cached_property
    def street(self) -> Column:
        """The street's name without its type, such as `Road`."""
        # Skewed, since a few street names are in every town.
        codes = (self.street_draws.uniform("street name") ** 3 * vocabulary.WORDS).astype(np.int64)
        street = vocabulary.word(codes * 7919 % vocabulary.WORDS)
        if self.profile.person_share:
            street = concat(when(self.is_person, f"{planted.PERSON_MARKER} ", ""), street)
        if agents := self.profile.agents:
            street = when(self.at_agent, pick([a.street for a in agents], self._agent), street)
        return street

    @cached_property
    def house_number(self) -> Numbers:
        number = (self.address_draws.uniform("house") ** 2 * 150).astype(np.int64) + 1
        if agents := self.profile.agents:
            return np.where(self.at_agent, np.take([a.number for a in agents], self._agent), number)
        return np.asarray(number)

    @cached_property
    def building_draws(self) -> Draws:
        return self.draws.at(self.street_draws.index * 151 + self.house_number)
