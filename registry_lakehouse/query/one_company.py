"""Find the one company that a typed id means, with its versions."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.countries import TypedId
from registry_lakehouse.errors import NotFoundError
from registry_lakehouse.query.id_lookup import (
    ASKED,
    fetch_versions,
    owners_of_workplaces,
    representatives,
    with_first_registration,
)
from registry_lakehouse.query.match_notes import match_notes
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of
from registry_lakehouse.silver.id_parsing import is_uncovered
from registry_lakehouse.silver.tables import ATTRIBUTES

_FETCHED = schema_of(
    ASKED,
    "country_code",
    *(column.name for column in ATTRIBUTES),
    "valid_from",
    "valid_to",
    "end_reason",
)


@dataclass(frozen=True)
class Found:
    # A row of `representatives`.
    best: dict[str, Any]
    # That unit's, up to the snapshot, oldest first.
    versions: pa.Table
    note: str | None
    # `best` as a table, and the versions of every unit with the id.
    chosen: pa.Table
    of_id: pa.Table


def find_company(reader: Reader, country: str, written: str, snapshot: dt.date) -> Found:
    """A workplace's id gives its owner. Raises for an id that the lake had not seen by then."""
    typed, dates, of_workplace = reader.parse_id(written, country), reader.dates[country], None
    versions = _versions(reader, country, typed) if typed else _FETCHED.empty_table()
    if not versions and is_uncovered(written, country):
        raise NotFoundError(
            f"The register of {country} does not list ids like {written!r}. `search` by name."
        )
    if typed is None:
        raise NotFoundError(
            f"{written!r} is not a valid id in {country}: its shape or check digit is wrong. "
            "Check the typing, or `search` by name."
        )
    if not versions and (
        owner := owners_of_workplaces(reader, country, snapshot, [typed]).get(typed)
    ):
        of_workplace = f"{typed.value} is a workplace. This is its owner, {owner.value}."
        typed, versions = owner, _versions(reader, country, owner)
    if not versions:
        raise NotFoundError(
            f"{written!r} is a well-formed id, but in no snapshot of {country} from {dates[0]} to "
            f"{dates[-1]}. Check the country, or `search` by name."
        )
    if (first := pc.min(versions["valid_from"]).as_py()) > snapshot:
        raise NotFoundError(f"{written!r} was first seen on {first}. Ask for that date or later.")
    chosen = representatives(versions, snapshot)
    (note,), unit = match_notes(reader, country, snapshot, chosen), chosen["business_id"][0].as_py()
    if typed.column == "vat_number":
        versions = _versions(reader, country, TypedId("business_id", unit))
        chosen = representatives(versions, snapshot)
    chosen = with_first_registration(chosen, versions)
    is_its = (pc.field("business_id") == unit) & (pc.field("valid_from") <= snapshot)
    own = versions.filter(is_its).sort_by("valid_from")
    note = " ".join(filter(None, [of_workplace, note])) or None
    return Found(chosen.to_pylist()[0], own, note, chosen, versions)


def _versions(reader: Reader, country: str, typed: TypedId) -> pa.Table:
    return fetch_versions(reader, country, [typed], _FETCHED)
