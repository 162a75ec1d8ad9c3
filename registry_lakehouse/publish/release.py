"""Build the files of one release of the site. The same lake always gives the same bytes.

    index.html  start.js  current.json      no-cache
    data/<hash>/                            public, max-age=31536000, immutable
      app/  libraries/  outlines.json  catalog.json  files.json
      <country>/changes.json
      <country>/links.json
      <country>/groups.json
      <country>/<month>/
        points.json  towns.json             positions and counts; names and populations
        towns.geojson                       both, for GIS tools; newest month only
        industries/<code>.json              one industry by town
        profiles/<n>.json                   the leading industries of 500 towns
        <insight>.json  quality.json

- A release is a folder named by the hash of its files, scripts included. `current.json` switches to
  it last. A page reads that pointer once, so a visit never mixes two runs.
- The same gold gives the same bytes, and then nothing is written.
- Months whose gold has not changed are copied from the last release, if its hash still matches.
- The previous release stays for open pages, and older ones are removed. Other people's files in the
  target are never removed, and an `index.html` that is not the site's stops the publishing.
- Each country shows its newest 13 months whose gold is whole. For a month without a snapshot, its
  last earlier one is shown, with that date.
- A table is `columns` and `rows`, beside `country_code`, `snapshot_date`, `as_of` (the date that
  the data describes), `unit`, `credit` and `synthetic`.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import orjson

from registry_lakehouse.contracts import Contract, Contracts
from registry_lakehouse.geocode.credits import services_used
from registry_lakehouse.gold.coverage import INSIGHTS, unit_of
from registry_lakehouse.gold.labels import DIVISION_LABELS, FISHING_CLASS_LABELS, SECTION_LABELS
from registry_lakehouse.gold.tables.address_hotspots import MINIMUM_COMPANIES
from registry_lakehouse.ingest.geocoding.services import Service
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.ledger import Entry, LedgerEntries
from registry_lakehouse.lake.ops import read_rows
from registry_lakehouse.planning.editions import Edition, SiteContents, site_contents
from registry_lakehouse.publish import (
    groups,
    industries,
    insights,
    links,
    outlines,
    quality,
    rule_results,
    towns,
)
from registry_lakehouse.publish.disclosure import Disclosure, Figure, Row
from registry_lakehouse.publish.gold_reader import Aggregates, read_aggregates
from registry_lakehouse.publish.json_table import Document, json_table
from registry_lakehouse.publish.pages import app_files
from registry_lakehouse.publish.reuse import Reused
from registry_lakehouse.publish.target import CATALOG
from registry_lakehouse.silver.tables import QUALITY_RESULTS

log = logging.getLogger(__name__)

_UNITS = {"company": "companies", "site": "sites", "workplace": "workplaces"}
_NOT_BUILT = {"coverage": "excluded", "reason": "This month was built before this insight was."}


@dataclass
class Release:
    lake: Lake
    contracts: Contracts
    ledger: LedgerEntries
    is_synthetic: bool
    reused: Reused = field(default_factory=Reused)

    def files(self) -> dict[str, bytes]:
        registers = map(self.contracts.register, self.contracts.countries)
        land = outlines.outlines(tuple(t for register in registers for t in register.territories))
        data = {name: orjson.dumps(document) for name, document in self._documents()}
        for edition in filter(self.reused.has, self._contents.editions):
            is_newest = edition is self._contents.newest[edition.country]
            data |= self.reused.files(edition, is_newest=is_newest)
        # The first view needs the outlines, and hosts that compress JSON often skip GeoJSON's type.
        return {**app_files(), "outlines.json": land, **data}

    @cached_property
    def _disclosure(self) -> Disclosure:
        return Disclosure(self.lake.settings.site_rounding)

    @cached_property
    def _contents(self) -> SiteContents:
        return site_contents(self.ledger, self.contracts.countries)

    @cached_property
    def _rule_results(self) -> list[Row]:
        return read_rows(self.lake.root, QUALITY_RESULTS)

    def _documents(self) -> Iterator[tuple[str, Document]]:
        editions, newest = self._contents.editions, self._contents.newest
        reused = list(filter(self.reused.has, editions))
        active = {edition: self.reused.active_companies(edition) for edition in reused}
        changes = {edition: self.reused.changes(edition) for edition in reused}
        fresh = [edition for edition in editions if edition not in reused]
        for gold in read_aggregates(self.lake, fresh, self._disclosure.step):
            edition = gold.edition
            log.info("publishing %s", edition.folder)
            active[edition] = insights.active_companies(gold, self._disclosure)
            changes[edition] = insights.changes(gold, self._disclosure)
            documents = self._month_documents(gold, active[edition], edition in newest.values())
            for name, document in documents.items():
                yield f"{edition.folder}/{name}", self._header(edition) | document
        for country, edition in newest.items():
            columns = ["month", "period_start", "period_end", "change", "events"]
            rows = (row for each in editions if each.country == country for row in changes[each])
            yield f"{country}/changes.json", self._header(edition) | json_table(columns, rows)
            yield f"{country}/links.json", self._links(edition)
            yield f"{country}/groups.json", self._groups(edition)
        yield CATALOG, self._catalog({edition: active[edition] for edition in editions})

    def _month_documents(
        self, gold: Aggregates, active: Figure, is_newest: bool
    ) -> dict[str, Document]:
        disclosure = self._disclosure
        placed = towns.published_towns(gold, disclosure)
        by_industry = industries.industry_files(gold, disclosure, placed)
        files = towns.town_files(placed) | by_industry
        if is_newest:
            files["towns.geojson"] = towns.geojson(placed)
        files |= {
            f"{name}.json": build(gold, disclosure) for name, build in insights.BUILDERS.items()
        }
        coverage = {row.pop("insight"): row for row in gold.rows("insight_coverage")}
        for name in INSIGHTS:
            files[f"{name}.json"] |= coverage.get(name, _NOT_BUILT)
            files[f"{name}.json"]["unit"] = self._unit(gold.edition, name)
        for document in by_industry.values():
            document["unit"] = files["industry_hubs.json"]["unit"]
        files["quality.json"] = quality.quality(
            gold, disclosure, active, self.contracts, self.ledger, self._rule_results
        )
        if not is_newest:
            files["quality.json"] |= quality.NO_PRECISIONS
        return files

    def _links(self, edition: Edition) -> Document:
        linked = next(iter(self.ledger.done("links", edition.country)), None)
        homes = [c for c, counts in linked.details["by_home"].items() if counts] if linked else []
        by_lei = self._joined and edition.country in self._joined.details["branches"]
        credited = [*map(self.contracts.register, homes), *self.contracts.lei_files * bool(by_lei)]
        return self._header(edition, *credited) | links.link_counts(linked, self._disclosure)

    def _groups(self, edition: Edition) -> Document:
        counts = groups.group_counts(self._joined, edition.country, self._disclosure)
        credited = self.contracts.lei_files if counts["lei_date"] else []
        return self._header(edition, *credited) | counts | {"unit": "companies"}

    @cached_property
    def _joined(self) -> Entry | None:
        return next(iter(self.ledger.done("groups", None)), None)

    def _header(self, edition: Edition, *also_of: Contract) -> Document:
        """The date, credit and unit that every file carries, since it may be passed on alone."""
        sources = [self.contracts.register(edition.country), *also_of, *self.contracts.references]
        licences = [c.licence for c in sources] + [s.licence for s in self._geocoders(edition)]
        credit = dict.fromkeys(f"{licence.credit} ({licence.name})" for licence in licences)
        return {
            "country_code": edition.country,
            "snapshot_date": edition.snapshot_date,
            "credit": ". ".join(credit),
            "synthetic": self.is_synthetic,
            "as_of": edition.as_of,
            "unit": self._unit(edition, "map_by_town"),
        }

    def _unit(self, edition: Edition, table: str) -> str:
        sides = edition.load.side_snapshots
        return _UNITS[unit_of(table, self.contracts.as_loaded(edition.country, sides))]

    def _geocoders(self, *editions: Edition) -> list[Service]:
        months = {(edition.country, edition.month) for edition in editions}
        return services_used(
            e for e in self._contents.entries if (e.country_code, e.month) in months
        )

    def _catalog(self, active: dict[Edition, Figure]) -> Document:
        settings = self.lake.settings
        tiles = {"url": settings.site_tiles, "credit": settings.site_tiles_credit}
        places = {contract.publisher: _credit(contract) for contract in self.contracts.references}
        for service in self._geocoders(*active):
            places[service.title] = {
                "publisher": service.title,
                "licence": service.licence.model_dump(),
            }
        return {
            "synthetic": self.is_synthetic,
            "rounding": self._disclosure.step,
            "smallest_hotspot": MINIMUM_COMPANIES,
            "smallest_hub_town": industries.smallest_town(self._disclosure),
            "smallest_base": self._disclosure.smallest_base,
            "towns_a_profile_file": industries.TOWNS_A_PROFILE_FILE,
            "countries": [self._country(code, active) for code in self.contracts.countries],
            "references": list(places.values()),
            "outlines_credit": outlines.CREDIT,
            "tiles": tiles if settings.site_tiles else None,
            "sections": SECTION_LABELS,
            "industries": sorted((DIVISION_LABELS | FISHING_CLASS_LABELS).items()),
        }

    def _country(self, code: str, active: dict[Edition, Figure]) -> Document:
        register = self.contracts.register(code)
        return {
            "code": code,
            "name": register.country_name or code,
            "grain": register.grain,
            "stale_after_days": register.release and register.release.stale_after_days,
            **_credit(register),
            "bounds": [[[t.south, t.west], [t.north, t.east]] for t in register.territories],
            "editions": [
                {
                    "month": f"{edition.month:%Y-%m}",
                    "snapshot_date": edition.snapshot_date,
                    "as_of": edition.as_of,
                    "active_companies": count,
                }
                for edition, count in active.items()
                if edition.country == code
            ],
            "blocked": [
                {
                    "snapshot_date": entry.snapshot_date,
                    "rules": [
                        result["rule"]
                        for result in rule_results.results_of(entry, self._rule_results)
                        if result["aborts"]
                    ],
                }
                for entry in self._contents.blocked
                if entry.country_code == code
            ],
        }


def _credit(contract: Contract) -> Document:
    return {"publisher": contract.publisher, "licence": contract.licence.model_dump()}
