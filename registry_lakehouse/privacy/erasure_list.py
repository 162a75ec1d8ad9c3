"""Read and write the list of erased units. Every `run` reads it, so it imports no engine."""

import datetime as dt
import hashlib
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from upath import UPath

from registry_lakehouse.lake.ops import read_rows, write_rows
from registry_lakehouse.lake.ops_tables import ERASURES
from registry_lakehouse.lake.predicates import matching

Scope = Literal["unit", "entity", "owner"]


@dataclass(frozen=True, order=True)
class Erasure:
    scope: Scope
    id_hmac: str
    bucket: int


def read_erasures(root: UPath) -> dict[str, set[Erasure]]:
    """By country. One without erasures is left out."""
    found: dict[str, set[Erasure]] = {}
    for row in read_rows(root, ERASURES):
        found.setdefault(row["country_code"], set()).add(_entry(row))
    return found


def record_erasures(root: UPath, country: str, erasures: Iterable[Erasure]) -> None:
    stamp = {"country_code": country, "recorded_at": dt.datetime.now(dt.UTC)}
    if rows := [asdict(erasure) | stamp for erasure in sorted(erasures)]:
        write_rows(root, ERASURES, rows)


def remove_erasures(root: UPath, country: str, erasures: Collection[Erasure]) -> None:
    # By country, since Delta's log would keep a predicate that named the entries.
    own = matching(country_code=country)
    rows = read_rows(root, ERASURES, own)
    write_rows(root, ERASURES, [row for row in rows if _entry(row) not in erasures], replacing=own)


def _entry(row: dict[str, Any]) -> Erasure:
    return Erasure(row["scope"], row["id_hmac"], row["bucket"])


def version_of(erasures: Iterable[Erasure]) -> str:
    listed = " ".join(f"{erasure.scope}:{erasure.id_hmac}" for erasure in sorted(erasures))
    return hashlib.sha256(listed.encode()).hexdigest()[:16]
