"""One company's facts on a day, and its timeline."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import NotFoundError
from registry_lakehouse.gold.events import events_between, peers_of
from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.lei.ids import parse_lei
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.flags import SPELLING, Flag, of_first, register_signals, spelled
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lookup import ASKED, fetch_versions
from registry_lakehouse.query.links import Link, links_of
from registry_lakehouse.query.one_company import Found, find_company
from registry_lakehouse.query.ownership import (
    Miss,
    Ownership,
    holders_of,
    ownership_of,
    parent_events,
)
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.same_address import others_at_address
from registry_lakehouse.query.schemas import CREDIT, EVENT_COLUMNS, schema_of
from registry_lakehouse.query.successors import Successor, successions_of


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
    other_names: str | None
    accounts_overdue_since: dt.date | None
    town_name: str | None
    region: str | None
    latitude: float | None
    longitude: float | None
    geo_precision: str | None


@dataclass(frozen=True)
class Workplace:
    business_id: str
    company_name: str | None
    status: str
    address_line: str | None
    postal_code: str | None
    city: str | None
    employees_min: int | None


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
    former_names: tuple[str, ...]
    status_meaning: str
    others_at_address: int | None  # companies that are not closed; null without a street
    workplaces: tuple[Workplace, ...] | None  # null where the lake has no file of them
    sites: tuple[Workplace, ...] | None  # all of its company's; null in a register of companies
    flags: tuple[Flag, ...]
    not_checked: tuple[str, ...]  # the flags that the lake cannot tell
    ownership: Ownership | None  # null without an LEI, and for an earlier snapshot
    successors: tuple[Successor, ...] | None  # of a closed site; null without a file of them


_FACTS = [field.name for field in fields(Company)]
_WORKPLACE = schema_of(*(field.name for field in fields(Workplace)))
_SITE = schema_of(ASKED, *_WORKPLACE.names, "valid_from", "valid_to")
_PLACE = ("town_name", "region", "latitude", "longitude", "geo_precision")
_STATUS_MEANINGS = {
    "active": "It is on the register, which does not show that it trades.",
    "liquidation": "It is being wound up.",
    "insolvency": "It is in insolvency proceedings.",
    "closed": "It has ceased to exist, or to operate.",
    "unknown": "The lake does not know whether it is active.",
}
# A change of these fields is an `updated` event, unless one of the named events covers it.
_MINOR_FIELDS = {
    "status_raw": ("status_changed",),
    "legal_form_raw": ("form_changed",),
    "activity_code": ("activity_changed", "reclassified"),
    "employees_min": (),
    "is_dormant": ("flag_raised", "flag_cleared"),
    "is_facing_strike_off": ("flag_raised", "flag_cleared"),
    "vat_number": (),
    "registration_date": (),
    "closure_date": (),
    "legal_entity_status": ("flag_raised", "flag_cleared"),
}
_MAY_BE_UNKNOWN = ("company_name", "address_line", "postal_code", "nace_code", "employees_min")


def show(
    reader: Reader,
    typed_country: str,
    written: str,
    as_of: dt.date | None,
    *,
    neighbours: bool = True,
) -> Timeline:
    """Without `neighbours`, `others_at_address` is null. Unindexed, it takes longest."""
    country, written = _by_lei(reader, written) or (reader.country(typed_country), written)
    snapshot, since = reader.snapshot_date(country, as_of), reader.dates[country][0]
    found = find_company(reader, country, written, snapshot)
    best, own = found.best, found.versions
    if best["status"] != best["site_status"]:
        # They are the site's, and would contradict the company's status.
        best |= {"status_raw": None, "closure_date": None}
    empty = (name for name in _MAY_BE_UNKNOWN if best[name] is None)
    unknown = Coverage(reader, country, snapshot).explain_empty(empty)
    is_newest = snapshot == reader.dates[country][-1]
    entity = best["legal_entity_id"] or best["business_id"]
    closed = [best["business_id"]] if best["status"] == "closed" else []
    events, owned, successions, links, sharing, place, workplaces, sites = run_concurrently(
        partial(_events, reader, country, own, snapshot),
        lambda: ownership_of(reader, country, [entity]).get(entity),
        partial(successions_of, reader, country, snapshot, closed),
        lambda: links_of(reader, country, best["legal_entity_id"]) if is_newest else None,
        lambda: others_at_address(reader, best, snapshot) if neighbours else None,
        partial(_place, reader, country, own),
        partial(_workplaces, reader, best, snapshot),
        partial(_sites, reader, found, snapshot),
    )
    if owned:
        events += _parent_events(reader, country, entity, as_of or dt.date.max)
    succession = successions and successions.get(best["business_id"])
    last_seen = reader.last_seen(country, best["valid_to"], snapshot)
    evidence = found.chosen.append_column("last_seen", [[last_seen]]).append_column(
        "spelling", pa.array([place["spelling"]], pa.int64())
    )
    flags, untold = of_first(register_signals(reader, country, snapshot, evidence, found.of_id))
    sources = {country: snapshot} | {link.country_code: link.seen_on for link in links or ()}
    return Timeline(
        company=Company(**{name: (best | place)[name] for name in _FACTS}),
        match="found" if best["is_listed"] else "gone",
        last_seen=last_seen,
        watched_since=since,
        events=tuple(sorted(events, key=lambda event: (event.seen_on, event.change))),
        note=" ".join(filter(None, [found.note, succession and succession.note])) or None,
        credit=reader.credit(sources, places=place["latitude"] is not None, leis=bool(owned))[
            CREDIT
        ],
        links=links,
        warnings=(*why_outdated(reader, country, as_of), *unknown),
        former_names=_former_names(own.to_pylist()),
        status_meaning=_status_meaning(reader, best),
        others_at_address=sharing,
        workplaces=workplaces,
        sites=sites,
        flags=flags,
        not_checked=untold,
        ownership=owned if is_newest else None,
        successors=succession.successors if succession else None if successions is None else (),
    )


def _by_lei(reader: Reader, written: str) -> tuple[str, str] | None:
    """The country and id of an LEI's company, whichever country was given with it."""
    if not (lei := parse_lei(written)):
        return None
    holder = holders_of(reader, [lei])[lei]
    if isinstance(holder, Miss):
        raise NotFoundError(holder.note)
    country, typed = holder
    if country not in reader.dates:
        raise NotFoundError(
            f"This LEI is that of {typed.value} in {country}, which the lake has not loaded."
        )
    return country, typed.value


