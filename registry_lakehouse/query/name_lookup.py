"""Look keys up in the name index, and fetch the companies that they lead to."""

import copy
import datetime as dt
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from registry_lakehouse.names.keys import key_of, key_range
from registry_lakehouse.query.postings import Key, among, postings_of
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of

_VERSIONS = schema_of(
    *("country_code", "company_key", "business_id", "legal_entity_id", "is_head_office", "grain"),
    *("company_name", "previous_names", "other_names", "is_natural_person", "legal_form_raw"),
    *("status", "legal_entity_status", "city", "locality", "postal_code", "valid_from", "valid_to"),
)
_OLDEST_FIRST = [("valid_from", "ascending"), ("business_id", "ascending")]
# For a word that no typed name has, so that the index was not asked about it.
_USUAL_COUNT = 30
# A small register says little about which words are common.
_FEWEST_NAMES = 10_000


@dataclass
class Company:
    """A legal entity, as far as the units that were fetched of it show it."""

    # Its last version. Of several sites, the head office's.
    row: dict[str, Any]
    is_listed: bool
    # By each name, whether it is `present`, `former` or `other`.
    names: dict[str, str] = field(default_factory=dict)
    # A list may give an address that it has left since.
    towns: set[str] = field(default_factory=set)
    postcodes: set[str] = field(default_factory=set)

    @property
    def status(self) -> str:
        return str(self.row["legal_entity_status"] or self.row["status"])


class NameIndex:
    """It remembers all that it has fetched, so make one for each batch of names."""

    def __init__(self, reader: Reader, snapshots: Mapping[str, dt.date]) -> None:
        self.reader, self._snapshots = reader, snapshots
        self._source = postings_of(reader, snapshots)
        self._sizes = {
            country: max(reader.load_of(country, day).rows or 0, _FEWEST_NAMES)
            for country, day in snapshots.items()
        }
        self.counts: dict[Key, int] = {}
        self.postings: dict[Key, list[int]] = defaultdict(list)
        self._companies: dict[tuple[str, str], Company] = {}
        self._entity_of: dict[int, tuple[str, str] | None] = {}

    def count(self, keys: Collection[int]) -> set[int]:
        """Learn how often the index holds each of these keys, and give those that it has."""
        known = set()
        for country, key, count in self._source.counts(keys):
            self.counts[country, key] = count
            known.add(key)
        return known

    def load(self, keys: Collection[Key], at_most: int | None = None) -> None:
        """Fetch the postings of these keys."""
        if wanted := set(keys) - self.postings.keys():
            for country, key, unit in self._source.of(wanted, at_most):
                self.postings[country, key].append(unit)

    def starting_with(self, start: str, at_most: int) -> list[int]:
        """Some of the units that have a word or a name with these first letters."""
        return self._source.between(*key_range(start), at_most)

    def knowing_only(self, keys: Iterable[Key]) -> "NameIndex":
        """Without the counts of other keys, so that a name's score is the same in any list."""
        own = copy.copy(self)
        own.counts = {key: self.counts[key] for key in keys if key in self.counts}
        return own

    def rarest(self, keys: Iterable[Key]) -> Key:
        """Of equally rare ones, the same in every process."""
        return min(keys, key=lambda key: (self.counts[key], key))

    def uses(self, country: str, word: str) -> int:
        """In how many longer names the word stands, if it has been counted."""
        return self.counts.get((country, key_of(word)), 0)

    def rarity(self, country: str, count: int) -> float:
        return math.log(self._sizes[country] / (count + 1) + 1)

    def weight(self, country: str, word: str) -> float:
        return self.rarity(country, self.uses(country, word) or _USUAL_COUNT)

    def fetch_companies(self, units: Collection[int]) -> None:
        if not (new := [unit for unit in units if unit not in self._entity_of]):
            return
        self._entity_of |= dict.fromkeys(new)
        rows = self.reader.index.with_ids(self._snapshots, "company_key", new, _VERSIONS.names)
        if rows is None:
            every = self.reader.versions(*self._snapshots)
            rows = self.reader.fetch(among(every, "company_key", new), _VERSIONS)
        by_unit = defaultdict(list)
        # The id settles ties, since neither the engine nor the index keeps an order.
        for version in rows.sort_by(_OLDEST_FIRST).to_pylist():
            if version["valid_from"] <= self._snapshots[version["country_code"]]:
                by_unit[version["company_key"]].append(version)
        for versions in by_unit.values():
            self._add(versions)

    def companies(self, units: Iterable[int]) -> list[Company]:
        entities = dict.fromkeys(filter(None, map(self._entity_of.get, units)))
        return [self._companies[entity] for entity in entities]

    def _add(self, versions: list[dict[str, Any]]) -> None:
        last = versions[-1]
        # A name that it bore as a company must not lead to a person, or to a unit masked as one.
        if not last["company_name"] and last["is_natural_person"] is not False:
            return
        entity = (last["country_code"], last["legal_entity_id"] or last["business_id"])
        is_listed = (last["valid_to"] or dt.date.max) > self._snapshots[entity[0]]
        company = self._companies.setdefault(entity, Company(last, is_listed))
        if (is_listed, bool(last["is_head_office"])) > (
            company.is_listed,
            bool(company.row["is_head_office"]),
        ):
            company.row, company.is_listed = last, is_listed
        self._entity_of[last["company_key"]] = entity
        for version in versions:
            former = [version["company_name"], *(version["previous_names"] or "").split("\n")]
            others = (version["other_names"] or "").split("\n")
            for kind, names in (("former", former), ("other", others)):
                company.names = dict.fromkeys(filter(None, names), kind) | company.names
            company.towns.update(filter(None, (version["city"], version["locality"])))
            company.postcodes.update(filter(None, [version["postal_code"]]))
        for name, kind in company.names.items():
            is_present = name == company.row["company_name"]
            company.names[name] = "present" if is_present else kind.replace("present", "former")
