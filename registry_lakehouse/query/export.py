"""Export the companies that meet some filters."""

import datetime as dt
import logging
import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.geocode.keys import name_key
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.freshness import why_outdated
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import as_stream, schema_of, warnings_metadata
from registry_lakehouse.silver.nace import SECTIONS
from registry_lakehouse.silver.tables import STATUSES

log = logging.getLogger(__name__)

_COLUMNS = schema_of(
    "country_code",
    "business_id",
    "legal_entity_id",
    "is_head_office",
    "company_name",
    "is_natural_person",
    "legal_form",
    "status",
    "registration_date",
    "closure_date",
    "activity_code",
    "nace_code",
    "nace_revision",
    "nace_section",
    "employees_min",
    "employees_max",
    "vat_number",
    "address_line",
    "postal_code",
    "city",
    "town_name",
    "latitude",
    "longitude",
    "geo_precision",
    ("snapshot_date", pa.date32()),
)
_MAY_BE_UNKNOWN = (
    "company_name",
    "registration_date",
    "nace_code",
    "employees_min",
    "address_line",
    "postal_code",
    "city",
    "latitude",
)
_NACE = re.compile(r"[A-V]?([0-9]{2})\.?([0-9]{0,2})")
_EARTH_DIAMETER_KM = 12_742.0


@dataclass(frozen=True, kw_only=True)
class Filters:
    """A row must meet every filter that is given, by any one of its values."""

    nace: Sequence[str]
    nace_revision: str | None
    status: Sequence[str]
    town: Sequence[str]
    postcode: Sequence[str]
    near: tuple[float, float] | None
    radius_km: float | None
    min_employees: int | None
    max_employees: int | None


def export(
    reader: Reader, countries: Sequence[str], filters: Filters, as_of: dt.date | None
) -> pa.RecordBatchReader:
    if not countries:
        countries = [c for c in reader.dates if reader.is_watched(c, as_of)] or [*reader.dates]
    snapshots = {country: reader.snapshot_date(country, as_of) for country in countries}
    if len(countries) < len(reader.dates) and as_of:
        log.info("Exporting %s as of %s.", ", ".join(snapshots), as_of)
    schema = _COLUMNS.append(pa.field("distance_km", pa.float64())) if filters.near else _COLUMNS
    # Planned before the first row is asked for, so that a wrong filter fails at once.
    plans = {country: _rows(reader, country, day, filters) for country, day in snapshots.items()}
    warnings = []
    for country, day in snapshots.items():
        coverage = Coverage(reader, country, day)
        if unanswerable := _why_unanswerable(coverage, filters):
            warnings.append(unanswerable)
            del plans[country]
        else:
            warnings += why_outdated(reader, country, as_of) + _coverage_warnings(coverage, filters)
    if not plans:
        raise LakehouseError(" ".join(warnings))
    credit = reader.credit({country: snapshots[country] for country in plans}, places=True)
    schema = schema.with_metadata(credit | warnings_metadata(warnings))

    def pieces() -> Iterator[pa.Table]:
        for rows in plans.values():
            yield from reader.stream(rows, schema)

    return as_stream(schema, pieces())


def _fields_read(filters: Filters) -> dict[str, tuple[str, ...]]:
    """For each option in use, the fields of which it needs one."""
    options = {
        "--nace": (filters.nace, ("nace_code",)),
        "--nace-revision": (filters.nace_revision, ("nace_revision",)),
        "--town": (filters.town, ("city", "town_name")),
        "--postcode": (filters.postcode, ("postal_code",)),
        "--near": (filters.near, ("latitude",)),
        "--min-employees": (filters.min_employees is not None, ("employees_min",)),
        "--max-employees": (filters.max_employees is not None, ("employees_max",)),
    }
    return {option: fields for option, (is_used, fields) in options.items() if is_used}


def _why_unanswerable(coverage: Coverage, filters: Filters) -> str | None:
    for option, fields in _fields_read(filters).items():
        if reason := coverage.why_unknown(*fields):
            return f"{option} cannot be answered for {coverage.country}. {reason}"
    unpublished = _unpublished_statuses(coverage, filters)
    return (
        " ".join(unpublished) if unpublished and len(unpublished) == len(filters.status) else None
    )


def _unpublished_statuses(coverage: Coverage, filters: Filters) -> list[str]:
    return [
        f"--status {status} cannot be answered for {coverage.country}. {reason}"
        for status in map(str.lower, filters.status)
        if (reason := coverage.why_no_status(status))
    ]


def _coverage_warnings(coverage: Coverage, filters: Filters) -> list[str]:
    """Warnings of sparse or empty fields in an export that can go ahead."""
    sparse = [
        f"{option} can match few in {coverage.country}. {reason}"
        for option, fields in _fields_read(filters).items()
        if (reason := coverage.why_sparse(*fields))
    ]
    return (
        _unpublished_statuses(coverage, filters) + sparse + coverage.explain_empty(_MAY_BE_UNKNOWN)
    )


