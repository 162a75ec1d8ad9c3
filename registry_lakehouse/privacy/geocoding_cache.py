"""Delete the geocoded addresses that no version in history has.

This needs no record of an address's owner, so it is safe to repeat after a crash. It also finds
an address that only a replaced snapshot gave.
"""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from registry_lakehouse.geocode.addresses import ADDRESS_KEY, address_key, key_rows
from registry_lakehouse.geocode.tables import LOCATION
from registry_lakehouse.ingest.geocoding.store import FOLDER, Store
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.privacy.delete_rows import Search, delete, find
from registry_lakehouse.privacy.erased_ids import Mask, as_mask
from registry_lakehouse.silver.history import History


def forget_opted_out_addresses(history: History) -> None:
    """Delete opted-out units' addresses. Call it after their versions have been masked."""
    store = Store(history.lake.root, history.country)
    has_files = store.request_files() or store.result_files()
    if has_files and not history.versions().where(F.col("is_opted_out")).isEmpty():
        forget_unlisted_addresses(history)


def forget_unlisted_addresses(history: History) -> Counter[str]:
    """Delete the addresses that history lacks, and count them by table or folder."""
    lake, country = history.lake, history.country
    store = Store(lake.root, country)
    store.delete_draft()
    if not (known := store.known_keys()):
        return Counter()
    listed = history.versions().select(address_key())
    unlisted = key_rows(lake.spark, known).join(listed, ADDRESS_KEY, "left_anti")
    if not (keys := {row[ADDRESS_KEY] for row in small_result(unlisted, len(known))}):
        return Counter()

    def select(rows: pa.Table) -> Mask:
        return as_mask(pc.is_in(rows["location_key"], pa.array(list(keys), pa.int64())))

    # The files go last: a repeated attempt learns the keys from them.
    found = find(lake, Search(LOCATION, ["country_code", "location_key"], select, country))
    delete(lake, found)
    store.delete(keys)
    return +Counter({LOCATION.full_name: found.count, f"{FOLDER}/{country}": len(keys)})
