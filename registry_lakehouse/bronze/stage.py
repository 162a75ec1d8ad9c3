"""Load one landed snapshot into its bronze table."""

import logging

from registry_lakehouse.bronze.decode import Decoded, write_parts
from registry_lakehouse.bronze.tables import bronze_table
from registry_lakehouse.contracts import Contracts
from registry_lakehouse.ingest.snapshots import Snapshot
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.metadata import privacy_key
from registry_lakehouse.lake.staging import staging_folder
from registry_lakehouse.throttle import throttled

log = logging.getLogger(__name__)


def load_bronze(lake: Lake, contracts: Contracts, snapshot: Snapshot) -> Decoded:
    """Add the snapshot's rows. Decoding the same snapshot again replaces only its own."""
    contract = contracts[snapshot.source]
    needs_key = contract.privacy is not None and contract.privacy.pseudonymises
    doing = f"reading {snapshot.source} of {snapshot.date}"
    log.info(doing)
    with staging_folder(lake.root) as folder:
        decoded = write_parts(
            snapshot,
            contract,
            folder,
            contracts=contracts,
            privacy_key=privacy_key(lake.settings) if needs_key else b"",
            on_progress=throttled(
                lambda records: log.info("%s: %s records", doing, f"{records:,}")
            ),
        )
        lake.commit_files(
            bronze_table(contract, decoded.added_columns),
            [(part.path, part.rows) for part in decoded.parts],
            {"_snapshot_date": str(snapshot.date), "_snapshot": snapshot.id},
        )
    for note in decoded.notes:
        log.warning("%s of %s: %s", snapshot.source, snapshot.date, note)
    return decoded
