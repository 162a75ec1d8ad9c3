import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from registry_lakehouse.silver.care_of import without_care_of

MARKS = ["c/o ", "C/O", "c/ o ", "c / o ", "C/0 ", "c\\o ", "co/ ", "c/ ", "C.O. ", "C.O ", "c/- "]
MARKS += ["℅ ", "Care of ", "v/", "V/ ", "att: ", "Attn. ", "FAO ", "F.A.O. ", "chez ", "Mrs "]

CLEANED = {
    "GB": {
        **{f"{mark}Ann Other, 1 Test Road": "1 Test Road" for mark in MARKS},
        "C/O ANN OTHER": None,
        "C/O, ANN OTHER, 1 TEST ROAD": "1 TEST ROAD",
        "C/O 6-8 TEST ROAD": "6-8 TEST ROAD",
        "C/O OTHER & CO 12A TEST ROAD, HOLBECK": "12A TEST ROAD, HOLBECK",
        "C/O OTHER (UK) LLP UNIT 4 TEST PARK": "UNIT 4 TEST PARK",
        "C/O 1ST OTHER LTD 3RD FLOOR": "3RD FLOOR",
        "C/O ANN OTHER MILL HOUSE, TEST ROAD": "TEST ROAD",
        "1 TEST ROAD C/O ANN OTHER": "1 TEST ROAD",
        "1 TEST ROAD (FAO ANN OTHER), HOLBECK": "1 TEST ROAD, HOLBECK",
        "MILL HOUSE - FOR THE ATTENTION OF ANN OTHER": "MILL HOUSE",
        "MILL HOUSE,C/O ANN OTHER,TEST ROAD": "MILL HOUSE, TEST ROAD",
    },
    "NO": {
        **{f"{mark}Kari Prøve, Testgata 1": "Testgata 1" for mark in MARKS},
        "v/ Kari Prøve, co/ Ola Prøve, c/ Per Prøve, Kaia 1": "Kaia 1",
        "c/o Kari Prøve Øvre Testvei 1B": "Øvre Testvei 1B",
        "c/o Kari Prøve Postboks 12": "Postboks 12",
        "c/o Kari Prøve Kaia 1": None,
        "c/o Regnskap 1 AS, Kaia 1": "Kaia 1",
        "Kaia 1 co/ Kari Prøve": "Kaia 1",
        "Styret v/Kari Prøve, Kaia 1": "Styret, Kaia 1",
    },
    "FR": {
        "CHEZ M EXEMPLE 4 RUE DU PORT": "4 RUE DU PORT",
        "CHEZ M EXEMPLE RUE DU PORT": "RUE DU PORT",
        "4 RUE DU PORT CHEZ M EXEMPLE": "4 RUE DU PORT",
    },
    "ES": {"c/o Ana Ejemplo, C/ Mayor 5": "C/ Mayor 5"},
}
UNTOUCHED = {
    "GB": ["CO. CORK", "CO DOWN", "Unit 3C/1", "UNIT 3 C/D MILL", "FLAT C/2", "2 BATT STREET"],
    "NO": ["C.O. Lunds gate 5", "Attramadal 2", "Ved Stranden 1", "Rv/E6"],
    "FR": ["4 RUE MADAME", "2 ROUTE DE CHEZ EXEMPLE", "LIEU DIT CHEZ EXEMPLE", "RUE SANCHEZ BIS"],
    "ES": ["C/ Mayor", "C/Olite 3", "C/ Oeste, 3"],
}


def cleaned(spark, contract, lines, is_foreign=False):
    rows = spark.createDataFrame(pa.table({"line": list(lines)}))
    kept = without_care_of(F.col("line"), contract, F.lit(is_foreign))
    return dict(map(tuple, rows.select("line", kept.alias("kept")).collect()))


@pytest.mark.parametrize("country", CLEANED)
def test_names_go_and_streets_stay(spark, contracts, country):
    expected = CLEANED[country] | {line: line for line in UNTOUCHED[country]}
    assert cleaned(spark, contracts.register(country), expected) == expected


def test_abroad_c_with_a_number_is_a_spanish_street(spark, contracts):
    expected = {"C/ Mayor 5": "C/ Mayor 5", "C/ Mayor, 5": "C/ Mayor, 5", "c/ Kari Prøve": None}
    assert cleaned(spark, contracts.register("NO"), expected, is_foreign=True) == expected
