"""Build towns, their names and postcodes from GeoNames' postal codes and cities."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contracts
from registry_lakehouse.geocode.estimated_points import with_better_points
from registry_lakehouse.geocode.geometry import km_between, mean_point, point
from registry_lakehouse.geocode.geonames import clean_cities, clean_postal
from registry_lakehouse.geocode.keys import bucket, name_key, town_id
from registry_lakehouse.geocode.tables import POSTCODE, POSTCODE_PART, TOWN, TOWN_NAME
from registry_lakehouse.lake.hashing import hash_of
from registry_lakehouse.lake.lake import Lake
from registry_lakehouse.lake.results import small_result

_COUNTRY = "country_code"
# Postal rows that agree on these are one "place". A district stands for its many full codes.
_PLACE = (_COUNTRY, "area", "place_name", "county_code", "municipality_code", "parent_code")
# Namesakes in one county that lie further apart are different towns.
_WIDEST_TOWN_KM = 15
_LARGEST = 10**10 - 1
# Shorter alternate names are mostly airport codes.
_ALTERNATE_NAME = "^[ -\u024f\u2019]{4,}$"


def build_gazetteer(
    lake: Lake, contracts: Contracts, postal: DataFrame, cities: DataFrame
) -> dict[str, int]:
    """Replaces the gazetteer's tables, and returns the rows of each."""
    registers = [contracts.register(country) for country in contracts.countries]
    with lake.staging() as staging:
        codes = staging.checkpoint(_with_place_key(clean_postal(postal, registers)))
        city_names = staging.checkpoint(_city_names(clean_cities(cities, registers)))
        codes = with_better_points(codes, city_names, staging)
        places = staging.checkpoint(
            _with_towns(staging.checkpoint(_with_cities(_places(codes), city_names)))
        )
        town_cities = _cities_that_are_towns(city_names, places)
        towns = staging.checkpoint(_towns(places, town_cities))
        parts = staging.checkpoint(_postcode_parts(codes.where(~F.col("is_estimate")), places))
        tables = {
            TOWN: towns,
            TOWN_NAME: _names(places, town_cities, towns),
            POSTCODE: _postcodes(parts, towns),
            POSTCODE_PART: _shared_postcodes(parts),
        }
        for table, rows in tables.items():
            lake.replace(table, rows)
    return {
        table.full_name: small_result(lake.read(table).agg(F.count("*").alias("rows")))[0]["rows"]
        for table in tables
    }


def _with_place_key(codes: DataFrame) -> DataFrame:
    key = hash_of(*(F.coalesce(name, F.lit("")) for name in _PLACE), varying="postal_code")
    return (
        codes.where(F.col("postal_code").isNotNull())
        .withColumn("area", F.coalesce("district", "postal_code"))
        .withColumn("place_key", key)
    )


def _spellings(key: str) -> Column:
    """`Pamplona/Iruña` answers to either name."""
    return F.explode_outer(F.split(key, "/"))


def _city_names(cities: DataFrame) -> DataFrame:
    """A row for each name of each city. Its own name comes first."""
    names = F.split(F.concat_ws(",", F.replace("name", F.lit(",")), "alternate_names"), ",")
    spelled = (
        cities.select("*", F.posexplode(names).alias("position", "spelling"))
        .where((F.col("position") == 0) | F.col("spelling").rlike(_ALTERNATE_NAME))
        .withColumn("whole_key", name_key("spelling"))
        .select("*", _spellings("whole_key").alias("name_key"))
    )
    city = [name for name in cities.columns if name != "alternate_names"]
    return spelled.groupBy(*city, "name_key").agg((F.min("position") > 0).alias("is_alternate"))


def _places(codes: DataFrame) -> DataFrame:
    """Each place once for its own town, and once more for a municipality above that."""
    labels = ("territory", "region", "region_code", "county", "municipality_name", "parent_name")
    places = codes.groupBy("place_key", *_PLACE).agg(
        *mean_point(), *(F.min(name).alias(name) for name in labels)
    )
    own, parent = F.col("municipality_code"), F.col("parent_code")
    has_own = own.isNotNull() & ~own.eqNullSafe(parent)
    is_parent = F.col("is_parent")
    roles = F.when(has_own & parent.isNotNull(), F.array(F.lit(False), F.lit(True)))
    takes_own = has_own & ~is_parent
    name = F.when(takes_own, F.col("municipality_name")).otherwise(F.col("parent_name"))
    return (
        places.select("*", F.explode(roles.otherwise(F.array(F.lit(False)))).alias("is_parent"))
        .withColumns(
            {
                "code": F.when(takes_own, own).otherwise(parent),
                "town_name": F.coalesce(name, "place_name"),
            }
        )
        .withColumns({"town_key": name_key("town_name"), "county_key": name_key("county")})
        .drop("county", "municipality_code", "municipality_name", "parent_code", "parent_name")
    )


