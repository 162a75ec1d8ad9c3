"""Place a month's distinct locations with the gazetteer."""

import datetime as dt
from collections.abc import Collection

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract, Geocoding
from registry_lakehouse.geocode import keys
from registry_lakehouse.geocode.addresses import found_locations
from registry_lakehouse.geocode.counties import with_credible_district
from registry_lakehouse.geocode.geometry import km_between, point
from registry_lakehouse.geocode.tables import LOCATION, POSTCODE, POSTCODE_PART, TOWN, TOWN_NAME
from registry_lakehouse.geocode.town_names import with_named_town
from registry_lakehouse.ingest.geocoding.store import Result
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.silver.text import is_filled, without

# A city of this size holds several districts, so there the district is the sharper place.
_SEVERAL_DISTRICTS = 150_000
_AXES = ("latitude", "longitude")
_POSTCODE_FACTS = ("is_district", *_AXES, "town_id", "region")


def place_locations(
    lake: Lake,
    contract: Contract,
    companies: DataFrame,
    month: dt.date,
    hits: Collection[Result] = (),
) -> dict[str, int]:
    """Replaces the month's rows of LOCATION, and returns their number by precision."""
    country, rules = str(contract.country), contract.geocoding

    def gazetteer(table: Table) -> DataFrame:
        return lake.read(table).where(matching(country_code=country)).drop("country_code")

    towns = gazetteer(TOWN)
    rows = _with_postcode(_distinct_locations(companies, rules), gazetteer(POSTCODE), rules)
    rows = with_named_town(rows, gazetteer(TOWN_NAME), rules)
    if rules.infer_district:
        rows = _with_inferred_district(rows)
    with_town = _with_listed_town if rules.municipality_levels else _with_unlisted_town
    rows = with_town(rows, towns, country, rules)
    rows = _with_position(rows, gazetteer(POSTCODE_PART), rules)
    if hits:
        rows = rows.select(*(n for n in LOCATION.column_names if n not in LOCATION.partition_by))
        rows = rows.unionByName(found_locations(companies, hits), allowMissingColumns=True)

    partition = matching(country_code=country, month=month)
    stamped = rows.withColumns({"country_code": F.lit(country), "month": F.lit(month)})
    lake.replace(LOCATION, stamped, partition)
    tally = lake.read(LOCATION).where(partition).groupBy("geo_precision").count()
    return dict(sorted((row["geo_precision"], row["count"]) for row in small_result(tally)))


def _distinct_locations(companies: DataFrame, rules: Geocoding) -> DataFrame:
    # Empty and null share a key, so they must be one location.
    fields = [without(name, "").alias(name) for name in keys.LOCATION_FIELDS]
    return (
        companies.where(keys.is_domestic())
        .select(*fields)
        .groupBy(*keys.LOCATION_FIELDS)
        .agg(F.count("*").alias("companies"))
        .withColumns(
            {
                "location_key": keys.location_key(varying="companies"),
                "municipality": keys.whole_municipality("municipality_code", rules),
                "district": keys.district_of("postal_code", rules),
            }
        )
    )


def _prefixed(rows: DataFrame, prefix: str, *names: str) -> DataFrame:
    return rows.select(*(F.col(name).alias(f"{prefix}{name}") for name in names))


def _with_postcode(rows: DataFrame, postcodes: DataFrame, rules: Geocoding) -> DataFrame:
    """Adds `postcode_*`, from the full code or failing that its district."""
    facts = _POSTCODE_FACTS
    exact = _prefixed(postcodes, "postcode_", "postal_code", *facts)
    own_code = F.col("postal_code")
    if rules.counties and rules.district_pattern:
        rows = with_credible_district(rows, postcodes, rules)
        own_code = F.when(~F.col("is_contradicted"), own_code)
    rows = rows.join(exact, own_code == F.col("postcode_postal_code"), "left")
    if not rules.district_pattern:
        return rows
    districts = _prefixed(postcodes.where(F.col("is_district")), "district_", "postal_code", *facts)
    return rows.join(
        districts, F.col("district") == F.col("district_postal_code"), "left"
    ).withColumns({f"postcode_{n}": F.coalesce(f"postcode_{n}", f"district_{n}") for n in facts})


def _with_inferred_district(rows: DataFrame) -> DataFrame:
    """Put a village that the gazetteer lacks in the district that most of its addresses give."""
    village = Window.partitionBy("city_key", "county")
    witnesses = F.sum(F.when(F.col("postcode_is_district"), F.col("companies")))
    counted = rows.withColumn(
        "votes", witnesses.over(Window.partitionBy("city_key", "county", "district"))
    )
    likeliest_first = village.orderBy(F.col("votes").desc_nulls_last(), "district", "location_key")
    facts = [f"postcode_{name}" for name in _POSTCODE_FACTS]
    voted = counted.withColumns(
        {f"likely_{name}": F.first(name).over(likeliest_first) for name in ("votes", *facts)}
        | {"all_votes": witnesses.over(village)}
    )
    is_inferred = (
        F.coalesce("postal_code", "named_town_id").isNull()
        & is_filled("city_key")
        & (F.col("city_key") != F.col("own_county"))
        & (F.col("likely_votes") * 3 >= F.col("all_votes") * 2)
    )
    return voted.withColumns(
        {
            name: F.when(is_inferred, F.col(f"likely_{name}")).otherwise(F.col(name))
            for name in facts
        }
    )


