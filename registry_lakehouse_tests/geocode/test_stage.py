import datetime as dt
from collections import defaultdict
from functools import cache

import pytest

from registry_lakehouse.contracts import Contracts, Geocoding, Territory
from registry_lakehouse.geocode.stage import place_locations
from registry_lakehouse.geocode.tables import GAZETTEER_TABLES, LOCATION, TOWN
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.geocode.support import (
    MONTH,
    build,
    city,
    companies,
    place,
    position,
    postal,
    town,
)

pytestmark = pytest.mark.xdist_group("geocode")

ADDRESSES = defaultdict(list)


def estonian(code, name, latitude, longitude, settlement, municipality, county="Harju maakond"):
    levels = {"admin3_code": settlement[0], "admin3_name": settlement[1], "admin1_name": county}
    levels |= {"admin2_code": municipality[0], "admin2_name": municipality[1]}
    return postal("EE", code, name, latitude, longitude, **levels)


def estimated(code, name, municipality, town_name, latitude=60.5, longitude=10.1):
    levels = {"admin1_code": "04", "admin2_code": municipality, "admin2_name": town_name}
    return postal("NO", code, name, latitude, longitude, accuracy=1, **levels)


TALLINN, RAE = ("0784", "Tallinn"), ("0653", "Rae vald")
POSTAL = [
    postal("FR", "75001", "Paris 01", 48.86, 2.34, admin2_code="75", admin1_name="Île-de-France"),
    postal("FR", "75021 CEDEX 01", "Paris 01", 48.87, 2.33, admin2_code="75"),
    postal("FR", "75015", "Paris 15", 48.84, 2.30, admin2_code="75"),
    postal("FR", "93200", "Saint-Denis", 48.93, 2.36, admin2_code="93"),
    postal("RE", "97400", "Saint-Denis", -20.88, 55.45, admin2_code="974"),
    postal("FR", "38370", "Sainte-Élodie-du-Cœur", 45.40, 4.70, admin2_code="38"),
    postal("FR", "38370", "Les Roches", 45.50, 4.80, admin2_code="38"),
    postal("GB", "N15 4RY", "Tottenham", 51.58, -0.07, admin2_name="Greater London"),
    postal("GB", "N15 5AA", "Tottenham", 51.59, -0.09, admin2_name="Greater London"),
    postal("GB", "NP20", "Newport", 51.59, -3.00, admin2_name="Gwent", admin2_code="1"),
    postal("GB", "PO30", "Newport", 50.70, -1.29, admin2_name="Isle of Wight", admin2_code="2"),
    postal("GB", "IV1", "Milton", 57.50, -4.20, admin2_name="Highland", admin2_code="3"),
    postal("GB", "KW1", "Milton", 58.44, -3.13, admin2_name="Highland", admin2_code="3"),
    postal("IE", "D04", "Dublin 4", 53.32, -6.23),
    postal("IE", "F91", "Sligo", 54.27, -8.47),
    postal("IE", "F56", "Ballymote", 54.09, -8.52),
    postal("NO", "4339", "Ålgård", 58.76, 5.85, admin2_code="1122", admin2_name="Gjesdal"),
    postal("NO", "4335", "Dirdal", 58.82, 6.19, admin2_code="1122", admin2_name="Gjesdal"),
    postal("SJ", "9171", "Longyearbyen", 78.22, 15.65, admin2_code="2111", admin2_name="Svalbard"),
    estonian("10111", "Kesklinna", 59.43, 24.74, ("0298", "Kesklinna linnaosa"), TALLINN),
    estonian("11411", "Lasnamäe", 59.44, 24.84, ("0387", "Lasnamäe linnaosa"), TALLINN),
    estonian("75312", "Peetri", 59.39, 24.81, ("6086", "Peetri alevik"), RAE),
    postal(
        "ES", "31001", "Pamplona/Iruña", 42.81, -1.64, admin3_code="31201", admin3_name="Pamplona"
    ),
    estonian("74217", "Maardu", 59.43, 25.02, ("4704", "Maardu küla"), ("0245", "Jõelähtme vald")),
    estonian("74307", "Kehra", 59.34, 25.33, ("2928", "Kehra linn"), ("0141", "Anija vald")),
    estonian("74305", "Kehra", 59.35, 25.37, ("2925", "Kehra küla"), ("0141", "Anija vald")),
    postal("ES", "31016", "Pamplona/Iruña", 42.82, -1.65),
    postal("ES", "28008", "Madrid", 40.43, -3.72, admin3_code="28079", admin3_name="Madrid"),
    postal("IE", "P12", "Westvale", 51.90, -8.95),
    postal("IE", "P14", "Namesake", 53.02, -6.81),
    postal("IE", "P25", "Eastvale", 51.92, -8.18),
    estimated("3575", "Fjellby", "3330", "Fjellby"),
    estimated("3580", "Skidal", "3330", "Fjellby"),
    estimated("3588", "Utkant", "3330", "Fjellby"),
    estimated("3530", "Ukjent", "3310", "Ukjent"),
    estimated("4330", "Skidal", "1122", "Gjesdal"),
    estimated("6570", "Holme", "1573", "Holme", 63.4, 8.0),
    postal("GB", "ZZ1", "Nowhere", "", "not a number"),
]
CITIES = [
    city(1, "FR", "Paris", 48.85, 2.35, 2_000_000, admin2_code="75", feature_code="PPLC"),
    city(2, "FR", "Paris 15 Vaugirard", 48.84, 2.30, 230_000, alternate_names="Paris,Paris 15"),
    city(3, "US", "Paris", 33.66, -95.56, 25_000),
    city(4, "GB", "London", 51.51, -0.13, 9_000_000),
    city(5, "GB", "Newport", 51.58, -2.99, 160_000),
    city(6, "GB", "Newport", 50.70, -1.30, 25_000),
    city(7, "GB", "Leeds", 53.80, -1.55, 500_000),
    city(8, "GB", "Leeds", 51.25, 0.61, 800),
    city(9, "GB", "Broadway", 52.04, -1.86, 0),
    city(10, "IE", "Dublin", 53.33, -6.25, 1_000_000, alternate_names="Baile Átha Cliath,DUB"),
    city(11, "IE", "Blackrock", 53.30, -6.18, 30_000),
    city(12, "IE", "Blackrock", 53.96, -6.37, 5_000),
    city(13, "IE", "Tubbercurry", 54.05, -8.73, 2_000, alternate_names="Tobercurry"),
    city(14, "EE", "Tallinn", 59.437, 24.754, 400_000),
    city(15, "ES", "Pamplona", 42.82, -1.65, 200_000),
    city(590447, "EE", "Maardu", 59.46, 24.98, 16_000),
    city(17, "EE", "Kehra", 59.34, 25.32, 2_700),
    city(18, "IE", "Sligeach", 54.27, -8.47, 20_000, alternate_names="Sligo"),
    city(19, "NO", "Fjellby", 60.6, 8.3, 600, admin1_code="04"),
    city(20, "NO", "Skidal", 60.5, 8.2, 2_500, admin1_code="04"),
    city(21, "NO", "Utkant", 69.0, 18.0, 700, admin1_code="19"),
    city(16, "GB", "Dunwich", 52.28, 1.63, 3_000, feature_code="PPLW"),
]