def _with_cities(places: DataFrame, city_names: DataFrame) -> DataFrame:
    """Each place with the city that bears its town's name there, if any does."""
    cities = city_names.where(~F.col("is_municipality")).select(
        F.col(_COUNTRY).alias("city_country"),
        "name_key",
        "is_alternate",
        "city_id",
        *(F.col(name).alias(f"city_{name}") for name in ("latitude", "longitude", "population")),
    )
    distance = km_between(point(), point("city_"))
    # 7 km for a village, 17 for 100,000 people, 40 from a million.
    city_radius = F.least(6 + F.sqrt(F.coalesce("city_population", F.lit(0))) / 30, F.lit(40.0))
    is_there = (
        (F.col(_COUNTRY) == F.col("city_country"))
        & (F.col("spelling") == F.col("name_key"))
        & (distance <= city_radius)
    )
    best_first = Window.partitionBy("bucket", "is_parent").orderBy(
        "place_key", F.col("is_alternate").asc_nulls_last(), "distance", "city_id"
    )
    matched = (
        places.select("*", _spellings("town_key").alias("spelling"))
        .join(cities, is_there, "left")
        .withColumns({"distance": distance, "bucket": bucket("place_key")})
        .withColumn("previous_key", F.lag("place_key").over(best_first))
        .where(~F.col("place_key").eqNullSafe(F.col("previous_key")))
    )
    # A village beside a town of its name must not get the town's point and people.
    nearest_first = Window.partitionBy(
        "city_id", F.when(F.col("city_id").isNull(), F.col("bucket"))
    ).orderBy(F.col("code").isNull(), "is_parent", "is_alternate", "distance", "code")
    is_owner = F.col("code").eqNullSafe(F.col("owner"))
    facts = ("is_alternate", "city_id", "city_latitude", "city_longitude", "city_population")
    return (
        matched.withColumn(
            "owner", F.when(F.col("city_id").isNotNull(), F.first("code").over(nearest_first))
        )
        # Some of a municipality's rows come without its code.
        .withColumn("code", F.coalesce("code", "owner"))
        .withColumns({name: F.when(is_owner, F.col(name)) for name in facts})
        .drop("bucket", "previous_key", "distance", "spelling", "name_key", "city_country", "owner")
    )


def _cities_that_are_towns(cities: DataFrame, places: DataFrame) -> DataFrame:
    """The cities that count as towns, which few do where the postal file has municipalities."""
    coded = places.groupBy(_COUNTRY).agg(F.bool_or("is_municipality").alias("has_codes"))
    claimed = places.select(F.col("town_id").alias("city_id"), F.lit(True).alias("is_claimed"))
    return (
        cities.join(coded, _COUNTRY, "left")
        .join(claimed.distinct(), "city_id", "left")
        .where(
            F.col("is_municipality") | F.col("is_claimed") | ~F.col("has_codes").eqNullSafe(True)
        )
    )


def _with_towns(places: DataFrame) -> DataFrame:
    """A place's town is its municipality, else its city, else the place itself."""
    country = F.col(_COUNTRY)
    places = places.withColumn(
        "namesakes", town_id(country, F.concat_ws("-", "town_key", "county_code"))
    )
    latitude, longitude = point()
    corners = (F.min(latitude), F.min(longitude)), (F.max(latitude), F.max(longitude))
    widths = (
        places.where(F.col("city_id").isNull())
        .groupBy("namesakes")
        .agg(km_between(*corners).alias("width"))
    )
    apart = F.when(F.col("width") > _WIDEST_TOWN_KM, F.col("area"))
    own_id = F.concat_ws("-", "namesakes", apart)
    return places.join(widths, "namesakes", "left").withColumns(
        {
            "is_municipality": F.col("code").isNotNull(),
            "town_id": F.coalesce(town_id(country, "code"), "city_id", own_id),
        }
    )


