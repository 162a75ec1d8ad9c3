"""Give each company its position and town."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.geocode.addresses import with_found_positions
from registry_lakehouse.geocode.geometry import inside, point
from registry_lakehouse.geocode.keys import is_domestic, location_key
from registry_lakehouse.geocode.projections import with_grid_degrees
from registry_lakehouse.geocode.tables import POSITION_COLUMNS


def with_positions(
    companies: DataFrame, locations: DataFrame, contract: Contract, *, has_hits: bool = False
) -> DataFrame:
    """Adds POSITION_COLUMNS. `locations` is LOCATION for the companies' country and month.

    `has_hits` says that it holds found addresses, which cost a second join.
    """
    placed = locations.select("location_key", *(column.name for column in POSITION_COLUMNS))
    keyed = companies.withColumn(
        "location_key", F.when(is_domestic(), location_key(varying="business_id"))
    )
    # The small side first: Sail holds the left one in memory.
    rows = (
        placed.join(keyed, "location_key", "right")
        .select(*(F.col(f"`{name}`") for name in companies.columns), *placed.columns[1:])
        .withColumn("geo_precision", F.coalesce("geo_precision", F.lit("none")))
    )
    if has_hits:
        rows = with_found_positions(rows, locations)
    if not contract.geocoding.grids:
        return rows

    is_exact = F.col("_is_exact")
    return (
        with_grid_degrees(rows, contract.geocoding.grids)
        .withColumn("_is_exact", is_domestic() & inside(point("grid_"), contract.territories))
        .withColumns(
            {
                "latitude": F.when(is_exact, F.col("grid_latitude")).otherwise(F.col("latitude")),
                "longitude": F.when(is_exact, F.col("grid_longitude")).otherwise(
                    F.col("longitude")
                ),
                "geo_precision": F.when(is_exact, "address").otherwise(F.col("geo_precision")),
            }
        )
        .drop("grid_latitude", "grid_longitude", "_is_exact")
    )
