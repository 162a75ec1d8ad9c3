"""A partition's next content, finished in staging so that it can be checked before it is live."""

import datetime as dt
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from upath import UPath

from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.lake.tables import Table


@dataclass(frozen=True)
class Draft:
    lake: Lake
    table: Table
    partition: Mapping[str, str | dt.date]
    files: list[UPath]
    rows: DataFrame  # readable until the draft is committed

    def commit(self) -> None:
        """Swap the partition for the draft's files, in one commit and without copying them."""
        parts = [(file, count) for file in self.files if (count := _row_count(file))]
        if parts or not self.lake.read(self.table).where(matching(**self.partition)).isEmpty():
            labels = {name: str(value) for name, value in self.partition.items()}
            self.lake.adopt_parts(self.table, parts, labels)


def draft(
    lake: Lake,
    staging: Staging,
    table: Table,
    partition: Mapping[str, str | dt.date],
    rows: DataFrame | None,
) -> Draft:
    """`rows` lack the partition's columns. None empties the partition."""
    files: list[UPath] = []
    folder = staging.folder / uuid.uuid4().hex
    if rows is not None:
        stored = (column for column in table.columns if column.name not in partition)
        # pyspark-lint: allow cast: a value that its column cannot hold must fail the write
        declared = rows.select(*(F.col(c.name).cast(c.type).alias(c.name) for c in stored))
        declared.write.options(compression="snappy").parquet(lake.uri(folder))
        folder.fs.invalidate_cache()
        files = sorted(folder.glob("*.parquet"))
    # Sail writes no file for no rows.
    written = lake.spark.read.parquet(lake.uri(folder)) if files else lake.empty(table)
    labelled = written.withColumns({name: F.lit(value) for name, value in partition.items()})
    return Draft(lake, table, partition, files, labelled)


def _row_count(file: UPath) -> int:
    with file.open("rb") as stream:
        return int(pq.read_metadata(stream).num_rows)
