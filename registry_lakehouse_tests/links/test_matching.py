"""What links and what does not, from a few rows of silver."""

import pyarrow as pa
import pytest
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.links import candidates
from registry_lakehouse.links.names import NameRules
from registry_lakehouse.links.pairs import MOST_NAMESAKES
from registry_lakehouse.links.stage import find_links
from registry_lakehouse.silver.tables import company_table
from registry_lakehouse_tests.support.registers import siren, siret

pytestmark = pytest.mark.xdist_group("matching")

CONTRACTS = load_contracts()
REGISTERS = [CONTRACTS.register(country) for country in CONTRACTS.countries]
NAMES = NameRules.of(REGISTERS)
QUAY = {"address_line": "1 HARBOUR QUAY", "postal_code": "AB11 5AA"}


def unit(country, number, name, **fields):
    ids = {"country_code": country, "business_id": number, "legal_entity_id": number}
    usual = {"is_natural_person": False, "legal_form": "private_limited", "status": "active"}
    return ids | usual | {"company_name": name} | fields


def site(owner, number, name, **fields):
    return unit("FR", siret(owner, number), name, legal_entity_id=siren(owner), **fields)


def branch(case, name, **fields):
    return unit("NO", case, name, **{"legal_form": "branch"} | fields)


def giving(country, number):
    return {"home_country": country, "home_register_id": number}


def at(street, city, country="GB"):
    return {"is_foreign_address": True, "address_country": country} | {
        "address_line": street,
        "city": city,
    }


ROWS = [
    unit("GB", "00000001", "NORTH SEA DIVING LIMITED", **QUAY),
    branch("short number", "NORTH SEA DIVING LTD", **giving("GB", "1")),
    branch("renamed", "NORDSJØDYKK", **giving("GB", "0000 0001")),
    branch("junk number", "NORTH SEA DIVING LTD", **giving("GB", "not known")),
    branch("another number", "NORTH SEA DIVING LTD", **giving("GB", "999")),
    branch("number of another country", "SOMETHING ELSE", **giving("IE", "1")),
    branch("postcode", "North-Sea Diving", **at("Unit 4", "GB-AB115AA ABERDEEN")),
    branch("form", "NORTH SEA DIVING LTD. NORSK AVDELING"),
    branch("name alone", "NORTH SEA DIVING"),
    branch("another address", "NORTH SEA DIVING LTD", **at("9 High Street", "LEEDS LS1 1AA")),
    branch("another country", "NORTH SEA DIVING LTD", home_country="CY"),
    branch("address elsewhere", "NORTH SEA DIVING LTD", **at("1 Harbour Quay", "MALMÖ", "SE")),
    branch("no branch", "NORTH SEA DIVING LTD", legal_form="private_limited"),
    branch("may be a person", "NORTH SEA DIVING", is_natural_person=None, **giving("GB", "1")),
    site(1, 1, "SARL PÊCHE & MARÉE", is_head_office=False, postal_code="29900"),
    site(1, 2, "SARL PÊCHE & MARÉE", is_head_office=True, postal_code="75001"),
    branch(
        "VAT number", "PECHE", **giving("FR", f"FR{(12 + 3 * int(siren(1))) % 97:02}{siren(1)}")
    ),
    branch("site's number", "PECHE", **giving("FR", siret(1, 1))),
    branch("second site", "Peche and Maree", **at("Quai Est", "FR-29900 CONCARNEAU", "FR")),
    site(2, 1, None, is_natural_person=True, legal_form="sole_trader"),
    branch("person", "ANYONE", **giving("FR", siren(2))),
    site(3, 1, "LES TILLEULS", postal_code="69001"),
    site(4, 1, "LES TILLEULS", postal_code="33000"),
    branch("common name", "LES TILLEULS SARL", home_country="FR"),
    branch("common name, address", "LES TILLEULS", **at("Rue Haute", "33000 BORDEAUX", "FR")),
    *(site(10 + n, 1, "LE MOULIN", postal_code=f"440{n:02}") for n in range(MOST_NAMESAKES + 1)),
    branch("very common name", "LE MOULIN", home_country="FR", **at("Rue", "44001 NANTES", "FR")),
    unit("GB", "00000002", "TWIN PEAKS LTD"),
    unit("IE", "2", "TWIN PEAKS LIMITED"),
    branch("two countries", "TWIN PEAKS LTD"),
    unit("GB", "00000003", "NOVA LTD"),
    branch("short name", "NOVA LTD"),
    unit("GB", "FC000004", "OCEAN CABLES LTD", legal_form="branch"),
    branch("sister branch", "OCEAN CABLES LTD"),
    unit("IE", "5", "PHOENIX WORKS LIMITED", status="closed"),
    unit("IE", "6", "PHOENIX WORKS LIMITED"),
    branch("live namesake", "PHOENIX WORKS LIMITED", home_country="IE"),
    unit("EE", "10000001", "Üks OÜ", vat_number="EE100931558"),
    unit("EE", "10000002", "Kaks OÜ", vat_number="EE100931558"),
    branch("VAT group", "KOLM", **giving("EE", "EE100931558")),
    unit("ES", "B31765431-0", "VIÑAS DEL ARGA, S.L.", legal_entity_id="B31765431"),
    branch("Spanish form", "VINAS DEL ARGA SL"),
]


