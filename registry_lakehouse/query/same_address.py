"""Find the companies at one company's address, however each of them spells it."""

import datetime as dt
import operator
import re
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.gold.addresses import has_address, with_street
from registry_lakehouse.query.reader import Reader, is_listed_on
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.query.version_keys import address_hashes

_UNITS = schema_of("business_id", "legal_entity_id", "status", "address_line")
_KEY = pa.field("street_key", pa.string())
_READ = (
    *_UNITS.names,
    *("municipality_code", "postal_code", "city", "is_foreign_address", "is_natural_person"),
    *("valid_from", "valid_to", "is_current"),
)
# They travel within the query.
_MOST_ROWS_SENT = 100_000


def why_no_address(company: dict[str, Any]) -> str | None:
    if company["address_line"] is None or company["is_natural_person"]:
        return "The lake has no street for it. A person's or an opted-out unit's is never kept."
    if company["is_foreign_address"]:
        return "Its address is abroad."
    if not any(company[name] for name in ("postal_code", "city", "municipality_code")):
        return "Its address names no place."
    return None


def at_same_address(
    reader: Reader, company: dict[str, Any], snapshot: dt.date
) -> list[dict[str, Any]]:
    """The snapshot's units in the same building. The company must have an address."""
    contract, line = reader.contracts.register(company["country_code"]), company["address_line"]
    key = _street_key(reader, contract, line)
    near = _near(reader, company, contract, is_verbatim=not key).where(is_listed_on(snapshot))
    if not key:
        same = near.where(F.lower("address_line") == F.lower(F.lit(line)))
        return list(reader.fetch(same, _UNITS).to_pylist())
    # Compared here, since a filter on the key would repeat all of its making in the plan.
    units = reader.fetch(with_street(near, contract, or_building=True), _UNITS.append(_KEY))
    return list(units.filter(pc.field(_KEY.name) == key).select(_UNITS.names).to_pylist())


def _street_key(reader: Reader, contract: Contract, line: str) -> str | None:
    if not contract.house_number:
        return None
    own = reader.lake.spark.createDataFrame(pa.table({"address_line": [line]}))
    keys = reader.fetch(with_street(own, contract, or_building=True), pa.schema([_KEY]))
    key: str | None = keys[_KEY.name][0].as_py()
    return key


def _near(
    reader: Reader, company: dict[str, Any], contract: Contract, *, is_verbatim: bool
) -> DataFrame:
    """The versions in the company's area whose line has one of its numbers, if it has any."""
    country, line = company["country_code"], company["address_line"]
    areas = {name: company[name] for name in _area_columns(company, contract) if company[name]}
    # Reading a line is slow, and one without any of these is of another building.
    numbers = "|".join(re.findall("0*([0-9]+)", line))
    pattern = f"(^|[^0-9])0*({numbers})([^0-9]|$)" if numbers else "^"
    around = reader.index.with_keys([country], address_hashes(areas, line, is_verbatim), _READ)
    if around is not None:
        around = around.filter(pc.match_substring_regex(around["address_line"], pattern))
    if around is not None and len(around) <= _MOST_ROWS_SENT:
        versions = reader.lake.spark.createDataFrame(around)
    else:
        versions = reader.versions(country)
    in_areas = (F.upper(name) == F.upper(F.lit(area)) for name, area in areas.items())
    near = versions.where(has_address() & reduce(operator.or_, in_areas))
    return near.where(F.col("address_line").rlike(pattern))


def _area_columns(company: dict[str, Any], contract: Contract) -> tuple[str, ...]:
    """As `gold.address_hotspots` has it, by the register's own town in place of the gazetteer's."""
    if company["municipality_code"]:
        return ("municipality_code",)
    if company["postal_code"] and not contract.geocoding.town_beats_district:
        return ("postal_code",)
    return "postal_code", "city"


def others_at_address(reader: Reader, best: dict[str, Any], snapshot: dt.date) -> int | None:
    """How many other companies that are not closed are there. None without a street."""
    if why_no_address(best):
        return None
    units = at_same_address(reader, best, snapshot)
    owners = {
        unit["legal_entity_id"] or unit["business_id"]
        for unit in units
        if unit["status"] != "closed"
    }
    return len(owners - {best["legal_entity_id"] or best["business_id"]})
