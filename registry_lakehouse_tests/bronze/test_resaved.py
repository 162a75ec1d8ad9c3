import csv
import re
import unicodedata

import pytest

from registry_lakehouse.errors import RefusedError
from registry_lakehouse_tests.bronze.decoding import as_csv, columns_of, decode

FR, GB, EE = "fr_establishments", "gb_companies", "ee_companies"
SITES = [
    {
        "siren": "000325175",
        "nic": f"0001{n}",
        "siret": f"0003251750001{n}",
        "trancheEffectifsEtablissement": "00",
        "codePostalEtablissement": "01000",
        "codeCommuneEtablissement": "2A004",
        "coordonneeLambertAbscisseEtablissement": "652345.6",
        "enseigne1Etablissement": "CAFÉ; L’ŒUF",
        "numeroVoieEtablissement": "2",
        "dateCreationEtablissement": "2015-03-28",
        "activitePrincipaleEtablissement": "01.10",
    }
    for n in (1, 2)
]
CLEAN = as_csv(FR, *SITES)
HEADER, *LINES = CLEAN.splitlines()


def sites(**changed):
    return as_csv(FR, *(site | changed for site in SITES), delimiter=";")


SAVED = {
    "semicolons": sites(),
    "tabs and quotes": as_csv(FR, *SITES, delimiter="\t", quoting=csv.QUOTE_ALL),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "empty rows": sites() + "\n;;;;\n" + ";" * 53 + "\n",
    "titles": 'sep=;\n"Sirene; siret\n\n' + sites(),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing separator in rows": f"{HEADER}\n{LINES[0]},\n{LINES[1]},\n",
    "trailing separator in header": f"{HEADER},\n{LINES[0]}\n{LINES[1]}\n",
    "row names": f'"",{HEADER}\n"1",{LINES[0]}\n"2",{LINES[1]}\n',
    "header case": CLEAN.replace(HEADER, HEADER.upper()),
    "NA": sites(dateDebut="NA", anneeEffectifsEtablissement="NA", enseigne2Etablissement="NA"),
    "lost zeros": as_csv(FR, *({k: v.lstrip("0") or "0" for k, v in s.items()} for s in SITES)),
    "floats": sites(codePostalEtablissement="1000.0", numeroVoieEtablissement="2.0"),
    "every digit with an exponent": sites(siren="3,25175E+05", codePostalEtablissement="1.000E+03"),
    "a code as a number": sites(activitePrincipaleEtablissement="1,1"),
    "day first": sites(dateCreationEtablissement="28/3/2015 00:00"),
    "year first": sites(dateCreationEtablissement="2015/3/28"),
    "an empty column as NA": sites(enseigne2Etablissement="NA"),
    "snake case": CLEAN.replace(HEADER, re.sub("([A-Z])", r"_\1", HEADER).lower()),
    "a byte-order mark spelled out": f"X.U.FEFF.{CLEAN}",
    "spaces after separators": CLEAN.replace(",", ", "),
    "opened as Windows-1252": CLEAN.encode("utf-8-sig").decode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "decimal comma": sites(coordonneeLambertAbscisseEtablissement="652345,6"),
}


@pytest.fixture(scope="module")
def clean_rows():
    return decode(FR, CLEAN).rows


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_file_gives_the_rows_of_the_clean_one(clean_rows, how):
    assert decode(FR, SAVED[how]).rows == clean_rows


def test_a_clean_file_is_left_alone_and_draws_no_note():
    result = decode(FR, CLEAN)
    assert {name: result.rows[0][name] for name in SITES[0]} == SITES[0]
    assert result.notes == ""


def test_a_company_may_be_called_na():
    rows = [{"CompanyName": name, "DissolutionDate": "NA"} for name in ("NA", "B LTD")]
    result = decode(GB, as_csv(GB, *rows))
    assert (result["CompanyName"], result["DissolutionDate"]) == (["NA", "B LTD"], [None, None])


