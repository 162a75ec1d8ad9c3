"""Exact positions, from the addresses that a geocoding service has found."""

from collections.abc import Collection

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from registry_lakehouse.geocode.keys import LOCATION_FIELDS, is_domestic
from registry_lakehouse.ingest.geocoding.store import Result
from registry_lakehouse.lake.hashing import hash_of

ADDRESS_KEY = "geocoding_key"

_AXES = ("latitude", "longitude")


def may_be_looked_up() -> Column:
    """Whether the address is domestic and known not to be a person's."""
    return (
        F.col("address_line").isNotNull()
        & ~F.col("is_natural_person")
        & ~F.col("is_opted_out").eqNullSafe(True)
        & is_domestic()
    )


def address_key() -> Column:
    """The geocoding cache's key. Changing it sends every address again."""
    fields = (F.coalesce(name, F.lit("")) for name in ("address_line", *LOCATION_FIELDS))
    return F.when(may_be_looked_up(), hash_of(*fields, varying="business_id")).alias(ADDRESS_KEY)


def key_rows(spark: SparkSession, keys: Collection[int]) -> DataFrame:
    return spark.createDataFrame(pa.table({ADDRESS_KEY: pa.array(list(keys), pa.int64())}))


def found_locations(companies: DataFrame, hits: Collection[Result]) -> DataFrame:
    """A location for each hit that is the address of one of the companies."""
    columns = {ADDRESS_KEY: pa.array([hit.key for hit in hits], pa.int64())} | {
        axis: pa.array([getattr(hit, axis) for hit in hits], pa.float64()) for axis in _AXES
    }
    found = companies.sparkSession.createDataFrame(pa.table(columns))
    return found.join(companies.select(address_key()), ADDRESS_KEY, "left_semi").select(
        F.col(ADDRESS_KEY).alias("location_key"), *_AXES, F.lit("address").alias("geo_precision")
    )


def with_found_positions(placed: DataFrame, locations: DataFrame) -> DataFrame:
    """Give the companies whose address was found that position, and keep their towns."""
    found = locations.where(F.col("geo_precision") == "address").select(
        F.col("location_key").alias(ADDRESS_KEY), *(F.col(a).alias(f"found_{a}") for a in _AXES)
    )
    is_found = F.col("found_latitude").isNotNull()
    moved = {axis: F.coalesce(f"found_{axis}", axis) for axis in _AXES}
    precision = F.when(is_found, "address").otherwise(F.col("geo_precision"))
    # The small side first: Sail holds the left one in memory.
    return (
        found.join(placed.withColumn(ADDRESS_KEY, address_key()), ADDRESS_KEY, "right")
        .withColumns(moved | {"geo_precision": precision})
        .drop(*found.columns)
    )
