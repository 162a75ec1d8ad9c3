import pyarrow as pa
import pytest

from registry_lakehouse.gold.addresses import with_street
from registry_lakehouse.gold.tables import address_hotspots, operating_companies
from registry_lakehouse_tests.gold.months import built, contract_of, month_of, units

# Each list is one address, and no two lists are the same address.
ADDRESSES = {
    "GB": [
        [
            "20-22 Maildrop Road",
            "20 - 22, MAILDROP RD.",
            "Suite 7, 20/22 Maildrop Road, Hoxton",
            "3RD FLOOR 20-22 MAILDROP ROAD LONDON",
            "20-22 Third Floor, Maildrop Road",
            "Unit 4b Post House 20-22 Maildrop Road",
        ],
        ["2022 Maildrop Road"],
        ["20 Maildrop Road"],
        ["20A Maildrop Road", "20 a Maildrop Rd"],
        ["20 Maildrop Street", "20 Maildrop St."],
        ["7 Lower Brass Street", "7 Brass St Lwr"],
        ["7 Upper Brass Street"],
        ["3 St. Ann's Square", "3 Saint Anns Sq"],
        ["30 Postgate", "Post House, 30 Postgate", "Post House 30 Postgate"],
        ["Unit 3D Post House, Maildrop Road", "UNIT 3D, POST HOUSE"],
        ["PO Box 4385", "P.O. BOX 4385, Cardiff", "4385, 01234567: DEFAULT ADDRESS"],
        ["12 BIS AVENUE DE L'ÉTÉ", "12 B AV DE L ETE", "12 bis, avenue de l’été"],
        ["12 BIS AVENUE DU PORT"],
        ["12 AVENUE DE L ETE"],
        ["5 AV ST ANTOINE", "5 AVENUE SAINT-ANTOINE"],
        ["5 AV ST PIERRE"],
        ["4 RUE DU 8 MAI 1945"],
    ],
    "NO": [
        [
            "Postgata 14",
            "POSTGATEN 14",
            "Postgt. 14",
            "3. etasje, Postgata 14",
            "Postgata 14, Bygg 2",
        ],
        ["Postgata 14B", "Postgata 14 b"],
        ["Postveien 14", "Postvegen 14", "Postvn. 14"],
        ["Postboks 66 Sentrum", "Pb. 66"],
        ["Pärnu mnt 6", "PARNU MAANTEE 6-12", "Pärnu mnt. 6, korter 3"],
        ["Pärnu mnt 6/2", "Pärnu mnt 6/2-13b"],
        ["Pärnu mnt 62"],
        ["Posti tn 6", "Posti 6", "Posti tänav 6"],
        ["Calle Mayor 5, 1º A", "CL MAYOR 5", "C/ Mayor 5"],
    ],
}
STREETS = {
    "GB": {
        "c/o Privatus & Co, 12 High Street": "12 HIGH STREET",
        "C/O PRIVATUS 12 HIGH STREET": "12 HIGH STREET",
        "Privatus Accountants 12 High Street": "12 HIGH STREET",
        "12 High Street Privatus Ltd": "12 HIGH STREET",
        "12 Postgate (c/o Privatus)": "12 POSTGATE",
        "12 Postgate Privatus LLP": None,
        "C/O 360 Privatus, 12 High Street": "12 HIGH STREET",
        "C/O, 360 Privatus, High Street": None,
        "Care of 360 Privatus, High Street": None,
        "360 Privatus Ltd, High Street": None,
        "360 Privatus DAC, High Street": None,
        "Unit 3 Privatus Motors, High Street": None,
        "12 RUE DU PORT CHEZ M PRIVATUS": "12 RUE DU PORT",
        "CHEZ PRIVATUS 12 RUE DU PORT": "12 RUE DU PORT",
        "High Street": None,
        "Flat 3, High Street": None,
        "2nd Floor, Post House": None,
        "PLACE DU 8 MAI 1945": None,
        "ROUTE NATIONALE 7": None,
    },
    "NO": {
        "c/o Privatus, Postgata 14": "POSTGATA 14",
        "v/Privatus, Postgata 14": "POSTGATA 14",
        "Postgata 14 v/ Privatus": "POSTGATA 14",
        "Privatus AS Postgata 14": "POSTGATA 14",
        "Privatus 24, Postgata 14": "POSTGATA 14",
        "Privatus OÜ Posti tn 6": "POSTI TN 6",
        "c/o Privatus Postgata 14": None,
        "Postgata": None,
        "Postgata, 3. etasje": None,
    },
}


@pytest.fixture(scope="module", params=ADDRESSES)
def read(request, spark):
    country = request.param
    lines = [*(line for spellings in ADDRESSES[country] for line in spellings), *STREETS[country]]
    rows = spark.createDataFrame(pa.table({"address_line": lines}))
    found = with_street(rows, contract_of(country)).toArrow().to_pylist()
    return country, {row["address_line"]: row for row in found}


def test_spellings_of_one_address_share_a_key_that_no_other_has(read):
    country, rows = read
    by_key = {}
    for line in (line for spellings in ADDRESSES[country] for line in spellings):
        by_key.setdefault(rows[line]["street_key"], []).append(line)
    assert None not in by_key
    assert list(by_key.values()) == ADDRESSES[country]


