"""Lead from a closed site to those that took over from it."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from registry_lakehouse.gold.tables import site_succession
from registry_lakehouse.query.id_lookup import with_values
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import declared_schema
from registry_lakehouse.silver.tables import SUCCESSION


@dataclass(frozen=True)
class Successor:
    business_id: str
    succeeded_on: dt.date | None
    has_continuity: bool | None


class Succession(NamedTuple):
    # Those with continuity first, and then the latest.
    successors: tuple[Successor, ...]
    # Where its business went on longest, or else its first successor.
    last_site: str
    note: str


def successions_of(
    reader: Reader, country: str, snapshot: dt.date, sites: Collection[str]
) -> dict[str, Succession] | None:
    """For those of the sites that have a successor. None if the snapshot has no file of them."""
    load, side = (
        reader.load_of(country, snapshot),
        reader.contracts.side_file(country, "successions"),
    )
    if not (side and side.source in load.side_snapshots):
        return None
    if not sites:
        return {}
    of_load = reader.stored(SUCCESSION, country_code=country, snapshot_date=snapshot)
    links = with_values(of_load, "business_id", sites)
    direct = defaultdict(list)
    for link in reader.fetch(links, declared_schema(SUCCESSION)).to_pylist():
        facts = (link[name] for name in ("successor_business_id", "succeeded_on", "has_continuity"))
        direct[link["business_id"]].append(Successor(*facts))
    lasts = {}
    if direct and (month := reader.gold_month(country, snapshot)):
        table = site_succession.TABLE
        stored = reader.stored(table, country_code=country, month=month)
        rows = reader.fetch(with_values(stored, "business_id", direct), declared_schema(table))
        lasts = {row["business_id"]: row for row in rows.to_pylist()}
    found = {}
    for site, own in direct.items():
        own.sort(
            key=lambda s: (bool(s.has_continuity), s.succeeded_on or dt.date.min, s.business_id),
            reverse=True,
        )
        last = lasts.get(site)
        if last and last["last_business_id"] != site:
            state = "has closed too" if last["last_status"] == "closed" else "is open"
            next_site = last["last_business_id"]
            note = f"Its business went on at {next_site}, which {state}."
        else:
            next_site = own[0].business_id
            caveat = (
                ""
                if own[0].has_continuity
                else ", which the register does not call the same business"
            )
            note = f"It was succeeded by {next_site}{caveat}."
        count = len({successor.business_id for successor in own})
        found[site] = Succession(
            tuple(own), next_site, note + f" It has {count} successors." * (count > 1)
        )
    return found
