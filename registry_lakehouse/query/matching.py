"""Match typed names with companies: the index gives candidates, and they are ranked here."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from registry_lakehouse.names import keys
from registry_lakehouse.names.readings import Reading, typed_readings, without_digraphs
from registry_lakehouse.names.scoring import SHORTEST_WITH_TYPO
from registry_lakehouse.query.name_lookup import NameIndex
from registry_lakehouse.query.postings import Key
from registry_lakehouse.query.ranking import Candidate, NameQuery, rank
from registry_lakehouse.query.reader import Reader

LONGEST_NAME = 300

_NAMES_A_BATCH = 10_000
_KEYS_AT_A_TIME = 3_000_000
# A word that more names have than this is no typo.
_MOST_USES_OF_A_TYPO = 3
_MOST_MISTYPED_WORDS = 3
_LONGEST_MISTYPED_WORD = 30


@dataclass(frozen=True)
class Effort:
    # A key that more units have than this says too little to fetch them.
    most_of_a_part: int
    most_of_a_name: int
    candidates: int
    # Whether to list some of the names with a common word, when there is nothing better.
    lists_any: bool = False


FOR_A_LIST = Effort(most_of_a_part=150, most_of_a_name=1_000, candidates=12)
FOR_A_SEARCH = Effort(5_000, 5_000, 1_000, lists_any=True)


class _Match:
    """One query's keys, and the candidates that they have led to so far."""

    def __init__(self, query: NameQuery) -> None:
        self.query = query
        self.candidates: list[Candidate] = []
        self.wholes: set[Key] = set()
        self.parts: set[Key] = set()
        for country, words in self._spellings():
            self.wholes.update((country, key) for key in keys.whole_keys(words, country))
            self.parts.update((country, key) for key in keys.part_keys(words, country))

    @cached_property
    def readings(self) -> dict[str, list[Reading]]:
        return {c: typed_readings(self.query.name, c) for c in self.query.countries}

    def mistyped_keys(self, index: NameIndex) -> set[int]:
        def is_rare(word: str) -> bool:
            return sum(index.uses(c, word) for c in self.readings) <= _MOST_USES_OF_A_TYPO

        # Without what follows the name.
        texts = ((min((r.text for r in own), key=len), c) for c, own in self.readings.items())
        spellings = {tuple(keys.indexed_words(text, country)) for text, country in texts}
        found: set[int] = set()
        for words in spellings:
            rare = [
                at
                for at, word in enumerate(words)
                if SHORTEST_WITH_TYPO - 1 <= len(word) <= _LONGEST_MISTYPED_WORD
                if not word.isdigit() and is_rare(word)
            ]
            found.update(*(keys.mistyped_keys(words, at) for at in rare[:_MOST_MISTYPED_WORDS]))
        return found

    def _spellings(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        for country, readings in self.readings.items():
            texts = {reading.text for reading in readings}
            texts.update([without_digraphs(text) for text in texts])
            if self.query.town:
                texts.add(f"{self.query.town} {self.query.name}")
            spellings = {tuple(keys.indexed_words(text, country)) for text in texts}
            for name in (reading.name for reading in readings if not reading.is_literal):
                spellings.update([name.words, name.written])
            yield from ((country, words) for words in spellings if words)


def match_names(
    reader: Reader,
    queries: Sequence[NameQuery],
    snapshots: Mapping[str, dt.date],
    effort: Effort = FOR_A_LIST,
) -> Iterator[list[Candidate]]:
    """Each query's candidates, the best first. `snapshots` has each country that is asked."""
    for start in range(0, len(queries), _NAMES_A_BATCH):
        index = NameIndex(reader, snapshots)
        matches = [_Match(query) for query in queries[start : start + _NAMES_A_BATCH]]
        index.count({key for match in matches for _, key in match.wholes | match.parts})
        # A name that the index lacks as it is typed may hold a typo.
        unknown = [m for m in matches if index.counts.keys().isdisjoint(m.wholes)]
        _add_mistyped(index, unknown)
        _find_candidates(index, matches, effort)
        yield from (match.candidates for match in matches)


def _add_mistyped(index: NameIndex, matches: Sequence[_Match]) -> None:
    # Each word has a thousand keys, so they are made for some of the names at a time.
    pending: list[tuple[_Match, set[int]]] = []
    size = 0
    for match in matches:
        pending.append((match, match.mistyped_keys(index)))
        size += len(pending[-1][1])
        if size > _KEYS_AT_A_TIME or match is matches[-1]:
            known = index.count(set().union(*(own for _, own in pending)))
            for each, own in pending:
                each.parts.update(product(each.readings, own & known))
            pending, size = [], 0


def _find_candidates(index: NameIndex, matches: Sequence[_Match], effort: Effort) -> None:
    def usable(match: _Match) -> list[Key]:
        limits = ((match.parts, effort.most_of_a_part), (match.wholes, effort.most_of_a_name))
        return [*{k for own, most in limits for k in own if 0 < index.counts.get(k, 0) <= most}]

    chosen = [usable(match) for match in matches]
    index.load({key for own in chosen for key in own})
    for match, own in zip(matches, chosen, strict=True):
        common = (match.wholes | match.parts) & index.counts.keys()
        if (
            effort.lists_any
            and (common := common - set(own))
            and sum(map(index.counts.__getitem__, own)) < effort.candidates
        ):
            own.append(index.rarest(common))
            index.load(own[-1:], at_most=effort.candidates)
    units = [_best_units(index, m, own, effort) for m, own in zip(matches, chosen, strict=True)]
    index.fetch_companies({unit for own in units for unit in own})
    for match, own_units in zip(matches, units, strict=True):
        known = index.knowing_only(match.wholes | match.parts)
        match.candidates = rank(match.query, match.readings, index.companies(own_units), known)


def _best_units(index: NameIndex, match: _Match, usable: list[Key], effort: Effort) -> list[int]:
    """Every unit that may have the very name, and those that share its rarest keys."""
    evidence: Counter[int] = Counter()
    for key in sorted(usable):
        rarity = round(1000 * index.rarity(key[0], index.counts[key]))
        evidence.update(dict.fromkeys(sorted(index.postings[key]), rarity))
    ranked = evidence.most_common()
    # All that are level with the first, or one of them could seem to stand alone.
    best = [u for n, (u, own) in enumerate(ranked) if n < effort.candidates or own == ranked[0][1]]
    return [*best, *(unit for key in usable if key in match.wholes for unit in index.postings[key])]
