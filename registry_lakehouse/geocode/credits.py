"""Which geocoding services a month's positions came from, by the ledger."""

from collections.abc import Iterable

from registry_lakehouse.ingest.geocoding.services import NOMINATIM, Service, national_services
from registry_lakehouse.lake.ledger import Entry

SERVICES_USED = "services"


def services_used(placings: Iterable[Entry]) -> list[Service]:
    names = {name for entry in placings for name in entry.details.get(SERVICES_USED, ())}
    services = dict.fromkeys([*national_services().values(), NOMINATIM])
    return [service for service in services if service.name in names]
