"""CartoCiudad's address search."""

from collections.abc import Iterator
from typing import Any

from registry_lakehouse.contracts import Licence
from registry_lakehouse.ingest.geocoding.services import (
    CC_BY,
    Candidate,
    Query,
    Service,
    as_list,
    street_and_city,
)
from registry_lakehouse.ingest.geocoding.store import Request


def _query(request: Request, _: str) -> Query:
    text = request.street if request.postal_code else street_and_city(request)
    return {"q": text, "cod_postal_filter": request.postal_code}


def _read(answer: Any) -> Iterator[Candidate]:
    for found in as_list(answer):
        if found["type"] == "portal" and found.get("portalNumber"):
            yield Candidate(
                latitude=float(found["lat"]),
                longitude=float(found["lng"]),
                # The town can follow the street.
                street=f"{found.get('tip_via') or ''} {found['address'].partition(',')[0]}",
                number=str(found["portalNumber"]),
                postal_code=found.get("postalCode"),
                municipality_codes=(found.get("muniCode"),),
            )


SERVICE = Service(
    name="cartociudad",
    title="CartoCiudad",
    public_url="https://www.cartociudad.es/geocoder/api/geocoder/candidates",
    seconds_between=0.25,  # no limit is known
    licence=Licence(credit="Address positions: CartoCiudad, scne.es", **CC_BY),
    query=_query,
    read=_read,
)
