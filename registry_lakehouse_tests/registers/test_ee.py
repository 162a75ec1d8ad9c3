import datetime as dt

from registry_lakehouse_tests.registers.cases import case_test
from registry_lakehouse_tests.support.registers import estonian, estonian_code

PLACE, STREET = "asukoha_ehak_tekstina", "asukoht_ettevotja_aadressis"
POSTCODE = "indeks_ettevotja_aadressis"

CASES = {
    "a company is its own legal entity, with unknowns null": (
        {},
        {
            "legal_entity_id": estonian_code(1),
            "grain": "legal_entity",
            "legal_form": "private_limited",
            "is_natural_person": False,
            "registration_date": dt.date(2014, 11, 17),
            "employees_min": None,
            "is_dormant": None,
            "is_foreign_address": None,
            "nace_revision": None,
        },
    ),
    "N is bankrupt": ({"ettevotja_staatus": "N"}, {"status": "insolvency", "status_raw": "N"}),
    "L is in liquidation": ({"ettevotja_staatus": "L"}, {"status": "liquidation"}),
    "a sole proprietor keeps no name or street": (
        {"ettevotja_oiguslik_vorm": "Füüsilisest isikust ettevõtja", STREET: "Kodu tn 1"},
        {"is_natural_person": True, "company_name": None, "address_line": None},
    ),
    "without a legal form the row may be a person's": (
        {"ettevotja_oiguslik_vorm": None},
        {"is_natural_person": None, "company_name": None},
    ),
    "a new legal form is reported, and may be a person's": (
        {"ettevotja_oiguslik_vorm": "FIE", STREET: "Kodu tn 1"},
        {"legal_form": None, "legal_form_raw": "FIE", "broken": {"unknown_legal_form"}}
        | {"is_natural_person": None, "company_name": None, "address_line": None},
    ),
    "a care-of name goes and its street stays": (
        {STREET: "c/o Mari Näidis Proovi tn 5-2"},
        {"address_line": "Proovi tn 5-2"},
    ),
    "a city district is not the town": (
        {PLACE: "Pirita linnaosa, Tallinn, Harju maakond", "asukoha_ehak_kood": "0596"},
        {"city": "Tallinn", "locality": "Pirita", "county": "Harju maakond"},
    ),
    "a settlement loses its kind": (
        {PLACE: "Lagedi alevik, Rae vald, Harju maakond", POSTCODE: "75303"},
        {"city": "Lagedi", "postal_code": "75303", "is_foreign_address": False},
    ),
    "an address without a settlement is abroad": (
        {STREET: "Helsinki, Katu 1", POSTCODE: "10111"},
        {"is_foreign_address": True},
    ),
    "a registration after the snapshot is kept and reported": (
        {"ettevotja_esmakande_kpv": "01.01.2099"},
        {"registration_date": dt.date(2099, 1, 1), "broken": {"implausible_date"}},
    ),
    "a missing id is an error": ({"ariregistri_kood": None}, {"broken": {"invalid_id"}}),
    "a company without a name is reported": ({"nimi": " "}, {"broken": {"missing_name"}}),
}

test_cleaning = case_test("ee_companies", estonian(1), CASES)
