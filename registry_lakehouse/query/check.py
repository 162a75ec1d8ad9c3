"""Check a list of ids against the registers."""

import datetime as dt
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lists import IdList
from registry_lakehouse.query.id_lookup import (
    ASKED,
    RANKED_BY,
    representatives,
    versions_with_ids,
)
from registry_lakehouse.query.match_notes import match_notes
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of, warnings_metadata

log = logging.getLogger(__name__)

MATCHES = ("found", "gone", "unknown", "invalid")

_FACTS = (
    "business_id",
    "company_name",
    "status",
    "address_line",
    "postal_code",
    "city",
    "activity_code",
    "nace_code",
    "nace_revision",
    "latitude",
    "longitude",
    "geo_precision",
)
_ADDED = schema_of(
    ("match", pa.string()), *_FACTS, ("last_seen", pa.date32()), ("match_note", pa.string())
)
_WARNING = pa.field("data_warning", pa.string())
_FETCHED = schema_of(
    ASKED, *dict.fromkeys([*_FACTS, *RANKED_BY]), "legal_entity_id", "is_natural_person"
)
# An empty column of these may be unknown for the whole register.
_MAY_BE_UNKNOWN = ("company_name", "address_line", "postal_code", "city", "nace_code", "latitude")
_IDS_PER_QUERY = 500_000

# An id without an answer: its `match`, and why.
Miss = tuple[str, str | None]


def check(reader: Reader, listed: IdList, as_of: dt.date | None) -> pa.Table:
    written: dict[str, list[str]] = defaultdict(list)
    for country, text in zip(listed.countries, listed.ids, strict=True):
        written[country].append(text)
    countries = [country for country in reader.dates if country in written]
    watched = [country for country in countries if reader.is_watched(country, as_of)]
    snapshots = {country: reader.snapshot_date(country, as_of) for country in watched or countries}

    answers, warnings = [], []
    for country, texts in written.items():
        answer = _answers(reader, country, texts, as_of, snapshots.get(country))
        outdated = why_outdated(reader, country, as_of) if country in watched else []
        warnings += outdated + _explain_empty(reader, country, answer, snapshots.get(country))
        # In every row, so that it stays with them wherever they are pasted.
        cell = pa.scalar(" ".join(outdated) or None, pa.string())
        answers.append(answer.append_column(_WARNING, pa.repeat(cell, len(answer))))
    added = pa.concat_tables([_ADDED.append(_WARNING).empty_table(), *answers])
    if len(answers) > 1:
        # The answers are grouped by country, in the order of each one's first row.
        groups = pa.array(listed.countries).dictionary_encode().indices
        added = added.take(pc.sort_indices(pc.sort_indices(groups)))
    counts = Counter(added["match"].to_pylist())
    log.info("%s.", ", ".join(f"{counts[match]:,} {match}" for match in MATCHES))
    return _append_columns(listed.rows, added).replace_schema_metadata(
        reader.credit(snapshots, places=True) | warnings_metadata(warnings)
    )


def _explain_empty(
    reader: Reader, country: str, answer: pa.Table, snapshot: dt.date | None
) -> list[str]:
    if snapshot is None or answer["business_id"].null_count == len(answer):
        return []
    empty = (name for name in _MAY_BE_UNKNOWN if answer[name].null_count == len(answer))
    return Coverage(reader, country, snapshot).explain_empty(empty)


def _answers(
    reader: Reader, country: str, texts: list[str], as_of: dt.date | None, snapshot: dt.date | None
) -> pa.Table:
    """A row of register facts for each typed id, in order."""
    parsed = list(map(_parser(reader, country, as_of), texts))
    ids = list({typed for typed in parsed if isinstance(typed, TypedId)})
    answers, places = [], dict[str, int]()
    for start in range(0, len(ids), _IDS_PER_QUERY):
        assert snapshot
        asked, answer = _look_up(reader, country, snapshot, ids[start : start + _IDS_PER_QUERY])
        places.update(zip(asked, count(len(places))))
        answers.append(answer)

    misses: dict[Miss, int] = {}

    def place_of(typed: TypedId | Miss) -> int:
        if isinstance(typed, TypedId):
            if (place := places.get(typed.value)) is not None:
                return place
            typed = ("unknown", None)
        return misses.setdefault(typed, len(places) + len(misses))

    rows = pa.array(list(map(place_of, parsed)), pa.int64())
    answers.append(pa.Table.from_pylist([{"match": m, "match_note": n} for m, n in misses], _ADDED))
    return pa.concat_tables(answers).take(rows)


