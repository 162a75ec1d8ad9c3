"""Stage a country's first snapshot as files that `silver.company` takes without a second write.

Until they are rewritten, those files keep the staged rows' few working columns, such as `broken`.
Delta reads only the declared ones, so the table must never declare one of those names.
"""

import uuid
from collections import Counter
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.lake.drafts import Draft
from registry_lakehouse.lake.predicates import Value
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.silver.history import History
from registry_lakehouse.silver.quarantine import has_error

# Several writers share the work, and each holds a row group in memory until the end.
_FILES = 8
_ROWS_A_TURN = 2**20
_ROW_GROUP_ROWS = 2**18
_FAULTY = -1


@dataclass(frozen=True)
class FirstLoad:
    history: History
    # The rows that broke no error rule. They can be read until they are merged.
    sound: Draft
    faulty: DataFrame

    def merge(self) -> Counter[str]:
        self.sound.commit()
        return Counter(new=self.history.current().count())


def stage_first_load(history: History, rows: DataFrame, staging: Staging) -> FirstLoad:
    lake, table = history.lake, history.table
    partition: dict[str, Value] = {"country_code": history.country, "is_current": True}
    turn = F.floor(F.col("record_number") / _ROWS_A_TURN) % _FILES
    unclosed = rows.withColumns(dict.fromkeys(("valid_to", "end_reason"), F.lit(None)))
    # pyspark-lint: allow cast: a value that its column cannot hold must fail the write
    typed = {c.name: F.col(c.name).cast(c.type) for c in table.without(partition).columns}
    stored = unclosed.withColumns(typed).drop("country_code")
    folder = staging.folder / uuid.uuid4().hex
    (
        stored.withColumn("file", F.when(has_error(), _FAULTY).otherwise(turn))
        .write.options(compression="snappy", max_row_group_size=_ROW_GROUP_ROWS)
        .partitionBy("file")
        .parquet(lake.uri(folder))
    )
    folder.fs.invalidate_cache()
    files = sorted(folder.glob("*/*.parquet"))
    faulty = [file for file in files if file.parent.name == f"file={_FAULTY}"]
    sound = [file for file in files if file not in faulty]
    labels = {name: F.lit(value) for name, value in partition.items()}
    sound_rows = staging.read(sound, like=stored).withColumns(labels)
    faulty_rows = staging.read(faulty, like=sound_rows).withColumns(labels)
    return FirstLoad(history, Draft(lake, table, partition, sound, sound_rows), faulty_rows)