@pytest.fixture(scope="module")
def gazetteer(tmp_path_factory, contracts):
    lake = open_lake(Settings(root=str(tmp_path_factory.mktemp("gazetteer"))))
    build(lake, contracts, POSTAL, CITIES)
    return lake


def addresses(country, *own):
    """Give the test these addresses as `placed`. One query places all of a country's."""
    start = len(ADDRESSES[country])
    ADDRESSES[country] += own
    span = slice(start, start + len(own))
    return pytest.mark.parametrize("placed", [(country, span)], indirect=True, ids=[country])


@pytest.fixture(scope="module")
def placed_in(gazetteer, contracts):
    return cache(lambda country: place(gazetteer, contracts.register(country), *ADDRESSES[country]))


@pytest.fixture
def placed(request, placed_in):
    country, span = request.param
    return placed_in(country)[span]


def test_the_gazetteer_keeps_only_standing_places_inside_a_registers_boxes(gazetteer):
    towns = gazetteer.read(TOWN).collect()

    assert len({row.town_id for row in towns}) == len(towns)
    assert not {"Madrid", "Nowhere", "Dunwich"} & {row.town_name for row in towns}
    assert [row.town_id for row in towns if row.town_name == "Paris"] == ["FR-g1"]


PARIS = {"postal_code": "75001", "city": "PARIS", "municipality_code": "75101"}
GRID = {"grid_x_cm": 65_200_000, "grid_y_cm": 686_200_000, "grid_epsg": 2154}