def test_a_street_carries_no_name_and_needs_a_number(read):
    country, rows = read
    assert {line: rows[line]["street"] for line in STREETS[country]} == STREETS[country]


def at(line, count, postal_code="N1 7AA", **fields):
    return units(count, address_line=line, postal_code=postal_code, **fields)


def test_a_hotspot_is_fifty_active_companies_at_one_number_in_one_place(spark):
    rows = [
        *at("c/o Privatus, 1 High Street", 30, town_id="GB-1", town_name="London"),
        *at("1 HIGH ST", 20),
        *at("2 High Street", 49),
        *at("2 High Street", 1, status="liquidation"),
        *at("2 High Street", 1, postal_code="E1 1AA"),
        *at("High Street", 50),
        *at("3 High Street", 50, postal_code=None),
        *at("4 High Street", 50, is_foreign_address=True),
        *at("5 High Street", 50, is_natural_person=True),
    ]
    columns = "postal_code", "town_name", "active_companies"
    assert built(address_hotspots, month_of(spark, "GB", rows), "address", *columns) == {
        "1 HIGH STREET": ("N1 7AA", "London", 50)
    }


@pytest.mark.parametrize(
    ("country", "place"), [("FR", {"municipality_code": "75108"}), ("IE", {"town_id": "IE-1"})]
)
def test_one_building_may_have_several_postcodes_or_none(spark, country, place):
    rows = [*at("6 RUE DU PORT", 25, "75008", **place), *at("6 RUE DU PORT", 25, None, **place)]
    month = month_of(spark, country, rows)
    assert built(address_hotspots, month, "address", "active_companies") == {"6 RUE DU PORT": 50}


def test_a_building_without_a_number_is_known_by_its_name(spark):
    lines = {
        "The Grey Chapel, St. Ann's Place": "THE GREY CHAPEL",
        "2nd Floor, Post House, Maildrop Road": "POST HOUSE",
        "The Business Centre, Unit 3D Post House": "POST HOUSE",
        "Privatus Accountants, Post House": "POST HOUSE",
        "Ground Floor, Two Harbour Central, Brass Street": "TWO HARBOUR CENTRAL",
        "Post House, 30 Postgate": "30 POSTGATE",
        "PO Box 12, Post House": "PO BOX 12",
        "Unit 3, Brass Business Park": "UNIT 3 BRASS BUSINESS PARK",
        "Brass Business Park": None,
        "c/o Privatus Hall, High Street": None,
        "Anna Privatus, High Street": None,
        "The Privatus Partnership, High Street": None,
        "The Square": None,
        "The Cottage, Brass Lane": None,
        "High Street, City Centre": None,
    }
    rows = spark.createDataFrame(pa.table({"address_line": list(lines)}))
    found = with_street(rows, contract_of("IE"), or_building=True).toArrow().to_pylist()
    assert {row["address_line"]: row["street"] for row in found} == lines


def test_a_whole_postcode_joins_a_building_that_is_put_in_two_towns(spark):
    rows = [
        *at("5 Heather Road", 30, "D18 AA11", town_id="suburb"),
        *at("5 Heather Rd", 15, "D18 AA11", town_id="city"),
        *at("5 Heather Road", 5, None, town_id="city"),
        *at("The Grey Chapel, Brass Place", 50, None, town_id="city"),
        # A routing key spans many towns.
        *at("1 Main Street", 30, "H91", town_id="east"),
        *at("1 Main Street", 30, "H91", town_id="west"),
    ]
    month = month_of(spark, "IE", rows)
    assert built(address_hotspots, month, "address", "town_id", "active_companies") == {
        "5 HEATHER ROAD": ("suburb", 50),
        "THE GREY CHAPEL": ("city", 50),
    }
    assert built(operating_companies, month, "town_id", "at_hotspot") == {
        "suburb": 30,
        "city": 70,
        "east": 0,
        "west": 0,
    }


SIGNALS = "active_companies", "dormant", "facing_strike_off", "at_hotspot", "operating_companies"


def test_a_company_with_several_signals_is_taken_off_once(spark):
    rows = [
        *at("1 High Street", 48, town_id="A"),
        *at("Flat 2, 1 High St", 2, town_id="A", is_dormant=True),
        *at("1 High Street", 1, "E1 1AA", town_id="A"),
        *at("9 High Street", 3, town_id="A", is_dormant=True, is_facing_strike_off=True),
        *at("9 High Street", 5, town_id="A"),
        *units(1, town_id="A"),
        *units(7, town_id="A", status="liquidation"),
        *units(2, is_dormant=False, is_facing_strike_off=False),
    ]
    month = month_of(spark, "GB", rows)
    assert built(operating_companies, month, "town_id", *SIGNALS, "operating_share") == {
        "A": (60, 5, 3, 50, 7, 7 / 60),
        None: (2, 0, 0, 0, 2, 1.0),
    }


def test_a_signal_that_the_register_lacks_is_null(spark):
    rows = units(2, nace_section="A") + units(1, nace_section="A", is_facing_strike_off=True)
    month = month_of(spark, contract_of("IE", house_number=None), rows)
    assert built(operating_companies, month, "nace_section", *SIGNALS) == {
        "A": (3, None, 1, None, 2)
    }