def _towns(places: DataFrame, cities: DataFrame) -> DataFrame:
    # The largest of a municipality's cities, should its name fit several.
    order = Window.partitionBy("town_id").orderBy(
        F.col("is_alternate").asc_nulls_last(),
        F.col("city_population").desc_nulls_last(),
        "city_id",
        "town_name",
        "place_key",
    )

    def of_first(name: str) -> Column:
        return F.min(F.when(F.col("rank") == 1, F.col(name))).alias(name)

    labels = ("town_name", "region", "city_latitude", "city_longitude", "city_population")
    from_places = (
        places.where(F.col("is_municipality") | F.col("city_id").isNull())
        .withColumn("rank", F.row_number().over(order))
        .groupBy(_COUNTRY, "town_id")
        .agg(*mean_point(), *map(of_first, labels))
        .select(
            _COUNTRY,
            "town_id",
            "town_name",
            F.coalesce("city_latitude", "latitude").alias("town_latitude"),
            F.coalesce("city_longitude", "longitude").alias("town_longitude"),
            F.col("city_population").alias("town_population"),
            "region",
        )
    )
    # The cities' file has only a region's code.
    regions = places.groupBy("territory", "region_code").agg(F.min("region").alias("region"))
    # GeoNames calls Mullingar `An Muileann gCearr`. The post's name is the one in use.
    postal_names = places.groupBy("city_id").agg(
        F.when(F.bool_and("is_alternate"), F.min("town_name")).alias("postal_name")
    )
    from_cities = (
        cities.join(regions, ["territory", "region_code"], "left")
        .join(postal_names, "city_id", "left")
        .groupBy(_COUNTRY, F.col("city_id").alias("town_id"))
        .agg(
            F.min(F.coalesce("postal_name", "name")).alias("town_name"),
            F.min("latitude").alias("town_latitude"),
            F.min("longitude").alias("town_longitude"),
            F.max("population").alias("town_population"),
            F.min("region").alias("region"),
        )
    )
    return from_places.unionByName(from_cities)


def _names(places: DataFrame, cities: DataFrame, towns: DataFrame) -> DataFrame:
    is_parent = F.col("is_parent")
    own_name = F.when(~is_parent, name_key("place_name"))
    from_places = places.withColumn("keys", F.concat_ws("/", "town_key", own_name)).select(
        _spellings("keys").alias("name_key"),
        "town_id",
        is_parent.alias("is_alternate"),
        *point(),
        "county_key",
        "county_code",
    )
    from_cities = cities.select(
        "name_key", F.col("city_id").alias("town_id"), "is_alternate", *point(), "county_code"
    )
    return (
        from_places.unionByName(from_cities, allowMissingColumns=True)
        .where(F.col("name_key") != "")
        .groupBy("name_key", "town_id")
        .agg(
            F.bool_and("is_alternate").alias("is_alternate"),
            *mean_point(),
            F.min("county_key").alias("county_key"),
            F.min("county_code").alias("county_code"),
        )
        .join(towns.select(_COUNTRY, "town_id", "town_population"), "town_id", "inner")
    )


def _postcode_parts(codes: DataFrame, places: DataFrame) -> DataFrame:
    """Each town's part of each postcode, and of each district."""
    town_of = places.where(~F.col("is_parent")).select("place_key", "town_id")
    both = F.array_distinct(F.array("postal_code", "area"))
    return (
        town_of.join(codes, "place_key", "inner")
        .select(_COUNTRY, "town_id", "district", *point(), F.explode(both).alias("postal_code"))
        .withColumn("is_district", F.col("postal_code").eqNullSafe(F.col("district")))
        .groupBy(_COUNTRY, "postal_code", "is_district", "town_id")
        .agg(*mean_point(), F.count("*").alias("rows"))
    )


def _shared_postcodes(parts: DataFrame) -> DataFrame:
    full = parts.where(~F.col("is_district"))
    towns = full.groupBy(_COUNTRY, "postal_code").count()
    return towns.where(F.col("count") > 1).join(full, [_COUNTRY, "postal_code"], "inner")


def _postcodes(parts: DataFrame, towns: DataFrame) -> DataFrame:
    """A postcode's main town is the largest, then the one with most rows."""
    # Text that sorts in that order: a window over 1.8 million codes is many times slower.
    ranks = [
        F.lpad((_LARGEST - F.coalesce(name, F.lit(0))).try_cast("string"), 10, "0")
        for name in ("town_population", "rows")
    ]
    main_town = F.substring(F.min(F.concat(*ranks, "town_id")), 21, 1000)
    postcodes = (
        towns.select("town_id", "town_population")
        .join(parts, "town_id", "inner")
        .groupBy(_COUNTRY, "postal_code")
        .agg(
            F.bool_or("is_district").alias("is_district"), *mean_point(), main_town.alias("town_id")
        )
    )
    return towns.select("town_id", "region").join(postcodes, "town_id", "inner")