@addresses(
    "FR",
    PARIS | GRID,
    PARIS | GRID | {"grid_x_cm": 0, "grid_y_cm": 0},
    PARIS | GRID | {"is_foreign_address": True},
)
def test_coordinates_win_inside_the_box_and_never_for_a_foreign_address(placed):
    exact, at_sea, abroad = placed

    assert position(exact) == ("address", pytest.approx(48.85625), pytest.approx(2.345812))
    assert exact.town_id == "FR-75056"
    assert position(at_sea) == ("postcode", 48.86, 2.34)
    assert (*position(abroad), abroad.town_id) == ("none", None, None, None)


@addresses(
    "NO",
    {"postal_code": "3580", "municipality_code": "3330"},
    {"postal_code": "3588", "municipality_code": "3330"},
    {"postal_code": "4330", "municipality_code": "1122"},
    {"postal_code": "3530", "municipality_code": "3310"},
    {"postal_code": "6570", "municipality_code": "1573"},
)
def test_an_estimated_point_gives_way_to_a_known_one(placed):
    named, unnamed, beside_known, county_middle, local = placed

    assert town(named) == town(unnamed) == ("NO-3330", "Fjellby", 60.6, 8.3, 600)
    assert position(named) == ("postcode", 60.5, 8.2)
    assert position(unnamed) == ("town", 60.6, 8.3)
    assert position(beside_known) == ("town", 58.79, 6.02)
    assert position(county_middle) == ("none", None, None)
    assert position(local) == ("town", 63.4, 8.0)


@addresses(
    "IE",
    {"postal_code": "P14 A0A0", "city": "NAMESAKE", "county": "CORK"},
    {"postal_code": "P14", "county": "CORK"},
    {"postal_code": "P14 A0A1"},
    {"postal_code": "D04 A0A0", "city": "TUBBERCURRY", "county": "SLIGO"},
    {"postal_code": "D04 A0A0", "county": "SLIGO"},
    {"postal_code": "F91 A0A0", "county": "DONEGAL"},
)
def test_a_district_far_from_the_rows_county_is_not_trusted(placed):
    *misplaced, mistyped, lost, over_the_border = placed

    assert {position(row) for row in misplaced} == {("district", 51.90, -8.95)}
    assert position(mistyped) == ("town", 54.05, -8.73)
    assert position(lost) == ("none", None, None)
    assert position(over_the_border) == ("district", 54.27, -8.47)


@addresses(
    "FR",
    {"postal_code": "75001", "city": "PARIS 1ER ARRONDISSEMENT", "municipality_code": "75101"},
    {"postal_code": "75021", "city": "PARIS CEDEX 01", "municipality_code": "75101"},
    {"postal_code": "75015", "city": "PARIS 15", "municipality_code": "75115"},
    {"municipality_code": "75120"},
)
def test_paris_is_one_town_whatever_the_arrondissement_or_cedex(placed):
    assert {town(row) for row in placed} == {("FR-75056", "Paris", 48.85, 2.35, 2_000_000)}
    assert [row.latitude for row in placed] == [48.86, 48.87, 48.84, 48.85]


@addresses(
    "FR",
    {"city": "SAINT-DENIS", "municipality_code": "93066"},
    {"city": "ST DENIS", "municipality_code": "97411"},
    {"city": "SAINT-DENIS", "municipality_code": "93066", "postal_code": "38370"},
    {"city": "SAINT-DENIS", "municipality_code": "11339"},
)
def test_a_communes_code_settles_namesakes_and_a_stray_postcode(placed):
    mainland, reunion, stray, unknown = placed

    assert position(mainland) == position(stray) == ("town", 48.93, 2.36)
    assert position(reunion) == ("town", -20.88, 55.45)
    assert (unknown.geo_precision, unknown.town_id) == ("none", None)


@addresses(
    "FR",
    {"postal_code": "38370", "city": "STE ELODIE DU COEUR", "municipality_code": "38001"},
    {"postal_code": "38370", "city": "VAL NOUVEAU", "municipality_code": "38002"},
)
def test_a_shared_postcode_lies_at_the_towns_own_part_or_else_at_the_mean(placed):
    named, merged = placed

    assert position(named) == ("postcode", 45.40, 4.70)
    assert town(named) == ("FR-38001", "Sainte-Élodie-du-Cœur", 45.40, 4.70, None)
    assert position(merged) == ("postcode", 45.45, 4.75)
    assert town(merged) == ("FR-38002", "VAL NOUVEAU", 45.45, 4.75, None)


