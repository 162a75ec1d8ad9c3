import datetime as dt
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from upath import UPath

from registry_lakehouse.bronze import files, limits, parts
from registry_lakehouse.bronze.columns import data_columns
from registry_lakehouse.errors import RefusedError
from registry_lakehouse.ingest import limits as ingest_limits
from registry_lakehouse_tests.bronze.decoding import as_csv, as_parquet, as_zip, decode, fixture_of

GB, FR, NO = "gb_companies", "fr_establishments", "no_entities"
NOT_UTF8 = pa.array([b"\xff"]).view(pa.string())
PLACE = 'ES\t31001\t"El" Casco\tNavarra\tNC\tNavarra\tNA\t\t\t42.8\t-1.6\t4\n'


def companies(*numbers):
    return as_csv(
        GB, *({"CompanyName": f"CAFÉ {n} LTD", "CompanyNumber": f"{n:08}"} for n in numbers)
    )


def entity(number, **more):
    return {
        "organisasjonsnummer": number,
        "navn": "A AS",
        "organisasjonsform": {"kode": "AS"},
    } | more


def ndjson(*records):
    return gzip.compress("".join(json.dumps(record) + "\n" for record in records).encode())


def repeating(value, rows):
    """A small Parquet file that is huge as text."""
    indices = pa.repeat(pa.scalar(0 if value else None, pa.int32()), rows)
    return as_parquet(FR, nic=pa.DictionaryArray.from_arrays(indices, [value or ""]))


def test_parquet_of_nothing_but_empty_values_counts_as_the_text_that_it_stands_for(monkeypatch):
    monkeypatch.setattr(ingest_limits, "ANY_RATIO_BYTES", 0)
    monkeypatch.setattr(ingest_limits, "EXPANSION_RATIO", 20)
    with pytest.raises(RefusedError, match="20 times its size"):
        decode(FR, {"a.parquet": repeating(None, 20_000)})


def test_parts_hold_text_then_lineage_and_no_statistics_on_data(contracts):
    metadata = pq.read_metadata(pa.BufferReader(decode(GB, companies(1)).files[0]))
    assert metadata.schema.to_arrow_schema() == pa.schema(
        dict.fromkeys([*data_columns(contracts[GB]), "_source_file"], pa.string())
        | {"_record_number": pa.int64(), "_corrupt_record": pa.string(), "_record_hash": pa.int64()}
    )
    chunks = [metadata.row_group(0).column(at) for at in range(metadata.num_columns)]
    assert [chunk.path_in_schema for chunk in chunks if chunk.is_stats_set] == ["_record_number"]


def test_records_are_numbered_across_files_and_packaging_is_ignored():
    packaging = {"readme.txt": "Hello", "__MACOSX/._a.csv": "\0", "docs/": "", "guide.pdf": "%PDF"}
    result = decode(
        GB,
        {
            "1.zip": as_zip({**packaging, "a.csv": companies(1, 2)}),
            "2.csv.gz": gzip.compress(companies(3).encode()),
        },
        root=UPath("memory://numbered"),
    )
    assert result["CompanyNumber"] == ["00000001", "00000002", "00000003"]
    assert result["_source_file"] == ["1.zip/a.csv", "1.zip/a.csv", "2.csv.gz"]
    assert result["_record_number"] == [1, 2, 3]
    assert result.progress == [2, 3]


def test_a_long_file_is_cut_into_parts_without_losing_a_row(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 2_001)
    monkeypatch.setattr(parts, "ROW_GROUP_ROWS", 40)
    monkeypatch.setattr(parts, "PART_ROWS", 80)
    result = decode(GB, companies(*range(1, 301)))
    assert len(result.decoded.parts) > 2
    assert result["CompanyName"] == [f"CAFÉ {n} LTD" for n in range(1, 301)]
    assert result["_record_number"] == list(range(1, 301))


