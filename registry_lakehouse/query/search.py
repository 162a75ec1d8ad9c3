"""Search companies by name or id."""

import logging
from contextlib import suppress
from typing import Any

import pyarrow as pa

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lei.ids import parse_lei
from registry_lakehouse.names.words import folded_words
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lookup import (
    ASKED,
    RANKED_BY,
    fetch_versions,
    owners_of_workplaces,
    representatives,
)
from registry_lakehouse.query.match_notes import CLOSURE_UNKNOWN
from registry_lakehouse.query.matching import FOR_A_SEARCH, LONGEST_NAME, match_names
from registry_lakehouse.query.ownership import SUMMARY, Miss, holders_of, summaries
from registry_lakehouse.query.ranking import Candidate, NameQuery
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of, warnings_metadata

log = logging.getLogger(__name__)

Row = dict[str, Any]

_DETAILS = schema_of(
    ASKED, *RANKED_BY, "country_code", "legal_entity_id", "company_name", "postal_code", "city"
)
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
    ("other_name", pa.string()),
    "legal_entity_id",
    *((field.name, field.type) for field in SUMMARY),
)


def search(
    reader: Reader, text: str, countries: list[str], limit: int, town: str = "", postcode: str = ""
) -> pa.Table:
    text = text.encode(errors="replace").decode()
    if len(text) > LONGEST_NAME or not folded_words(text):
        raise LakehouseError(f"Give a name to search for, of 1 to {LONGEST_NAME} letters.")
    if limit < 1:
        raise LakehouseError("The limit must be at least 1.")
    snapshots = reader.newest(countries)
    rows, missed = _by_lei(reader, text, countries) or (_by_id(reader, text, countries), None)
    query = NameQuery(text, tuple(countries), town, postcode)
    (named,) = match_names(reader, [query], snapshots, FOR_A_SEARCH)
    hits = [hit for hit in named if hit.is_there or not (town or postcode)]
    # The ranking's reasons settle ties, so that the list follows the scores that it shows.
    hits.sort(key=lambda hit: -hit.score)
    rows = [*rows, *_with_details(reader, hits[:limit])][:limit]
    warnings = [
        f"No name in {country} can be found. {reason}"
        for country, day in snapshots.items()
        if (reason := Coverage(reader, country, day).why_unknown("company_name"))
    ]
    if not rows and len(warnings) == len(countries):
        raise LakehouseError(" ".join(warnings))
    warnings += [reason for c in countries for reason in why_outdated(reader, c, None)]
    warnings += [
        f"No site of {row['legal_entity_id']} is open. {CLOSURE_UNKNOWN}"
        for row in rows
        if row.get("is_for_company") and row["status"] == "unknown"
    ]
    if missed and not rows:
        warnings.append(missed)
    elif not rows and named:
        log.info("No name that is close to %r is in that place. Try without it.", text)
    elif not rows:
        log.info("No name is close to %r. Try fewer words. Persons' names are not kept.", text)
    elif len(hits) > limit and hits[limit].score == hits[limit - 1].score:
        log.info("More names score as well as the last one here. --limit shows more.")
    credited = {str(row["country_code"]) for row in rows}
    owned = summaries(reader, [(r["country_code"], r["legal_entity_id"] or "") for r in rows])
    credit = reader.credit(
        {c: day for c, day in snapshots.items() if c in credited},
        leis=owned["lei"].null_count < len(owned),
    )
    shown = [
        row | own | {"match": "found" if row["is_listed"] else "gone"}
        for row, own in zip(rows, owned.to_pylist(), strict=True)
    ]
    return pa.Table.from_pylist(shown, _RESULT.with_metadata(credit | warnings_metadata(warnings)))


def _by_lei(reader: Reader, text: str, countries: list[str]) -> tuple[list[Row], str | None] | None:
    """The LEI's company, or why there is none. None if the text is no LEI."""
    if not (lei := parse_lei(text)):
        return None
    holder = holders_of(reader, [lei])[lei]
    if isinstance(holder, Miss):
        return [], holder.note
    country, typed = holder
    rows = _representatives(reader, country, [typed]) if country in countries else []
    missed = f"GLEIF gives this LEI the number {typed.value} in {country}, which was not found."
    return [row | {"score": 100.0} for row in rows], missed


def _by_id(reader: Reader, text: str, countries: list[str]) -> list[Row]:
    rows = []
    named = reader.country_of_id(text)
    for country in (c for c in countries if named in (None, c) and any(map(str.isdigit, text))):
        # A person's id needs the privacy key, which a reader may lack.
        with suppress(LakehouseError):
            if typed := reader.parse_id(text, country):
                rows += _representatives(reader, country, [typed]) or _owners(
                    reader, country, typed
                )
    return [row | {"score": 100.0} for row in rows]


def _owners(reader: Reader, country: str, workplace: TypedId) -> list[Row]:
    owners = owners_of_workplaces(reader, country, reader.dates[country][-1], [workplace])
    return _representatives(reader, country, list(owners.values()))


def _representatives(reader: Reader, country: str, ids: list[TypedId]) -> list[Row]:
    if not ids:
        return []
    versions = fetch_versions(reader, country, ids, _DETAILS)
    return list(representatives(versions, reader.dates[country][-1]).to_pylist())


def _with_details(reader: Reader, hits: list[Candidate]) -> list[Row]:
    """Each entity as it stands now, or as it was last seen."""
    rows: list[Row] = [
        hit.company.row | {"is_listed": hit.company.is_listed, "status": hit.company.status}
        for hit in hits
    ]
    # Any other site cannot speak for its company.
    unsettled = [
        row
        for row in rows
        if row["grain"] == "site"
        and not (row["is_head_office"] and row["is_listed"] and row["legal_entity_status"])
    ]
    for country in {row["country_code"] for row in unsettled}:
        own = {row["legal_entity_id"]: row for row in unsettled if row["country_code"] == country}
        ids = [TypedId("legal_entity_id", value) for value in own if value]
        for unit in _representatives(reader, country, ids):
            own[unit["asked"]].update(unit)
    return [
        row | {"score": hit.score, f"{hit.company.names[hit.name]}_name": hit.name}
        for hit, row in zip(hits, rows, strict=True)
    ]
