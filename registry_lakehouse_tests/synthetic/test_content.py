"""The demo's data, read back and checked against outside oracles and the planted structure."""

import re
from collections import Counter
from datetime import date
from functools import cache

import numpy as np
import pyarrow.parquet as pq
import pytest
from pyproj import Transformer
from stdnum.ee import kmkr, registrikood
from stdnum.es import cif
from stdnum.fr import siret
from stdnum.no import orgnr

from registry_lakehouse.synthetic import generate, planted
from registry_lakehouse.synthetic.activities import ACTIVITIES
from registry_lakehouse.synthetic.planted import PERSON_MARKER
from registry_lakehouse.synthetic.population import DEMO_SCALE
from registry_lakehouse.synthetic.writers import synthetic_modules
from registry_lakehouse_tests.synthetic.reading import content, records

FRENCH_COLUMNS = re.compile(
    "sire[nt]|statut|date(Creation|Debut)|(numero|libelle)Voie[E]|code(Postal|Commune)E|coordonnee"
    "|etatAdmin|activitePrincipaleE|nomenclature|nomUnite|denominationUnite|categorieJuridique"
    "|nicSiege"
)


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return generate(folder, scale=DEMO_SCALE, months=2, seed=7, last_month=date(2026, 7, 1))


@pytest.fixture(scope="module")
def paths(releases):
    return lambda source, month=0: [r for r in releases if r.source == source][month].files


@pytest.fixture(scope="module")
def rows(paths, contracts):
    @cache
    def read(source, month=0):
        if not source.startswith("fr_"):
            return [
                row for path in paths(source, month) for row in records(path, contracts[source])
            ]
        table = pq.read_table(paths(source, month)[0])
        table = table.select(list(filter(FRENCH_COLUMNS.match, table.column_names)))
        short = [re.sub("Etablissement|UniteLegale", "", name) for name in table.column_names]
        return table.rename_columns(short).to_pylist()

    return read


@pytest.mark.parametrize(
    ("source", "column", "oracle"),
    [
        ("fr_establishments", "siret", siret),
        ("no_entities", "organisasjonsnummer", orgnr),
        ("no_workplaces", "organisasjonsnummer", orgnr),
        ("ee_companies", "ariregistri_kood", registrikood),
        ("es_navarra", "dnici", cif),
    ],
)
def test_a_few_check_digits_are_wrong_and_the_rest_right(rows, source, column, oracle):
    ids = [row[column] for row in rows(source) if PERSON_MARKER not in row.get("nombre", "")]
    wrong = sum(not oracle.is_valid(number) for number in ids[:15_000])
    assert 0 < wrong < len(ids[:15_000]) * 0.002


@pytest.mark.parametrize("month", [0, 1])
def test_side_files_follow_their_registers_units(rows, month):
    companies = {row["ariregistri_kood"] for row in rows("ee_companies", month)}
    described = {str(row["ariregistri_kood"]) for row in rows("ee_activities", month)}
    assert len(described) == len(companies)
    assert set(filter(registrikood.is_valid, companies)) <= described
    assert max(len(str(row)) for row in rows("ee_activities", month)) < 1000

    entities = {row["organisasjonsnummer"]: row for row in rows("no_entities", month)}
    workplaces = {row["organisasjonsnummer"]: row for row in rows("no_workplaces", month)}
    assert len(workplaces) == len(rows("no_workplaces", month))
    assert len(workplaces) / len(entities) == pytest.approx(0.72, abs=0.05)
    assert entities.keys().isdisjoint(workplaces)
    for row in workplaces.values():
        owner = entities[row["overordnetEnhet"]]
        assert (PERSON_MARKER in row["navn"]) == (PERSON_MARKER in owner["navn"])
        assert row.get("antallAnsatte", 0) <= owner.get("antallAnsatte", 0)


def test_estonian_vat_numbers_are_valid(rows):
    assert {kmkr.is_valid(r["kmkr_nr"]) for r in rows("ee_companies") if r["kmkr_nr"]} == {True}


def test_french_sites_are_sorted_with_la_poste_and_a_few_missing_owners(rows):
    sirets = [row["siret"] for row in rows("fr_establishments")]
    orphans = {number[:9] for number in sirets} - {row["siren"] for row in rows("fr_legal_units")}

    assert sirets == sorted(set(sirets))
    assert len(sirets) == pytest.approx(44_300_000 * DEMO_SCALE, rel=0.01)
    assert "35600000009075" in sirets
    assert 0 < len(orphans) < len(sirets) * 0.002


