"""Damaged files end in a result or a plain refusal, and what was not damaged comes through.

Seeded and short here. For a longer search: `FUZZ_EXAMPLES=2000 pytest .../test_fuzz.py`.
"""

import datetime as dt
import gzip
import io
import json
import os
import re
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from registry_lakehouse.bronze import files
from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.ingest import json_arrays, json_reader
from registry_lakehouse.ingest.formats import UnfitError
from registry_lakehouse.ingest.landing import land
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.bronze.decoding import as_csv, as_parquet, as_zip, decode, fixture_of

EE, FR, NO = "ee_companies", "fr_establishments", "no_entities"
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))


def fuzz(weight=1):
    return settings(
        max_examples=weight * (EXAMPLES or 10),
        derandomize=not EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


NOISE = [b'"', b'""', b",", b";", b"\t", b"\r", b"\0", b"\xff", b"\xc3", b"\\", b"NA", b" ", b"1.0"]
JSON_NOISE = [b'"', b"\\", b",", b"[", b"]", b"{", b"}", b":", b"\\ud83d", b"\xff", b"1e999", b" "]


def edits(noise):
    """Each is a place, how many bytes go, and what comes instead."""
    inserted = st.sampled_from([b"", *noise]) | st.binary(max_size=3)
    return st.lists(st.tuples(st.integers(0, 9972), st.integers(0, 9), inserted), max_size=4)


def damaged(data, edits):
    for place, length, inserted in edits:
        at = place * 7919 % (len(data) + 1)
        data = data[:at] + inserted + data[at + length :]
    return data


@cache
def lines_of(source):
    return fixture_of(source).read_bytes().splitlines(keepends=True)[:7]


@cache
def rows_of(source):
    return decode(source, b"".join(lines_of(source))).rows


@pytest.mark.parametrize("source", [EE, "es_navarra", "gb_companies", "geonames_postal"])
@fuzz()
@given(edits([*NOISE, b"\n"]), st.sampled_from([257, 1024, files.CHUNK_BYTES]))
def test_damage_anywhere_in_a_text_file_gives_rows_or_a_refusal(source, edits, chunk_bytes):
    with suppress(LakehouseError), mock.patch.object(files, "CHUNK_BYTES", chunk_bytes):
        result = decode(source, damaged(b"".join(lines_of(source)), edits))
        assert result["_record_number"] == list(range(1, len(result.rows) + 1))


@pytest.mark.parametrize("source", [EE, "gb_companies", "ie_companies"])
@fuzz()
@given(edits(NOISE))
def test_a_damaged_line_is_accounted_for_and_spares_its_neighbours(source, edits):
    lines = list(lines_of(source))
    lines[3] = damaged(lines[3][:-1], edits).replace(b"\n", b"") + b"\n"
    result, clean = decode(source, b"".join(lines)), rows_of(source)
    assert sum(result.counts) == len(clean)
    assert result.rows[:2] + result.rows[3:] == clean[:2] + clean[3:]


@cache
def containers():
    text = as_csv(FR, {"siret": "00032517500016", "enseigne1Etablissement": "CAFÉ"}).encode()
    parquet = as_parquet(FR, nic=list(range(50)), enseigne1Etablissement=["CAFÉ"] * 50)
    return {"a.zip": as_zip({"é.csv": text}), "a.gz": gzip.compress(text, mtime=0)} | {
        "a.parquet": parquet
    }


@pytest.mark.parametrize("name", ["a.zip", "a.gz", "a.parquet"])
@fuzz()
@given(st.lists(st.tuples(st.integers(0, 99_999), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_container_gives_rows_or_a_refusal(name, bytes_changed):
    data = bytearray(containers()[name])
    for place, byte in bytes_changed:
        data[place * 7919 % len(data)] = byte
    with tempfile.TemporaryDirectory() as folder, suppress(LakehouseError):
        Path(folder, name).write_bytes(data)
        lake = Settings(root=f"{folder}/lake")
        land(lake, load_contracts()[FR], [Path(folder, name)], dt.date(2026, 1, 5))
        assert len(decode(FR, {name: bytes(data)}).rows) <= 50


@pytest.mark.parametrize("damage", [b"\x15\x00\x25\x02", b"\x15\x0c\x25\x00"])
def test_a_parquet_column_whose_type_contradicts_its_statistics_is_refused(damage):
    name = b"\x18\x05siret"
    data = as_parquet(FR, siret=["00032517500016"]).replace(
        b"\x15\x0c\x25\x02" + name, damage + name
    )
    with pytest.raises(LakehouseError, match="not readable Parquet"):
        decode(FR, {"a.parquet": data})


texts = st.text('a"\\,[]{}é\n🐟', max_size=6)
keys = st.sampled_from(["navn", "telefon", "kode", "postadresse", "postadresse.land", "land", ""])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


def split(array, block_bytes):
    with mock.patch.object(json_reader, "BLOCK_BYTES", block_bytes):
        lines = b"".join(json_arrays.as_ndjson([io.BytesIO(array)], {"telefon"})).splitlines()
        return [json.loads(line) for line in lines]


def without_contacts(pairs):
    return {key: value for key, value in pairs if key != "telefon"}


@fuzz(weight=8)
@given(
    st.lists(values, max_size=5), st.sampled_from([None, 1]), edits(JSON_NOISE), st.integers(3, 40)
)
def test_an_array_is_split_as_python_reads_it_or_refused_as_python_does(items, indent, edits, size):
    array = b"[" + damaged(json.dumps(items, indent=indent).encode()[1:], edits)
    assume(not re.search(rb"[eE][+-]?[0-9]{10}", array))  # which Python takes for infinity
    try:
        expected = json.loads(array.decode(), object_pairs_hook=without_contacts)
    except ValueError:
        with pytest.raises(UnfitError):
            split(array, size)
    else:
        # Half a character becomes a question mark.
        text = json.dumps(expected, ensure_ascii=False).encode(errors="replace")
        assert split(array, size) == json.loads(text)


@fuzz()
@given(st.lists(values, min_size=1, max_size=3))
def test_any_json_between_two_records_leaves_them_intact(odd):
    record = {"organisasjonsnummer": "1", "navn": "A", "organisasjonsform": {"kode": "AS"}}
    record |= {"postadresse": {"land": "Norge"}}
    lines = "".join(json.dumps(item) + "\n" for item in [record, *odd, record])
    with suppress(LakehouseError):
        rows = decode(NO, {"a.gz": gzip.compress(lines.encode())}).rows
        assert len(rows) == len(odd) + 2
        assert {(row["navn"], row["postadresse_land"]) for row in (rows[0], rows[-1])} == {
            ("A", "Norge")
        }
