"""Find a company by its LEI, and a company's LEI, parents and subsidiaries."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.countries import TypedId
from registry_lakehouse.lei.ids import has_check_digits
from registry_lakehouse.lei.tables import COMPANY_LEI, COMPANY_PARENT, LEI_ENTITY, PARENT_CHANGE
from registry_lakehouse.query.id_lookup import with_values
from registry_lakehouse.query.reader import Reader
from registry_lakehouse.query.schemas import declared_schema

# By the relationship whose parent changed.
PARENT_CHANGES = {"direct": "parent_changed", "ultimate": "ultimate_parent_changed"}
# What `check` and `search` add to a company.
SUMMARY = pa.schema(
    [
        *((name, pa.string()) for name in ("lei", "parent", "ultimate_parent")),
        ("subsidiaries", pa.int64()),
    ]
)

_ENTITY = "legal_entity_id"


@dataclass(frozen=True)
class Relative:
    """The other end of a row of `gold.company_parent`."""

    relationship: str
    lei: str
    name: str | None
    jurisdiction: str | None
    country_code: str | None
    legal_entity_id: str | None
    business_id: str | None  # null unless the lake lists it
    is_active: bool
    start_date: dt.date | None
    end_date: dt.date | None


@dataclass(frozen=True)
class Ownership:
    lei: str
    lei_status: str | None
    # Both are null until a file of relationships is loaded.
    parents: tuple[Relative, ...] | None
    subsidiaries: tuple[Relative, ...] | None


class Miss(NamedTuple):
    """Why an LEI leads to no company."""

    match: str
    note: str


def holders_of(reader: Reader, leis: Collection[str]) -> dict[str, tuple[str, TypedId] | Miss]:
    """Each LEI's country and id there, whether or not the lake has loaded that register."""
    if not (leis and reader.groups):
        note = "Not looked up: GLEIF's file of LEIs is not loaded. `fetch` it and `run`."
        return dict.fromkeys(leis, Miss("not_covered", note))
    asked = with_values(reader.stored(LEI_ENTITY), "lei", leis)
    found = {
        row["lei"]: row for row in reader.fetch(asked, declared_schema(LEI_ENTITY)).to_pylist()
    }
    return {lei: _holder(reader, lei, found.get(lei)) for lei in leis}


def _holder(reader: Reader, lei: str, record: dict[str, Any] | None) -> tuple[str, TypedId] | Miss:
    if record is None and has_check_digits(lei):
        return Miss("unknown", "GLEIF's file does not have this LEI, or has annulled it.")
    if record is None:
        return Miss("invalid", "Wrong check digits for an LEI.")
    if not record[_ENTITY]:
        about = ", ".join(filter(None, (record["name"], record["jurisdiction"])))
        return Miss(
            "not_covered", f"GLEIF gives this LEI ({about}) no number in a register that is known."
        )
    is_site = reader.contracts.register(record["country_code"]).grain == "site"
    return record["country_code"], TypedId(
        "legal_entity_id" if is_site else "business_id", record[_ENTITY]
    )


def ownership_of(reader: Reader, country: str, entities: Collection[str]) -> dict[str, Ownership]:
    """For those of the country's legal entities that have an LEI."""
    if not (entities and reader.groups):
        return {}
    stored = reader.stored(COMPANY_LEI, country_code=country)
    held = reader.fetch(with_values(stored, _ENTITY, entities), declared_schema(COMPANY_LEI))
    parents, subsidiaries = (
        defaultdict[str, list[Relative]](list),
        defaultdict[str, list[Relative]](list),
    )
    has_parents = bool(reader.groups.details["relationships"])
    if held and has_parents:
        stored, leis = reader.stored(COMPANY_PARENT), held["lei"].to_pylist()
        rows = with_values(stored, "lei", leis).unionByName(with_values(stored, "parent_lei", leis))
        for row in reader.fetch(
            rows.drop("asked").distinct(), declared_schema(COMPANY_PARENT)
        ).to_pylist():
            for own, other, found in (("", "parent_", parents), ("parent_", "", subsidiaries)):
                if row[f"{own}country_code"] == country:
                    facts = (row.get(other + f.name, row[f.name]) for f in fields(Relative))
                    found[row[own + _ENTITY]].append(Relative(*facts))
    # Of a company's several LEIs, one that is kept up comes last, and so stays.
    ranked = sorted(held.to_pylist(), key=lambda row: (row["lei_status"] == "ISSUED", row["lei"]))
    return {
        row[_ENTITY]: Ownership(
            row["lei"],
            row["lei_status"],
            *(
                _in_order(own[row[_ENTITY]]) if has_parents else None
                for own in (parents, subsidiaries)
            ),
        )
        for row in ranked
    }


def _in_order(relatives: list[Relative]) -> tuple[Relative, ...]:
    return tuple(
        sorted(relatives, key=lambda r: (not r.is_active, r.relationship, r.name or "", r.lei))
    )


def summaries(reader: Reader, companies: Sequence[tuple[str, str] | None]) -> pa.Table:
    """A row of `SUMMARY` for each country and legal entity, of nulls where it has no LEI."""
    by_country = defaultdict(set)
    for country, entity in filter(None, companies if reader.groups else ()):
        by_country[country].add(entity)
    rows = {
        (country, entity): _summary(own)
        for country, entities in by_country.items()
        for entity, own in ownership_of(reader, country, entities).items()
    }
    places: dict[tuple[str, str] | None, int] = {company: at for at, company in enumerate(rows)}
    found = pa.Table.from_pylist(list(rows.values()), SUMMARY)
    return found.take(pa.array(map(places.get, companies), pa.int64()))


def _summary(own: Ownership) -> dict[str, object]:
    def parent(*relationships: str) -> str | None:
        active = (p for p in own.parents or () if p.is_active and p.relationship in relationships)
        named = (f"{p.name} ({p.jurisdiction}, {p.lei})" if p.name else p.lei for p in active)
        return "; ".join(named) or None

    below = {s.lei for s in own.subsidiaries or () if s.is_active and s.relationship != "branch"}
    return {
        "lei": own.lei,
        "parent": parent("direct", "branch"),
        "ultimate_parent": parent("ultimate"),
        "subsidiaries": None if own.subsidiaries is None else len(below),
    }


def parent_events(reader: Reader, country: str, after: dt.date, until: dt.date) -> DataFrame | None:
    """The changes of parent that GLEIF's files showed in the period. None if it has none."""
    days = reader.groups.details["relationships"][1:] if reader.groups else []
    if not (within := [day for day in map(dt.date.fromisoformat, days) if after < day <= until]):
        return None
    changes = reader.stored(PARENT_CHANGE).where(
        (F.col("country_code") == country) & F.col("seen_on").isin(within)
    )
    names = reader.stored(LEI_ENTITY).where(F.col("name").isNotNull())
    values = []
    for side in ("old", "new"):
        lei, name = f"{side}_parent_lei", f"{side}_name"
        changes = changes.join(names.select("lei", "name").toDF(lei, name), lei, "left")
        named = F.concat(name, F.lit(" ("), lei, F.lit(")"))
        values.append(F.coalesce(named, lei).alias(f"{side}_value"))
    kind = F.when(F.col("relationship") == "direct", PARENT_CHANGES["direct"])
    return changes.select(
        _ENTITY,
        "business_id",
        "seen_on",
        kind.otherwise(PARENT_CHANGES["ultimate"]).alias("change"),
        *values,
    )
