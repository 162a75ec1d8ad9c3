"""What happened to a unit between two snapshots, as typed events."""

import datetime as dt
import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from registry_lakehouse.lake.ledger import Entry
from registry_lakehouse.silver.codes import first_match
from registry_lakehouse.silver.text import joined

CHANGES = (
    "appeared",
    "left",
    "returned",
    "renamed",
    "moved",
    "status_changed",
    "activity_changed",
    "form_changed",
    "reclassified",
    "flag_raised",
    "flag_cleared",
)

COMPARED = (
    "company_name",
    "address_line",
    "postal_code",
    "city",
    "municipality_code",
    "status",
    "activity_code",
    "activity_scheme",
    "nace_revision",
    "legal_form",
    "legal_form_raw",
    "is_facing_strike_off",
    "is_dormant",
    "has_overdue_accounts",
    "legal_entity_status",
)

_MAY_BE_RELABELLED = ("municipality_code", "legal_form_raw")
# When at least this many units swap one value for another at once, and few keep the old one,
# the publisher has relabelled them. Fewer could be one owner's companies in a hamlet.
_FEWEST_RELABELLED = 5
# Quarantined rows keep their old version, and some units are recoded late.
_MOST_STRAGGLERS = 0.25


def dates_described(loads: Iterable[Entry]) -> list[dt.date]:
    """The days on which these loads saw the register. A file of many years gives several."""
    return sorted({dt.date.fromisoformat(day) for load in loads for day in load.details["sizes"]})


def events_between(
    versions: DataFrame,
    after: dt.date,
    until: dt.date,
    peers: DataFrame | None = None,
    about: Sequence[str] = (),
) -> DataFrame:
    """One row for each event that a snapshot in this period showed against the one before it.

    `versions` are one country's rows of `silver.company`. `after` must not lie before its first
    snapshot, or every unit would appear. A publisher's relabelling is told from what the whole
    country did. So if `versions` are only some units', `peers` must be the country's versions, or
    those of them that `peers_of` keeps. Each event has the unit's name and the columns of `about`.
    """
    ended, opened = _ended_and_opened(versions, after, until, [*dict.fromkeys([*COMPARED, *about])])
    departures = (
        versions.where((F.col("valid_to") < F.lit(until)) & (F.col("end_reason") == "left"))
        .groupBy("business_id")
        .agg(F.min("valid_to").alias("first_left_on"))
    )
    # At most one version of a unit ends on a day, and at most one starts.
    pairs = ended.join(opened, ["business_id", "seen_on"], "full").join(
        departures, "business_id", "left"
    )
    for name in _MAY_BE_RELABELLED:
        swaps = _swaps(versions if peers is None else peers, after, until, name)
        # The small side first: Sail holds the left one in memory.
        pairs = swaps.join(pairs, ["seen_on", f"old_{name}", f"new_{name}"], "right")
    kinds = _conditions_by_change()
    happened = F.concat_ws(",", *(F.when(holds, kind) for kind, holds in kinds.items()))
    return (
        pairs.withColumn("change", F.explode(F.split(happened, ",")))
        .where(F.col("change") != "")
        .select(
            "business_id",
            "seen_on",
            "change",
            _value("old").alias("old_value"),
            _value("new").alias("new_value"),
            F.coalesce("new_company_name", "old_company_name").alias("company_name"),
            *(
                F.when(F.col("new_status").isNull(), F.col(f"old_{n}"))
                .otherwise(F.col(f"new_{n}"))
                .alias(n)
                for n in about
            ),
        )
    )


def peers_of(own: Sequence[Mapping[str, Any]], country: DataFrame) -> DataFrame | None:
    """Select the other versions needed to tell a unit's real change from a mass relabelling.

    `own` are the unit's versions, in order. The result holds those with a value that it gave up,
    and those that started on the same day. It is None for most units, which gave up none.
    """
    bears_on_a_swap = [
        (F.col(name) == old[name]) | (F.col("valid_from") == F.lit(new["valid_from"]))
        for old, new in pairwise(own)
        for name in _MAY_BE_RELABELLED
        if None not in (old[name], new[name]) and old[name] != new[name]
    ]
    return country.where(reduce(operator.or_, bears_on_a_swap)) if bears_on_a_swap else None


def _ended_and_opened(
    versions: DataFrame, after: dt.date, until: dt.date, names: Sequence[str]
) -> list[DataFrame]:
    """The versions that ended in the period, and those that started."""
    return [
        versions.where((F.col(date) > F.lit(after)) & (F.col(date) <= F.lit(until))).select(
            "business_id",
            F.col(date).alias("seen_on"),
            *(F.col(name).alias(f"{side}_{name}") for name in names),
        )
        for side, date in (("old", "valid_to"), ("new", "valid_from"))
    ]


