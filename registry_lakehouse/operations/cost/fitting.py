"""A run's cost as a fixed part and a part that grows with its workload."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, linear_regression

# A run's workload in bytes, and what it cost.
Point = tuple[int, float]

# Runs that differ less than this in workload cannot tell the two parts apart.
_LEAST_SPREAD = 1.5


@dataclass(frozen=True)
class Line:
    per_run: float
    per_gigabyte: float

    def at(self, workload: int) -> float:
        return self.per_run + self.per_gigabyte * workload / 1e9


@dataclass(frozen=True)
class Fit:
    line: Line
    points: Sequence[Point]
    # As a share of the total cost, when each run is predicted from the others.
    error: float | None


def fit(points: Sequence[Point], assumed: Line) -> Fit:
    # Runs that only published the site say nothing of what a load costs.
    if not any(workload for workload, _ in points):
        return Fit(assumed, [], None)
    total = sum(cost for _, cost in points)
    if len(points) < 2 or not total:
        return Fit(_line(points, assumed), points, None)
    misses = (
        abs(_line([*points[:n], *points[n + 1 :]], assumed).at(workload) - cost)
        for n, (workload, cost) in enumerate(points)
    )
    return Fit(_line(points, assumed), points, sum(misses) / total)


def _line(points: Sequence[Point], assumed: Line) -> Line:
    sizes, costs = [workload / 1e9 for workload, _ in points], [cost for _, cost in points]
    if max(sizes) <= min(sizes) * _LEAST_SPREAD:
        factor = sum(costs) / sum(assumed.at(workload) for workload, _ in points)
        return Line(assumed.per_run * factor, assumed.per_gigabyte * factor)
    slope, intercept = linear_regression(sizes, costs)
    # Neither part can be negative.
    if slope < 0:
        return Line(fmean(costs), 0)
    if intercept < 0:
        return Line(0, linear_regression(sizes, costs, proportional=True).slope)
    return Line(intercept, slope)