@addresses(
    "GB",
    {"postal_code": "N15 4RY", "city": "LONDON"},
    {"postal_code": "N15 9ZZ", "city": "LONDON"},
    {"postal_code": "N15", "city": "LEEDS"},
)
def test_an_unknown_uk_postcode_falls_back_to_its_outward_code(placed):
    assert [(*position(row), row.town_name) for row in placed] == [
        ("postcode", 51.58, -0.07, "London"),
        ("district", 51.585, -0.08, "London"),
        ("district", 51.585, -0.08, "Tottenham"),
    ]


@addresses(
    "GB",
    {"city": "NEWPORT", "postal_code": "PO30 1AA"},
    {"city": "NEWPORT", "postal_code": "NP20 1AA"},
    {"city": "NEWPORT", "county": "ISLE OF WIGHT"},
    {"city": "NEWPORT"},
    {"city": "LEEDS"},
    {"city": "MILTON", "county": "HIGHLAND"},
)
def test_namesakes_are_told_apart_by_postcode_county_or_clear_dominance(placed):
    assert [row.town_id for row in placed] == ["GB-g6", "GB-g5", "GB-g6", None, "GB-g7", None]


@addresses("GB", *({"city": "MILTON", "postal_code": code} for code in ("IV1", "KW1")))
def test_distant_namesakes_in_one_county_are_two_towns(placed):
    assert placed[0].town_id != placed[1].town_id
    assert [row.town_latitude for row in placed] == [57.50, 58.44]


@addresses("GB", {"locality": "BROADWAY"}, {"city": "BROADWAY"})
def test_an_address_line_alone_is_not_taken_for_a_village(placed):
    street, village = placed

    assert street.geo_precision == "none"
    assert town(village) == ("GB-g9", "Broadway", 52.04, -1.86, None)


@addresses(
    "IE",
    {"postal_code": "F91 AB12", "city": "Tobercurry", "county": "SLIGO"},
    {"postal_code": "F91 AB12", "city": "Blackrock"},
    {"postal_code": "D04 AB12", "city": "Dublin 4", "county": "DUBLIN"},
)
def test_an_irish_town_beats_its_routing_key_but_a_city_does_not(placed):
    assert [(*position(row), row.town_name) for row in placed] == [
        ("town", 54.05, -8.73, "Tubbercurry"),
        ("district", 54.27, -8.47, "Sligo"),
        ("district", 53.32, -6.23, "Dublin"),
    ]


@addresses(
    "IE",
    {"city": "Blackrock", "county": "LOUTH"},
    {"city": "Townland", "locality": "Blackrock", "county": "DUBLIN"},
    {"city": "Blackrock", "county": "CORK"},
    {"city": "BAILE ATHA CLIATH"},
)
def test_an_irish_town_must_lie_in_the_county_that_the_address_names(placed):
    assert [row.town_id for row in placed] == ["IE-g12", "IE-g11", None, "IE-g10"]


@addresses("IE", {"postal_code": "F56 AB12", "city": "SLIGO", "county": "SLIGO"})
def test_a_countys_name_is_its_town_only_near_that_town(placed):
    [row] = placed

    assert (row.geo_precision, row.town_name) == ("district", "Ballymote")


def village(name, county, postal_code=None):
    return {"city": name, "county": county, "postal_code": postal_code}


@addresses(
    "IE",
    village("Drum", "SLIGO"),
    village("Drum", "MAYO"),
    village("Cross", "SLIGO"),
    village("Drum", "SLIGO", "F91 AB12"),
    village("Cross", "SLIGO", "F91 AB13"),
    village("Cross", "SLIGO", "F56 AB14"),
)
def test_an_unknown_village_takes_the_routing_key_that_its_neighbours_agree_on(placed):
    agreed, other_county, disputed, *_ = placed

    assert position(agreed) == ("district", 54.27, -8.47)
    assert other_county.geo_precision == disputed.geo_precision == "none"


@addresses("EE", *({"municipality_code": c} for c in ("0446", "4704", "2928", "2925")))
def test_a_village_does_not_pass_for_the_town_of_its_name_next_door(placed):
    assert [town(row) for row in placed] == [
        ("EE-0446", "Maardu", 59.46, 24.98, 16_000),
        ("EE-4704", "Maardu", 59.43, 25.02, None),
        ("EE-2928", "Kehra", 59.34, 25.32, 2_700),
        ("EE-2925", "Kehra", 59.35, 25.37, None),
    ]


