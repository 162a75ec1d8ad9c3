import datetime as dt

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from registry_lakehouse.bronze import parts, read_parquet
from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.tables import COUNTRY_CODE, Column, Table
from registry_lakehouse.operations.pending_work import finish_pending_work
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.pipeline.load import decode
from registry_lakehouse.privacy import delete_rows, table_searches
from registry_lakehouse.privacy import erase as erasing_units
from registry_lakehouse.privacy.erased_ids import Erased
from registry_lakehouse_tests.privacy.byte_search import holders, places
from registry_lakehouse_tests.support.registers import (
    estonian,
    estonian_code,
    french_owner,
    french_site,
    siren,
    siret,
)

EE, SITES, OWNERS = "ee_companies", "fr_establishments", "fr_legal_units"
JAN, FEB = "2026-01-04", "2026-02-04"
CODE = estonian_code(1)
MARKED = estonian(1, nimi="Zzmarked OÜ")


def erase(workshop, country, *ids):
    with writing(workshop.settings) as session:
        return erasing_units.erase(session, country, ids)


def traces(workshop, *needles):
    return places(f for files in holders(workshop.settings.root, needles).values() for f in files)


def test_an_erased_unit_stays_out_without_leaving_or_shrinking_the_file(workshop):
    workshop.load(EE, JAN, [MARKED, estonian(2)])
    (before,) = workshop.plan.snapshots("EE")
    assert traces(workshop, "zzmarked") == {f"landing/{EE}", f"bronze/{EE}", "silver/company"}

    report = erase(workshop, "EE", f" {CODE[:4]} {CODE[4:]}", estonian_code(9))
    assert report.removed == {f"landing/{EE}": 1, f"bronze.{EE}": 1, "silver.company": 1}
    assert len(report.notes) == 1 and "nothing under id 2 of 2" in report.notes[0]
    assert not traces(workshop, "zzmarked", CODE, estonian_code(9))
    assert workshop.plan.pending_snapshots("EE") == []
    again = workshop.land(EE, JAN, [MARKED, estonian(2)])
    assert (again.is_new, again.snapshot.id) == (False, before.id)

    # Half the rows of January would otherwise be missing.
    load = workshop.load(EE, FEB, [estonian(9), MARKED, estonian(2)])
    assert (load.outcome, load.details["left"], load.details["new"]) == ("done", 0, 0)
    assert workshop.history() == [(estonian_code(2), JAN, None)]
    assert not traces(workshop, "zzmarked", CODE, estonian_code(9))
    assert erase(workshop, "EE", CODE).notes == ["The id was erased before."]


@pytest.mark.parametrize("wrong", ["12", CODE[:-1] + str((int(CODE[-1]) + 1) % 10), "EE100931558"])
def test_a_malformed_id_is_refused_before_anything_changes_and_is_not_repeated(workshop, wrong):
    workshop.land(EE, JAN, [MARKED])
    with pytest.raises(LakehouseError, match="Nothing was erased: id 2 of 2") as refusal:
        erase(workshop, "EE", CODE, wrong)
    assert wrong not in str(refusal.value)
    assert workshop.rows("ops.erasures") == []
    assert traces(workshop, "zzmarked")


def test_files_that_are_never_loaded_are_scrubbed_too(workshop, settings):
    workshop.land(OWNERS, JAN, [french_owner(2)])
    assert not finish_pending_work(settings)
    erase(workshop, "FR", siren(1))
    for name in ("ZZMARKED", "ZZMARKED CORRECTED"):
        workshop.land(OWNERS, FEB, [french_owner(1, nomUniteLegale=name), french_owner(2)])
    assert len(holders(settings.root, ["zzmarked"])["zzmarked"]) == 2
    assert finish_pending_work(settings)
    assert not traces(workshop, "zzmarked", siren(1))
    assert not finish_pending_work(settings)