def _parser(reader: Reader, country: str, as_of: dt.date | None) -> Callable[[str], TypedId | Miss]:
    parse_id = reader.id_parser(country) if reader.country_named(country) else None
    is_watched = reader.is_watched(country, as_of)

    def parse(written: str) -> TypedId | Miss:
        if not written.strip():
            return "invalid", "The id is blank."
        if parse_id is None:
            return "invalid", "No register is known for this country." if country else "No country."
        try:
            typed = parse_id(written)
        except LakehouseError:
            return "unknown", "Not looked up: a person's id needs the lake's privacy key."
        if typed is None:
            return "invalid", f"Wrong shape or check digit for an id in {country}."
        if not is_watched:
            return "unknown", f"Not looked up: the lake has no snapshot of {country} for that date."
        return typed

    return parse


def _look_up(
    reader: Reader, country: str, snapshot: dt.date, ids: Collection[TypedId]
) -> tuple[list[str], pa.Table]:
    """The ids that the register has had, and the answer for each."""
    best = _fetch_representatives(reader, country, snapshot, ids)
    vat_numbers = pa.array([i.value for i in ids if i.column == "vat_number"], pa.string())
    has_lapsed = pc.field("asked").isin(vat_numbers) & ~pc.field("is_listed")
    # A company outlives its VAT number, so its later versions are found by its own id.
    if lapsed := best.filter(has_lapsed):
        holders = lapsed["business_id"]
        own_ids = [TypedId("business_id", value) for value in holders.to_pylist()]
        later = _fetch_representatives(reader, country, snapshot, own_ids)
        later = later.take(pc.index_in(holders, later["asked"]))
        later = later.set_column(later.column_names.index("asked"), "asked", lapsed["asked"])
        best = pa.concat_tables([best.filter(~has_lapsed), later])
    ends = best["valid_to"].to_pylist()
    last_seen = {end: reader.last_seen(country, end, snapshot) for end in set(ends)}
    notes = match_notes(reader, country, snapshot, best)
    for place in pc.indices_nonzero(best["company_name"].is_null()).to_pylist():
        if (is_person := best["is_natural_person"][place].as_py()) is not False:
            who = "A natural person" if is_person else "It may be a natural person"
            said = [notes[place], f"{who}: name and street are withheld."]
            notes[place] = " ".join(filter(None, said))
    for place in range(len(best) - len(lapsed), len(best)):
        notes[place] = "The register no longer lists this VAT number."
    answer = {name: best[name] for name in _FACTS} | {
        "match": pc.if_else(best["is_listed"], "found", "gone"),
        # Its last status, often `active`, would pass for today's.
        "status": pc.if_else(best["is_listed"], best["status"], None),
        "last_seen": [last_seen[end] for end in ends],
        "match_note": notes,
    }
    return best["asked"].to_pylist(), pa.table(answer, schema=_ADDED)


def _fetch_representatives(
    reader: Reader, country: str, snapshot: dt.date, ids: Collection[TypedId]
) -> pa.Table:
    placed = reader.with_positions(versions_with_ids(reader.versions(country), ids), country)
    return representatives(reader.fetch(placed, _FETCHED), snapshot)


def _append_columns(own: pa.Table, added: pa.Table) -> pa.Table:
    for name, values in zip(added.column_names, added.columns, strict=True):
        while name in own.column_names:
            name = f"register_{name}"
        own = own.append_column(name, values)
    return own
