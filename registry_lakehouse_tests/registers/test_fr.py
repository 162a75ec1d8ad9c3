import datetime as dt

from registry_lakehouse_tests.registers.cases import case_test
from registry_lakehouse_tests.support.registers import french_owner, french_site, siren, siret

PERSON, OPTED_OUT, ORPHAN, MOVED, CEASED, MISFILED = 2, 3, 4, 5, 6, 7
OWNERS = [
    french_owner(1),
    french_owner(PERSON, categorieJuridiqueUniteLegale="1000"),
    french_owner(OPTED_OUT, statutDiffusionUniteLegale="P"),
    french_owner(MOVED, etatAdministratifUniteLegale="A", nicSiegeUniteLegale=siret(MOVED, 2)[9:]),
    french_owner(CEASED, etatAdministratifUniteLegale="C"),
    french_owner(MISFILED, categorieJuridiqueUniteLegale="47.11B"),
]
NO_EXACT_PLACE = {"address_line": None, "grid_x_cm": None, "grid_epsg": None}


def fields(**values):
    return {f"{name}Etablissement": value for name, value in values.items()}


def activity(code, scheme):
    return fields(activitePrincipale=code, nomenclatureActivitePrincipale=scheme)


HOME = fields(
    libelleVoie="DES LILAS",
    codePostal="29200",
    coordonneeLambertAbscisse="146632.98",
    coordonneeLambertOrdonnee="6836262.3",
)

CASES = {
    "name and form come from the legal unit": (
        {},
        {
            "grain": "site",
            "legal_entity_id": siren(1),
            "company_name": "SOCIETE 1",
            "legal_form": "private_limited",
            "is_natural_person": False,
        },
    ),
    "a person's site keeps its postcode and nothing more exact": (
        HOME | {"siret": siret(PERSON)},
        NO_EXACT_PLACE | {"is_natural_person": True, "company_name": None, "postal_code": "29200"},
    ),
    "a site without its legal unit is treated as a home": (
        HOME | {"siret": siret(ORPHAN)},
        NO_EXACT_PLACE | {"is_natural_person": None, "broken": {"missing_owner"}},
    ),
    "so is one whose legal unit has an unknown form": (
        HOME | {"siret": siret(MISFILED)},
        NO_EXACT_PLACE
        | {"is_natural_person": None, "company_name": None, "broken": {"unknown_legal_form"}},
    ),
    "a host's name is no address": (
        fields(complementAdresse="CHEZ MME EXEMPLE"),
        {"address_line": None},
    ),
    "the legal unit's opt-out hides its sites' streets": (
        HOME | {"siret": siret(OPTED_OUT)},
        NO_EXACT_PLACE | {"is_opted_out": True},
    ),
    "a company outlives its closed site": (
        {"siret": siret(MOVED)} | fields(etatAdministratif="F"),
        {"status": "closed", "legal_entity_status": "active"},
    ),
    "a company has ceased": ({"siret": siret(CEASED)}, {"legal_entity_status": "closed"}),
    "a company's status is not guessed from its site's": ({}, {"legal_entity_status": None}),
    "the site that the legal unit names is the head office": (
        {"siret": siret(MOVED, 2), "etablissementSiege": "false"},
        {"is_head_office": True},
    ),
    "and no other is": (
        {"siret": siret(MOVED, 1), "etablissementSiege": "true"},
        {"is_head_office": False},
    ),
    "the site's flag stands in where the legal unit names none": (
        {"etablissementSiege": "true"},
        {"is_head_office": True},
    ),
    "[ND] is no value, and the commune stays": (
        fields(statutDiffusion="P", codePostal="[ND]", libelleVoie="[ND]", codeCommune="2A004"),
        {"is_opted_out": True, "postal_code": None, "municipality_code": "2A004"},
    ),
    "1900 is an unknown date": (fields(dateCreation="1900-01-01"), {"registration_date": None}),
    "the year 8 is no date": (
        fields(dateCreation="0008-03-01"),
        {"registration_date": None, "broken": {"implausible_date"}},
    ),
    "a closed site closed when its last period began": (
        fields(etatAdministratif="F") | {"dateDebut": "2011-10-21"},
        {"status": "closed", "closure_date": dt.date(2011, 10, 21)},
    ),
    "an open site has no closure date": ({"dateDebut": "2011-10-21"}, {"closure_date": None}),
    "NAFRev2 is NACE Rev. 2": (
        activity("03.11Z", "NAFRev2"),
        {"nace_code": "03.11", "nace_revision": "2"},
    ),
    **{
        f"{spelling} is Rev. 2.1, under one name": (
            activity("62.10Y", spelling),
            {
                "activity_scheme": "NAF2025",
                "nace_code": "62.10",
                "nace_revision": "2.1",
                "nace_section": "K",
            },
        )
        for spelling in ("NAF2025", "NAF25", "NAFRev2.1", "NAFRev3")
    },
    "NAP only looks like NACE": (
        activity("64.22", "NAP"),
        {"activity_code": "64.22", "activity_scheme": "NAP", "nace_code": None},
    ),
    "00.00Z is unassigned": (activity("00.00Z", "NAFRev2"), {"activity_code": None}),
    "a new scheme is reported": (
        activity("03.11Z", "NAF2040"),
        {"nace_code": None, "broken": {"unknown_activity_scheme"}},
    ),
    "00 is a measured zero": (fields(trancheEffectifs="00"), {"employees_max": 0}),
    "NN is not": (fields(trancheEffectifs="NN"), {"employees_min": None}),
    "the top band is open": (
        fields(trancheEffectifs="53"),
        {"employees_min": 10000, "employees_max": None},
    ),
    "a new band is reported": (fields(trancheEffectifs="99"), {"broken": {"unknown_headcount"}}),
    "a street type is spelled out": (
        fields(numeroVoie="4", indiceRepetition="B", typeVoie="AV", libelleVoie="DU  PORT"),
        {"address_line": "4 B AVENUE DU PORT"},
    ),
    "mainland coordinates are Lambert-93": (
        HOME | fields(codeCommune="29019"),
        {"grid_x_cm": 14663298, "grid_y_cm": 683626230, "grid_epsg": 2154},
    ),
    "overseas coordinates are UTM": (HOME | fields(codeCommune="97411"), {"grid_epsg": 2975}),
    "a foreign address says so": (
        fields(libellePaysEtranger="SUISSE", libelleCommuneEtranger="GENEVE"),
        {"is_foreign_address": True, "address_country": "SUISSE", "city": "GENEVE"},
    ),
}

test_cleaning = case_test("fr_establishments", french_site(1), CASES, fr_legal_units=OWNERS)
