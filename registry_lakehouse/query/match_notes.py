"""Write `match_note`: how a site's status relates to its company's, and which unit answered."""

import datetime as dt
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from registry_lakehouse.countries import TypedId
from registry_lakehouse.query.id_lookup import ASKED, RANKED_BY, fetch_versions, representatives
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of

CLOSURE_UNKNOWN = "The lake does not know whether the company itself is closed."

_NOTED = [
    *("place", "sites", "active_sites", "status", "site_status", "legal_entity_status"),
    *("grain", "is_for_company", "is_head_office", "legal_entity_id"),
]


def match_notes(
    reader: Reader, country: str, snapshot: dt.date, best: pa.Table
) -> list[str | None]:
    """A note or None for each row of `representatives`, which must include `legal_entity_id`."""
    is_closed_site = (pc.field("grain") == "site") & (pc.field("site_status") == "closed")
    untold = (
        is_closed_site & ~pc.field("is_for_company") & pc.field("legal_entity_status").is_null()
    )
    owners = best.filter(untold)["legal_entity_id"].drop_null().unique().to_pylist()
    living = _with_open_sites(reader, country, snapshot, owners) if owners else set()
    # Most rows of a long list have nothing to add.
    is_notable = (
        (pc.field("sites") > 1) | is_closed_site | (pc.field("legal_entity_status") == "closed")
    )
    numbered = best.append_column("place", pa.array(range(len(best)), pa.int64()))
    notes: list[str | None] = [None] * len(best)
    for row in numbered.filter(pc.field("is_listed") & is_notable).select(_NOTED).to_pylist():
        notes[row["place"]] = _note(row, row["legal_entity_id"] in living)
    return notes


def _with_open_sites(reader: Reader, country: str, snapshot: dt.date, ids: list[str]) -> set[str]:
    owners = [TypedId("legal_entity_id", value) for value in ids]
    sites = fetch_versions(reader, country, owners, schema_of(ASKED, *RANKED_BY))
    best = representatives(sites, snapshot)
    return set(best.filter(pc.field("active_sites") > 0)["asked"].to_pylist())


def _note(row: dict[str, Any], has_open_site: bool) -> str | None:
    sites, active, company = row["sites"], row["active_sites"], row["legal_entity_status"]
    is_closed = row["site_status"] == "closed"
    if row["grain"] != "site":
        shared = f"{sites} companies share this VAT number, {active} active. This is one of them."
        return shared if sites > 1 else None
    if not row["is_for_company"]:
        owner = row["legal_entity_id"]
        if company == "closed":
            return f"Its company, {owner}, is closed."
        if company == "active" or has_open_site:
            return f"This site is closed, but its company, {owner}, is active."
        return f"This site is closed. {CLOSURE_UNKNOWN}"
    is_head = row["is_head_office"]
    said = [f"{'The head office' if is_head else 'One'} of {sites} sites, {active} active."]
    said = said if sites > 1 else []
    if is_closed and row["status"] == "active":
        said.append(
            f"The company is active, but {'its head office' if is_head else 'this site'} is closed."
        )
    elif row["status"] == "unknown":
        said.append(f"No site is open. {CLOSURE_UNKNOWN}")
    return " ".join(said) or None