def _swaps(versions: DataFrame, after: dt.date, until: dt.date, name: str) -> DataFrame:
    """Each day's changes of one column, with `<name>_was_dropped` and `<name>_was_relabelled`."""
    old, new, day, units = f"old_{name}", f"new_{name}", F.col("seen_on"), F.col("units")
    ended, opened = _ended_and_opened(versions, after, until, [name])
    swaps = (
        ended.join(opened, ["business_id", "seen_on"], "inner")
        .where(F.col(old) != F.col(new))
        .groupBy("seen_on", old, new)
        .agg(F.count("*").alias("units"))
    )
    # Registers leave closed units under their old codes.
    holders = (
        versions.where(F.col("status") != "closed")
        .groupBy(F.col(name).alias(old), "valid_from", "valid_to")
        .agg(F.count("*").alias("holders"))
    )
    holds = (F.col("valid_from") <= day) & ~(F.col("valid_to") <= day).eqNullSafe(True)
    was_dropped = F.col("kept") <= units * _MOST_STRAGGLERS
    is_successor = units * 2 > F.sum(units).over(Window.partitionBy("seen_on", old))
    return (
        swaps.join(holders, old, "left")
        .groupBy(*swaps.columns)
        .agg(F.sum(F.when(holds, F.col("holders")).otherwise(0)).alias("kept"))
        .select(
            "seen_on",
            old,
            new,
            was_dropped.alias(f"{name}_was_dropped"),
            (was_dropped & is_successor & (units >= _FEWEST_RELABELLED)).alias(
                f"{name}_was_relabelled"
            ),
        )
    )


def _conditions_by_change() -> dict[str, Column]:
    # Every stored version has a status.
    is_new, is_gone = F.col("old_status").isNull(), F.col("new_status").isNull()
    was_here = (F.col("first_left_on") < F.col("seen_on")).eqNullSafe(True)
    # A scheme that the contract does not know yet has no name.
    is_unnamed = F.col("old_activity_scheme").isNull() != F.col("new_activity_scheme").isNull()
    is_recoded = (
        _differs("activity_scheme")
        | _differs("nace_revision")
        | (is_unnamed & _differs("activity_code"))
    )
    return {
        "appeared": is_new & ~was_here,
        "left": is_gone,
        "returned": is_new & was_here,
        "renamed": _differs("company_name"),
        "moved": _differs("address_line") | _differs("postal_code") | _changed_town(),
        "status_changed": _differs("status"),
        "activity_changed": _differs("activity_code") & ~is_recoded,
        "form_changed": _changed_form(),
        "reclassified": is_recoded,
        "flag_raised": _flags_only_in("new", "old").isNotNull(),
        "flag_cleared": _flags_only_in("old", "new").isNotNull(),
    }


def _flags_only_in(side: str, other: str) -> Column:
    """The flags that one version has and the other is known to lack. A status has its own event."""

    def flags(of: str) -> dict[str, Column]:
        return {
            "strike_off": F.col(f"{of}_is_facing_strike_off"),
            "dormant": F.col(f"{of}_is_dormant"),
            "accounts_overdue": F.col(f"{of}_has_overdue_accounts"),
            "closed": F.col(f"{of}_legal_entity_status") == "closed",
        }

    lacked = flags(other)
    return joined(", ", *(F.when(has & ~lacked[flag], flag) for flag, has in flags(side).items()))


def _changed_town() -> Column:
    """Whether it changed town, which a renaming, renumbering or merger of towns is not."""
    street, postcode = _is_same("address_line"), _is_same("postal_code")
    stayed = (street & postcode) | ((street | postcode) & ~_differs("city"))
    differs = _differs("municipality_code") | (_differs("city") & ~_is_same("municipality_code"))
    return differs & ~stayed & ~F.col("municipality_code_was_relabelled").eqNullSafe(True)


def _changed_form() -> Column:
    """Whether the legal form changed, and the publisher did not just reword it."""
    is_still_used = F.col("legal_form_raw_was_dropped").eqNullSafe(False)
    within = _is_same("legal_form") & _differs("legal_form_raw") & is_still_used
    between = _differs("legal_form") & ~F.col("legal_form_raw_was_relabelled").eqNullSafe(True)
    return within | between


def _is_same(name: str) -> Column:
    return (F.lower(f"old_{name}") == F.lower(f"new_{name}")).eqNullSafe(True)


def _differs(name: str) -> Column:
    """Whether both versions have a value and the two differ, ignoring case."""
    return (F.lower(f"old_{name}") != F.lower(f"new_{name}")).eqNullSafe(True)


def _value(side: str) -> Column:
    def own(name: str) -> Column:
        return F.col(f"{side}_{name}")

    shows_move = _differs("address_line") | _differs("postal_code") | _differs("city")
    code = F.when(~shows_move, F.concat(F.lit("municipality code "), own("municipality_code")))
    town = joined(" ", own("postal_code"), own("city"))
    values = {
        "renamed": own("company_name"),
        "moved": joined(", ", own("address_line"), town, code),
        "activity_changed": own("activity_code"),
        "reclassified": joined(" ", own("activity_scheme"), own("activity_code")),
        # Within one of our forms, only the register's own word shows the change.
        "form_changed": F.when(_differs("legal_form"), own("legal_form")).otherwise(
            own("legal_form_raw")
        ),
    }
    only_here = _flags_only_in(side, "new" if side == "old" else "old")
    nothing = F.lit(None).cast(StringType())
    values["flag_raised"] = only_here if side == "new" else nothing
    values["flag_cleared"] = only_here if side == "old" else nothing
    by_kind = [(F.col("change") == kind, value) for kind, value in values.items()]
    return first_match(by_kind).otherwise(own("status"))
