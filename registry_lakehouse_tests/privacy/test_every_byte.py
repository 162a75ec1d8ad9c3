"""Marked people in all six registers, and a search of all that the real commands leave behind."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stdnum.no import orgnr

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.lake.metadata import privacy_key
from registry_lakehouse.operations.rebuild import rebuild
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.silver.id_parsing import parse_id
from registry_lakehouse_tests.ingest.files import zipped
from registry_lakehouse_tests.privacy.byte_search import holders, places
from registry_lakehouse_tests.support.contents import contents
from registry_lakehouse_tests.support.crashes import Command, Everything
from registry_lakehouse_tests.support.registers import (
    british,
    estonian,
    estonian_code,
    french_owner,
    french_site,
    siren,
    siret,
    write_file,
)
from registry_lakehouse_tests.support.side_files import ORGANISATIONS

pytestmark = pytest.mark.faults

MARK = "ZZMARKED"
NORWEGIAN = [n for n in map(str, range(812345600, 812345700)) if orgnr.is_valid(n)]
DNI = "73456789X"
# As an operator might type them, a person first where the register has persons.
TYPED = {
    "FR": [f"{siren(1)[:3]} {siren(1)[3:6]} {siren(1)[6:]}", siret(2)],
    "GB": ["7654321", "sc 765432"],
    "IE": ["0765431"],
    "NO": [f"NO {NORWEGIAN[1]} MVA", NORWEGIAN[2]],
    "EE": [estonian_code(700_001), estonian_code(700_002)],
    "ES": [f"{DNI[:-1]}-{DNI[-1].lower()}", "B31765431"],
}
IDS = [siren(1), siren(2), "07654321", "SC765432", *NORWEGIAN[1:3], *TYPED["EE"], DNI[:-1]]


def releases(turn):
    """Units 1 and 2 are marked. They are renamed and move every time, and some are broken."""

    def name(number):
        return f"{MARK if number in (1, 2) else 'BYSTANDER'} {number} OF {turn}"

    def street(number):
        return f"{name(number)} STREET"

    units = range(5)
    sites = [french_site(n, libelleVoieEtablissement=street(n)) for n in units]
    yield "fr_establishments", [*sites, sites[2], sites[1] | {"siret": siret(1, 2)}]
    person = {"categorieJuridiqueUniteLegale": "1000", "nomUniteLegale": name(1)}
    owners = [french_owner(n, denominationUniteLegale=name(n)) for n in units]
    yield "fr_legal_units", [owners[0], owners[1] | person, *owners[2:], f"{siren(1)},O,{name(1)}"]

    numbers = ["00000010", "07654321", "SC765432", "00000013", "00000014"]
    firms = [
        british(0, CompanyNumber=numbers[n], CompanyName=name(n))
        | {"RegAddress.AddressLine1": street(n)}
        for n in units
    ]
    yield "gb_companies", [*firms, f'"{MARK}\r\n"A"," LTD","07654321",', '"BYSTANDER,cut']

    irish = [
        {"company_num": f"76543{n}", "company_name": name(n), "company_status": "Normal"}
        for n in (0, 1, 3, 4)
    ]
    yield "ie_companies", [*irish, f"765431,{name(1)},cut"]

    yield (
        "no_entities",
        [
            {
                "organisasjonsnummer": NORWEGIAN[n],
                "navn": name(n),
                "organisasjonsform": {"kode": "ENK" if n == 1 else "AS"},
                "forretningsadresse": {"adresse": [street(n)], "postnummer": "0165"},
            }
            for n in units
        ],
    )

    yield (
        "no_workplaces",
        [
            {
                "organisasjonsnummer": ORGANISATIONS[n],
                "overordnetEnhet": NORWEGIAN[n],
                "navn": name(n),
                "beliggenhetsadresse": {"adresse": [street(n)], "postnummer": "0165"},
            }
            for n in units
        ],
    )

    codes = [
        estonian(700_000 + n, nimi=name(n), asukoht_ettevotja_aadressis=street(n)) for n in units
    ]
    codes[1]["ettevotja_oiguslik_vorm"] = "Füüsilisest isikust ettevõtja"
    yield "ee_companies", [*codes, f"{name(1)};{estonian_code(700_001)};cut"]

    tax_ids = ["11111111H", DNI, "B31765431", "22222222J", "B31000003"]
    yield (
        "es_navarra",
        [
            {"anio": year, "dnici": tax_ids[n], "nombre": name(n), "callet": street(n)}
            for year in ("2025", "2026")
            for n in units
        ],
    )


def land_releases(workshop, turn):
    for source, rows in releases(turn):
        path = workshop.folder / source
        if source == "fr_establishments":
            schema = pa.schema(dict.fromkeys(load_contracts()[source].layout.columns, pa.string()))
            pq.write_table(pa.Table.from_pylist(rows, schema), path)
        elif source.startswith("no_"):
            path.write_bytes(gzip.compress(json.dumps(rows).encode()))
        elif source == "ee_companies":
            path.write_bytes(write_file(path, source, rows).read_bytes().decode().encode("utf-16"))
        else:
            path.write_bytes(zipped({"data.csv": write_file(path, source, rows).read_bytes()}))
        # Gold is slow to make, so one country has two months and the others have one.
        month = 1 if (source, turn) == ("ee_companies", 1) else 2
        workshop.land_file(source, f"2026-0{month}-0{turn}", path)


def test_nothing_of_an_erased_unit_is_left_after_erasing_loading_or_rebuilding(workshop, settings):
    root, output = Path(settings.root), []

    def command(*arguments):
        output.append(Command(root, arguments).succeed().output)

    def assert_no_trace():
        (root / "output.log").write_text("\n".join(output))
        assert holders(root, [MARK, *IDS, pseudonym, "B31765431"]) == {}
        assert not any(row["business_id"] == "765431" for row in workshop.rows("silver.company"))
        assert (
            workshop.rows("gold.company_change", "change = 'left' AND country_code != 'ES'") == []
        )

    for turn in (1, 2):
        land_releases(workshop, turn)
    command("run")
    # Checkpoints and compacted files are more places to hide in.
    command("maintain")
    found = holders(root, [MARK, *IDS])
    assert set(found) == {MARK, *IDS}
    sources = [source for source, _ in releases(1)]
    assert places(found[MARK]) >= {
        *(f"{layer}/{source}" for layer in ("landing", "bronze") for source in sources),
        *("silver/company", "silver/quarantine", "gold/dim_company", "gold/company_change"),
    }
    (logged_in,) = holders(root / "_dagster", ["merging ee_companies"]).values()
    assert any(file.endswith(".db") for file in logged_in)
    persons = {r["legal_entity_id"] for r in workshop.rows("silver.company", "country_code = 'ES'")}
    pseudonym = parse_id(DNI, load_contracts()["es_navarra"], lambda: privacy_key(settings)).value
    assert pseudonym in persons
    kept = workshop.rows("silver.company", "company_name LIKE 'BYSTANDER%'")

    for country, ids in TYPED.items():
        command("erase", country.lower(), *ids)
        assert "landing/" in output[-1] and "holds nothing" not in output[-1]
    assert_no_trace()
    still = workshop.rows("silver.company", "company_name LIKE 'BYSTANDER%'")
    assert sorted(still, key=repr) == sorted(kept, key=repr)
    totals = workshop.rows("gold.map_by_town")
    assert len(totals) == 7 and {row["companies"] for row in totals} == {3}
    assert workshop.plan.tasks() == []

    land_releases(workshop, 3)
    assert MARK in holders(root / "landing", [MARK])
    workshop.load()
    assert len(workshop.rows("silver.company", "company_name LIKE 'BYSTANDER% OF 3'")) > 10
    assert_no_trace()

    with writing(settings) as session:
        for country in TYPED:
            rebuild(session, country)
    command("run", "--country", "FR")
    assert_no_trace()


def test_an_erasure_that_is_killed_after_each_write_in_turn_ends_the_same(
    workshop, settings, tmp_path
):
    root, code = Path(settings.root), estonian_code(700_002)
    rows = dict(releases(1))["ee_companies"]
    workshop.land("ee_companies", "2026-01-04", rows)
    Command(root, ("run",)).succeed()
    undisturbed = shutil.copytree(root, tmp_path / "undisturbed")
    writes = Command(undisturbed, ("erase", "EE", code), Everything()).succeed().writes
    # The catch-up's own writes are those of any run.
    survives = {
        write for write in writes if re.search("after (geocode|gold|site).* (started|done)", write)
    }
    survives -= {write for write in writes if "ledger after gold" in write and "done" in write}
    (snapshot,) = workshop.plan.snapshots("EE")
    landed = snapshot.folder / snapshot.manifest.stored[0].path
    whole = {landed.read_bytes(), (undisturbed / Path(landed).relative_to(root)).read_bytes()}

    kills = 0
    while True:
        is_listed = bool(workshop.rows("ops.erasures"))
        # Once the unit is on the list, `run` finishes the job just as well.
        arguments = ("run",) if is_listed and kills % 3 else ("erase", "EE", code)
        attempt = Command(root, arguments, survives).end()
        assert landed.read_bytes() in whole
        assert code not in attempt.output
        if not attempt.was_killed:
            break
        kills += 1
        survives.update(attempt.writes)

    assert attempt.status == 0, attempt.output
    assert kills >= 8
    assert holders(root, [f"{MARK} 2", code]) == {}
    assert contents(root, ["ops.erasures"]) == contents(undisturbed, ["ops.erasures"])
    assert workshop.plan.ledger.done("sweep", "EE")
