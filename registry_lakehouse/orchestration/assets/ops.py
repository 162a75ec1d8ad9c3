"""The `ops` tables that steps and commands write on the side. The reconciler reports them."""

import dagster as dg

from registry_lakehouse.catalog import all_tables
from registry_lakehouse.contracts import Contracts
from registry_lakehouse.orchestration import specs


def ops_assets(contracts: Contracts, *, but: set[dg.AssetKey]) -> list[dg.AssetSpec]:
    return [
        specs.table_spec(table, "ops", [], kinds={"deltalake"}, partitions_def=None)
        for table in all_tables(contracts)
        if table.layer == "ops" and specs.asset_key(table) not in but
    ]
