"""Split staged rows into those to merge and those to quarantine."""

import datetime as dt
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.silver.rules import BITS, DUPLICATE_ID, ERROR_BITS
from registry_lakehouse.silver.tables import ATTRIBUTES


@dataclass(frozen=True)
class SplitRows:
    valid: DataFrame  # one row for each id and date
    rejected: DataFrame
    tallies: dict[dt.date, dict[int, int]]  # rows by date and `broken` bits
    duplicates: dict[dt.date, int]

    @property
    def rejected_count(self) -> int:
        tallied = (item for tally in self.tallies.values() for item in tally.items())
        return sum(n for bits, n in tallied if bits & ERROR_BITS) + sum(self.duplicates.values())

    @property
    def valid_count(self) -> int:
        return sum(sum(tally.values()) for tally in self.tallies.values()) - self.rejected_count

    def with_others(self, date: dt.date, tally: Counter[int]) -> "SplitRows":
        """With tallies that also count the rows that were not cleaned again."""
        return replace(self, tallies={date: dict(tally + Counter(self.tallies.get(date, {})))})

    def size(self, date: dt.date) -> int:
        return sum(self.tallies[date].values()) - self.duplicates.get(date, 0)


def has_error() -> Column:
    return F.col("broken").bitwiseAND(ERROR_BITS) != 0


def split_rows(staged: DataFrame, staging: Staging, faulty: DataFrame | None = None) -> SplitRows:
    """`faulty` is those of the staged rows that have an error, if they are stored apart."""
    tallies: dict[dt.date, dict[int, int]] = defaultdict(dict)
    for row in small_result(staged.groupBy("valid_from", "broken").count()):
        tallies[row["valid_from"]][row["broken"]] = row["count"]

    sound = staged.where(~has_error())
    faulty = staged.where(has_error()) if faulty is None else faulty
    if not any(bits & ERROR_BITS for tally in tallies.values() for bits in tally):
        faulty = faulty.limit(0)

    # Repeated keys are found on narrow columns; only their few wide rows are then ranked.
    # Sail groups by one column in a quarter of the time, so a date that all rows share is left out.
    counts = sound.groupBy("company_key", *(["valid_from"] if len(tallies) > 1 else [])).count()
    repeated = staging.checkpoint(counts.where(F.col("count") > 1).select("company_key").distinct())
    if repeated.isEmpty():
        return SplitRows(sound, faulty, dict(tallies), {})

    ranked = staging.checkpoint(_ranked(sound.join(repeated, "company_key", "left_semi")))
    winners = ranked.where(F.col("rank") == 1).drop("rank")
    losers = ranked.where(F.col("rank") > 1).drop("rank")
    lost = small_result(losers.groupBy("valid_from").count())
    return SplitRows(
        valid=sound.join(repeated, "company_key", "left_anti").unionByName(winners),
        rejected=faulty.unionByName(
            losers.withColumn("broken", F.col("broken") + BITS[DUPLICATE_ID.name])
        ),
        tallies=dict(tallies),
        duplicates={row["valid_from"]: row["count"] for row in lost},
    )


def _ranked(rows: DataFrame) -> DataFrame:
    """Rank the rows of one id: live first, then newer, then by content and not by file order."""
    preference = Window.partitionBy("valid_from", "business_id").orderBy(
        (F.col("status") == "closed").asc(),
        F.col("updated_on").desc_nulls_last(),
        F.col("registration_date").desc_nulls_last(),
        "hash_diff",
        "record_number",
    )
    return rows.withColumn("rank", F.row_number().over(preference))


def as_quarantine(rejected: DataFrame) -> DataFrame:
    names = [F.when(F.col("broken").bitwiseAND(bit) != 0, name) for name, bit in BITS.items()]
    row = F.struct(*(column.name for column in ATTRIBUTES), "corrupt_record")
    return rejected.select(
        "country_code",
        "valid_from",
        "business_id",
        F.concat_ws(",", *names).alias("broken_rules"),
        F.to_json(row).alias("row_json"),
        "record_source",
        "record_number",
        "first_seen",
    )
