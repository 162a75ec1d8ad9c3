"""Suggest companies for a name that is still being typed."""

from collections.abc import Sequence

import pyarrow as pa

from registry_lakehouse.names.keys import key_of
from registry_lakehouse.names.words import folded_words
from registry_lakehouse.query.name_lookup import Company, NameIndex
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.query.search import search

_SUGGESTIONS = schema_of(
    "country_code", "business_id", "legal_entity_id", "company_name", "city", "status"
)
_FEWEST_LETTERS = 3
_MOST_UNITS = 1_000


def suggest(reader: Reader, text: str, countries: list[str], limit: int) -> pa.Table:
    """Names that have the words so far, the last as a start. Failing that, what `search` finds."""
    words = folded_words(text)
    if len("".join(words)) < _FEWEST_LETTERS:
        return _SUGGESTIONS.empty_table()
    index = NameIndex(reader, reader.newest(countries))
    units = _units(index, words)
    index.fetch_companies(units)
    fitting = [company for company in index.companies(units) if _has_words(company, words)]
    fitting.sort(key=lambda company: _order(company, words))
    if not fitting:
        return search(reader, text, countries, limit).select(_SUGGESTIONS.names)
    rows = [company.row | {"status": company.status} for company in fitting[:limit]]
    return pa.Table.from_pylist(rows, _SUGGESTIONS)


def _units(index: NameIndex, words: Sequence[str]) -> list[int]:
    """Those of the rarest whole word, and some that start as the text does."""
    units: list[int] = []
    if index.count({key_of(word) for word in words}):
        rarest = index.rarest(index.counts)[1]
        keys = [key for key in index.counts if key[1] == rarest]
        index.load(keys, at_most=_MOST_UNITS)
        units = [unit for key in keys for unit in index.postings[key]]
    if len(words) == 1 or not units:
        units += index.starting_with("".join(words), _MOST_UNITS)
    return units


def _has_words(company: Company, typed: Sequence[str]) -> bool:
    own = folded_words(company.row["company_name"] or "")
    has_each = set(typed[:-1]) <= set(own) and any(word.startswith(typed[-1]) for word in own)
    return has_each or "".join(own).startswith("".join(typed))


def _order(company: Company, typed: Sequence[str]) -> tuple[object, ...]:
    name = "".join(folded_words(company.row["company_name"]))
    is_over = not company.is_listed or company.status == "closed"
    return not name.startswith("".join(typed)), is_over, len(name), name, company.row["business_id"]
