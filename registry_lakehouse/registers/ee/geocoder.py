"""Maa-amet's address search."""

from collections.abc import Iterator
from typing import Any

from registry_lakehouse.contracts import Licence
from registry_lakehouse.ingest.geocoding.services import (
    MOST_CANDIDATES,
    Candidate,
    Query,
    Service,
    as_list,
    street_and_city,
)
from registry_lakehouse.ingest.geocoding.store import Request


def _query(request: Request, _: str) -> Query:
    return {"address": street_and_city(request), "results": MOST_CANDIDATES}


def _read(answer: Any) -> Iterator[Candidate]:
    # With no match, only the server's name is left.
    for found in [] if answer.keys() <= {"host"} else as_list(answer["addresses"]):
        if found.get("aadress_nr") and found["viitepunkt_b"]:
            codes = (found.get(level) for level in ("ehak", "ehakov"))
            yield Candidate(
                latitude=float(found["viitepunkt_b"]),
                longitude=float(found["viitepunkt_l"]),
                street=found.get("liikluspind") or found["aadresstekst"],
                number=str(found["aadress_nr"]),
                postal_code=found.get("sihtnumber"),
                municipality_codes=tuple(code.zfill(4) for code in codes if code),
            )


SERVICE = Service(
    name="maaamet",
    title="Maa-amet",
    public_url="https://aks.geoportaal.ee/inaks/inaadress/gazetteer",
    seconds_between=0.25,  # 2,500 in ten minutes
    licence=Licence(
        credit="Address positions: Maa- ja Ruumiamet (Maa-amet)",
        name="Maa-amet open data licence",
        url="https://geoportaal.maaamet.ee/opendata-licence",
    ),
    query=_query,
    read=_read,
)
