import datetime as dt

from registry_lakehouse_tests.registers.cases import case_test
from registry_lakehouse_tests.support.registers import staged

ENTITY = {"organisasjonsnummer": "900000006", "navn": "FISK AS", "organisasjonsform_kode": "AS"}
FORM, STREET = "organisasjonsform_kode", "forretningsadresse_adresse"

CASES = {
    "three keys are enough": ({}, {"status": "active", "employees_min": None, "vat_number": None}),
    "a name may start with @": ({"navn": "@FISK AS"}, {"company_name": "@FISK AS"}),
    "deletion comes before bankruptcy": (
        {"slettedato": "2025-01-02", "konkurs": "true"},
        {"status": "closed", "closure_date": dt.date(2025, 1, 2)},
    ),
    "bankruptcy comes before winding up": (
        {"konkurs": "true", "underAvvikling": "true"},
        {"status": "insolvency"},
    ),
    "forced winding up is liquidation": (
        {"konkurs": "false", "underTvangsavviklingEllerTvangsopplosning": "true"},
        {"status": "liquidation"},
    ),
    "reconstruction is insolvency although no flag is set": (
        {"konkurs": "false", "underRekonstruksjonsforhandlingDato": "2025-09-02"},
        {"status": "insolvency"},
    ),
    "a flag that is no boolean is not read as false": (
        {"konkurs": "J"},
        {"status": "unknown", "broken": {"unknown_status"}},
    ),
    "a sole proprietor is a person": (
        {FORM: "ENK", STREET: '["Hjemveien 1"]', "historiskeNavn": '[{"navn":"NAVN"}]'},
        {
            "is_natural_person": True,
            "company_name": None,
            "previous_names": None,
            "address_line": None,
        },
    ),
    "an estate is masked and left undecided": (
        {FORM: "KBO"},
        {"is_natural_person": None, "company_name": None},
    ),
    "so is the estate of someone who died": (
        {FORM: "BO"},
        {"is_natural_person": None, "company_name": None},
    ),
    "so is a forced VAT registration": (
        {FORM: "TVAM"},
        {"is_natural_person": None, "company_name": None},
    ),
    "so is an unknown form": (
        {FORM: "NY", STREET: '["Hjemveien 1"]'},
        {"is_natural_person": None, "company_name": None, "address_line": None}
        | {"broken": {"unknown_legal_form"}},
    ),
    "00.000 is unstated": ({"naeringskode1_kode": "00.000"}, {"activity_code": None}),
    "a withheld headcount is one to four": (
        {"harRegistrertAntallAnsatte": "true"},
        {"employees_min": 1, "employees_max": 4},
    ),
    "a given headcount is exact": (
        {"harRegistrertAntallAnsatte": "true", "antallAnsatte": "160"},
        {"employees_min": 160, "employees_max": 160},
    ),
    "no registered headcount is unknown": (
        {"harRegistrertAntallAnsatte": "false"},
        {"employees_min": None},
    ),
    "VAT registration gives a number": (
        {"registrertIMvaregisteret": "true"},
        {"vat_number": "NO900000006MVA"},
    ),
    "care-of lines are left out": (
        {STREET: '["c/o Noen","v/ Andre","Kaia 1","Bygg 2"]'},
        {"address_line": "Kaia 1, Bygg 2"},
    ),
    "the postal address stands in": (
        {"postadresse_postnummer": "0405", "postadresse_landkode": "NO"},
        {"postal_code": "0405", "is_foreign_address": False},
    ),
    "a foreign address borrows nothing from the postal one": (
        {"forretningsadresse_landkode": "SE", "postadresse_postnummer": "0405"},
        {"postal_code": None, "is_foreign_address": True, "address_country": "SE"},
    ),
    "a branch names its home register": (
        {FORM: "NUF", "underlagtLovgivningLandKode": "EE", "registreringsnummerIHjemlandet": "1"},
        {"legal_form": "branch", "home_country": "EE", "home_register_id": "1"},
    ),
    "former names are kept": (
        {"historiskeNavn": '[{"navn":"A AS","fraDato":"2001"},{"navn":"B \\"X\\" AS"}]'},
        {"previous_names": 'A AS\nB "X" AS'},
    ),
}

test_cleaning = case_test("no_entities", ENTITY, CASES)


def test_the_snapshot_date_decides_the_nace_revision(spark):
    rows = [ENTITY | {"naeringskode1_kode": "03.111"}]
    (before,) = staged(spark, "no_entities", rows, dt.date(2025, 8, 31))
    (after,) = staged(spark, "no_entities", rows, dt.date(2025, 9, 1))
    assert (before["nace_code"], before["nace_revision"]) == ("03.11", "2")
    assert (after["nace_code"], after["nace_revision"]) == ("03.11", "2.1")
