import gzip
import hmac
import io
import random
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from upath import UPath

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.privacy import scrub_file as files
from registry_lakehouse.privacy.detect_source import SourceDetector
from registry_lakehouse.privacy.erased_ids import Erased
from registry_lakehouse.privacy.erasure_list import Erasure
from registry_lakehouse.privacy.lines import split_lines, without_lines
from registry_lakehouse.registers.es.navarra import find_persons
from registry_lakehouse_tests.ingest.files import zipped
from registry_lakehouse_tests.privacy.byte_search import unpacked
from registry_lakehouse_tests.support.registers import (
    british,
    estonian,
    estonian_code,
    french_site,
    siren,
    siret,
    write_file,
)

KEY = b"a key"
GB, EE, FR, ES = "gb_companies", "ee_companies", "fr_establishments", "es_navarra"


def erased(country, **ids):
    made = Erased(country, KEY)
    return Erased(country, KEY, (made.erasure(scope, unit_id) for scope, unit_id in ids.items()))


@pytest.fixture
def text(tmp_path):
    return lambda source, *rows: write_file(tmp_path / "text", source, rows).read_bytes()


@pytest.fixture
def scrub(tmp_path):
    def scrubbed(source, data, **ids):
        """The new file, or None if there was nothing to remove."""
        path, copy, contract = tmp_path / "landed", tmp_path / "copy", load_contracts()[source]
        path.write_bytes(data)
        copy.unlink(missing_ok=True)
        detector = SourceDetector(load_contracts(), contract, erased(contract.country, **ids))
        assert bool(files.scrub_file(UPath(path), detector, UPath(copy))) == copy.exists()
        return copy.read_bytes() if copy.exists() else None

    return scrubbed


def parquet(rows, **options):
    file = io.BytesIO()
    pq.write_table(rows, file, **options)
    return file.getvalue()


SAVINGS = {
    "as published": lambda data: data,
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "line feeds": lambda data: data.replace(b"\r\n", b"\n"),
    "carriage returns": lambda data: data.replace(b"\r\n", b"\r"),
    "no last line end": lambda data: data.rstrip(),
    "Windows-1252": lambda data: data.decode().encode("cp1252"),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "big-endian UTF-16": lambda data: b"\xfe\xff" + data.decode().encode("utf-16-be"),
    "UTF-16 without a mark": lambda data: data.decode().replace("\r", "").encode("utf-16-be"),
    "tabs": lambda data: data.replace(b";", b"\t"),
    "a title": lambda data: b"Registry\r\n\r\n" + data,
    "a renamed id": lambda data: data.replace(b"ariregistri_kood", b"kood"),
    "another renamed column": lambda data: data.replace(b"kmkr_nr", b"vat"),
    "no header": lambda data: data.partition(b"\n")[2],
}


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_a_file_keeps_its_encoding_and_every_other_byte(scrub, text, saved):
    before = text(EE, estonian(1), "", estonian(2), "a;broken;line", estonian(3))
    after = text(EE, estonian(1), "", "a;broken;line", estonian(3))
    assert scrub(EE, saved(before), unit=estonian_code(2)) == saved(after)


def test_a_file_without_the_unit_is_left_alone(scrub, text):
    assert scrub(EE, text(EE, estonian(1)), unit=estonian_code(2)) is None


def test_archives_stay_archives_with_all_their_members(scrub, text):
    before, after = text(GB, british(1), british(2)), text(GB, british(1))
    assert gzip.decompress(scrub(GB, gzip.compress(before), unit="2")) == after
    members = {"readme.txt": b"Hello", "a/1.csv": after, "a/2.csv": before}
    archive = zipfile.ZipFile(io.BytesIO(scrub(GB, zipped(members), unit="2")))
    assert {name: archive.read(name) for name in archive.namelist()} == members | {"a/2.csv": after}


@pytest.mark.parametrize("seed", range(3))
def test_records_are_found_among_blank_broken_and_multi_line_ones(scrub, text, monkeypatch, seed):
    monkeypatch.setattr(files, "CHUNK_BYTES", 1500)
    draw = random.Random(seed)
    names = ["PLAIN", "TWO\nLINES", "A\n\nGAP", 'A "QUOTE", LTD']
    rows = [
        draw.choice([british(n, CompanyName=draw.choice(names))] * 4 + ["", ",,", f'"OPEN,{n}'])
        for n in range(1, 120)
    ]
    for row in draw.sample([row for row in rows if isinstance(row, dict)], 6):
        rest = [other for other in rows if other is not row]
        assert scrub(GB, text(GB, *rows), unit=row["CompanyNumber"]) == text(GB, *rest)


@pytest.mark.parametrize(
    "broken",
    [
        '"THE "MARKED" ONE LTD","00000002"' + ',""' * 53,
        '"MARKED LTD","00000002","cut o',
        '"MARKED\r\nAND "SON" LTD","00000002"' + ',""' * 53,
        "MARKED LTD,00000002,,,1 HIGH\r\nSTREET" + "," * 50,
    ],
)
def test_a_malformed_record_goes_with_all_its_pieces_and_no_neighbour(scrub, text, broken):
    others = ["OTHER LTD,00000007,cut", british(3), "junk"]
    before = text(GB, british(1), broken, *others)
    assert scrub(GB, before, unit="2") == text(GB, british(1), *others)


