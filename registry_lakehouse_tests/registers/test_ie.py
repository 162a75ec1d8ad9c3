import datetime as dt

from registry_lakehouse_tests.registers.cases import case_test

COMPANY = {
    "company_num": "123456",
    "company_name": "FIRM LIMITED",
    "company_status": "Normal ",
    "company_type": "LTD - Private Company Limited by Shares",
}


def address(*lines):
    return {f"company_address_{number}": line for number, line in enumerate(lines, 1)}


CASES = {
    "Normal has a trailing space": ({}, {"status": "active", "status_raw": "Normal"}),
    "listed for strike-off is still active": (
        {"company_status": "Strike Off Listed"},
        {"status": "active", "is_facing_strike_off": True},
    ),
    "examinership is insolvency": ({"company_status": "Examinership"}, {"status": "insolvency"}),
    "a live company's dissolution date is dropped": (
        {"comp_dissolved_date": "2001-02-03"},
        {"closure_date": None},
    ),
    "a dead company may have only a status date": (
        {"company_status": "Dissolved-20 years", "company_status_date": "2001-02-03"},
        {"status": "closed", "closure_date": dt.date(2001, 2, 3)},
    ),
    "1753 is a placeholder": ({"company_reg_date": "1753-01-01"}, {"registration_date": None}),
    "unlimited is not limited": (
        {"company_type": "ULC - Private Unlimited Company"},
        {"legal_form": "other"},
    ),
    "a float code lost its zero": ({"nace_v2_code": "150.0"}, {"nace_code": "01.50"}),
    "0.0 is no code": ({"nace_v2_code": "0.0"}, {"activity_code": None, "nace_code": None}),
    "an unreadable code is reported": (
        {"nace_v2_code": "A01.50"},
        {"nace_code": None, "broken": {"unknown_activity_scheme"}},
    ),
    "a code in no division is reported": (
        {"nace_v2_code": "410.0"},
        {"nace_code": None, "broken": {"invalid_activity_code"}},
    ),
    "the older code is not NACE Rev. 2": (
        {"princ_object_code": "74.84"},
        {"activity_scheme": "NACE Rev. 1.1", "nace_code": None},
    ),
    "an Eircode is respaced": ({"eircode": "d6wxy12"}, {"postal_code": "D6W XY12"}),
    "a junk Eircode is reported": (
        {"eircode": "NONE"},
        {"postal_code": None, "broken": {"invalid_postal_code"}},
    ),
    "the town stands before the county": (
        address("1 Quay Lane", None, None, "Castlebar, MAYO, Ireland"),
        {"address_line": "1 QUAY LANE", "city": "CASTLEBAR", "county": "MAYO"},
    ),
    "a repeated county is not the town": (
        address("1 Quay Lane", "Kinsale", None, "CO. CORK,CORK"),
        {"city": "KINSALE", "county": "CORK"},
    ),
    "a postal district is Dublin": (
        address("1 Quay Lane", None, None, "Dublin 2, DUBLIN, Ireland"),
        {"address_line": "1 QUAY LANE", "city": "DUBLIN"},
    ),
    "the placeholder is no address": (
        address(*["********NO ADDRESS DETAILS*******"] * 2),
        {"address_line": None, "city": None, "is_foreign_address": None},
    ),
    "Northern Ireland is abroad": (
        address("1 Quay Lane", "Newry", None, "Northern Ireland"),
        {"is_foreign_address": True, "address_country": "NORTHERN IRELAND"},
    ),
    "an Eircode on a line of its own is no town": (
        {"company_address_1": "1 Test Road, Knock", "company_address_4": "F12 XKPY, MAYO, Ireland"},
        {"postal_code": "F12 XKPY", "city": "KNOCK", "address_line": "1 TEST ROAD"},
    ),
    "an Eircode can follow the town": (
        {"company_address_1": "1 Test Road", "company_address_4": "Adare V94a0a0, Co. Limerick"},
        {"postal_code": "V94 A0A0", "city": "ADARE", "county": "LIMERICK"},
    ),
    "a unit in a park is no Eircode": (
        {"company_address_1": "Unit C12 Park", "company_address_4": "Naas"},
        {"postal_code": None, "address_line": "UNIT C12 PARK"},
    ),
    "a care-of name is no town": (
        {"company_address_1": "1 Test Road, Naas", "company_address_4": "c/o Ann Other, Kildare"},
        {"address_line": "1 TEST ROAD", "city": "NAAS"},
    ),
    "C.O. before a county is no care-of mark": (
        {"company_address_1": "1 Test Road, Cobh", "company_address_4": "C.O. Cork"},
        {"city": "COBH", "county": "CORK"},
    ),
}

test_cleaning = case_test("ie_companies", COMPANY, CASES)
