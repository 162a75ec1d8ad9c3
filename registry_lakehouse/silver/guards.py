"""The guards that stop a wrong snapshot: their limits, and the checks of counts against them.

What is compared:

- A register: every attribute of `silver.company`, after cleaning. A correction is compared with the
  snapshot before it, or with the file that it replaces if there is none.
- A side file: its rows and its contract's `compared_columns` in bronze. It stops its register's
  load. Results are named like `ee_activities:units_left`. Its ids show whether it goes back in
  time, and its `registration_column` whether it is from the future.
- The gazetteer: its rows and columns likewise, for each of our countries apart, as in
  `geonames_postal/IE:snapshot_size`. The last gazetteer stays in use.
- Navarra: each year with history's copy of it, by limits that do not grow with time, and a new year
  with the one before it. A first file's years are compared by size only.

What single guards do:

- `snapshot_size` applies at any size. Its limit is the default of `units_left` once that is larger.
- `goes_back_in_time` needs over half of the last snapshot's new units to vanish and over half of
  its leavers to return, ten in all. After a first snapshot, the new units are those registered in
  its last month.
- `nothing_changed` applies from three weeks after the last snapshot, since a daily file stands
  still over holidays. The register must also be large enough for 20 changes at 0.5% a month.
- `values_changed` ignores case, and an activity code whose scheme changes too. So a recoding loads,
  as `reclassified`. It never stops a load for what publishers rewrite wholesale: the register's own
  words for form and status, NACE codes, headcounts, municipality codes and grid coordinates.
"""

import datetime as dt
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from registry_lakehouse.contracts import Contract, Limit
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.silver.rules import FEWEST_ROWS, SNAPSHOT_SIZE, RuleResult


@dataclass(frozen=True)
class Guard:
    name: str
    limit: Limit
    description: str


UNITS_LEFT = Guard(
    "units_left",
    Limit(base=0.03, per_month=0.02),
    "Too many of the last snapshot's units are gone.",
)
VALUES_LOST = Guard(
    "values_lost",
    Limit(base=0.1, per_month=0.02),
    "A column's filled share fell by too much of what it was.",
)
VALUES_CHANGED = Guard(
    "values_changed",
    Limit(base=0.1, per_month=0.02),
    "Too many of the units that have a value in both snapshots have another one.",
)
GOES_BACK = Guard(
    "goes_back_in_time",
    Limit(base=0.5),
    "The last snapshot's new units vanish, and those that it lost return.",
)
FUTURE_REGISTRATIONS = Guard(
    "future_registrations",
    Limit(base=0.005),
    "Too many units were registered after the snapshot's date.",
)
NOTHING_CHANGED = Guard(
    "nothing_changed",
    Limit(base=0.9999),
    "After three weeks or more, too many units are just as in the last snapshot.",
)
GUARDS = (UNITS_LEFT, VALUES_LOST, VALUES_CHANGED, GOES_BACK, FUTURE_REGISTRATIONS, NOTHING_CHANGED)

# Publishers reword, renumber, recode or survey these for everyone at once. A wrong file shows in
# the attributes that they are read into, or that stand beside them.
CHANGE_WHOLESALE = (
    "legal_form_raw",
    "status_raw",
    "activity_scheme",
    "nace_code",
    "nace_revision",
    "nace_section",
    "employees_min",
    "employees_max",
    "municipality_code",
    "grid_x_cm",
    "grid_y_cm",
    "grid_epsg",
)

_DAYS_A_MONTH = 365.25 / 12
# A small register gains and loses few units in a month, and their all turning back is no chance.
_FEWEST_UNDONE = 10
_LONGEST_STANDSTILL_DAYS = 20
# A quarter of what registers really show.
_LEAST_CHANGE_A_MONTH = 0.005


def percent(limit: float) -> str:
    return f"{limit:.2%}" if 0.999 < limit < 1 else f"{limit:.1%}"


def guard_of(rule: str) -> str:
    """The guard in a result's name, which has the form `[source:]guard[.column]`."""
    return rule.rpartition(":")[2].partition(".")[0]


def results_of_reference(source: str, date: dt.date) -> str:
    """Selects a reference file's rows of `ops.quality_results`."""
    return f"country_code IS NULL AND {matching(snapshot_date=date)} AND rule LIKE '{source}%'"


def check_limits(contract: Contract, columns: Collection[str]) -> None:
    known = [guard.name for guard in GUARDS]
    of_columns = [f"{g.name}.{c}" for g in (VALUES_LOST, VALUES_CHANGED) for c in columns]
    if unknown := sorted(set(contract.quality.limits) - {*known, *of_columns}):
        raise LakehouseError(
            f"The contract {contract.source} sets a limit for {', '.join(unknown)}, which is no "
            f"guard. Choose from: {', '.join(known)}, or {of_columns[0]} and its like."
        )


