import hmac
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stdnum.es import cif

from registry_lakehouse.bronze.privacy import masked
from registry_lakehouse.contracts import Contract, Privacy
from registry_lakehouse_tests.bronze.decoding import as_csv, as_parquet, columns_of, decode

EE, UNITS, ES = "ee_companies", "fr_legal_units", "es_navarra"
SITE = {
    "dnici": "B31990013",
    "nombre": "N",
    "callet": "DE ESPAÑA",
    "portalt": "5",
    "codpost": "31001",
}


def navarra(*changes, key=b"key"):
    return decode(ES, as_csv(ES, *(SITE | change for change in changes)), key)


@pytest.mark.parametrize(
    "form",
    [
        "Füüsilisest isikust ettevõtja",
        " FÜÜSILISEST ISIKUST ETTEVÕTJA ",
        "FÃ¼Ã¼silisest isikust ettevÃµtja",
        "",
        "NA",
        "FIE",
        "Osaühingu omanik",
    ],
)
def test_a_person_or_an_unknown_keeps_no_name_and_no_added_column(form):
    rows = [{"nimi": "N", "ettevotja_oiguslik_vorm": f, "uus": "x"} for f in (form, "Osaühing")]
    result = decode(EE, as_csv(EE, *rows, columns=[*columns_of(EE), "uus"]))
    assert (result["nimi"], result["uus"]) == ([None, "N"], [None, "x"])


@pytest.mark.parametrize("category", ["1000", "1500", "0042", "2019", "47.11B", "2015-03-02"])
def test_a_short_prefix_takes_no_other_value_for_an_entitys_form(category):
    forms = (category, "5710")
    rows = [{"denominationUniteLegale": "N", "categorieJuridiqueUniteLegale": f} for f in forms]
    assert decode(UNITS, as_csv(UNITS, *rows))["denominationUniteLegale"] == [None, "N"]


def test_a_column_that_is_not_the_form_lists_its_entities(contracts):
    privacy = Privacy(person_column="human", entity_values=("no",), masked=("name",))
    rows = pa.table({"human": ["No", "yes", "maybe", None], "name": ["N"] * 4})
    contract = contracts[EE].model_copy(update={"privacy": privacy})
    assert masked(rows, contract, (), b"")["name"].to_pylist() == ["N", None, None, None]

    with pytest.raises(ValueError, match="or every row would be masked"):
        Contract(**contracts[EE].model_dump() | {"codes": {}})


TRADER = {
    "nimi": "SECRET NAME",
    "ariregistri_kood": "10000018",
    "ettevotja_oiguslik_vorm": "Füüsilisest isikust ettevõtja",
    "ettevotja_staatus": "R",
    "ettevotja_staatus_tekstina": "Registrisse kantud",
    "ettevotja_esmakande_kpv": "17.11.2014",
    "asukoht_ettevotja_aadressis": "SECRET tn 1",
    "asukoha_ehak_kood": "8151",
    "asukoha_ehak_tekstina": "Tartu linn",
}


@pytest.mark.parametrize(("start", "by"), [(0, 1), (0, 2), (0, 3), (2, 1), (4, 1), (8, 2)])
def test_a_persons_shifted_row_only_points_to_landing(start, by):
    values = [TRADER.get(name, "") for name in columns_of(EE)]
    shifted = dict(zip(columns_of(EE), values[:start] + [""] * by + values[start:], strict=False))
    result = decode(EE, as_csv(EE, TRADER, shifted))

    assert "SECRET" not in str(result.rows)
    assert result.counts == (1, 1, 0)
    assert result["ariregistri_kood"] == ["10000018", "10000018" if start else None]
    assert result["_corrupt_record"][1].startswith("values in the wrong columns in landing/")


def test_a_masked_name_does_not_survive_in_a_parquet_dictionary():
    parquet = as_parquet(
        UNITS,
        categorieJuridiqueUniteLegale=[1000, 5710] * 50,
        denominationUniteLegale=["SECRET", "SOCIETE"] * 50,
    )
    part = pa.BufferReader(decode(UNITS, {"a.parquet": parquet}).files[0])
    names = pq.read_table(part, read_dictionary=["denominationUniteLegale"])
    assert names["denominationUniteLegale"].chunk(0).dictionary.to_pylist() == ["SOCIETE"]


def test_a_corrupt_record_of_a_source_with_persons_only_points_to_landing():
    assert decode(EE, as_csv(EE) + "SECRET;12345678;x\n")["_corrupt_record"] == [
        "3 fields instead of 17 at line 2 of landing/ee_companies/ingest_date=2026-01-05/a.csv"
    ]


def test_every_spelling_of_a_dni_gives_one_keyed_pseudonym_and_no_name_or_street():
    result = navarra(*({"dnici": dni} for dni in ["000000023", "00000023T", "23", "23.0", "23-t"]))
    pseudonym = "X" + hmac.new(b"key", b"23", "sha256").hexdigest()[:20].upper()
    assert set(result["dnici"]) == {pseudonym}
    assert len(set(result["site_key"])) == 1
    assert re.fullmatch(pseudonym + "-[0-9a-f]{12}", result["site_key"][0])
    assert {*result["nombre"], *result["callet"], *result["portalt"]} == {None}


def test_only_a_persons_site_hash_depends_on_the_key():
    one, other = (navarra({}, {"dnici": "X0000023T"}, key=key)["site_key"] for key in (b"a", b"b"))
    assert one[0] == other[0]
    assert one[1][-12:] != other[1][-12:]


def test_an_entity_with_a_wrong_check_digit_keeps_its_id_for_silver_but_not_its_name():
    ids = [f"B{number}{check}" for number in (3199001, 9876543) for check in "0123456789JABCDEFGHI"]
    result = navarra(*({"dnici": tax_id} for tax_id in ids))
    assert result["dnici"] == ids
    assert result["nombre"] == ["N" if cif.is_valid(tax_id) else None for tax_id in ids]


def test_a_row_without_a_tax_id_has_no_key_and_no_name():
    row = navarra({"dnici": " "}).rows[0]
    assert (row["dnici"], row["site_key"], row["nombre"]) == (None, None, None)


def test_a_site_key_survives_respelling_and_mojibake_is_repaired():
    result = navarra(
        {"callet": "DE ESPAÃ\x91A", "restot": "1Âº A"},
        {"callet": " de  espana", "portalt": "5.0", "codpost": "31001.0", "dnici": "b31990013"},
    )
    assert set(result["site_key"]) == set(navarra({})["site_key"])
    assert (result["callet"][0], result["restot"][0]) == ("DE ESPAÑA", "1º A")
    assert len(set(navarra({"portalt": "0.0"}, {"portalt": ""})["site_key"])) == 1


def test_site_keys_tell_postcodes_numbers_and_a_streets_digits_apart():
    streets = [{"callet": name} for name in ("N-121 KM 15", "N-121 KM 1,5", "N-240 KM 15")]
    keys = navarra({}, {"portalt": "50"}, {"codpost": "31002"}, *streets)["site_key"]
    assert len(set(keys)) == 6