@pytest.fixture(scope="module")
def links(spark):
    schema = to_arrow_schema(spark.createDataFrame([], company_table([]).ddl).schema)
    companies = spark.createDataFrame(pa.Table.from_pylist(ROWS, schema))
    others = [register for register in REGISTERS if register.country != "NO"]
    found = candidates.branches(companies.where("country_code = 'NO'"), others, NAMES).toArrow()
    given = [(row["home_country_code"], row["given_number"]) for row in found.to_pylist()]
    rows = find_links(spark.createDataFrame(found), given, companies, others, NAMES)
    return {row["legal_entity_id"]: row for row in rows.toArrow().to_pylist()}


def told(links, method):
    return {
        case: (row["home_business_id"], row["score"], row["evidence"])
        for case, row in links.items()
        if row["method"] == method
    }


def test_a_home_number_links_however_it_is_written(links):
    numbered = "home_number,branch_form,home_country"
    assert told(links, "exact") == {
        "short number": ("00000001", 1, "home_number,name,branch_form,home_country,legal_form"),
        "renamed": ("00000001", 1, numbered),
        "VAT number": (siret(1, 2), 1, numbered),
        "site's number": (siret(1, 1), 1, numbered),
    }


def test_a_name_links_only_with_enough_other_evidence_and_one_clear_home(links):
    by_address = "name,branch_form,address_country,address"
    assert told(links, "likely") == {
        "junk number": ("00000001", 0.85, "name,branch_form,home_country,legal_form"),
        "postcode": ("00000001", 0.85, by_address),
        "form": ("00000001", 0.6, "name,branch_form,legal_form"),
        "second site": (siret(1, 2), 0.85, by_address),
        "common name, address": (siret(4), 0.75, f"{by_address},common_name"),
        "live namesake": ("6", 0.75, "name,branch_form,home_country,legal_form,common_name"),
        "Spanish form": ("B31765431-0", 0.6, "name,branch_form,legal_form"),
    }


def test_the_filter_on_first_words_loses_no_name(spark):
    keys = {
        "The Blue Boat Co. Ltd": "blue boat co",
        "A.B.C. TRADING P.L.C.": "abc trading",
        "BLÅ SJØ & ÆRFUGL AS": "bla sjo aerfugl",
        'OÜ "Šokolaad"': "sokolaad",
        "AS Grindeks Eesti filiaal": "grindeks",
        "@HOME LIMITED (UK BRANCH)": "home",
        "O’NEILL AND SONS DESIGNATED ACTIVITY COMPANY": "oneill sons",
        "SOCIEDAD LIMITADA EL ROBLE": "el roble",
        "Ромашка OÜ": "ромашка",
        "LIMITED": "limited",
        "4U2 LTD": "4u2",
    }
    rows = NAMES.with_key(spark.createDataFrame(pa.table({"company_name": list(keys)})))
    passes = F.array_contains(NAMES.blocks("name_key"), NAMES.block("company_name"))

    found = rows.where(passes).toArrow().to_pylist()

    assert {row["company_name"]: row["name_key"] for row in found} == keys
