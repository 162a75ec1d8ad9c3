"""A company's links to other registers, from either end."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.query.id_lookup import ASKED, fetch_versions
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import schema_of

_END = ("country_code", "legal_entity_id", "business_id")
_FETCHED = pa.schema(
    [
        *((f"{end}{name}", pa.string()) for end in ("", "home_") for name in _END),
        ("method", pa.string()),
        ("evidence", pa.string()),
        ("score", pa.float64()),
        ("snapshot_date", pa.date32()),
        ("home_snapshot_date", pa.date32()),
    ]
)
_NAMED = schema_of(ASKED, "company_name", "is_current")


@dataclass(frozen=True)
class Link:
    """The legal entity at the other end."""

    role: str  # `home` of the company that was asked for, or its `branch`
    country_code: str
    legal_entity_id: str
    company_name: str | None  # null once it has left its register
    method: str
    evidence: str
    score: float
    seen_on: dt.date  # the snapshot of its register that the link was made from


def links_of(reader: Reader, country: str, entity: str | None) -> tuple[Link, ...]:
    stored = reader.links()
    if stored is None or entity is None:
        return ()
    is_branch, is_home = (
        (F.col(f"{end}country_code") == country) & (F.col(f"{end}legal_entity_id") == entity)
        for end in ("", "home_")
    )
    rows = reader.fetch(stored.where(is_branch | is_home), _FETCHED).to_pylist()
    others = [_other_end(row, country) for row in rows]
    units = [(other["country_code"], other.pop("business_id")) for other in others]
    names = _names(reader, units)
    links = (
        Link(**other, company_name=names.get(unit))
        for other, unit in zip(others, units, strict=True)
    )
    return tuple(sorted(links, key=lambda link: (link.country_code, link.legal_entity_id)))


def _other_end(row: dict[str, Any], country: str) -> dict[str, Any]:
    role, end = ("home", "home_") if row["country_code"] == country else ("branch", "")
    return (
        {"role": role, "seen_on": row[f"{end}snapshot_date"]}
        | {name: row[f"{end}{name}"] for name in _END}
        | {name: row[name] for name in ("method", "evidence", "score")}
    )


def _names(reader: Reader, units: list[tuple[str, str]]) -> dict[tuple[str, str], str | None]:
    names: dict[tuple[str, str], str | None] = {}
    for country in {country for country, _ in units}:
        ids = [TypedId("business_id", unit) for its, unit in units if its == country]
        versions = fetch_versions(reader, country, ids, _NAMED).to_pylist()
        names |= {(country, v["asked"]): v["company_name"] for v in versions if v["is_current"]}
    return names
