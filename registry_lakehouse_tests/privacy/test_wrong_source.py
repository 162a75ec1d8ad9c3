import json

import pytest

from registry_lakehouse.ingest.snapshots import MANIFEST, SUPERSEDED, DamagedManifestError
from registry_lakehouse.operations.pending_work import finish_pending_work
from registry_lakehouse.pipeline.approval import approve
from registry_lakehouse_tests.ingest.files import zipped
from registry_lakehouse_tests.privacy.test_erase import erase, traces
from registry_lakehouse_tests.support.registers import (
    british,
    estonian,
    estonian_code,
    french_site,
    siret,
    write_file,
)
from registry_lakehouse_tests.support.side_files import ORGANISATIONS

EE, GB, IE = "ee_companies", "gb_companies", "ie_companies"
JAN, FEB = "2026-01-04", "2026-02-04"
CODE = estonian_code(1)
ESTONIANS = [estonian(1, nimi="Zzmarked OÜ"), estonian(2, nimi="Zzkept OÜ")]


def misfile(workshop, source, landed_as, rows, date=JAN):
    path = write_file(workshop.folder / "file", source, rows)
    return workshop.land_file(landed_as, date, path).snapshot


@pytest.mark.parametrize("landed_as", [GB, "fr_legal_units", "es_navarra", "geonames_cities"])
def test_a_file_under_any_other_source_is_scrubbed_now_and_when_it_lands_later(workshop, landed_as):
    misfile(workshop, EE, landed_as, ESTONIANS)
    report = erase(workshop, "EE", CODE)
    assert (report.removed, report.notes) == ({f"landing/{landed_as}": 1}, [])
    assert not finish_pending_work(workshop.settings)

    misfile(workshop, EE, landed_as, [*ESTONIANS, estonian(3)], FEB)
    assert finish_pending_work(workshop.settings)
    assert not traces(workshop, "zzmarked", CODE)
    assert traces(workshop, "zzkept") == {f"landing/{landed_as}"}


def test_sites_that_were_landed_as_legal_units_are_searched_as_sites(workshop):
    sites = [french_site(1, enseigne1Etablissement="ZZMARKED"), french_site(1, siret=siret(1, 2))]
    misfile(workshop, "fr_establishments", "fr_legal_units", sites)
    erase(workshop, "FR", siret(1))
    assert not traces(workshop, "zzmarked") and traces(workshop, siret(1, 2))


def test_another_countrys_unit_with_the_same_number_stays_wherever_it_lies(workshop, tmp_path):
    irish = [{"company_num": "7654321", "company_name": "ZZIRISH"}]
    london = [british(0, CompanyNumber="07654321", CompanyName="ZZMARKED")]
    files = {"ie.csv": (IE, irish), "gb.csv": (GB, london)}
    both = {name: write_file(tmp_path / name, *file).read_bytes() for name, file in files.items()}
    (tmp_path / "both.zip").write_bytes(zipped(both))
    (tmp_path / "places").write_text("7654321\tZzplace" + "\t" * 17 + "x\n")
    workshop.land(IE, JAN, irish)
    misfile(workshop, IE, GB, irish)
    workshop.land_file(EE, JAN, tmp_path / "both.zip")
    workshop.land_file("geonames_cities", JAN, tmp_path / "places")

    report = erase(workshop, "GB", "07654321")
    assert (report.removed, report.unreadable) == ({f"landing/{EE}": 1}, [])
    assert traces(workshop, "zzirish") == {f"landing/{source}" for source in (IE, GB, EE)}
    assert traces(workshop, "zzplace") and not traces(workshop, "zzmarked")

    # Each country's search is remembered beside the others'.
    erase(workshop, "IE", "7654321")
    assert not traces(workshop, "zzirish") and not finish_pending_work(workshop.settings)


def test_a_file_that_holds_the_number_and_no_header_is_named_and_left_alone(workshop, tmp_path):
    snapshots = {}
    for date, code in {JAN: CODE, FEB: estonian_code(2)}.items():
        (tmp_path / "piece").write_text(f"Zzmarked;{code};Tartu\n")
        snapshots[date] = workshop.land_file(GB, date, tmp_path / "piece").snapshot
    path = snapshots[JAN].folder / snapshots[JAN].manifest.stored[0].path
    assert erase(workshop, "EE", CODE).unreadable == [path]
    assert CODE in path.read_text()


@pytest.mark.parametrize("manifest", ["withdrawn", "damaged"])
@pytest.mark.parametrize("landed_as", [EE, GB])
def test_files_without_a_current_manifest_are_scrubbed(workshop, landed_as, manifest):
    snapshot = misfile(workshop, EE, landed_as, ESTONIANS)
    if manifest == "withdrawn":
        own_folder = snapshot.folder / snapshot.manifest.sha256[:12]
        (snapshot.folder / MANIFEST).rename(own_folder / SUPERSEDED)
    else:
        later = misfile(workshop, EE, landed_as, [estonian(3)], JAN)
        (later.folder / snapshot.manifest.sha256[:12] / SUPERSEDED).write_text("{")
    assert erase(workshop, "EE", CODE).removed == {f"landing/{landed_as}": 1}
    assert not traces(workshop, "zzmarked")


def test_a_damaged_manifest_is_named_before_anything_is_erased(workshop):
    snapshot = misfile(workshop, EE, EE, ESTONIANS)
    (snapshot.folder / MANIFEST).write_text("{")
    with pytest.raises(DamagedManifestError, match="files again under the same date"):
        erase(workshop, "EE", CODE)
    assert traces(workshop, "zzmarked") == {f"landing/{EE}"}


def test_workplaces_that_were_decoded_as_entities_go_with_their_owner(workshop, tmp_path):
    owner, other = ORGANISATIONS[:2]
    rows = [
        {
            "organisasjonsnummer": ORGANISATIONS[2 + number],
            "navn": "ZZKEPT" if number else "ZZMARKED",
            "organisasjonsform": {"kode": "AS"},
            "overordnetEnhet": other if number else owner,
            "beliggenhetsadresse": {"postnummer": "0165"},
        }
        for number in (0, 1, 0, 1)
    ]
    (tmp_path / "workplaces").write_text(json.dumps(rows))
    snapshot = workshop.land_file("no_entities", JAN, tmp_path / "workplaces").snapshot
    approve(workshop.settings, "NO", snapshot.date)
    assert workshop.load().outcome == "done"
    tables = {"bronze/no_entities", "silver/quarantine", "silver/company"}
    assert traces(workshop, "zzmarked") == {"landing/no_entities", *tables}

    erase(workshop, "NO", owner)
    assert not traces(workshop, "zzmarked", owner)
    assert traces(workshop, "zzkept") == {"landing/no_entities", *tables}