@addresses(
    "NO",
    {"postal_code": "4339", "city": "ÅLGÅRD", "municipality_code": "1122"},
    {"postal_code": "4335", "municipality_code": "9999"},
    {"postal_code": "4339", "municipality_code": "2111"},
    {"city": "ÅLGÅRD", "municipality_code": "2111"},
    {"postal_code": "9171", "municipality_code": "2100"},
)
def test_an_old_norwegian_code_gives_way_to_the_rest_of_the_address(placed):
    *rows, svalbard = placed

    assert {town(row) for row in rows} == {("NO-1122", "Gjesdal", 58.79, 6.02, None)}
    assert position(svalbard) == ("postcode", 78.22, 15.65)


@addresses(
    "EE",
    {"municipality_code": "0298"},
    {"municipality_code": "0387", "postal_code": "11411"},
    {"municipality_code": "6086", "postal_code": "15000"},
    {"municipality_code": "0653"},
    {"municipality_code": "1", "city": "Peetri küla", "county": "Harju maakond"},
    {"municipality_code": "2", "city": "Peetri küla", "county": "Võru maakond"},
)
def test_tallinn_is_whole_and_a_settlement_is_its_own_town(placed):
    assert town(placed[0]) == town(placed[1]) == ("EE-0784", "Tallinn", 59.437, 24.754, 400_000)
    assert [(row.town_name, row.geo_precision) for row in placed[1:]] == [
        ("Tallinn", "postcode"),
        ("Peetri", "town"),
        ("Rae vald", "town"),
        ("Peetri", "town"),
        (None, "none"),
    ]
    assert placed[0].region == "Harju maakond"


@addresses("ES", {"city": "Pamplona / Iruña"}, {"city": "IRUNA"}, {"postal_code": "31016"})
def test_a_town_answers_to_either_of_its_languages(placed):
    assert {town(row) for row in placed} == {("ES-31201", "Pamplona", 42.82, -1.65, 200_000)}


def test_a_month_is_replaced_alone_and_counts_distinct_domestic_locations(gazetteer, contracts):
    def run(month, *addresses):
        rows = companies(gazetteer.spark, *addresses)
        return place_locations(gazetteer, contracts.register("ES"), rows, month)

    earlier, pamplona = dt.date(2025, 12, 1), {"postal_code": "31001"}
    abroad = {"postal_code": "28008", "is_foreign_address": True}

    assert run(earlier, pamplona, pamplona, abroad, {}, {"city": ""}) == {"none": 1, "postcode": 1}
    assert run(MONTH, abroad) == {}
    months = gazetteer.read(LOCATION).where("country_code = 'ES'").select("month").collect()
    assert [row.month for row in months] == [earlier, earlier]


def test_an_emptied_gazetteer_leaves_only_coordinates(lake, contracts):
    counts = build(lake, contracts, [], [])
    rows = place(
        lake,
        contracts.register("FR"),
        {"postal_code": "75001", "city": "PARIS", "municipality_code": "75101"},
        {"grid_x_cm": 65_200_000, "grid_y_cm": 686_200_000, "grid_epsg": 2154},
    )

    assert counts == {table.full_name: 0 for table in GAZETTEER_TABLES}
    assert [(row.geo_precision, row.town_id) for row in rows] == [("none", None), ("address", None)]


@pytest.mark.parametrize(
    ("postal_rows", "city_rows", "expected"),
    [
        ([postal("DK", "8000", "Århus", 56.16, 10.21)], [], "postcode"),
        ([], [city(1, "DK", "Aarhus", 56.16, 10.21, 290_000, alternate_names="Århus")], "town"),
    ],
)
def test_a_new_country_needs_only_its_box_and_either_file(
    lake, contracts, postal_rows, city_rows, expected
):
    box = Territory(code="DK", south=54.5, north=57.8, west=8, east=15.2)
    denmark = contracts.register("NO").model_copy(
        update={"country": "DK", "territories": (box,), "geocoding": Geocoding()}
    )
    build(lake, Contracts(contracts | {"no_entities": denmark}), postal_rows, city_rows)

    [row] = place(
        lake, denmark, {"postal_code": "8000", "city": "ÅRHUS", "municipality_code": "751"}
    )

    assert (*position(row), row.town_id) == (expected, 56.16, 10.21, "DK-751")
