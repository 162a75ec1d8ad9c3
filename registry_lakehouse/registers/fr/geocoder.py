"""The Géoplateforme's search of the Base Adresse Nationale."""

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
    # By commune, since a CEDEX code as a filter finds nothing.
    text = request.street if request.municipality_code else street_and_city(request)
    return {"q": text, "citycode": request.municipality_code, "limit": MOST_CANDIDATES}


def _read(answer: Any) -> Iterator[Candidate]:
    for feature in as_list(answer["features"]):
        if (found := feature["properties"])["type"] == "housenumber":
            longitude, latitude = feature["geometry"]["coordinates"]
            yield Candidate(
                latitude=float(latitude),
                longitude=float(longitude),
                street=found.get("street") or found["name"],
                number=str(found["housenumber"]),
                postal_code=found.get("postcode"),
                municipality_codes=(found.get("citycode"),),
            )


SERVICE = Service(
    name="geoplateforme",
    title="Géoplateforme",
    public_url="https://data.geopf.fr/geocodage/search",
    seconds_between=0.025,  # 50 a second
    licence=Licence(
        credit="Address positions: Base Adresse Nationale, through IGN's Géoplateforme",
        name="Licence Ouverte 2.0",
        url="https://www.etalab.gouv.fr/licence-ouverte-open-licence/",
    ),
    query=_query,
    read=_read,
)