def test_a_corrupt_record_keeps_its_text_its_place_and_its_id():
    result = decode(GB, companies(1) + '\n"CUT LTD","00000002","1 HIGH')
    assert result.counts == (1, 1, 1)
    assert result["CompanyNumber"] == ["00000001", "00000002"]
    assert result["_corrupt_record"] == [
        None,
        "a stray or unclosed quote at line 4 of landing/gb_companies/ingest_date=2026-01-05/a.csv: "
        '"CUT LTD","00000002","1 HIGH',
    ]


def test_a_header_alone_makes_no_part():
    assert decode(GB, companies()).decoded.parts == []


def test_geonames_has_no_header_no_quoting_and_a_province_called_na():
    result = decode("geonames_postal", PLACE * 2)
    assert result["place_name"] == ['"El" Casco'] * 2
    assert result["admin2_code"] == ["NA"] * 2


def test_typed_parquet_gives_the_text_of_the_csv():
    typed = {
        "nic": (16, "00016"),
        "siret": ("00032517500016", "00032517500016"),
        "dateCreationEtablissement": (dt.date(8, 9, 26), "0008-09-26"),
        "dateDernierTraitementEtablissement": (
            dt.datetime.fromisoformat("2024-03-22T15:40:57.250"),
            "2024-03-22T15:40:57",
        ),
        "etablissementSiege": (False, "false"),
        "anneeEffectifsEtablissement": (2022, "2022"),
        "coordonneeLambertOrdonneeEtablissement": (6862305.25, "6862305.25"),
        "coordonneeLambertAbscisseEtablissement": (float("nan"), ""),
        "enseigne1Etablissement": ("", ""),
    }
    # Enough rows that the repeated text is read as a dictionary.
    parquet = as_parquet(FR, **{name: [value] * 50 for name, (value, _) in typed.items()})
    text = as_csv(FR, *[{name: text for name, (_, text) in typed.items()}] * 50)
    from_parquet = decode(FR, {"a.parquet": parquet}).rows
    assert [row | {"_source_file": "a.csv"} for row in from_parquet] == decode(FR, text).rows


def test_json_is_flattened_and_unknown_keys_are_added():
    record = entity(
        "1",
        konkurs=False,
        antallAnsatte=2**40,
        maalform="",
        forretningsadresse={"adresse": ["c/o Å", "Vei 1"], "etasje": 2, "_links": {}},
        kapital={"belop": 1.5},
        links=[],
    )
    result = decode(NO, {"a.gz": ndjson(entity("0")), "b.gz": ndjson(record)})
    assert result.decoded.added_columns == ["forretningsadresse_etasje"]
    assert result.rows[1].pop("_record_hash")
    assert {name: value for name, value in result.rows[1].items() if value is not None} == {
        "organisasjonsnummer": "1",
        "navn": "A AS",
        "organisasjonsform_kode": "AS",
        "konkurs": "false",
        "antallAnsatte": "1099511627776",
        "forretningsadresse_adresse": '["c/o Å","Vei 1"]',
        "forretningsadresse_etasje": "2",
        "kapital": '{"belop":1.5}',
        "_source_file": "b.gz",
        "_record_number": 2,
    }


def test_a_usual_norwegian_month_draws_no_note():
    records = json.loads(fixture_of(NO).read_bytes())
    assert decode(NO, {"a.gz": ndjson(*records)}).notes == ""
    assert "adds the columns nytt" in decode(NO, {"a.gz": ndjson(records[0] | {"nytt": 1})}).notes


def test_a_flattened_json_key_does_not_blank_its_neighbours():
    flat = {"organisasjonsnummer": "2", "navn": "B", "organisasjonsform.kode": "DA"}
    assert decode(NO, {"a.gz": ndjson(entity("1"), flat)})["organisasjonsform_kode"] == ["AS", "DA"]