@dataclass(frozen=True)
class GuardChecks:
    """The guards for one source's rows of `date`, compared with those of `since`."""

    contract: Contract
    date: dt.date
    since: dt.date
    # Before each result's name, for all but a register's own rows.
    prefix: str = ""
    # False for two copies of one past year, which time does not change.
    allows_for_time: bool = True

    def size(self, rows: int, previous: int, *, fewest: int = 1) -> RuleResult:
        """Check the row count. Fewer than `fewest` missing rows pass, unless they are all."""
        least = self.contract.quality.min_share_of_previous
        # A contract's own `units_left` allows for keys that change, which takes no rows away.
        limit = max(round(1 - least, 6), self._scaled(UNITS_LEFT.limit))
        missing = max(previous - rows, 0)
        figures = (
            f"{rows:,} rows for {self.date}, against {previous:,} for {self.since} "
            f"(at least {1 - limit:.0%} are needed)"
        )
        aborts = missing > limit * previous and missing >= min(fewest, previous)
        rule = self.prefix + SNAPSHOT_SIZE.name
        return RuleResult(self.date, rule, "error", missing, previous, limit, aborts, figures)

    def differences(
        self, counts: Mapping[str, int], columns: Mapping[str, str]
    ) -> list[RuleResult]:
        """Check for lost units and values. `columns` maps contract names to counted ones."""
        old, new = counts["old"], counts["new"]
        if not (old and new):
            return []
        results = [self._result(UNITS_LEFT, counts["left"], old, f"units of {self.since} are gone")]
        for name, column in columns.items():
            had, has = counts[f"old.{column}"], counts[f"new.{column}"]
            if expected := round(had * new / old):
                fell = f"values are gone: {has / new:.0%} are filled, down from {had / old:.0%}"
                lost = max(expected - has, 0)
                results.append(self._result(VALUES_LOST, lost, expected, fell, name))
            if both := counts[f"both.{column}"]:
                changed, differ = counts[f"changed.{column}"], f"differ from {self.since}"
                results.append(self._result(VALUES_CHANGED, changed, both, differ, name))
        return results

    def direction(self, arrived: int, vanished: int, left: int, returned: int) -> RuleResult:
        """Check for an older file, in which those that `arrived` vanish and leavers return."""
        limit = self._limit(GOES_BACK)
        # Leavers alone also return when a whole file follows one that lacked some rows.
        aborts = (
            vanished > limit * arrived
            and (returned > limit * left or not left)
            and vanished + returned >= _FEWEST_UNDONE
        )
        figures = (
            f"{vanished:,} of the {arrived:,} units that were new on {self.since} are gone, and "
            f"{returned:,} of the {left:,} that had left are back, as in an older file"
        )
        undone, moved = vanished + returned, arrived + left
        rule = self.prefix + GOES_BACK.name
        return RuleResult(self.date, rule, "error", undone, moved, limit, aborts, figures)

    def standstill(self, counts: Mapping[str, int], columns: Collection[str]) -> list[RuleResult]:
        """Check for the last snapshot's file again, in another wrapping and under a later date."""
        old, days = counts["old"], (self.date - self.since).days
        expected = old * _LEAST_CHANGE_A_MONTH * days / _DAYS_A_MONTH
        if days <= _LONGEST_STANDSTILL_DAYS or expected < FEWEST_ROWS:
            return []
        arrived = counts["new"] - (old - counts["left"])
        values = sum(
            counts[f"changed.{c}"]
            + counts[f"old.{c}"]
            + counts[f"new.{c}"]
            - 2 * counts[f"both.{c}"]
            for c in columns
        )
        same = max(old - counts["left"] - arrived - values, 0)
        what = f"units are just as on {self.since}, as if this were that day's file again"
        return [self._result(NOTHING_CHANGED, same, old, what)]

    def registrations(self, later: int, rows: int) -> RuleResult:
        return self._result(FUTURE_REGISTRATIONS, later, rows, f"were registered after {self.date}")

    def _result(
        self, guard: Guard, failed: int, checked: int, what: str, column: str | None = None
    ) -> RuleResult:
        limit = self._limit(guard, column)
        rule = self.prefix + guard.name + (f".{column}" if column else "")
        aborts = failed >= FEWEST_ROWS and failed > limit * checked
        figures = f"{failed:,} of {checked:,} {what} (the limit is {percent(limit)})"
        return RuleResult(self.date, rule, "error", failed, checked, limit, aborts, figures)

    def _limit(self, guard: Guard, column: str | None = None) -> float:
        limits = self.contract.quality.limits
        general = limits.get(guard.name, guard.limit)
        if guard == VALUES_CHANGED and column in CHANGE_WHOLESALE:
            general = Limit(base=1)
        return self._scaled(limits.get(f"{guard.name}.{column}", general))

    def _scaled(self, limit: Limit) -> float:
        months = abs((self.date - self.since).days) / _DAYS_A_MONTH if self.allows_for_time else 0
        return min(round(limit.base + limit.per_month * months, 4), 1)
