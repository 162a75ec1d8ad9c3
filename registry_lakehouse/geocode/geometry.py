"""Arithmetic on points that gives the same doubles on every engine."""

import operator
from collections.abc import Iterable
from functools import reduce

from pyspark.sql import Column
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Territory
from registry_lakehouse.silver.text import as_column

Point = tuple[Column, Column]

_KM_A_DEGREE = 111.2
_STEPS_A_DEGREE = 100_000.0


def point(prefix: str = "") -> Point:
    return F.col(f"{prefix}latitude"), F.col(f"{prefix}longitude")


def inside(where: Point, boxes: Iterable[Territory]) -> Column:
    latitude, longitude = where
    tests = (latitude.between(b.south, b.north) & longitude.between(b.west, b.east) for b in boxes)
    return reduce(operator.or_, tests, F.lit(False))


def nearest_whole(value: Column) -> Column:
    """Round halves up, since engines differ in `rint` and `round`."""
    return F.floor(value + 0.5)


def km_between(one: Point, other: Point) -> Column:
    """Flat-earth distance to 10 m, which is good enough between neighbours."""
    east = (one[1] - other[1]) * F.cos(F.radians(one[0]))
    return nearest_whole(F.hypot(one[0] - other[0], east) * (_KM_A_DEGREE * 100)) / 100.0


def mean_point(prefix: str = "") -> list[Column]:
    """Aggregates `latitude` and `longitude`."""
    return [_mean(name).alias(f"{prefix}{name}") for name in ("latitude", "longitude")]


def _mean(degrees: Column | str) -> Column:
    # Whole numbers add up the same in any order, and doubles don't.
    steps = nearest_whole(as_column(degrees) * _STEPS_A_DEGREE)
    return nearest_whole(F.try_divide(F.sum(steps), F.count(degrees))) / _STEPS_A_DEGREE