def test_a_value_in_a_nameless_column_shows_a_shifted_record():
    result = decode(FR, f"{HEADER},\n{LINES[0]},\n{LINES[1]},x\n")
    assert result.counts == (1, 1, 0)


def test_the_round_ids_that_r_writes_with_an_exponent_are_exact():
    others = [str(number) for number in range(1, 20)]
    rows = ({"company_num": n} for n in ["1e+05", "3e+05", "1.23e+05", "2E+05", *others])
    found = decode("ie_companies", as_csv("ie_companies", *rows))["company_num"]
    assert found == ["100000", "300000", "1.23e+05", "2E+05", *others]


def test_a_few_rounded_ids_do_not_block_the_file_but_are_named():
    result = decode(FR, as_csv(FR, *SITES * 10, {"siret": "3.56E+13"}))
    assert "a few numbers rounded to a form such as 3.56E+13 in siret" in result.notes


def test_one_odd_date_among_iso_dates_is_not_taken_for_the_files_form():
    dates = ["2015-03-28", "2015-03-29", "28/03/2015", "03/28/2015", *["2016-01-01"] * 9]
    assert decode(FR, as_csv(FR, *({"dateDebut": date} for date in dates)))["dateDebut"] == dates


def test_a_single_na_is_a_gap_where_readr_left_nothing_empty():
    full = dict.fromkeys(columns_of(GB), "x") | {"IncorporationDate": "2015-03-28"}
    rows = [full | {"DissolutionDate": "NA"}] * 300
    rows += [rows[0] | {"CompanyName": "NA", "RegAddress.PostTown": "NA"}]
    last = decode(GB, as_csv(GB, *rows)).rows[-1]
    assert (last["CompanyName"], last["RegAddress_PostTown"]) == ("NA", None)


@pytest.mark.parametrize(
    ("source", "column", "values", "cause"),
    [
        (GB, "IncorporationDate", ["3/28/2015", "4/13/2015", *["1/2/2015"] * 20], "month first"),
        (GB, "IncorporationDate", ["3/28/2015", "1/2/2015"], "month first"),
        (FR, "dateDebut", ["3/28/2015", "1/2/2015"], "month first"),
        (FR, "dateDebut", ["3/28/2015", "28/3/2015", "29/3/2015"], "not yyyy-MM-dd"),
        (FR, "coordonneeLambertAbscisseEtablissement", ["416,535.61", "416.535,6"], "thousands"),
        (GB, "IncorporationDate", ["28/03/15", "01/02/15"], "two-digit years"),
        (GB, "IncorporationDate", ["42091", "42092"], "day numbers"),
        (GB, "IncorporationDate", ["28 Mar 2015", "March 28, 2015"], "month as a word"),
        (EE, "ettevotja_esmakande_kpv", ["05/06/2023", "01/02/2020"], "not dd.MM.yyyy"),
        (FR, "dateDebut", ["05/06/2023", "01/02/2020"], "not yyyy-MM-dd"),
        (FR, "siret", ["3.56E+13", "3,25175E+10"], r"3\.56E\+13"),
        (FR, "siret", ["3.56e+13", "5.52e+13"], r"3\.56E\+13"),
        (FR, "siren", ["325,175", "356 000 000"], "thousands separators"),
    ],
)
def test_ambiguous_or_destroyed_values_are_refused_with_the_cause(source, column, values, cause):
    with pytest.raises(RefusedError, match=f"{cause}.* in {column}"):
        decode(source, as_csv(source, *({column: value} for value in values)))


def test_iso_dates_short_dates_and_one_odd_value_are_left_to_silver():
    dates = ["2015-03-28", "2015-03-28 00:00:00", "1/2/2015", "28/03/2015", "03/28/2015", "1/2/15"]
    result = decode(GB, as_csv(GB, *({"IncorporationDate": date} for date in dates)))
    assert result["IncorporationDate"] == dates