def _rows(reader: Reader, country: str, snapshot: dt.date, filters: Filters) -> DataFrame:
    rows = reader.companies(country, snapshot)
    rows = rows.where(reduce(operator.and_, _conditions(filters), F.lit(True)))
    if filters.town:
        rows = rows.where(_is_in_town(reader, rows, filters.town))
    if filters.near or filters.radius_km is not None:
        rows = _within(rows, filters.near, filters.radius_km)
    return rows.withColumn("snapshot_date", F.lit(snapshot))


def _conditions(filters: Filters) -> Iterator[Column]:
    if filters.nace:
        yield _any(map(_has_nace, filters.nace))
    if filters.nace_revision:
        yield F.col("nace_revision") == _one_of(
            filters.nace_revision, ("2", "2.1"), "NACE revision"
        )
    if filters.status:
        yield F.col("status").isin([_one_of(s.lower(), STATUSES, "status") for s in filters.status])
    if filters.postcode:
        yield _any(map(_has_postcode, filters.postcode))
    least, most = filters.min_employees, filters.max_employees
    if least is not None and most is not None and least > most:
        raise LakehouseError(f"No company has at least {least} and at most {most} employees.")
    if least is not None:
        yield F.col("employees_min") >= least
    if most is not None:
        yield F.col("employees_max") <= most


def _has_nace(typed: str) -> Column:
    code = typed.strip().upper()
    if code in SECTIONS:
        return F.col("nace_section") == code
    if digits := _NACE.fullmatch(code):
        return F.col("nace_code").startswith(f"{digits[1]}.{digits[2]}".rstrip("."))
    raise LakehouseError(
        f"{typed!r} is not a NACE code. Give a section, division, group or class, such as A, 03, "
        "03.1 or 03.11."
    )


def _has_postcode(typed: str) -> Column:
    start = "".join(typed.upper().split())
    if not start:
        raise LakehouseError("A postcode is blank. Give one, or its start.")
    stored = F.col("postal_code")
    starts = F.replace(stored, F.lit(" "), F.lit("")).startswith(start)
    outward, *inward = typed.upper().split()
    if not re.fullmatch(r"[A-Z]{1,2}([0-9][0-9A-Z]?)?", outward):
        return starts
    if inward:
        # The sector N1 5 is not the district N15.
        return starts & stored.startswith(f"{outward} ")
    # The area B is not BA, and the district N1 is not N15. SW1 does cover SW1A.
    rest = "[0-9]" if start.isalpha() else "[A-Z]?( |$)"
    return stored.rlike(f"^{start}{rest}")


def _is_in_town(reader: Reader, rows: DataFrame, towns: Sequence[str]) -> Column:
    """By the register's name for the town or the gazetteer's. Only distinct names are compared."""
    spellings = rows.select("city", "town_name").distinct()
    named = spellings.select(F.explode(F.array("city", "town_name")).alias("city"))
    # A slash stands between a town's names in two languages.
    keys = F.array_append(F.split(name_key("city"), "/"), name_key("city"))
    is_wanted = _any(F.array_contains(keys, name_key(F.lit(town))) for town in towns)
    found = reader.fetch(named.where(is_wanted).distinct(), schema_of("city"))["city"].to_pylist()
    return F.col("city").isin(found) | F.col("town_name").isin(found) if found else F.lit(False)


def _within(rows: DataFrame, near: tuple[float, float] | None, radius: float | None) -> DataFrame:
    if near is None or radius is None:
        raise LakehouseError("A distance needs both a point (--near) and a radius (--radius-km).")
    if not (abs(near[0]) <= 90 and abs(near[1]) <= 180 and radius >= 0):
        raise LakehouseError(
            "Give the point as latitude, then longitude, in degrees, and a radius of 0 or more."
        )
    latitude, longitude = map(math.radians, near)
    north, east = F.radians("latitude") - latitude, F.radians("longitude") - longitude
    narrowing = F.cos(F.radians("latitude")) * math.cos(latitude)
    haversine = F.pow(F.sin(north / 2), 2) + narrowing * F.pow(F.sin(east / 2), 2)
    distance = F.asin(F.sqrt(haversine)) * _EARTH_DIAMETER_KM
    # No filter is pushed through `explode`. Pushed into a national grid's projection, this one
    # would grow until Sail never finished planning.
    measured = rows.withColumn("distance_km", F.explode(F.array(F.round(distance, 3))))
    return measured.where(F.col("distance_km") <= radius)


def _one_of(value: str, choices: Sequence[str], what: str) -> str:
    if value not in choices:
        raise LakehouseError(f"There is no {what} {value!r}. Choose from: {', '.join(choices)}.")
    return value


def _any(conditions: Iterable[Column]) -> Column:
    return reduce(operator.or_, conditions)