def test_a_rare_json_key_stays_with_its_record_whatever_its_type():
    rare = {120: True, 121: 1, 350: "ja"}
    records = [entity(str(n), **({"konkurs": rare[n]} if n in rare else {})) for n in range(500)]
    values = decode(NO, {"a.gz": ndjson(*records)})["konkurs"]
    assert {n: v for n, v in enumerate(values) if v} == {120: "true", 121: "1", 350: "ja"}


def test_a_json_record_that_is_no_object_is_corrupt():
    result = decode(NO, {"a.gz": ndjson(entity("1"), ["Kari"], entity("3"))})
    assert result["organisasjonsnummer"] == ["1", None, "3"]
    assert result["_corrupt_record"][1].startswith("not a JSON object at line 2 of")


def test_json_that_workers_parse_keeps_its_order_its_line_numbers_and_its_refusals(monkeypatch):
    records = [entity(str(n), **({"nytt": n} if n > 250 else {})) for n in range(300)]
    records[280] = ["Kari"]
    alone = decode(NO, {"a.gz": ndjson(*records)})
    monkeypatch.setattr(files, "CHUNK_BYTES", 500)
    shared = decode(NO, {"a.gz": ndjson(*records)})

    assert [{"nytt": None} | row for row in shared.rows] == alone.rows
    assert shared["_corrupt_record"][280].startswith("not a JSON object at line 281 of")
    with pytest.raises(RefusedError, match="200 col"):
        decode(NO, {"a.gz": ndjson(*records, {f"k{n}": 1 for n in range(999)})})


def test_a_required_json_key_that_was_renamed_is_drift():
    record = {"organisasjonsnr": "1", "navn": "A AS", "organisasjonsform": {"kode": "AS"}}
    with pytest.raises(RefusedError, match=r"organisasjonsnummer → organisasjonsnr\?"):
        decode(NO, {"a.gz": ndjson(record, record)})


@pytest.mark.parametrize(
    ("source", "name", "make", "cause"),
    [
        (GB, "a.csv", lambda: companies(1) + "x" * (limits.RECORD_BYTES + 1), "record longer"),
        (GB, "a.csv", lambda: companies(1).replace("É", "x" * limits.FIELD_BYTES), "CompanyName"),
        (NO, "a.gz", lambda: ndjson(entity("1", navn="x" * limits.RECORD_BYTES)), "record longer"),
        (NO, "a.gz", lambda: ndjson(entity("1", **{f"k{n}": 1 for n in range(999)})), "200 col"),
        (FR, "a.parquet", lambda: as_parquet(FR, nic=["x" * 300_000]), "value in nic longer"),
        (FR, "a.parquet", lambda: repeating("x" * 200_000, 100_000), "in one batch of rows"),
        (FR, "a.parquet", lambda: as_parquet(FR, nic=NOT_UTF8), "not readable Parquet"),
        (
            FR,
            "a.parquet",
            lambda: as_parquet(FR, nic=[1]).replace(b"nic", b"n\x80c"),
            "not readable",
        ),
        (GB, "a.csv", lambda: companies(1).replace("\n", "," * 16_000 + "\n"), "1,000 columns"),
        (GB, "a.csv", lambda: companies(1).replace("URI", "x" * 201), "200 characters"),
        (FR, "a.parquet", lambda: as_parquet(FR, nic=[[1]]), "lists or structs in nic"),
        (FR, "a.parquet", lambda: as_parquet(FR, nic=[1])[:-9], "not readable Parquet"),
        (GB, "a.zip", lambda: as_zip({"a.csv": "\n" * 65 * 2**20}), "500 times its size"),
        (GB, "a.zip", lambda: as_zip({"readme.txt": "Hello"}), "holds no .csv"),
        (
            GB,
            "a.gz",
            lambda: gzip.compress(companies(1).encode())[:-9],
            "cut-off or corrupt archive",
        ),
    ],
)
def test_an_oversized_or_damaged_file_is_refused_with_the_cause(source, name, make, cause):
    with pytest.raises(RefusedError, match=cause):
        decode(source, {name: make()})
