"""Count how two snapshots differ, unit by unit and column by column."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.lake.hashing import hash_of
from registry_lakehouse.lake.results import small_result

# Counts under the names that `compare` lists. Those of parts of a file can be added up.
Counts = Counter[str]

GROUP = "group"
# Sail holds one side of a join in memory. When most of a large register differs, as after a
# recoding, it is compared in slices of about a gigabyte.
MOST_CELLS = 120_000_000
_CELLS_A_KEY = 6


def compare(
    old: DataFrame,
    new: DataFrame,
    key: str,
    columns: Sequence[str],
    *,
    by: str | None = None,
    unless: Mapping[str, str] = {},
) -> dict[Any, Counts]:
    """The counts for each value of `by`, or under None. Both sides have one row a key.

    `old`, `new` and `left` count units. For each column, `old.*`, `new.*` and `both.*` count the
    units that have a value, and `changed.*` those that have another, whatever its case. A change
    does not count where the column that `unless` names has changed too.
    """
    before, after = (
        rows.select(
            F.col(key).alias("key"),
            *([F.col(by).alias(GROUP)] if by else []),
            F.lit(True).alias(side),
            *(_hashed(name, key).alias(f"{side}_{name}") for name in columns),
        )
        for side, rows in (("old", old), ("new", new))
    )
    counted = {"old": "old", "new": "new", "left": "CASE WHEN new IS NULL THEN 1 END"}
    for name in columns:
        was, now = f"old_{name}", f"new_{name}"
        differs = f"{was} <> {now}"
        if excuse := unless.get(name):
            differs += f" AND old_{excuse} <=> new_{excuse}"
        counted |= {
            f"old.{name}": was,
            f"new.{name}": now,
            f"both.{name}": f"CASE WHEN {was} IS NOT NULL THEN {now} END",
            f"changed.{name}": f"CASE WHEN {differs} THEN 1 END",
        }
    groups = [GROUP] if by else []
    totals = [F.expr(f"count({sql})").alias(f"n{n}") for n, sql in enumerate(counted.values())]
    slices = old.count() * (len(columns) + _CELLS_A_KEY) // MOST_CELLS + 1
    found: dict[Any, Counts] = defaultdict(Counter)
    for number in range(slices):
        own = F.pmod(hash_of(F.col("key"), varying="key"), F.lit(slices)) == number
        left, right = (side.where(own) if slices > 1 else side for side in (before, after))
        pairs = left.join(right, ["key", *groups], "full")
        for row in small_result(pairs.groupBy(*groups).agg(*totals)):
            found[row.get(GROUP)].update({name: row[f"n{n}"] for n, name in enumerate(counted)})
    return dict(found)


def count_values(rows: DataFrame, columns: Sequence[str]) -> Counts:
    """Count the rows and each column's values, named as the `new` counts of `compare`."""
    totals = (F.count(name).alias(name) for name in columns)
    (row,) = small_result(rows.agg(F.count("*").alias("new"), *totals))
    return Counter({"new": row["new"]} | {f"new.{name}": row[name] for name in columns})


def with_unchanged(differing: Counts, whole: Counts, columns: Sequence[str]) -> Counts:
    """Add the unchanged rows to the counts of those that differ. `whole` counts the new file."""
    counts = differing.copy()
    for suffix in ("", *(f".{name}" for name in columns)):
        unchanged = whole[f"new{suffix}"] - differing[f"new{suffix}"]
        counts.update({f"{side}{suffix}": unchanged for side in ("old", "new", "both")})
    return counts


def _hashed(name: str, key: str) -> Column:
    # The join then holds eight bytes a value.
    text = F.lower(F.col(name).try_cast("string"))
    return F.when(F.col(name).isNotNull(), hash_of(text, varying=key))