def test_a_french_company_lives_while_any_site_does_even_with_a_closed_head_office(rows):
    sites = {row["siret"]: row["etatAdministratif"] for row in rows("fr_establishments")}
    with_open_site = {number[:9] for number, state in sites.items() if state == "A"}
    units = rows("fr_legal_units")
    live = [unit for unit in units if unit["etatAdministratif"] == "A"]

    assert {unit["etatAdministratif"] for unit in units if unit["siren"] in with_open_site} == {"A"}
    assert {sites.get(unit["siren"] + unit["nicSiege"]) for unit in live} >= {"A", "F"}


def test_french_coordinates_lie_near_their_postcode_in_every_grid(rows):
    grids = {"971": 5490, "972": 5490, "973": 2972, "974": 2975, "975": 4467, "976": 4471}
    grids |= {"977": 5490, "978": 5490}
    gazetteer = {
        (row["postal_code"], row["admin2_code"]): (float(row["longitude"]), float(row["latitude"]))
        for row in reversed(rows("geonames_postal"))
    }
    by_grid = {}
    for site in rows("fr_establishments"):
        if site["coordonneeLambertAbscisse"] not in (None, "[ND]"):
            commune = site["codeCommune"]
            place = gazetteer[site["codePostal"], commune[: 3 if commune[:3] in grids else 2]]
            point = (
                float(site["coordonneeLambertAbscisse"]),
                float(site["coordonneeLambertOrdonnee"]),
            )
            by_grid.setdefault(grids.get(commune[:3], 2154), []).append((*place, *point))

    assert set(by_grid) == {2154, *grids.values()}
    for grid, points in by_grid.items():
        longitude, latitude, x, y = np.array(points).T
        true_x, true_y = Transformer.from_crs(4326, grid, always_xy=True).transform(
            longitude, latitude
        )
        assert np.quantile(np.hypot(x - true_x, y - true_y), 0.99) < 1000


def test_municipality_codes_are_the_gazetteers(rows):
    def known(column, *countries):
        return {r[column] for r in rows("geonames_postal") if r["country_code"] in countries}

    offices = [row.get("forretningsadresse", {}) for row in rows("no_entities")]
    assert {o.get("kommunenummer") for o in offices} - known("admin2_code", "NO", "SJ") == {None}
    assert {r["asukoha_ehak_kood"] for r in rows("ee_companies")} - known("admin3_code", "EE") == {
        ""
    }
    navarra = {f"31{r['cod_cmun']}" for r in rows("es_navarra") if r["anio"] in ("2018", "2020")}
    assert navarra - known("admin3_code", "ES") == {"31"}


def test_people_and_only_people_carry_the_marker(rows):
    owners = {row["siren"]: row["categorieJuridique"] == 1000 for row in rows("fr_legal_units")}
    texts = [(owners[r["siren"]], r["nom"] or r["denomination"]) for r in rows("fr_legal_units")]
    texts += [
        (owners[r["siren"]], r["libelleVoie"])
        for r in rows("fr_establishments")
        if r["siren"] in owners
    ]
    for row in rows("no_entities"):
        is_person = row["organisasjonsform"]["kode"] in ("ENK", "KBO")
        address = row.get("forretningsadresse") or row["postadresse"]
        texts += [(is_person, text) for text in (row["navn"], *address["adresse"])]
    for row in rows("ee_companies"):
        is_person = row["ettevotja_oiguslik_vorm"] == "Füüsilisest isikust ettevõtja"
        texts += [(is_person, row["nimi"]), (is_person, row["asukoht_ettevotja_aadressis"])]
    for row in rows("es_navarra"):
        texts += [(row["dnici"][0] in "0X", row[column]) for column in ("nombre", "callet")]

    seen = {(is_person, PERSON_MARKER in text) for is_person, text in texts if text != "[ND]"}
    assert seen == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("country", "source", "is_active", "address"),
    [
        (
            "FR",
            "fr_establishments",
            lambda r: r["etatAdministratif"] == "A",
            lambda r: f"{r['numeroVoie']} {r['libelleVoie']}",
        ),
        (
            "GB",
            "gb_companies",
            lambda r: r["CompanyStatus"] == "Active",
            lambda r: r["RegAddress.AddressLine1"],
        ),
        (
            "IE",
            "ie_companies",
            lambda r: r["company_status"] == "Normal ",
            lambda r: r["company_address_1"],
        ),
        (
            "NO",
            "no_entities",
            lambda r: not r["konkurs"],
            lambda r: str(r.get("forretningsadresse")),
        ),
        (
            "EE",
            "ee_companies",
            lambda r: r["ettevotja_staatus"] == "R",
            lambda r: r["asukoht_ettevotja_aadressis"],
        ),
    ],
)
def test_each_agent_hosts_fifty_active_companies(rows, country, source, is_active, address):
    addresses = [address(row).upper() for row in rows(source) if is_active(row)]
    for _, number, street in synthetic_modules()[country].PROFILE.agents:
        assert sum(street.upper() in line and str(number) in line for line in addresses) >= 50


