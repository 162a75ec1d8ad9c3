import datetime as dt

from registry_lakehouse_tests.registers.cases import case_test
from registry_lakehouse_tests.support.registers import british

SIC, POSTCODE, COUNTRY = "SICCode_SicText_1", "RegAddress_PostCode", "RegAddress_Country"
BAD_POSTCODE = {"postal_code": None, "broken": {"invalid_postal_code"}}

CASES = {
    "any eight letters or digits are a number": (
        {"CompanyNumber": "sp12bens"},
        {"business_id": "SP12BENS"},
    ),
    "nine are not": ({"CompanyNumber": "123456789"}, {"broken": {"invalid_id"}}),
    "a newline in a name is a space": ({"CompanyName": "A\nB LTD"}, {"company_name": "A B LTD"}),
    "a medieval incorporation is real": (
        {"IncorporationDate": "01/03/1327"},
        {"registration_date": dt.date(1327, 3, 1)},
    ),
    "a proposal to strike off is still active": (
        {"CompanyStatus": "Active - Proposal to Strike off"},
        {"status": "active", "is_facing_strike_off": True},
    ),
    "two procedures together are insolvency": (
        {"CompanyStatus": "VOLUNTARY ARRANGEMENT / RECEIVER MANAGER"},
        {"status": "insolvency", "is_facing_strike_off": False},
    ),
    "a category's case is ignored": (
        {"CompanyCategory": "PRIVATE LIMITED COMPANY"},
        {"legal_form": "private_limited"},
    ),
    "unlimited is not limited": (
        {"CompanyCategory": "Private Unlimited Company"},
        {"legal_form": "other"},
    ),
    "an overseas company is a branch": (
        {"CompanyNumber": "FC000001", "CountryOfOrigin": "NORWAY"},
        {"legal_form": "branch", "home_country": "NORWAY"},
    ),
    "five digits are SIC 2007": (
        {SIC: "03110 - Marine fishing"},
        {
            "nace_code": "03.11",
            "nace_revision": "2",
            "nace_section": "A",
            "activity_label": "Marine fishing",
            "is_dormant": False,
        },
    ),
    "four digits are SIC 2003 and never padded": (
        {SIC: "5010 - Sale of motor vehicles"},
        {"activity_code": "5010", "activity_scheme": "SIC 2003", "nace_code": None},
    ),
    "99999 is dormancy and no activity": (
        {SIC: "99999 - Dormant Company"},
        {"activity_code": None, "nace_code": None, "is_dormant": True},
    ),
    "residents' management is no activity": ({SIC: "98000 - Residents"}, {"nace_code": None}),
    "non-trading is no activity": ({SIC: "74990 - Non-trading"}, {"nace_code": None}),
    "none supplied is no activity": ({SIC: "None Supplied"}, {"activity_code": None}),
    "another shape of code is reported": (
        {SIC: "03.11.0 - Fishing"},
        {"nace_code": None, "broken": {"unknown_activity_scheme"}},
    ),
    "dormant accounts show dormancy": (
        {"Accounts_AccountCategory": "DORMANT"},
        {"is_dormant": True},
    ),
    "a postcode is respaced": ({POSTCODE: "n15 4 ry"}, {"postal_code": "N15 4RY"}),
    "an outward code stands alone": ({POSTCODE: "B18"}, {"postal_code": "B18"}),
    "a damaged postcode keeps its outward code": ({POSTCODE: "KY1-1103"}, {"postal_code": "KY1"}),
    "a junk postcode is reported": ({POSTCODE: "XXXX XXX"}, BAD_POSTCODE),
    "a home nation is at home": ({COUNTRY: "Scotland"}, {"is_foreign_address": False}),
    "another country is abroad": (
        {COUNTRY: "MALTA", POSTCODE: "VLT 1117"},
        {"is_foreign_address": True, "address_country": "MALTA", "postal_code": "VLT 1117"},
    ),
    "Jersey is abroad by its postcode": ({POSTCODE: "JE2 3QA"}, {"is_foreign_address": True}),
    "the care-of line is left out": (
        {"RegAddress_CareOf": "A PERSON", "RegAddress_AddressLine1": "1 HIGH  STREET"},
        {"address_line": "1 HIGH STREET"},
    ),
    "former names are kept": (
        {"PreviousName_1_CompanyName": "B LTD", "PreviousName_2_CompanyName": "A LTD"},
        {"previous_names": "B LTD\nA LTD"},
    ),
    "a care-of name leaves every field": (
        {
            "RegAddress_AddressLine1": "1 TEST ROAD",
            "RegAddress_AddressLine2": "C/O ANN OTHER",
            "RegAddress_PostTown": "FAO ANN OTHER",
            "RegAddress_County": "CO. DURHAM",
        },
        {"address_line": "1 TEST ROAD", "locality": None, "city": None, "county": "CO. DURHAM"},
    ),
    "a care-of name can be on the next line": (
        {"RegAddress_AddressLine1": "C/O", "RegAddress_AddressLine2": "ANN OTHER"},
        {"address_line": None, "locality": None},
    ),
    "a postcode is no town": (
        {"RegAddress_PostTown": "LS10 9ZZ"},
        {"postal_code": "LS10 9ZZ", "city": None},
    ),
    "nor a country": (
        {"RegAddress_Country": "England ls109zz"},
        {"postal_code": "LS10 9ZZ", "is_foreign_address": False},
    ),
    "the postcode's own field comes first": (
        {"RegAddress_PostTown": "LEEDS, LS10 9ZZ", "RegAddress_PostCode": "LS1 9ZZ"},
        {"postal_code": "LS1 9ZZ", "city": "LEEDS"},
    ),
    "a floor is no postcode": (
        {"RegAddress_AddressLine1": "UNIT B1 2ND FLOOR"},
        {"postal_code": None},
    ),
}

test_cleaning = case_test("gb_companies", british(1), CASES)