def test_a_damaged_file_is_named_and_stops_nothing_else(workshop):
    damaged = workshop.land(EE, JAN, [MARKED]).snapshot
    path = damaged.folder / damaged.manifest.stored[0].path
    path.write_bytes(b"\x1f\x8b cut off")
    workshop.land(EE, FEB, [MARKED, estonian(2)])
    assert erase(workshop, "EE", CODE).unreadable == [path]
    path.unlink()
    assert not traces(workshop, "zzmarked")


def test_an_owner_stays_with_its_other_sites_and_goes_with_its_last(workshop):
    workshop.land(OWNERS, JAN, [french_owner(1, nomUniteLegale="ZZMARKED"), french_owner(2)])
    workshop.land(SITES, JAN, [french_site(1), french_site(1, siret=siret(1, 2)), french_site(2)])
    assert "owner stays, with 1 other site." in erase(workshop, "FR", siret(1)).notes[0]
    assert traces(workshop, "zzmarked", siret(1)) == {f"landing/{OWNERS}"}
    assert erase(workshop, "FR", siret(1, 2)).notes == []
    assert not traces(workshop, "zzmarked", siren(1))


def test_only_files_with_the_unit_or_its_dictionary_are_rewritten(workshop, tmp_path, monkeypatch):
    monkeypatch.setattr(read_parquet, "ROW_GROUP_ROWS", 100)
    monkeypatch.setattr(parts, "ROW_GROUP_ROWS", 100)
    monkeypatch.setattr(parts, "PART_ROWS", 100)
    rows = [french_site(number, enseigne1Etablissement="SHOP") for number in range(400)]
    rows[7]["enseigne1Etablissement"] = "ZZMARKED"
    schema = pa.schema(dict.fromkeys(load_contracts()[SITES].layout.columns, pa.string()))
    pq.write_table(pa.Table.from_pylist(rows, schema), tmp_path / "sites", row_group_size=200)
    snapshot = workshop.land_file(SITES, JAN, tmp_path / "sites").snapshot
    with writing(workshop.settings) as session:
        decode(session, snapshot)
    before = set(workshop.table(f"bronze.{SITES}").file_uris())
    assert len(holders(tmp_path / "lake/bronze", ["zzmarked"])["zzmarked"]) == 2

    erase(workshop, "FR", siren(7))
    assert not traces(workshop, "zzmarked", siren(7))
    assert (len(before), len(before & set(workshop.table(f"bronze.{SITES}").file_uris()))) == (4, 2)
    assert len(workshop.rows(f"bronze.{SITES}")) == 399


@pytest.mark.parametrize("can_rewrite_files", [True, False], ids=["by file", "by engine"])
def test_a_new_table_is_searched_by_its_ids_and_keys(lake, monkeypatch, can_rewrite_files):
    monkeypatch.setattr(delete_rows, "can_rewrite_files", lambda *_: can_rewrite_files)
    texts = (
        Column(n, "string") for n in ("business_id", "parent_country_code", "parent_business_id")
    )
    columns = (COUNTRY_CODE, *texts, Column("rival_company_key", "bigint"), Column("month", "date"))
    table = Table("gold", "links", "", columns, partition_by=("country_code", "month"))
    month = dt.date(2026, 1, 1)
    kept = [("GB", "00000008", None, None, 1, month), ("IE", "7654321", "EE", "7654321", 2, month)]
    gone = [
        ("GB", "07654321", None, None, None, month),
        ("NO", "800497736", "GB", "07654321", None, month),
        ("NO", "801484255", None, None, 99, month),
    ]
    lake.append(table, lake.spark.createDataFrame(kept + gone, table.ddl))
    erased = Erased("GB", b"key", [Erased("GB", b"key").erasure("unit", "7654321")])
    delete_rows.delete(lake, delete_rows.find(lake, table_searches.in_model(table, erased, {99})))
    assert sorted(map(tuple, lake.read(table).collect())) == kept
    assert not holders(lake.root / "gold/links/_delta_log", ["7654321"])
