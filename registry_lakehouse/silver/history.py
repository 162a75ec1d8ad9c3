"""A country's history in `silver.company`: reading it, merging a snapshot, and undoing one.

The embedded engine makes a merge's change as one overwrite of the current versions, because Sail's
MERGE takes three to four times as long and sorts every row.
"""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.lake.concurrency import run_concurrently
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import literal, matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.staging import Staging
from registry_lakehouse.lake.tables import Table

CHANGES = ("new", "changed", "left", "returned")

_VERSION = ["company_key", "hash_diff"]


@dataclass(frozen=True)
class Difference:
    """What a snapshot changes in history as it was before the snapshot's date."""

    date: dt.date
    opens: DataFrame
    # The ids, as `closes`, of the versions that end. None for a first snapshot.
    closes: DataFrame | None
    # Whether history already shows that date: a correction, or a run killed after its merge.
    replaces: bool
    # Some of the versions that were current, and among them all that end.
    compared: DataFrame | None = None


@dataclass(frozen=True)
class History:
    lake: Lake
    table: Table
    country: str
    # Nobody reads a replay's table before it is swapped in, so it is written the cheapest way.
    is_scratch: bool = False

    @property
    def _scope(self) -> str:
        return matching(country_code=self.country)

    def versions(self) -> DataFrame:
        return self.lake.read(self.table).where(self._scope)

    def current(self) -> DataFrame:
        return self.versions().where(F.col("is_current"))

    def as_of(self, date: dt.date) -> DataFrame:
        still_open = F.col("is_current") | (F.col("valid_to") > F.lit(date))
        return self.versions().where((F.col("valid_from") <= F.lit(date)) & still_open)

    def last_change(self) -> dt.date | None:
        last = F.max(F.coalesce("valid_to", "valid_from")).alias("last")
        date: dt.date | None = small_result(self.versions().agg(last))[0]["last"]
        return date

    def takes_files(self) -> bool:
        """Whether staged files can become the versions as they are: only a country's first."""
        return not self.lake.needs_engine(self.table) and self.versions().isEmpty()

    def undo_from(self, date: dt.date) -> None:
        """Take back, in one commit, all that snapshots of this date or later did."""
        self.lake.replace(self.table, self._opened(self._before(date)), self._touched_since(date))

    def replace_with(self, other: "History") -> None:
        self.lake.replace(self.table, other.versions(), self._scope)

    def restate(self, rows: DataFrame) -> None:
        """Overwrite the current versions' attributes with `rows`, without new versions."""
        current, kept = self.current(), ("valid_from", "record_source")
        restated = rows.drop(*kept).join(current.select("business_id", *kept), "business_id")
        others = current.join(rows.select("business_id"), "business_id", "left_anti")
        both = self._opened(restated).unionByName(self._opened(others))
        self.lake.replace(self.table, both, f"{self._scope} AND is_current")

    def difference(
        self,
        rows: DataFrame,
        rejected: DataFrame,
        date: dt.date,
        staging: Staging,
        among: DataFrame | None = None,
    ) -> Difference:
        """What would make `rows` the current versions as of `date`. Nothing is written.

        With `among`, the rows replace only those current versions, all of which are older.
        """
        if among is not None:
            return Difference(
                date, *self._changes(among, rows, rejected, date, staging), False, among
            )
        last_change = self.last_change()
        replaces = last_change is not None and last_change >= date
        if last_change is None or (replaces and self._before(date).isEmpty()):
            return Difference(date, rows, None, replaces)
        changes = self._changes(self._before(date), rows, rejected, date, staging)
        return Difference(date, *changes, replaces)

    def merge(self, difference: Difference) -> Counter[str]:
        """Apply the difference in one commit, and count the kinds of change."""
        date, opens, closes = difference.date, difference.opens, difference.closes
        if closes is None:
            if difference.replaces:
                self.lake.replace(self.table, self._opened(opens), self._touched_since(date))
            else:
                self.lake.append(self.table, self._opened(opens))
            return Counter(new=self.current().count())

        changes = opens.unionByName(closes, allowMissingColumns=True)
        counts = small_result(changes.groupBy("change").count())
        if difference.replaces:
            self._rewrite(difference, closes)
        elif counts and not self.is_scratch and self.lake.is_merge_cheap:
            self.lake.merge(self.table, changes, self._clauses(date))
        elif counts:
            self._rewrite(difference, closes)
        return Counter({c["change"]: c["count"] for c in counts if c["change"] in CHANGES})

    def _before(self, date: dt.date) -> DataFrame:
        """The versions that were current before a snapshot of this date."""
        touched = self.versions().where(self._touched_since(date))
        return touched.where(F.col("valid_from") < F.lit(date))

    def _changes(
        self,
        current: DataFrame,
        rows: DataFrame,
        rejected: DataFrame,
        date: dt.date,
        staging: Staging,
    ) -> tuple[DataFrame, DataFrame]:
        """The versions to open, and the ids, as `closes`, of those to close."""
        # Only keys and hashes meet in the large join. Wide rows are fetched for what differs.
        sides = (
            rows.select(*_VERSION, F.lit(True).alias("in_snapshot"))
            .join(current.select(*_VERSION, F.lit(True).alias("in_history")), _VERSION, "full")
            .where(F.col("in_snapshot").isNull() | F.col("in_history").isNull())
        )
        differing = staging.checkpoint(sides).select(*_VERSION)
        ended = current.select(*_VERSION, "business_id").join(differing, _VERSION, "left_semi")
        opening, ending = run_concurrently(
            partial(staging.checkpoint, rows.join(differing, _VERSION, "left_semi")),
            partial(staging.checkpoint, ended.select("business_id")),
        )

        opening_ids = opening.select("business_id")
        closed_ids = self.versions().where(F.col("valid_to") < F.lit(date)).select("business_id")
        seen_before = closed_ids.join(opening_ids, "business_id", "left_semi").distinct()
        kind = (
            F.when(F.col("was_current"), "changed")
            .when(F.col("was_seen"), "returned")
            .otherwise("new")
        )
        opens = (
            opening.join(ending.withColumn("was_current", F.lit(True)), "business_id", "left")
            .join(seen_before.withColumn("was_seen", F.lit(True)), "business_id", "left")
            .select(*self._stored_columns, kind.alias("change"))
        )
        superseded = ending.join(opening_ids, "business_id", "left_semi").select(
            F.col("business_id").alias("closes"), F.lit("superseded").alias("change")
        )
        # A rejected row is still in the file, so its last good version stays.
        left = (
            ending.join(opening_ids, "business_id", "left_anti")
            .join(rejected.select("business_id"), "business_id", "left_anti")
            .select(F.col("business_id").alias("closes"), F.lit("left").alias("change"))
        )
        # Kept apart: Sail checks constraints before a filter, and a bare id would break them.
        kept_opens, kept_closes = run_concurrently(
            partial(staging.checkpoint, opens),
            partial(staging.checkpoint, superseded.unionByName(left)),
        )
        return kept_opens, kept_closes

    @property
    def _stored_columns(self) -> list[str]:
        closing = {"valid_to", "is_current", "end_reason"}
        return [name for name in self.table.column_names if name not in closing]

    def _clauses(self, date: dt.date) -> str:
        columns = self._stored_columns
        return f"""
            ON target.{self._scope} AND target.is_current = true
                AND target.business_id = source.closes
            WHEN MATCHED THEN UPDATE SET
                valid_to = {literal(date)},
                is_current = false,
                end_reason = CASE source.change WHEN 'left' THEN 'left' ELSE 'changed' END
            WHEN NOT MATCHED THEN INSERT ({", ".join(columns)}, valid_to, is_current, end_reason)
                VALUES ({", ".join(f"source.{name}" for name in columns)}, NULL, true, NULL)
        """

    def _rewrite(self, difference: Difference, closes: DataFrame) -> None:
        """Apply the same change as the MERGE, by replacing the current versions in one commit."""
        date, opens = difference.date, difference.opens
        current = self._before(date)
        compared = current if difference.compared is None else difference.compared
        ends = closes.select(
            F.col("closes").alias("business_id"),
            F.when(F.col("change") == "left", "left").otherwise("changed").alias("end_reason"),
        )
        kept = current.join(ends.select("business_id"), "business_id", "left_anti")
        closed = self._stamped(compared.drop("end_reason").join(ends, "business_id"), date)
        rows = self._opened(kept).unionByName(self._opened(opens)).unionByName(closed)
        self.lake.replace(self.table, rows, self._touched_since(date))

    def _touched_since(self, date: dt.date) -> str:
        return f"{self._scope} AND (is_current OR valid_to >= {literal(date)})"

    def _opened(self, rows: DataFrame) -> DataFrame:
        return self._stamped(rows.withColumn("end_reason", F.lit(None).cast("string")), None)

    def _stamped(self, rows: DataFrame, valid_to: dt.date | None) -> DataFrame:
        # With constant partition values, the engine need not sort the rows to write them.
        constants = {
            "country_code": F.lit(self.country),
            "is_current": F.lit(valid_to is None),
            # pyspark-lint: allow cast: a date or null
            "valid_to": F.lit(valid_to).cast("date"),
        }
        return rows.withColumns(constants).select(*self.table.column_names)
