"""Queue a country's next addresses for geocoding."""

import logging

from registry_lakehouse.gold.lookup_candidates import next_addresses
from registry_lakehouse.gold.tables import dim_company
from registry_lakehouse.ingest.geocoding.services import service_for
from registry_lakehouse.ingest.geocoding.store import Request, Store
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.write_session import WriteSession

log = logging.getLogger(__name__)

# A slow service settles fewer in a day than a run adds.
_MOST_BATCHES_WAITING = 5


def queue_addresses(session: WriteSession, partition: Partition, batch: str) -> None:
    """Queue a batch after the month's gold. Repeating the same `batch` adds nothing."""
    plan, country = session.plan, partition.country
    contract, size = plan.contracts.register(country), plan.settings.geocode_batch
    if not (size and contract.house_number and service_for(country, plan.settings)):
        return
    months = [e.month for e in plan.accepted(country)]
    months += [snapshot.month for snapshot in plan.pending_snapshots(country)]
    store = Store(plan.settings.root_path, country)
    if any(month and month > partition.month for month in months) or store.has_batch(batch):
        return
    if len(store.waiting()) >= _MOST_BATCHES_WAITING * size:
        return
    log.info("queueing addresses")
    companies = session.lake.read(dim_company.TABLE).where(matching(country_code=country))
    rows = small_result(next_addresses(companies, contract, store.known_keys(), size), size)
    is_synthetic = plan.is_synthetic
    rows.sort(key=lambda row: row["key"])
    store.add_batch(batch, [Request(**row, is_synthetic=is_synthetic) for row in rows])