def _former_names(versions: list[dict[str, Any]]) -> tuple[str, ...]:
    """Those that the lake saw, newest first, and then those that the register lists."""
    last = versions[-1]
    # A name that it bore as a company must not be shown of a person.
    if not last["company_name"]:
        return ()
    names = [
        *(v["company_name"] for v in reversed(versions)),
        *(last["previous_names"] or "").split("\n"),
    ]
    distinct: dict[str, str] = {}
    for name in filter(None, names):
        distinct.setdefault(name.casefold(), name)
    return tuple(distinct.values())[1:]


def _status_meaning(reader: Reader, best: dict[str, Any]) -> str:
    meanings = reader.contracts.register(best["country_code"]).status_meanings
    own = meanings.get(best["status_raw"] or "") or _STATUS_MEANINGS[best["status"]]
    if best["is_facing_strike_off"]:
        own += " The registrar proposes to strike it off, which would dissolve it."
    return f"The register says {best['status_raw']!r}. {own}" if best["status_raw"] else own


def _place(reader: Reader, country: str, own: pa.Table) -> dict[str, Any]:
    last = reader.lake.spark.createDataFrame(own.slice(len(own) - 1))
    placed = spelled(reader.with_positions(last, country), reader.contracts.register(country))
    (place,) = reader.fetch(placed, schema_of(*_PLACE, SPELLING)).to_pylist()
    return dict(place)


def _workplaces(
    reader: Reader, best: dict[str, Any], snapshot: dt.date
) -> tuple[Workplace, ...] | None:
    if (stored := reader.workplaces(best["country_code"], snapshot)) is None:
        return None
    own = stored.where(F.col("legal_entity_id") == best["business_id"])
    return _as_workplaces(reader.fetch(own, _WORKPLACE))


def _sites(reader: Reader, found: Found, snapshot: dt.date) -> tuple[Workplace, ...] | None:
    best = found.best
    if best["grain"] != "site" or not best["legal_entity_id"]:
        return None
    sites = found.of_id
    if not best["is_for_company"]:
        owner = TypedId("legal_entity_id", best["legal_entity_id"])
        sites = fetch_versions(reader, best["country_code"], [owner], _SITE)
    is_open = pc.field("valid_to").is_null() | (pc.field("valid_to") > snapshot)
    return _as_workplaces(sites.filter((pc.field("valid_from") <= snapshot) & is_open))


def _as_workplaces(rows: pa.Table) -> tuple[Workplace, ...]:
    ordered = rows.select(_WORKPLACE.names).sort_by("business_id")
    return tuple(Workplace(**row) for row in ordered.to_pylist())


def _events(reader: Reader, country: str, own: pa.Table, snapshot: dt.date) -> list[Event]:
    since, versions = reader.dates[country][0], own.to_pylist()
    if len(versions) == 1 and versions[0]["valid_from"] == since and not versions[0]["valid_to"]:
        # As for most units, which spares a query that takes long to plan.
        return [Event(since, "first_seen", None, versions[0]["status"])]
    peers = peers_of(versions, reader.versions(country))
    found = events_between(reader.lake.spark.createDataFrame(own), since, snapshot, peers)
    told = [field.name for field in fields(Event)]
    events = [
        Event(**row)
        for row in reader.fetch(found, schema_of(*EVENT_COLUMNS)).select(told).to_pylist()
    ]
    if versions[0]["valid_from"] == since:
        events.append(Event(since, "first_seen", None, versions[0]["status"]))
    events += list(_updates(versions, {(event.seen_on, event.change) for event in events}))
    return events


def _parent_events(reader: Reader, country: str, entity: str, until: dt.date) -> list[Event]:
    if (changes := parent_events(reader, country, dt.date.min, until)) is None:
        return []
    own = changes.where(F.col("legal_entity_id") == entity)
    return [Event(**row) for row in reader.fetch(own, schema_of(*EVENT_COLUMNS[1:-1])).to_pylist()]


def _updates(versions: list[dict[str, Any]], told: set[tuple[dt.date, str]]) -> Iterator[Event]:
    for old, new in pairwise(versions):
        day = new["valid_from"]
        for name, covering in _MINOR_FIELDS.items():
            if old[name] != new[name] and not any((day, kind) in told for kind in covering):
                yield Event(day, "updated", _fact(name, old[name]), _fact(name, new[name]))


def _fact(name: str, value: object) -> str | None:
    shown = str(value).lower() if isinstance(value, bool) else value
    return None if value is None else f"{name} {shown}"
