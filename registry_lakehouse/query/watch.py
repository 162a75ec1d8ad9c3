"""Keep lists of companies in the lake, and report what has changed for them."""

import datetime as dt
import logging
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError, NotFoundError
from registry_lakehouse.lake.ops import read_rows, write_rows
from registry_lakehouse.lake.ops_tables import WATCHED
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.writer_lock import WAIT_SECONDS, writer_lock
from registry_lakehouse.query.changes import EVENTS, events_of, parent_events_of, versions_of_units
from registry_lakehouse.query.check import snapshots_for
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lists import IdList
from registry_lakehouse.query.identify import Identifier
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import warnings_metadata
from registry_lakehouse.settings import Settings

log = logging.getLogger(__name__)

REPORT = EVENTS.insert(0, pa.field("country_code", pa.string()))

_NAME = re.compile(r"\w[\w.-]{0,59}")
_ROWS_NAMED = 10
# The writer lock is the whole process's, and a server has a thread for each request.
_ONE_THREAD = threading.Lock()


@dataclass(frozen=True)
class WatchList:
    name: str
    companies: int
    countries: tuple[str, ...]
    added_on: dt.date
    # Of the rows that were just added.
    warnings: tuple[str, ...] = field(default=(), compare=False)


def add(reader: Reader, name: str, listed: IdList, wait_seconds: float = WAIT_SECONDS) -> WatchList:
    """Add the companies that the rows are found to mean. A list of that name keeps its own."""
    _check_name(name)
    snapshots = snapshots_for(reader, listed, None)
    # Under the lock from here on, so that no unit is stored after it was erased.
    with writer_lock(reader.settings, wait_seconds=wait_seconds), _ONE_THREAD:
        identifier = Identifier(reader, snapshots)
        identities = identifier.identify(listed.entries)
        rows = list(enumerate(zip(listed.entries, identities, strict=True), 1))
        warnings = _warn_of(
            "Left out, since no company was identified",
            [n for n, (_, found) in rows if not found.unit],
        )
        warnings += _warn_of(
            "Added by their ids, which have had no such names",
            [n for n, (row, found) in rows if identifier.name_agrees(row, found) is False],
        )
        ids = identifier.facts.table["business_id"].to_pylist()
        now, members = dt.datetime.now(dt.UTC), _members(reader.settings, name)
        known, new = set(map(_unit, members)), {}
        for country, typed in filter(None, (found.unit for found in identities)):
            member = {
                "list_name": name,
                "country_code": country,
                "business_id": ids[identifier.facts.place(country, typed)],
                "legal_entity_id": typed.value if typed.column == "legal_entity_id" else None,
                "added_after": snapshots[country],
                "added_at": now,
            }
            if _unit(member) not in known:
                new[_unit(member)] = member
        if not (new or members):
            raise LakehouseError("No company of the list was identified. `check` it to see why.")
        if new:
            write_rows(reader.settings.root_path, WATCHED, list(new.values()))
    return replace(_described(name, [*members, *new.values()]), warnings=warnings)


def _warn_of(what: str, rows: list[int]) -> tuple[str, ...]:
    if not rows:
        return ()
    named = ", ".join(map(str, rows[:_ROWS_NAMED])) + ", ..." * (len(rows) > _ROWS_NAMED)
    log.warning(warning := f"{what}: {len(rows)} of the rows ({named}). `check` says why.")
    return (warning,)


def remove(settings: Settings, name: str, wait_seconds: float = WAIT_SECONDS) -> None:
    _stored_members(settings, name)
    with writer_lock(settings, wait_seconds=wait_seconds), _ONE_THREAD:
        write_rows(settings.root_path, WATCHED, [], replacing=matching(list_name=name))


def watch_lists(settings: Settings) -> list[WatchList]:
    return [_described(name, members) for name, members in members_by_list(settings).items()]


def members_by_list(settings: Settings) -> dict[str, list[dict[str, Any]]]:
    lists = defaultdict(list)
    for member in read_rows(settings.root_path, WATCHED):
        lists[member["list_name"]].append(member)
    return dict(sorted(lists.items()))


def report(reader: Reader, name: str, since: dt.date | None) -> pa.Table:
    """The events seen after that day. By default, since each company was put on the list."""
    members = _stored_members(reader.settings, name)
    countries = [c for c in reader.dates if any(m["country_code"] == c for m in members)]
    periods = defaultdict(list)
    for member in (m for m in members if m["country_code"] in countries):
        periods[member["country_code"], since or member["added_after"]].append(member)
    pieces = [
        find(reader, own, after, until)
        for (c, after), own in periods.items()
        for find, until in ((events, reader.dates[c][-1]), (parent_events, dt.date.max))
    ]
    found = pa.concat_tables([REPORT.empty_table(), *pieces])
    period = f"after {since}" if since else "since they were added. --since looks further back"
    log.info("%d changes for the %d companies of %s %s.", len(found), len(members), name, period)
    warnings = [reason for country in countries for reason in why_outdated(reader, country, None)]
    credit = reader.credit(reader.newest(countries), leis=any(pieces[1::2]))
    order = [(column, "ascending") for column in ("seen_on", *REPORT.names[:2], "change")]
    return found.sort_by(order).replace_schema_metadata(credit | warnings_metadata(warnings))


def events(
    reader: Reader, members: list[dict[str, Any]], after: dt.date, until: dt.date
) -> pa.Table:
    """Of members in one country, in the snapshots after one day and up to another."""
    country = members[0]["country_code"]
    after = max(after, reader.dates[country][0])
    if after >= until:
        return REPORT.empty_table()
    return _report(
        reader, country, events_of(reader, country, _versions(reader, members), after, until)
    )


def parent_events(
    reader: Reader, members: list[dict[str, Any]], after: dt.date, until: dt.date
) -> pa.Table:
    """The same for changes of parent, which GLEIF's files show."""
    country = members[0]["country_code"]
    listed = _versions(reader, members).where(F.col("is_current"))
    found = parent_events_of(reader, country, listed, after, until)
    return REPORT.empty_table() if found is None else _report(reader, country, found)


def _versions(reader: Reader, members: list[dict[str, Any]]) -> DataFrame:
    versions = reader.versions(members[0]["country_code"])
    return versions_of_units(versions, (_unit(member)[1] for member in members))


def _report(reader: Reader, country: str, events: DataFrame) -> pa.Table:
    found = reader.fetch(events, EVENTS)
    return found.add_column(0, "country_code", pa.repeat(country, len(found)))


def _unit(member: Mapping[str, Any]) -> tuple[str, TypedId]:
    if member["legal_entity_id"]:
        return member["country_code"], TypedId("legal_entity_id", member["legal_entity_id"])
    return member["country_code"], TypedId("business_id", member["business_id"])


def _members(settings: Settings, name: str) -> list[dict[str, Any]]:
    return read_rows(settings.root_path, WATCHED, matching(list_name=name))


def _stored_members(settings: Settings, name: str) -> list[dict[str, Any]]:
    _check_name(name)
    if members := _members(settings, name):
        return members
    known = ", ".join(members_by_list(settings)) or "none"
    raise NotFoundError(f"There is no watch list {name!r}. The lake has: {known}.")


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise LakehouseError(
            f"{name!r} cannot name a watch list. Use up to 60 letters, digits, dots and hyphens."
        )


def _described(name: str, members: Iterable[Mapping[str, Any]]) -> WatchList:
    rows = list(members)
    countries = tuple(sorted({row["country_code"] for row in rows}))
    return WatchList(name, len(rows), countries, min(row["added_at"] for row in rows).date())
