"""List the changes to a country's companies in a period."""

import datetime as dt
import logging
from collections.abc import Collection
from itertools import pairwise

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.gold.events import CHANGES, events_between
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.id_lists import IdList, ids_of_country
from registry_lakehouse.query.id_lookup import versions_with_ids
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import as_stream, schema_of, warnings_metadata

log = logging.getLogger(__name__)

EVENTS = schema_of(
    "business_id",
    ("seen_on", pa.date32()),
    ("change", pa.string()),
    ("old_value", pa.string()),
    ("new_value", pa.string()),
    "company_name",
)
# The fields that show each kind of change. Any one of them will do.
_SHOWN_BY = {
    "renamed": ("company_name",),
    "moved": ("address_line", "postal_code", "city", "municipality_code"),
    "status_changed": ("status_raw",),
    "activity_changed": ("activity_code",),
    "form_changed": ("legal_form", "legal_form_raw"),
    "reclassified": ("activity_code",),
}


def changes(
    reader: Reader,
    country: str,
    start: dt.date | None,
    end: dt.date | None,
    kinds: Collection[str],
    watched: IdList | None,
) -> pa.RecordBatchReader:
    if unknown := sorted(set(kinds) - set(CHANGES)):
        raise LakehouseError(
            f"There is no change {unknown[0]!r}. Choose from: {', '.join(CHANGES)}."
        )
    after, until = _period(reader, country, start, end)
    unseen = _coverage_warnings(reader, country, after, until, kinds or CHANGES)
    warnings = [*why_outdated(reader, country, end), *unseen]
    schema = EVENTS.with_metadata(reader.credit({country: until}) | warnings_metadata(warnings))
    versions = reader.versions(country)
    own = _watched_versions(reader, versions, country, watched) if watched else versions
    events = events_between(own, after, until, peers=versions)
    if kinds:
        events = events.where(F.col("change").isin(*kinds))
    return as_stream(
        schema, reader.stream(events.orderBy("seen_on", "business_id", "change"), schema)
    )


def _coverage_warnings(
    reader: Reader, country: str, after: dt.date, until: dt.date, kinds: Collection[str]
) -> list[str]:
    """Warn of each kind of change that the data cannot show, and raise if it can show none."""
    days = [
        Coverage(reader, country, day) for day in reader.dates[country] if after <= day <= until
    ]
    if len(days) < 2:
        return []
    sentences, blind = [], set()
    for kind, fields in _SHOWN_BY.items():
        ends = ((end.snapshot, end.why_unknown(*fields)) for end in (days[-1], days[0]))
        if kind not in kinds or not (gap := next((end for end in ends if end[1]), None)):
            continue
        if all(a.why_unknown(*fields) or b.why_unknown(*fields) for a, b in pairwise(days)):
            blind.add(kind)
        when = "" if kind in blind else "part of "
        sentences.append(
            f"`{kind}` cannot be seen in {when}this period. {country}, {gap[0]}: {gap[1]}"
        )
    if blind == set(kinds):
        raise LakehouseError(" ".join(sentences))
    return sentences


def _period(
    reader: Reader, country: str, start: dt.date | None, end: dt.date | None
) -> tuple[dt.date, dt.date]:
    if start and end and start > end:
        raise LakehouseError(f"The period starts on {start}, after its end on {end}. Swap the two.")
    dates, until = reader.dates[country], reader.snapshot_date(country, end)
    if start and start < dates[0]:
        log.info("The lake has watched %s only since %s.", country, dates[0])
    after = reader.snapshot_date(country, max(start or until - dt.timedelta(days=1), dates[0]))
    if after < until:
        log.info("Comparing the snapshots of %s from %s to %s.", country, after, until)
    else:
        log.info(
            "There is nothing to compare: no snapshot of %s follows that of %s in this period.",
            country,
            after,
        )
    return after, until


def _watched_versions(
    reader: Reader, versions: DataFrame, country: str, watched: IdList
) -> DataFrame:
    ids = ids_of_country(watched, country)
    parsed = {typed: reader.parse_id(typed, country) for typed in ids if typed.strip()}
    invalid = [typed for typed, found in parsed.items() if found is None]
    if len(invalid) == len(parsed):
        raise LakehouseError(f"The watch list has no valid id of {country}. `check` it to see why.")
    if invalid:
        log.info("Invalid ids are left out: %d, such as %r.", len(invalid), invalid[0])
    # A unit's other versions may lack the VAT number that it was found by.
    units = versions_with_ids(versions, filter(None, parsed.values())).select("business_id")
    return units.distinct().join(versions, "business_id")
