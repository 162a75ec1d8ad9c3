"""Intermediate results as Parquet under the root, since serverless engines cannot cache."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from upath import UPath

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

SCRATCH_PREFIX = "scratch_"
_FOLDER = "_staging"


@dataclass(frozen=True)
class Staging:
    spark: SparkSession
    folder: UPath
    uri: Callable[[UPath], str]

    def checkpoint(self, rows: DataFrame) -> DataFrame:
        """Compute the rows once. What is returned reads them back until staging ends."""
        folder = self.folder / uuid.uuid4().hex
        # Sail would gather statistics that nothing reads.
        rows.write.options(compression="snappy", statistics_enabled="none").parquet(
            self.uri(folder)
        )
        folder.fs.invalidate_cache()
        return self.read([folder] if any(folder.glob("*.parquet")) else [], like=rows)

    def read(self, paths: Sequence[UPath], *, like: DataFrame) -> DataFrame:
        # Sail writes no file for no rows, which leaves nothing to take the columns from.
        if not paths:
            return self.spark.createDataFrame([], like.schema)
        return self.spark.read.parquet(*map(self.uri, paths))


@contextmanager
def staging_folder(root: UPath) -> Iterator[UPath]:
    folder = root / _FOLDER / uuid.uuid4().hex
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        remove_folder(folder)


def remove_leftovers(root: UPath) -> None:
    """Remove a killed run's temporary files, under the writer lock."""
    for folder in [root / _FOLDER, *(root / "silver").glob(f"{SCRATCH_PREFIX}*")]:
        remove_folder(folder)


def remove_folder(folder: UPath) -> None:
    # The engine wrote behind the back of the file system's listing cache.
    folder.fs.invalidate_cache()
    with suppress(FileNotFoundError):
        folder.fs.rm(folder.path, recursive=True)
