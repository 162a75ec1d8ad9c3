"""Write a partition to staging, so that it can be checked before it is committed."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from upath import UPath

from registry_lakehouse.lake.delta import partition_text
from registry_lakehouse.lake.lake import Lake, cast_to
from registry_lakehouse.lake.predicates import Value, matching
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.lake.tables import Table


@dataclass(frozen=True)
class Draft:
    lake: Lake
    table: Table
    partition: Mapping[str, Value]
    files: list[UPath]
    rows: DataFrame  # readable until the draft is committed

    def commit(self) -> None:
        """Swap the partition for the draft's files, in one commit and without copying them."""
        if self._breaks_constraints():
            # The engine refuses the rows, and names the constraint.
            self.lake.replace(self.table, self.rows, matching(**self.partition))
            return
        parts = [(file, count) for file in self.files if (count := _row_count(file))]
        labels = {name: partition_text(value) for name, value in self.partition.items()}
        self.lake.commit_files(self.table, parts, labels)

    def _breaks_constraints(self) -> bool:
        kept = " AND ".join(f"({sql})" for sql in self.table.constraints.values())
        return bool(kept) and not self.rows.where(f"({kept}) IS NOT TRUE").isEmpty()


def draft(
    lake: Lake,
    staging: Staging,
    table: Table,
    partition: Mapping[str, Value],
    rows: DataFrame | None,
) -> Draft:
    """Stage `rows`, which lack the partition's columns. None empties the partition."""
    files: list[UPath] = []
    stored = table.without(partition)
    folder = staging.folder / uuid.uuid4().hex
    if rows is not None:
        cast_to(stored, rows).write.options(compression="snappy").parquet(lake.uri(folder))
        folder.fs.invalidate_cache()
        files = sorted(folder.glob("*.parquet"))
    written = lake.read_files(stored, files)
    labelled = written.withColumns({name: F.lit(value) for name, value in partition.items()})
    return Draft(lake, table, partition, files, labelled)


def _row_count(file: UPath) -> int:
    with file.open("rb") as stream:
        return int(pq.read_metadata(stream).num_rows)