def _join_town(rows: DataFrame, towns: DataFrame, place_id: Column) -> DataFrame:
    """`place_id` is the town's id in the gazetteer."""
    return rows.withColumn("place_id", place_id).join(
        towns, F.col("place_id") == F.col("town_id"), "left"
    )


def _with_listed_town(
    rows: DataFrame, towns: DataFrame, country: str, rules: Geocoding
) -> DataFrame:
    """The town, where the gazetteer has the register's municipality codes."""
    listed = _prefixed(towns, "listed_", "town_id", "town_latitude", "town_longitude")
    listed_id = F.col("listed_town_id")
    rows = rows.join(listed, keys.town_id(F.lit(country), "municipality") == listed_id, "left")
    by_address = F.coalesce("named_town_id", "postcode_town_id")
    if rules.municipalities_renumbered:
        # An old code can have passed to another place, which the rest of the address shows.
        elsewhere = F.coalesce(
            km_between(point("postcode_"), point("listed_town_")),
            F.when(
                F.col("named_town_id").isNotNull(),
                km_between(point("named_"), point("listed_town_")),
            ),
            F.lit(0.0),
        )
        listed_id = F.when(elsewhere <= rules.reach_km, listed_id)
        # A post town can serve several municipalities.
        by_address = F.coalesce("postcode_town_id", "named_town_id")
    return _join_town(rows, towns, F.coalesce(listed_id, by_address))


def _with_unlisted_town(
    rows: DataFrame, towns: DataFrame, country: str, rules: Geocoding
) -> DataFrame:
    """The town by name. A municipality keeps its code, and all its addresses share one answer."""
    has_code = F.col("municipality").isNotNull()
    commonest_first = Window.partitionBy("municipality", "bucket").orderBy(
        F.col("named_town_id").isNull(),
        F.col("postcode_latitude").isNull(),
        F.col("city").isNull(),
        F.col("companies").desc(),
        "location_key",
    )
    shared = ("named_town_id", "city", "postcode_latitude", "postcode_longitude", "postcode_region")
    bucketed = rows.withColumn("bucket", F.when(~has_code, keys.bucket("location_key")))
    rows = bucketed.withColumns(
        {
            f"main_{name}": F.when(has_code, F.first(name).over(commonest_first)).otherwise(
                F.col(name)
            )
            for name in shared
        }
    )
    place_id = F.coalesce("main_named_town_id", F.when(~has_code, F.col("postcode_town_id")))

    # A municipality that the gazetteer doesn't name, or not any more, lies at its main postcode.
    is_placed = F.coalesce("town_latitude", "main_postcode_latitude").isNotNull()
    own_id = keys.town_id(F.lit(country), "municipality")
    own_name = F.coalesce(keys.without_noise("main_city", rules), "municipality")
    return _join_town(rows, towns, place_id).withColumns(
        {
            "town_id": F.when(is_placed, F.coalesce(own_id, "town_id")),
            "town_name": F.when(is_placed, F.coalesce("town_name", own_name)),
            "town_latitude": F.coalesce("town_latitude", "main_postcode_latitude"),
            "town_longitude": F.coalesce("town_longitude", "main_postcode_longitude"),
            "region": F.when(F.col("place_id").isNull(), F.col("main_postcode_region")).otherwise(
                F.col("region")
            ),
        }
    )


def _with_position(rows: DataFrame, parts: DataFrame, rules: Geocoding) -> DataFrame:
    is_own_part = (F.col("postal_code") == F.col("part_postal_code")) & (
        F.col("place_id") == F.col("part_town_id")
    )
    rows = rows.join(
        _prefixed(parts, "part_", "postal_code", "town_id", *_AXES), is_own_part, "left"
    )

    is_district = F.col("postcode_is_district")
    # Of a municipality code and a postcode far from it, the postcode is the one that was typed.
    is_stray = (
        F.col("municipality").isNotNull()
        & F.col("part_town_id").isNull()
        & ~F.col("place_id").eqNullSafe(F.col("postcode_town_id"))
        & (km_between(point("postcode_"), point("town_")) > rules.reach_km)
    )
    precision = F.when(is_stray, "town")
    if rules.town_beats_district:
        is_small = F.coalesce("town_population", F.lit(0)) < _SEVERAL_DISTRICTS
        is_sharper = is_district & F.col("named_town_id").isNotNull() & is_small
        precision = precision.when(is_sharper, "town")
    precision = (
        precision.when(is_district, "district")
        .when(~is_district, "postcode")
        .when(F.col("town_id").isNotNull(), "town")
        .otherwise("none")
    )
    by_town = F.col("geo_precision") == "town"
    return rows.withColumn("geo_precision", precision).withColumns(
        {
            axis: F.when(by_town, F.col(f"town_{axis}")).otherwise(
                F.coalesce(f"part_{axis}", f"postcode_{axis}")
            )
            for axis in _AXES
        }
    )
