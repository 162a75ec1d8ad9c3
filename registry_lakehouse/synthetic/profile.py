"""What a country tells the generator about its register."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from registry_lakehouse.synthetic.groups import Case
from registry_lakehouse.synthetic.postal_areas import Area
from registry_lakehouse.synthetic.towns import Town


class Agent(NamedTuple):
    """A formation agent's address. The street lacks its type, which each country adds."""

    town: str
    number: int
    street: str


@dataclass(frozen=True, kw_only=True)
class Profile:
    country: str
    production_rows: int
    demo_rows: int = 4000  # a floor, so that a small country shows on the demo's map
    keeps_dead: bool = False
    person_share: float = 0
    sites_per_hundred_owners: int = 100

    # Gives postcodes to towns, which come largest first.
    postal_areas: Callable[[list[Town]], Iterable[Area]]
    # GeoNames lists some districts beside their city, whose people would then count twice.
    skips_town: Callable[[Town], object] = lambda town: False
    # An area's rows in GeoNames' postal files, each with its file's name less `.zip`.
    postal_rows: Callable[[Area], Iterable[tuple[str, Area]]] = lambda area: [
        (area.town.territory, area)
    ]

    # The share gives each agent 50 or more active companies from the demo's scale up.
    agents: tuple[Agent, ...] = ()
    agent_share: float = 0
    # Without them, nobody fishes.
    fishing_towns: tuple[str, ...] = ()
    # The branches, and look-alikes of branches, to plant in this register.
    cases: tuple[Case, ...] = ()
