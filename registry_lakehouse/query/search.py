"""Search companies by name: the engine finds the candidates, and they are scored here."""

import logging
import operator
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.query import names
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lookup import ASKED, RANKED_BY, representatives, versions_with_ids
from registry_lakehouse.query.match_notes import CLOSURE_UNKNOWN
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of, warnings_metadata

log = logging.getLogger(__name__)

Row = dict[str, Any]

_LOWEST_SCORE = 60
_GOOD_SCORE = 80
_LONGEST_TEXT = 300

_UNIT = ["country_code", "legal_entity_id"]
_CANDIDATES = schema_of(
    *_UNIT, "company_name", "previous_names", "is_current", "status", "legal_entity_status"
)
_RANKING = [
    *((name, "descending") for name in ("score", "has_same_form", "is_present", "is_active")),
    *((name, "ascending") for name in (*_UNIT, "name")),
]
_DETAILS = schema_of(ASKED, *RANKED_BY, "company_name", "postal_code", "city", "is_natural_person")
_RESULT = schema_of(
    ("score", pa.float64()),
    "country_code",
    "business_id",
    "company_name",
    ("former_name", pa.string()),
    ("match", pa.string()),
    "status",
    "postal_code",
    "city",
)


def search(reader: Reader, text: str, countries: list[str], limit: int) -> pa.Table:
    typed = names.folded(pa.array([text.encode(errors="replace").decode()]))[0].as_py()
    if not typed or len(typed) > _LONGEST_TEXT:
        raise LakehouseError(f"Give a name to search for, of 1 to {_LONGEST_TEXT} letters.")
    if limit < 1:
        raise LakehouseError("The limit must be at least 1.")
    key = names.query_key(typed)
    # First, since it starts the engine, which even building a column needs.
    versions = reader.versions(*countries)
    every_name = F.concat_ws("\n", "company_name", "previous_names")
    has_word = [every_name.rlike(pattern) for pattern in names.prefilter_patterns(key)]
    hits = _top_hits(reader, versions.where(reduce(operator.and_, has_word)), typed, key, limit + 1)
    if len(has_word) > 1 and not (hits and hits[0]["score"] >= _GOOD_SCORE):
        # The text may have a word that the name lacks.
        words_found = reduce(operator.add, (F.when(has, 1).otherwise(0) for has in has_word))
        hits = _top_hits(
            reader, versions.where(words_found >= len(has_word) - 1), typed, key, limit + 1
        )
    rows = _with_details(reader, hits[:limit])
    warnings = [
        f"No name in {country} can be found. {reason}"
        for country in countries
        if (
            reason := Coverage(reader, country, reader.dates[country][-1]).why_unknown(
                "company_name"
            )
        )
    ]
    if not rows and len(warnings) == len(countries):
        raise LakehouseError(" ".join(warnings))
    warnings += [reason for c in countries for reason in why_outdated(reader, c, None)]
    warnings += [
        f"No site of {row['legal_entity_id']} is open. {CLOSURE_UNKNOWN}"
        for row in rows
        if row["is_for_company"] and row["status"] == "unknown"
    ]
    if not rows:
        log.info("No name is close to %r. Try fewer words. Persons' names are not kept.", text)
    elif len(hits) > limit and hits[limit]["score"] == hits[limit - 1]["score"]:
        log.info("More names score as well as the last one here. --limit shows more.")
    credited = {str(row["country_code"]) for row in rows}
    credit = reader.credit({c: reader.dates[c][-1] for c in countries if c in credited})
    return pa.Table.from_pylist(rows, _RESULT.with_metadata(credit | warnings_metadata(warnings)))


def _top_hits(reader: Reader, candidates: DataFrame, typed: str, key: str, count: int) -> list[Row]:
    """The best name of each of the best legal entities."""
    best = None
    for piece in reader.stream(candidates, _CANDIDATES):
        if not piece:
            continue
        scored = _scored(piece, typed, key)
        ranked = pa.concat_tables([scored, best] if best else [scored]).sort_by(_RANKING)
        firsts = (
            ranked.append_column("row", pa.array(range(len(ranked)), pa.int64()))
            .group_by(_UNIT)
            .aggregate([("row", "min")])
        )
        best = ranked.take(firsts["row_min"].sort()[:count])
    return list(best.to_pylist()) if best else []


def _scored(versions: pa.Table, typed: str, key: str) -> pa.Table:
    """A row for each name, present or former, that is near enough."""
    former = pc.split_pattern(versions["previous_names"].combine_chunks(), "\n")
    owners = versions.take(pc.list_parent_indices(former))
    rows = pa.concat_tables(
        [
            _name_rows(versions, versions["company_name"], versions["is_current"]),
            _name_rows(owners, former.flatten(), pa.repeat(False, len(owners))),
        ]
    )
    # A company's sites and versions repeat its name.
    distinct = rows["name"].combine_chunks().fill_null("").dictionary_encode()
    folded = names.folded(distinct.dictionary)
    score = pa.array(names.match_scores(key, names.name_keys(folded)))
    return (
        rows.append_column("score", score.take(distinct.indices))
        .append_column("has_same_form", pc.equal(folded, typed).take(distinct.indices))
        .filter(pc.field("score") >= _LOWEST_SCORE)
    )


def _name_rows(versions: pa.Table, name: pa.Array, is_present: pa.Array) -> pa.Table:
    status = pc.coalesce(versions["legal_entity_status"], versions["status"])
    return (
        versions.select(_UNIT)
        .append_column("name", name)
        .append_column("is_present", is_present)
        .append_column("is_active", pc.equal(status, "active"))
    )


def _with_details(reader: Reader, hits: list[Row]) -> list[Row]:
    """Each entity as it stands now, or as it was last seen."""
    if not hits:
        return []

    def of_country(country: str) -> dict[tuple[str, str], Row]:
        own = (hit["legal_entity_id"] for hit in hits if hit["country_code"] == country)
        ids = [TypedId("legal_entity_id", value) for value in own]
        versions = reader.fetch(versions_with_ids(reader.versions(country), ids), _DETAILS)
        units = representatives(versions, reader.dates[country][-1]).to_pylist()
        return {(country, unit["asked"]): unit for unit in units}

    countries = {hit["country_code"] for hit in hits}
    found = run_concurrently(*(partial(of_country, country) for country in countries))
    units = {key: unit for part in found for key, unit in part.items()}
    return [
        hit
        | unit
        | {
            "former_name": None if hit["name"] == unit["company_name"] else hit["name"],
            "match": "found" if unit["is_listed"] else "gone",
            "status": unit["status"] if unit["is_listed"] else None,
        }
        for hit in hits
        # A name that it bore as a company must not lead to a person, or to a unit masked as one.
        if (unit := units.get((hit["country_code"], hit["legal_entity_id"])))
        and (unit["company_name"] or unit["is_natural_person"] is False)
    ]
