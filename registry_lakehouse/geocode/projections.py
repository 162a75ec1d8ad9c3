"""Register coordinates to latitude and longitude, as native expressions.

Both projections are conformal, so each is undone to a point on a sphere, and one series takes that
to the ellipsoid. The series are Krüger's, in the third flattening.
"""

import math
from collections.abc import Callable, Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType

from registry_lakehouse.contracts import Grid
from registry_lakehouse.geocode.geometry import nearest_whole

# GRS 80
_AXIS = 6_378_137.0
_FLATTENING = 1 / 298.257222101
_E = math.sqrt(_FLATTENING * (2 - _FLATTENING))
_N = _FLATTENING / (2 - _FLATTENING)

_MERIDIAN_RADIUS = _AXIS / (1 + _N) * (1 + _N**2 / 4)
_TO_SPHERE = (_N / 2 - 2 * _N**2 / 3 + 37 * _N**3 / 96, _N**2 / 48 + _N**3 / 15)
_TO_ELLIPSOID = (
    2 * _N - 2 * _N**2 / 3 - 2 * _N**3,
    7 * _N**2 / 3 - 8 * _N**3 / 5,
    56 * _N**3 / 15,
)
_STEPS_A_DEGREE = 1e7


def with_grid_degrees(rows: DataFrame, grids: Mapping[int, Grid]) -> DataFrame:
    """Adds `grid_latitude` and `grid_longitude`, which are null without a known grid."""

    def of_grid(value: Callable[[Grid], float]) -> Column:
        cases = (F.when(F.col("grid_epsg") == epsg, float(value(g))) for epsg, g in grids.items())
        return F.coalesce(*cases, F.lit(None).cast(DoubleType()))

    east, north = F.col("_east"), F.col("_north")
    spheres = [
        (F.col("grid_epsg") == epsg, _from_conic(east, north, grid, grid.standard_parallels))
        for epsg, grid in grids.items()
        if grid.standard_parallels
    ]
    # In a step of its own, since the series uses each value many times.
    xi, eta = F.col("_xi"), F.col("_eta")
    mercators = [epsg for epsg, grid in grids.items() if not grid.standard_parallels]
    is_mercator = F.col("grid_epsg").isin(mercators) if mercators else F.lit(False)
    spheres.append(
        (is_mercator, (F.asin(F.sin(xi) / F.cosh(eta)), F.atan2(F.sinh(eta), F.cos(xi))))
    )
    radius = of_grid(lambda grid: grid.scale * _MERIDIAN_RADIUS)
    corrected_xi, corrected_eta = _mercator_of_sphere(F.col("_y"), F.col("_x"))

    conformal = F.col("_conformal")
    latitude = conformal
    for order, weight in enumerate(_TO_ELLIPSOID, 1):
        latitude += weight * F.sin(2.0 * order * conformal)
    longitude = F.degrees("_turn") + of_grid(lambda grid: grid.central_meridian)

    steps = (
        {
            "_east": _metres("grid_x_cm") - of_grid(lambda grid: grid.false_easting),
            "_north": _metres("grid_y_cm") - of_grid(lambda grid: grid.false_northing),
            "_radius": radius,
        },
        {"_x": east / F.col("_radius"), "_y": north / F.col("_radius")},
        {"_xi": F.when(is_mercator, corrected_xi), "_eta": F.when(is_mercator, corrected_eta)},
        {
            "_conformal": F.coalesce(*(F.when(applies, on[0]) for applies, on in spheres)),
            "_turn": F.coalesce(*(F.when(applies, on[1]) for applies, on in spheres)),
        },
    )
    for step in steps:
        rows = rows.select("*", *(value.alias(name) for name, value in step.items()))
    return rows.select(
        "*",
        _rounded(F.degrees(latitude)).alias("grid_latitude"),
        _rounded(longitude).alias("grid_longitude"),
    ).drop(*(name for step in steps for name in step))


def _metres(centimetres: str) -> Column:
    # Beyond any grid, the series would overflow.
    return F.when(F.col(centimetres).between(-(10**9), 11 * 10**8), F.col(centimetres) / 100.0)


def _rounded(degrees: Column) -> Column:
    return nearest_whole(degrees * _STEPS_A_DEGREE) / _STEPS_A_DEGREE


def _mercator_of_sphere(y: Column, x: Column) -> tuple[Column, Column]:
    xi, eta = y, x
    for order, weight in enumerate(_TO_SPHERE, 1):
        xi -= weight * F.sin(2.0 * order * y) * F.cosh(2.0 * order * x)
        eta -= weight * F.cos(2.0 * order * y) * F.sinh(2.0 * order * x)
    return xi, eta


def _from_conic(
    east: Column, north: Column, grid: Grid, parallels: tuple[float, float]
) -> tuple[Column, Column]:
    """The conformal latitude and the turn from the central meridian, for a northern cone."""
    low, high = map(math.radians, parallels)
    cone = math.log(_parallel_radius(low) / _parallel_radius(high)) / (
        _isometric(high) - _isometric(low)
    )
    equator = _parallel_radius(low) / cone * math.exp(cone * _isometric(low))
    origin = equator * math.exp(-cone * _isometric(math.radians(grid.origin_latitude)))
    isometric = F.ln(F.hypot(east, origin - north) / equator) / -cone
    return F.atan(F.sinh(isometric)), F.atan2(east, origin - north) / cone


def _parallel_radius(latitude: float) -> float:
    return _AXIS * math.cos(latitude) / math.sqrt(1 - (_E * math.sin(latitude)) ** 2)


def _isometric(latitude: float) -> float:
    return math.atanh(math.sin(latitude)) - _E * math.atanh(_E * math.sin(latitude))
