"""Read Databricks' billing tables."""

import datetime as dt

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from registry_lakehouse.errors import LakehouseError, describe
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.operations.cost.bills import Record
from registry_lakehouse.settings import ENV_PREFIX

_MOST_RECORDS = 1_000_000


def own_usage(spark: SparkSession, schema: str, since: dt.date) -> list[Record]:
    """The DBUs billed to this session's principal, each record with its list price."""
    try:
        usage = spark.read.table(f"{schema}.usage").where(
            (F.col("identity_metadata.run_as") == F.current_user())
            & (F.col("usage_unit") == "DBU")
            & (F.col("usage_date") >= F.lit(since))
        )
        prices = (
            spark.read.table(f"{schema}.list_prices")
            .where((F.col("currency_code") == "USD") & (F.col("usage_unit") == "DBU"))
            .select(
                F.col("sku_name").alias("priced_sku"),
                F.col("cloud").alias("priced_cloud"),
                "price_start_time",
                "price_end_time",
                F.col("pricing.effective_list.default").alias("price"),
            )
        )
        start, price_end = F.col("usage_start_time"), F.col("price_end_time")
        was_in_force = (
            (F.col("sku_name") == F.col("priced_sku"))
            & (F.col("cloud") == F.col("priced_cloud"))
            & (start >= F.col("price_start_time"))
            & (price_end.isNull() | (start < price_end))
        )
        priced = usage.join(prices, was_in_force, "left").select(
            "record_id",
            "record_type",
            "sku_name",
            "usage_start_time",
            "usage_end_time",
            "usage_quantity",
            "price",
        )
        return small_result(priced, _MOST_RECORDS)
    except AnalysisException as error:
        raise LakehouseError(
            f"Cannot read the bills in {schema}. Ask for USE SCHEMA and SELECT on it, or set "
            f"{ENV_PREFIX}DATABRICKS_BILLING to a schema of views. It said: {describe(error)}"
        ) from None
