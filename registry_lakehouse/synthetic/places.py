"""A country's postal areas as columns to draw from."""

from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa

from registry_lakehouse.synthetic.draws import Numbers, weight_table
from registry_lakehouse.synthetic.postal_areas import Area
from registry_lakehouse.synthetic.profile import Profile
from registry_lakehouse.synthetic.towns import Town, all_towns, named


class Places:
    def __init__(self, profile: Profile, town_limit: int) -> None:
        self.profile = profile
        self.areas = list(profile.postal_areas(_largest_towns(profile, town_limit)))
        districts = Counter(area.town for area in self.areas)
        people = [max(a.town.population, 500) / districts[a.town] for a in self.areas]
        self.by_population = weight_table(people, 2**18)
        self.street_counts = np.array(people, dtype=np.int64) // 100 + 20
        self.fishing = self._first_areas(profile.fishing_towns)
        self.agents = self._first_areas(tuple(agent.town for agent in profile.agents))
        self.columns = {
            field: pa.array([getattr(area, field) for area in self.areas])
            for field in Area._fields
            if field != "town"
        } | {"town": pa.array([area.town.name for area in self.areas])}

    def _first_areas(self, names: tuple[str, ...]) -> Numbers:
        towns, known = [area.town for area in self.areas], named(self.profile.country, names)
        return np.array([towns.index(known[name]) for name in names], dtype=np.int32)


def _largest_towns(profile: Profile, limit: int) -> list[Town]:
    """The largest towns, plus each territory's largest and those of agents and fishing."""
    towns = [town for town in all_towns()[profile.country] if not profile.skips_town(town)]
    planted = [*profile.fishing_towns, *(agent.town for agent in profile.agents)]
    capitals = {town.territory: town for town in reversed(towns)}
    kept = {*towns[:limit], *capitals.values(), *named(profile.country, planted).values()}
    return [town for town in towns if town in kept]


@cache
def places(profile: Profile, scale: float) -> Places:
    """The places at a scale. A small scale gets fewer towns, so that each has companies."""
    return Places(profile, max(3, int(20_000 * scale**0.55)))
