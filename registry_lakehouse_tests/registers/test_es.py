from registry_lakehouse_tests.registers.cases import case_test

BAKERY, GARAGE = "B00000018", "A00000026"
SITE = {"site_key": f"{BAKERY}-{'0' * 12}", "dnici": BAKERY, "nombre": "PAN SL"}

CASES = {
    "the tax id's letter gives the form": (
        {},
        {"legal_form": "private_limited", "legal_entity_id": BAKERY, "status": "active"},
    ),
    "a wrong check digit is an error": (
        {"dnici": "B00000019"},
        {"broken": {"invalid_id"}, "is_natural_person": None},
    ),
    "C/ is a street": ({"msiglat": "C/", "callet": "OLITE"}, {"address_line": "C/ OLITE"}),
    "a pseudonym is a person": (
        {"dnici": "X0123456789ABCDEF0123"},
        {"is_natural_person": True, "company_name": None, "legal_form": "sole_trader"},
    ),
    "a float code gets its zero back": ({"cnae09_ppal": "111.0"}, {"nace_code": "01.11"}),
    "the site's activity beats the firm's": (
        {"cnae09_ppal": "1071", "cnae09_local": "4724"},
        {"nace_code": "47.24"},
    ),
    "a split class joins its NACE class": (
        {"cnae09_local": "4121"},
        {"activity_code": "4121", "nace_code": "41.20"},
    ),
    "Ninguna is zero": ({"tramo_asal": "Ninguna"}, {"employees_min": 0, "employees_max": 0}),
    "the top band is open": (
        {"tramo_asal": "250 o más"},
        {"employees_min": 250, "employees_max": None},
    ),
    "an address is put together": (
        {"msiglat": "Calle", "callet": "MAYOR", "portalt": "5.0", "restot": "1º A"},
        {"address_line": "Calle MAYOR 5, 1º A"},
    ),
    "zeros and fillers are unknowns": (
        {"callet": "N-121 KM 5", "portalt": "0.0", "restot": "-PBJ-", "codpost": "0"},
        {"address_line": "N-121 KM 5", "postal_code": None},
    ),
    "another province's postcode is not in Navarra": (
        {
            "site_key": "B-000000000001",
            "codpost": "28008",
            "cod_cmun": "79",
            "nombre_cmun": "Desojo",
        },
        {"is_foreign_address": True, "city": None, "municipality_code": None},
    ),
}

test_cleaning = case_test("es_navarra", SITE, CASES)


def site(year, tax_id=BAKERY, **fields):
    town = {"cod_cmun": "232", "nombre_cmun": "Tudela"} if year != 2020 else {}
    return {"anio": year, "dnici": tax_id, "nombre": "FIRMA", "codpost": "31500"} | town | fields


def years(workshop, *columns):
    return [(key[:9], *rest) for key, *rest in workshop.history(*columns)]


def test_one_file_loads_year_by_year_and_2020_borrows_its_municipality(workshop):
    rows = [
        site(2019),
        site(2020),
        site(2020, GARAGE),
        site(2021, nombre="NUEVA"),
        site(2021, GARAGE),
    ]
    workshop.load("es_navarra", "2026-01-05", rows)
    assert years(workshop, "municipality_code", "company_name") == [
        (GARAGE, "2020-01-01", None, "31232", "FIRMA"),
        (BAKERY, "2019-01-01", "2021-01-01", "31232", "FIRMA"),
        (BAKERY, "2021-01-01", None, "31232", "NUEVA"),
    ]


def test_a_new_file_replays_history_from_each_years_newest_copy(workshop):
    workshop.load(
        "es_navarra", "2025-01-05", [site(2018, nombre="VIEJA"), site(2019, nombre="MAL")]
    )
    workshop.load("es_navarra", "2026-01-05", [site(2019), site(2021)])
    assert years(workshop, "company_name") == [
        (BAKERY, "2018-01-01", "2019-01-01", "VIEJA"),
        (BAKERY, "2019-01-01", None, "FIRMA"),
    ]


def test_a_thin_year_blocks_the_whole_file(workshop):
    entry = workshop.load("es_navarra", "2026-01-05", [site(2018), site(2018, GARAGE), site(2019)])
    assert "1 rows for 2019-01-01, against 2" in entry.message
    assert workshop.history() == []