def test_fishing_gathers_in_the_fishing_towns_and_the_rest_follows_population(rows):
    companies, ports = rows("gb_companies"), synthetic_modules()["GB"].PROFILE.fishing_towns
    fishing = Counter(
        r["RegAddress.PostTown"] for r in companies if r["SICCode.SicText_1"][:2] == "03"
    )

    assert {town.title() for town, _ in fishing.most_common(3)} == set(ports)
    assert Counter(r["RegAddress.PostTown"] for r in companies).most_common(1)[0][0] == "LONDON"


@pytest.mark.parametrize(("code", "section"), [("5610.0", "I"), ("6820.0", "M")])
def test_cohorts_die_at_their_sections_rate(rows, code, section):
    companies = [
        r
        for r in rows("ie_companies")
        if r["nace_v2_code"] == code and r["company_reg_date"] > "1800"
    ]
    years = (
        sum(
            (
                date.fromisoformat(r["company_status_date"] or "2026-06-01")
                - date.fromisoformat(r["company_reg_date"])
            ).days
            for r in companies
        )
        / 365
    )
    deaths = sum(bool(r["company_status_date"]) for r in companies)
    assert deaths / years == pytest.approx(
        planted.SECTION_RISK[section].yearly_closure_rate, rel=0.25
    )


def test_activities_cover_every_section():
    assert {activity.section for activity in ACTIVITIES} == set("ABCDEFGHIJKLMNOPQRSTUV")


def test_about_two_percent_change_in_a_month_and_in_every_way(rows):
    june, july = ({r["CompanyNumber"]: r for r in rows("gb_companies", month)} for month in (0, 1))
    changes = {"new": july.keys() - june.keys(), "left": june.keys() - july.keys()}
    for column in ("CompanyName", "RegAddress.AddressLine1", "CompanyStatus", "SICCode.SicText_1"):
        changes[column] = {
            n for n in june.keys() & july.keys() if june[n][column] != july[n][column]
        }

    assert all(changes.values())
    assert 0.015 < len(set().union(*changes.values())) / len(june) < 0.025


def test_french_rows_are_rewritten_far_more_often_than_they_change(paths):
    def changed(*stems):
        columns = ["siret", *(f"{stem}Etablissement" for stem in stems)]
        june, july = (
            pq.read_table(paths("fr_establishments", m)[0], columns=columns) for m in (0, 1)
        )
        return july.join(june, columns, join_type="left anti").num_rows / june.num_rows

    assert 0.01 < changed("etatAdministratif", "libelleVoie", "activitePrincipale") < 0.025
    assert changed("dateDernierTraitement") > 0.3


def test_estonian_names_are_sorted(rows):
    names = [r["nimi"].split()[:2] for r in rows("ee_companies") if PERSON_MARKER not in r["nimi"]]
    assert names == sorted(names)


@pytest.mark.parametrize(
    ("source", "quirks"),
    [
        (
            "gb_companies",
            ["CompanyName, CompanyNumber,", '"\n\n"', "\n L", ' "UK ', ' ""UK"" ', "A\\B"],
        ),
        (
            "ie_companies",
            [
                ",Normal ,",
                ",150.0,",
                ",1753-01-01,",
                "*NO ADDRESS DETAILS*",
                '"CO. CORK,CORK"',
                ",D6W",
            ],
        ),
        (
            "no_entities",
            [
                '"navn" : "@',
                '"KBO"',
                '"NUF"',
                '"c/o ',
                '"epostadresse"',
                '"landkode" : "GB"',
                "5000000000",
            ],
        ),
        (
            "ee_companies",
            ["\ufeffnimi;", "link\r\n", '""Ü; Õ""', "linnaosa, Tallinn, Harju maakond"],
        ),
        ("es_navarra", [",111.0,", "1Âº A", "-PBJ-", "Pamplona / Iruña", ",28001,", "N-121 KM "]),
    ],
)
def test_files_have_their_publishers_quirks(paths, source, quirks):
    text = content(paths(source)[0]).decode()
    assert [quirk for quirk in quirks if quirk not in text] == []
