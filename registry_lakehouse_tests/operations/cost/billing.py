"""Tables with the documented columns of system.billing, less some fields of the structs."""

import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

TEXT, TIME, AMOUNT = pa.string(), pa.timestamp("us", "UTC"), pa.decimal128(38, 18)
SKU = "PREMIUM_JOBS_SERVERLESS_COMPUTE_EUROPE_IRELAND"


def texts(*names):
    return [(name, TEXT) for name in names]


USAGE = pa.schema(
    [
        *texts("record_id", "account_id", "workspace_id", "sku_name", "cloud"),
        ("usage_start_time", TIME),
        ("usage_end_time", TIME),
        ("usage_date", pa.date32()),
        ("custom_tags", pa.map_(TEXT, TEXT)),
        ("usage_unit", TEXT),
        ("usage_quantity", AMOUNT),
        ("usage_metadata", pa.struct(texts("cluster_id", "job_id", "job_run_id", "job_name"))),
        ("identity_metadata", pa.struct(texts("run_as", "owned_by", "created_by"))),
        ("record_type", TEXT),
        ("ingestion_date", pa.date32()),
        ("billing_origin_product", TEXT),
        ("product_features", pa.struct([("is_serverless", pa.bool_()), ("is_photon", pa.bool_())])),
        ("usage_type", TEXT),
    ]
)
_PRICE = pa.struct([("default", AMOUNT)])
LIST_PRICES = pa.schema(
    [
        ("price_start_time", TIME),
        ("price_end_time", TIME),
        *texts("account_id", "sku_name", "cloud", "currency_code", "usage_unit"),
        ("pricing", pa.struct([*_PRICE, ("promotional", _PRICE), ("effective_list", _PRICE)])),
    ]
)


class Billing:
    def __init__(self, spark, folder):
        self.spark, self.folder = spark, folder
        self.principal = spark.sql("SELECT current_user()").first()[0]
        self.usage, self.prices, self.schemas = [], [], []

    def bill(self, start, dbus, **columns):
        """An hour's record."""
        record = {
            "record_id": str(uuid.uuid4()),
            "sku_name": SKU,
            "cloud": "AWS",
            "usage_start_time": start,
            "usage_end_time": start + dt.timedelta(hours=1),
            "usage_date": start.date(),
            "usage_unit": "DBU",
            "usage_quantity": Decimal(str(dbus)),
            "identity_metadata": {"run_as": self.principal},
            "record_type": "ORIGINAL",
        }
        self.usage.append(record | columns)

    def price(self, usd, start, end=None, **columns):
        pricing = {"default": Decimal(9), "effective_list": {"default": Decimal(usd)}}
        row = {"sku_name": SKU, "cloud": "AWS", "currency_code": "USD", "usage_unit": "DBU"}
        period = {"price_start_time": start, "price_end_time": end}
        self.prices.append(row | period | {"pricing": pricing} | columns)

    def publish(self):
        """Gives the name of a schema with the rows so far."""
        schema = f"billing_{uuid.uuid4().hex}"
        self.spark.sql(f"CREATE DATABASE {schema}")
        tables = ("usage", self.usage, USAGE), ("list_prices", self.prices, LIST_PRICES)
        for name, rows, columns in tables:
            (folder := self.folder / schema / name).mkdir(parents=True)
            pq.write_table(pa.Table.from_pylist(rows, columns), folder / "part.parquet")
            self.spark.sql(f"CREATE TABLE {schema}.{name} USING parquet LOCATION '{folder}'")
        self.schemas.append(schema)
        return schema