def test_an_id_in_another_column_of_another_record_is_no_match(scrub, text):
    rows = [{"company_num": "7", "company_status_code": "1158"}, "8,CUT LTD,1158", "1158,CUT"]
    before = text("ie_companies", *rows, {"company_num": "001158"})
    assert scrub("ie_companies", before, unit="1158") == text("ie_companies", *rows[:2])


def test_an_owner_takes_its_sites_along_and_a_site_goes_alone(scrub, text):
    first, second, other = french_site(1), french_site(1, siret=siret(1, 2)), french_site(2)
    before = text(FR, first, second, other)
    assert scrub(FR, before, entity=siren(1)) == text(FR, other)
    assert scrub(FR, before, unit=siret(1, 2)) == text(FR, first, other)
    assert scrub(FR, before, owner=siren(1)) is None


def test_ids_that_a_spreadsheet_changed_are_still_found(scrub, text):
    rounded = french_site(1, siret="4.0E+13", nic=siret(1)[9:].lstrip("0"))
    assert scrub(FR, text(FR, rounded, french_site(2)), unit=siret(1)) == text(FR, french_site(2))
    rows = [british(1), british(2, CompanyNumber="2.0")]
    assert scrub(GB, text(GB, *rows), unit="00000002") == text(GB, british(1))
    rows = [british(1), british(2, CompanyNumber="2e+05")]
    assert scrub(GB, text(GB, *rows), unit="00200000") == text(GB, british(1))


def test_navarra_finds_a_site_by_its_derived_key_and_a_person_in_any_spelling(scrub, text):
    home = {"dnici": "12345678Z", "callet": "MAYOR", "portalt": "5", "codpost": "31001"}
    respelled = home | {"dnici": "012345678", "portalt": "5.0"}
    shop, other = home | {"callet": "NUEVA"}, home | {"dnici": "87654321X"}
    keyed = find_persons(pa.Table.from_pylist([home]), KEY)[0].to_pylist()[0]
    broken = "9,2020,12345678Z,cut"
    before = text(ES, home, respelled, shop, other, broken)
    assert scrub(ES, before, unit=keyed["site_key"]) == text(ES, shop, other, broken)
    assert scrub(ES, before, entity=keyed["dnici"]) == text(ES, other)


def test_json_lines_go_by_their_own_id_and_not_by_a_mention(scrub):
    child = b'{"eier":{"organisasjonsnummer":"800497736"},"organisasjonsnummer":"801484255"}\n'
    own = b'{"navn":"A","organisasjonsnummer":"800497736"}\n["800497736"]\n'
    after = scrub("no_entities", gzip.compress(own + child + b"7\n"), unit="800497736")
    assert gzip.decompress(after) == child + b"7\n"


@pytest.mark.parametrize("id_column", ["siren", "renamed"])
def test_parquet_keeps_its_types_and_no_trace_in_dictionaries_or_statistics(scrub, id_column):
    names = pa.array(["ANNE", "ZZ MARKED", "CLAIRE", "ANNE"]).dictionary_encode()
    rows = pa.table({id_column: [int(siren(n)) for n in range(4)], "nomUniteLegale": names})
    before = parquet(rows, row_group_size=2, compression="zstd")
    assert b"MARKED" in b"".join(unpacked(before))
    after = scrub("fr_legal_units", before, entity=siren(1))
    assert b"MARKED" not in b"".join(unpacked(after))
    kept = pq.read_table(io.BytesIO(after))
    assert (kept.schema, kept.to_pylist()) == (rows.schema, rows.take([0, 2, 3]).to_pylist())


def test_parquet_of_string_views_as_compaction_writes_it_is_scrubbed(scrub):
    rows = pa.table({"siren": pa.array([siren(1), siren(2)], pa.string_view())})
    after = scrub("fr_legal_units", parquet(rows), entity=siren(1))
    assert pq.read_table(io.BytesIO(after))["siren"].to_pylist() == [siren(2)]


@pytest.mark.parametrize("size", [1, 3, 100])
def test_lines_are_numbered_alike_wherever_a_chunk_ends(size):
    data = b"a\nbb\n\ncccc\nd"
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    assert [line for lines in split_lines(iter(chunks)) for line in lines] == data.split(b"\n")
    assert b"".join(without_lines(iter(chunks), [0, 3, 4])) == b"bb\n\n"


def test_the_stored_form_of_an_erasure_never_changes():
    digest = hmac.digest(KEY, b"erased FR 542002100015", "sha256").hex()
    assert Erased("FR", KEY).erasure("unit", "005 420 021 00015") == Erasure("unit", digest, 48754)


def test_a_bucket_is_shared_by_many_ids_and_only_the_hmac_decides():
    ids = pa.array(np.arange(1, 1_000_000)).cast(pa.string())
    listed = erased("GB", unit="00000002")
    (erasure,) = listed.erasures
    assert 5 < (listed._buckets(ids) == erasure.bucket).sum() < 40
    assert ids.filter(listed.units(ids)).to_pylist() == ["2"]
