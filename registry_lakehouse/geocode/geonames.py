"""GeoNames' bronze rows, cleaned and kept to the registers' territories."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract, Geocoding
from registry_lakehouse.geocode import keys
from registry_lakehouse.geocode.geometry import inside, point
from registry_lakehouse.silver.text import code, extracted, without

# Historical, abandoned and destroyed places.
_GONE = ("PPLH", "PPLCH", "PPLQ", "PPLW")
# The accuracy of a point that GeoNames has guessed from the codes around it.
_ESTIMATED = "1"


def clean_postal(postal: DataFrame, registers: list[Contract]) -> DataFrame:
    """`municipality_*` is the finest level that the register's codes name; `parent_*` the next."""

    def by_country(value: Callable[[Geocoding], Column | None]) -> Column:
        cases = (
            F.when(F.col("country_code") == F.lit(register.country), found)
            for register in registers
            if (found := value(register.geocoding)) is not None
        )
        return F.coalesce(*cases, F.lit(None).cast("string"))

    def level(role: str, index: int) -> list[Column]:
        def of(value: Callable[[str, Geocoding], Column]) -> Column:
            return by_country(
                lambda rules: (
                    value(rules.municipality_levels[index], rules)
                    if index < len(rules.municipality_levels)
                    else None
                )
            )

        return [
            of(lambda at, rules: keys.whole_municipality(f"{at}_code", rules)).alias(
                f"{role}_code"
            ),
            of(lambda at, rules: keys.without_noise(f"{at}_name", rules)).alias(f"{role}_name"),
        ]

    def postcode(rules: Geocoding) -> Column:
        pattern = rules.postcode_pattern
        return extracted("postal_code", pattern) if pattern else F.col("postal_code")

    admin = [f"admin{number}_{part}" for number in (1, 2, 3) for part in ("name", "code")]
    rows = _within_territories(postal, registers, "postal_code", "place_name", "accuracy", *admin)
    return rows.select(
        "country_code",
        "territory",
        *point(),
        F.col("accuracy").eqNullSafe(_ESTIMATED).alias("is_estimate"),
        by_country(postcode).alias("postal_code"),
        by_country(lambda rules: keys.district_of("postal_code", rules)).alias("district"),
        by_country(lambda rules: keys.without_noise("place_name", rules)).alias("place_name"),
        F.col("admin1_name").alias("region"),
        F.col("admin1_code").alias("region_code"),
        by_country(lambda rules: F.col(f"{rules.county_level}_name")).alias("county"),
        # Mayotte's communes are its first level.
        F.coalesce("admin2_code", "admin1_code").alias("county_code"),
        *level("municipality", 0),
        *level("parent", 1),
    )


def clean_cities(cities: DataFrame, registers: list[Contract]) -> DataFrame:
    existing = cities.where(~F.coalesce("feature_code", F.lit("")).isin(*_GONE))
    texts = ("geoname_id", "name", "alternate_names", "admin1_code", "admin2_code", "population")
    municipality = F.coalesce(
        *(
            F.when(F.col("geoname_id") == str(geoname_id), municipality_code)
            for register in registers
            for municipality_code, geoname_id in register.geocoding.municipality_cities.items()
        ),
        F.lit(None).cast("string"),
    )
    own_id = F.coalesce(municipality, F.concat(F.lit("g"), "geoname_id"))
    return _within_territories(existing, registers, *texts).select(
        "country_code",
        "territory",
        keys.town_id(F.col("country_code"), own_id).alias("city_id"),
        municipality.isNotNull().alias("is_municipality"),
        "name",
        "alternate_names",
        *point(),
        F.col("admin1_code").alias("region_code"),
        F.col("admin2_code").alias("county_code"),
        without(F.col("population").try_cast("bigint"), 0).alias("population"),
    )


def _within_territories(rows: DataFrame, registers: list[Contract], *texts: str) -> DataFrame:
    """The rows inside a register's boxes, under that register's country."""
    typed = rows.select(
        F.col("country_code").alias("territory"),
        *(F.col(name).try_cast("double").alias(name) for name in ("latitude", "longitude")),
        *(code(name).alias(name) for name in texts),
    )
    homes = (
        F.when(
            F.col("territory").isin([box.code for box in register.territories])
            & inside(point(), register.territories),
            register.country,
        )
        for register in registers
        if register.territories
    )
    country = F.coalesce(*homes, F.lit(None).cast("string"))
    return typed.withColumn("country_code", country).where(F.col("country_code").isNotNull())
