"""Queue a country's next addresses for geocoding."""

import logging

from registry_lakehouse.gold.lookup_candidates import next_addresses, unsettled_addresses
from registry_lakehouse.gold.tables import dim_company
from registry_lakehouse.ingest.geocoding.services import Service, service_for
from registry_lakehouse.ingest.geocoding.store import Request, Store
from registry_lakehouse.ingest.opt_in import countries_to_geocode
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.settings import Settings
from registry_lakehouse.write_session import WriteSession

log = logging.getLogger(__name__)

# Enough to try a service with. Most lakes never send an address, and should not pay for more.
_BEFORE_OPTING_IN = 700
# The geocoding Lambda holds the whole queue in its memory.
_LARGEST_QUEUE = 500_000
_A_DAY = 24 * 3600


def queue_addresses(session: WriteSession, partition: Partition) -> None:
    """Fill the queue afresh from the newest month's gold.

    So an address leaves it once its companies have moved or closed, or turn out to be persons.
    """
    plan, country = session.plan, partition.country
    contract, service = plan.contracts.register(country), service_for(country, plan.settings)
    if not (contract.house_number and service):
        return
    months = [e.month for e in plan.accepted(country)]
    months += [snapshot.month for snapshot in plan.pending_snapshots(country)]
    size = queue_size(plan.settings, country, service)
    if not size or any(month and month > partition.month for month in months):
        return
    log.info("queueing addresses")
    store = Store(plan.settings.root_path, country)
    companies = session.lake.read(dim_company.TABLE).where(matching(country_code=country))
    with session.lake.staging() as staging:
        settled = store.settled_keys()
        unsettled = staging.checkpoint(unsettled_addresses(companies, contract, settled))
        rows = small_result(next_addresses(companies, contract, unsettled, size), size)
        unqueued = unsettled.count() - len(rows)
    is_synthetic = plan.is_synthetic
    rows.sort(key=lambda row: row["key"])
    store.set_queue([Request(**row, is_synthetic=is_synthetic) for row in rows], unqueued)


def queue_size(settings: Settings, country: str, service: Service) -> int:
    """By default what the service answers in a whole day, which is weeks of daily sweeps."""
    if settings.geocode_batch is not None:
        return settings.geocode_batch
    if country not in countries_to_geocode(settings):
        return _BEFORE_OPTING_IN
    return round(_A_DAY / max(service.seconds_between, _A_DAY / _LARGEST_QUEUE))
