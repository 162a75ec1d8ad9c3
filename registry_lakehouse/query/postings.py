"""Read the name index's postings: through the engine, or from the lookup app's copy of them."""

import logging
import operator
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.gold.tables import name_index
from registry_lakehouse.names.keys import FIRST_LETTERS, step
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.row_store import Numbers
from registry_lakehouse.query.schemas import schema_of, tuples

log = logging.getLogger(__name__)

# A country, and a key of the index.
Key = tuple[str, int]
# The same, with a count or a company key.
Found = Iterator[tuple[str, int, int]]

_KEY = ("name_key", pa.int64())
_PAIRS = schema_of("country_code", _KEY)
_COUNTS = schema_of("country_code", _KEY, ("count", pa.int64()))
_POSTINGS = schema_of("country_code", _KEY, "company_key")
_KEYS_A_QUERY = 4_000_000
_MOST_RANGES = 12


def postings_of(reader: Reader, countries: Collection[str]) -> "EnginePostings | CopiedPostings":
    copies = reader.index.names.of(countries)
    if copies and all(_is_up_to_date(reader, country) for country in countries):
        return CopiedPostings(copies)
    return EnginePostings(reader, countries)


@dataclass(frozen=True)
class EnginePostings:
    _reader: Reader
    _countries: Collection[str]

    def counts(self, keys: Collection[int]) -> Found:
        for rows in self._with_keys(keys):
            counted = rows.groupBy("country_code", "name_key").count()
            yield from tuples(self._reader.fetch(counted, _COUNTS).to_reader())

    def of(self, keys: Collection[Key], at_most: int | None) -> Found:
        """With `at_most`, those with the lowest company keys."""
        countries, numbers = zip(*keys, strict=True)
        # A key that is rare in one country may have a million postings in another.
        pairs = self._reader.lake.spark.createDataFrame(
            pa.table([countries, numbers], schema=_PAIRS)
        )
        for rows in self._with_keys(set(numbers)):
            rows = pairs.join(rows.where(F.col("country_code").isin(*set(countries))), _PAIRS.names)
            rows = rows.orderBy("company_key").limit(at_most) if at_most else rows
            yield from tuples(self._reader.fetch(rows, _POSTINGS).to_reader())

    def between(self, first: int, last: int, at_most: int) -> list[int]:
        """The lowest company keys of a range of name keys."""
        rows = self._index.where(F.col("name_key").between(first, last))
        found = self._reader.fetch(rows.orderBy("company_key").limit(at_most), _POSTINGS)
        return list(found["company_key"].to_pylist())

    def _with_keys(self, keys: Collection[int]) -> Iterator[DataFrame]:
        ordered = np.sort(np.fromiter(keys, np.int64, len(keys)))
        for start in range(0, len(ordered), _KEYS_A_QUERY):
            some = ordered[start : start + _KEYS_A_QUERY]
            rows = self._index
            # The files are sorted, so the engine skips the keys of all other first letters.
            for size in map(step, range(FIRST_LETTERS, 0, -1)):
                if len(starts := np.unique(some // size) * size) <= _MOST_RANGES:
                    ranges = (F.col("name_key").between(n, n + size - 1) for n in starts.tolist())
                    rows = rows.where(reduce(operator.or_, ranges))
                    break
            yield among(rows, "name_key", some)

    @cached_property
    def _index(self) -> DataFrame:
        reader, indexed, parts = self._reader, [], []
        for country in self._countries:
            until = name_index.indexed_until(reader.ledger, country)
            indexed += [country] if until else []
            if not _is_up_to_date(reader, country):
                log.debug("The index lacks the newest names of %s until `run` has ended.", country)
                contract = reader.contracts.register(country)
                newer = name_index.postings(reader.versions(country), contract, until)
                # No filter is pushed through `explode`. Pushed into the making of keys, it would
                # grow until planning took longer than the query.
                key = F.explode(F.array("name_key")).alias("name_key")
                parts.append(newer.select(F.lit(country).alias("country_code"), key, "company_key"))
        if indexed:
            stored = reader.stored(name_index.TABLE)
            parts.append(stored.where(F.col("country_code").isin(indexed)).select(_POSTINGS.names))
        return reduce(DataFrame.unionByName, parts)


@dataclass(frozen=True)
class CopiedPostings:
    """It answers as `EnginePostings` does."""

    _files: list[tuple[str, Numbers]]

    def counts(self, keys: Collection[int]) -> Found:
        wanted, counts = np.sort(np.fromiter(keys, np.int64, len(keys))), Counter[Key]()
        for country, (own, _) in self._files:
            sizes = own.searchsorted(wanted, "right") - own.searchsorted(wanted)
            for at in np.flatnonzero(sizes):
                counts[country, int(wanted[at])] += int(sizes[at])
        return ((*key, count) for key, count in counts.items())

    def of(self, keys: Collection[Key], at_most: int | None) -> Found:
        found = (
            (country, key, unit)
            for country, postings in self._files
            for key in (key for its, key in keys if its == country)
            for unit in _lowest(postings, key, key, at_most)
        )
        return iter(sorted(found, key=operator.itemgetter(2))[:at_most]) if at_most else found

    def between(self, first: int, last: int, at_most: int) -> list[int]:
        found = (unit for _, own in self._files for unit in _lowest(own, first, last, at_most))
        return sorted(found)[:at_most]


def among(rows: DataFrame, column: str, values: ArrayLike) -> DataFrame:
    wanted = pa.table({column: pa.array(values, pa.int64())})
    # The small side first: Sail holds the left one in memory.
    return rows.sparkSession.createDataFrame(wanted).join(rows, column)


def _is_up_to_date(reader: Reader, country: str) -> bool:
    newest = reader.ledger.done("silver", country)[-1].snapshot_date
    return name_index.indexed_until(reader.ledger, country) == newest


def _lowest(postings: Numbers, first: int, last: int, at_most: int | None) -> list[int]:
    keys, units = postings
    own = units[keys.searchsorted(first) : keys.searchsorted(last, "right")]
    if at_most and len(own) > at_most:
        own = np.partition(own, at_most)[:at_most]
    return list(own.tolist())
