"""One company's facts on a day, and its timeline."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.gold.events import COMPARED, events_between, peers_of
from registry_lakehouse.query.changes import EVENTS
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lookup import (
    ASKED,
    RANKED_BY,
    representatives,
    versions_with_ids,
)
from registry_lakehouse.query.links import Link, links_of
from registry_lakehouse.query.match_notes import match_notes
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import CREDIT, schema_of


@dataclass(frozen=True)
class Company:
    """The like-named columns of `silver.company`. Its dates are the register's legal ones.

    Where a company's id is answered by one of its sites, `status` is the company's.
    """

    country_code: str
    business_id: str
    legal_entity_id: str | None
    company_name: str | None
    previous_names: str | None
    is_natural_person: bool | None
    status: str
    status_raw: str | None
    legal_form: str | None
    legal_form_raw: str | None
    address_line: str | None
    postal_code: str | None
    city: str | None
    activity_code: str | None
    nace_code: str | None
    nace_revision: str | None
    employees_min: int | None
    employees_max: int | None
    is_dormant: bool | None
    is_facing_strike_off: bool | None
    vat_number: str | None
    registration_date: dt.date | None
    closure_date: dt.date | None
    legal_entity_status: str | None


@dataclass(frozen=True)
class Event:
    seen_on: dt.date
    change: str
    old_value: str | None
    new_value: str | None


@dataclass(frozen=True)
class Timeline:
    company: Company  # as on `last_seen`
    match: str  # `found`, or `gone` from the register
    last_seen: dt.date
    watched_since: dt.date
    events: tuple[Event, ...]
    note: str | None
    credit: str
    links: tuple[Link, ...] | None  # null for an earlier snapshot, whose links are not kept
    warnings: tuple[str, ...]  # why it may be out of date, and what the register does not tell


_FACTS = [field.name for field in fields(Company)]
_FETCHED = schema_of(ASKED, *dict.fromkeys([*_FACTS, *RANKED_BY, *COMPARED, "end_reason"]))
# A change of these fields is an `updated` event, unless one of the named events covers it.
_MINOR_FIELDS = {
    "status_raw": ("status_changed",),
    "legal_form_raw": ("form_changed",),
    "activity_code": ("activity_changed", "reclassified"),
    "employees_min": (),
    "is_dormant": (),
    "is_facing_strike_off": (),
    "vat_number": (),
    "registration_date": (),
    "closure_date": (),
    "legal_entity_status": (),
}
_MAY_BE_UNKNOWN = ("company_name", "address_line", "postal_code", "nace_code", "employees_min")


def show(reader: Reader, country: str, written: str, as_of: dt.date | None) -> Timeline:
    snapshot, since = reader.snapshot_date(country, as_of), reader.dates[country][0]
    typed = reader.parse_id(written, country)
    if typed is None:
        raise LakehouseError(
            f"{written!r} is not a valid id in {country}: its shape or check digit is wrong. "
            "Check the typing, or `search` by name."
        )
    versions = _versions(reader, country, typed)
    if not versions:
        raise LakehouseError(
            f"{written!r} is a well-formed id, but in no snapshot of {country} from {since} to "
            f"{reader.dates[country][-1]}. Check the country, or `search` by name."
        )
    if (first := pc.min(versions["valid_from"]).as_py()) > snapshot:
        raise LakehouseError(f"{written!r} was first seen on {first}. Ask for that date or later.")
    chosen = representatives(versions, snapshot)
    (best,), (note,) = chosen.to_pylist(), match_notes(reader, country, snapshot, chosen)
    if typed.column == "vat_number":
        versions = _versions(reader, country, TypedId("business_id", best["business_id"]))
    is_its = (pc.field("business_id") == best["business_id"]) & (pc.field("valid_from") <= snapshot)
    own = versions.filter(is_its).sort_by("valid_from")
    if typed.column == "vat_number":
        (best,) = representatives(own, snapshot).to_pylist()
    if best["status"] != best["site_status"]:
        # They are the site's, and would contradict the company's status.
        best |= {"status_raw": None, "closure_date": None}
    empty = (name for name in _MAY_BE_UNKNOWN if best[name] is None)
    unknown = Coverage(reader, country, snapshot).explain_empty(empty)
    is_newest = snapshot == reader.dates[country][-1]
    links = links_of(reader, country, best["legal_entity_id"]) if is_newest else None
    sources = {country: snapshot} | {link.country_code: link.seen_on for link in links or ()}
    return Timeline(
        company=Company(**{name: best[name] for name in _FACTS}),
        match="found" if best["is_listed"] else "gone",
        last_seen=reader.last_seen(country, best["valid_to"], snapshot),
        watched_since=since,
        events=tuple(_events(reader, country, own, snapshot)),
        note=note,
        credit=reader.credit(sources)[CREDIT],
        links=links,
        warnings=(*why_outdated(reader, country, as_of), *unknown),
    )


def _versions(reader: Reader, country: str, typed: TypedId) -> pa.Table:
    return reader.fetch(versions_with_ids(reader.versions(country), [typed]), _FETCHED)


def _events(reader: Reader, country: str, own: pa.Table, snapshot: dt.date) -> list[Event]:
    since, versions = reader.dates[country][0], own.to_pylist()
    peers = peers_of(versions, reader.versions(country))
    found = events_between(reader.lake.spark.createDataFrame(own), since, snapshot, peers)
    told = [field.name for field in fields(Event)]
    events = [Event(**row) for row in reader.fetch(found, EVENTS).select(told).to_pylist()]
    if versions[0]["valid_from"] == since:
        events.append(Event(since, "first_seen", None, versions[0]["status"]))
    events += list(_updates(versions, {(event.seen_on, event.change) for event in events}))
    return sorted(events, key=lambda event: (event.seen_on, event.change))


def _updates(versions: list[dict[str, Any]], told: set[tuple[dt.date, str]]) -> Iterator[Event]:
    for old, new in pairwise(versions):
        day = new["valid_from"]
        for name, covering in _MINOR_FIELDS.items():
            if old[name] != new[name] and not any((day, kind) in told for kind in covering):
                yield Event(day, "updated", _fact(name, old[name]), _fact(name, new[name]))


def _fact(name: str, value: object) -> str | None:
    shown = str(value).lower() if isinstance(value, bool) else value
    return None if value is None else f"{name} {shown}"
