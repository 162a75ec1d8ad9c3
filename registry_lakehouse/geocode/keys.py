"""The keys that join an address to the gazetteer."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from registry_lakehouse.contracts import Geocoding
from registry_lakehouse.lake.hashing import hash_of
from registry_lakehouse.silver.text import UNACCENTED, as_column, extracted, without

LOCATION_FIELDS = ("postal_code", "city", "locality", "county", "municipality_code")

_PLAIN = UNACCENTED | {"æ": "a", "ß": "s"}


def is_domestic() -> Column:
    return ~F.col("is_foreign_address").eqNullSafe(True)


def location_key(varying: str) -> Column:
    # xxhash64 skips a null, which would let a city stand in for a locality.
    return hash_of(*(F.coalesce(field, F.lit("")) for field in LOCATION_FIELDS), varying=varying)


def bucket(key: str) -> Column:
    """Partitions a window in place of a 64-bit key, since Sail pays for every partition."""
    return F.col(key).bitwiseAND(255)


def without_noise(name: Column | str, rules: Geocoding) -> Column:
    if not rules.name_noise:
        return as_column(name)
    return F.regexp_replace(name, f"(?i){rules.name_noise}", "")


def name_key(name: Column | str) -> Column:
    """The same for `Saint-Étienne` and `ST ETIENNE`. A slash stays, between two languages."""
    lower = F.replace(F.lower(name), F.lit("œ"), F.lit("oe"))
    plain = F.translate(lower, "".join(_PLAIN), "".join(_PLAIN.values()))
    abbreviated = F.regexp_replace(plain, "(^|[^a-z])saint(e?s?[^a-z])", "$1 st$2")
    return without(F.regexp_replace(abbreviated, "[^a-z0-9/]+", ""), "")


def district_of(postal_code: str, rules: Geocoding) -> Column:
    if not rules.district_pattern:
        return F.lit(None).cast(StringType())
    return extracted(postal_code, rules.district_pattern)


def whole_municipality(code: str, rules: Geocoding) -> Column:
    """A city's own code in place of its districts'."""
    wholes = [
        F.when(F.col(code).rlike(f"^({parts})$"), whole)
        for whole, parts in rules.municipality_parts.items()
    ]
    return F.coalesce(*wholes, F.col(code))


def town_id(country: Column, *parts: Column | str) -> Column:
    """The parts joined by hyphens, or null when one of them is null."""
    return F.concat(country, *(piece for part in parts for piece in (F.lit("-"), part)))
