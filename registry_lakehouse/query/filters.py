"""The filters of `export` and `changes`, and whether a snapshot can answer them."""

import datetime as dt
import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.geocode.keys import name_key
from registry_lakehouse.query.coverage import Coverage
from registry_lakehouse.query.id_lookup import versions_with_ids
from registry_lakehouse.query.one_company import find_company
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.same_address import at_same_address, why_no_address
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.silver.nace import SECTIONS
from registry_lakehouse.silver.tables import STATUSES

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
    # A country, and an id there.
    same_address_as: tuple[str, str] | None

    def __bool__(self) -> bool:
        return any(value is not None and value != [] for value in vars(self).values())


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


def why_unanswerable(coverage: Coverage, filters: Filters) -> str | None:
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


def filter_warnings(coverage: Coverage, filters: Filters) -> list[str]:
    """Warnings of sparse fields, for a question that can go ahead."""
    sparse = [
        f"{option} can match few in {coverage.country}. {reason}"
        for option, fields in _fields_read(filters).items()
        if (reason := coverage.why_sparse(*fields))
    ]
    return _unpublished_statuses(coverage, filters) + sparse


def filtered(reader: Reader, rows: DataFrame, snapshot: dt.date, filters: Filters) -> DataFrame:
    """Those of one country's companies, with their positions, that meet the filters."""
    if filters.same_address_as:
        country, written = reader.country(filters.same_address_as[0]), filters.same_address_as[1]
        company = find_company(reader, country, written, snapshot).best
        if reason := why_no_address(company):
            raise LakehouseError(f"No company can be found by the address of {written!r}. {reason}")
        units = at_same_address(reader, company, snapshot)
        ids = [TypedId("business_id", unit["business_id"]) for unit in units]
        rows = versions_with_ids(rows, ids).drop("asked") if ids else rows.limit(0)
    rows = rows.where(reduce(operator.and_, _conditions(filters), F.lit(True)))
    if filters.town:
        rows = rows.where(_is_in_town(reader, rows, filters.town))
    if filters.near or filters.radius_km is not None:
        rows = _within(rows, filters.near, filters.radius_km)
    return rows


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
