"""Which months of which countries the site shows. Needs no engine."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass

from registry_lakehouse.lake.ledger import Entry, LedgerEntries

# Of each country. A year and a month, so that the newest can be set beside the year before.
MONTHS_SHOWN = 13


@dataclass(frozen=True)
class Edition:
    """One country's month on the site, with the load that it shows."""

    country: str
    month: dt.date
    snapshot_date: dt.date
    load: Entry

    @property
    def folder(self) -> str:
        return f"{self.country}/{self.month:%Y-%m}"

    @property
    def as_of(self) -> dt.date:
        """The day that the data describes. A file of many years is as old as its last one."""
        return max(
            map(dt.date.fromisoformat, self.load.details["sizes"]), default=self.snapshot_date
        )


@dataclass(frozen=True)
class SiteContents:
    """What one release of the site is made of, by the ledger."""

    editions: list[Edition]
    # Snapshots that were refused, and that no later one has made up for.
    blocked: list[Entry]
    # The entries that the figures rest on.
    entries: list[Entry]

    @property
    def newest(self) -> dict[str, Edition]:
        return {edition.country: edition for edition in self.editions}


def site_contents(ledger: LedgerEntries, countries: Iterable[str]) -> SiteContents:
    """Choose the months to show, without those whose gold failed or is older than their silver."""
    placed, built = (
        {(entry.country_code, entry.month): entry for entry in ledger.latest(stage)}
        for stage in ("geocode", "gold")
    )
    refused = [entry for entry in ledger.latest("silver") if entry.outcome == "blocked"]
    found = SiteContents([], [], [])
    for country in countries:
        accepted = ledger.done("silver", country)
        whole = []
        for month, load in {entry.month: entry for entry in accepted}.items():
            gold = built.get((country, month))
            if gold and gold.outcome == "done" and gold.sequence > load.sequence:
                assert month and load.snapshot_date
                whole.append(Edition(country, month, load.snapshot_date, load))
        for edition in whole[-MONTHS_SHOWN:]:
            found.editions.append(edition)
            month_of = (country, edition.month)
            found.entries.extend(
                filter(None, [edition.load, placed.get(month_of), built[month_of]])
            )
        found.entries.extend(ledger.done("links", country))
        newest = whole[-1].snapshot_date if whole else dt.date.min
        found.blocked.extend(
            entry
            for entry in refused
            if entry.country_code == country and (entry.snapshot_date or dt.date.min) >= newest
        )
    found.entries.extend([*ledger.done("groups", None), *found.blocked])
    return found
