import datetime as dt
from unittest.mock import Mock

import pytest
from pyspark.sql import functions as F

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.operations.maintain import maintain
from registry_lakehouse.operations.rebuild import rebuild
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.status import source_statuses
from registry_lakehouse.pipeline import load
from registry_lakehouse.planning import code_versions
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.registers.ee import mapping as ee
from registry_lakehouse.silver.history import History
from registry_lakehouse_tests.support.registers import (
    british,
    estonian,
    estonian_code,
    french_owner,
    french_site,
    siret,
)
from registry_lakehouse_tests.support.side_files import activity, general_data

EE, CODE = "ee_companies", estonian_code(1)
JAN, FEB, MAR = "2026-01-04", "2026-02-04", "2026-03-04"


def named(name):
    return [estonian(1, nimi=name)]


def pending(workshop, country="EE"):
    return [str(snapshot.date) for snapshot in workshop.plan.pending_snapshots(country)]


def status(workshop, source=EE):
    return next(found for found in source_statuses(workshop.plan) if found.source == source)


def change_the_code(monkeypatch):
    monkeypatch.setitem(code_versions.STAGE_VERSIONS, "bronze", 99)


def test_several_snapshots_of_one_month_load_in_order(workshop):
    workshop.land(EE, "2026-01-20", named("B"))
    workshop.land(EE, JAN, named("A"))
    assert [str(task) for task in workshop.plan.tasks()] == ["EE 2026-01"]
    workshop.load()
    assert workshop.history("company_name") == [
        (CODE, JAN, "2026-01-20", "A"),
        (CODE, "2026-01-20", None, "B"),
    ]


def test_bronze_keeps_every_snapshot_with_its_lineage(workshop):
    workshop.load(EE, JAN, named("A"))
    workshop.load(EE, JAN, named("B"))
    rows = workshop.rows("bronze.ee_companies")
    assert sorted((r["nimi"], str(r["_snapshot_date"]), r["_record_number"]) for r in rows) == [
        ("A", JAN, 1),
        ("B", JAN, 1),
    ]
    (version,) = workshop.rows("silver.company")
    assert (
        version["record_source"] == f"{EE}/{next(r for r in rows if r['nimi'] == 'B')['_snapshot']}"
    )


def test_a_file_that_changes_back_is_loaded_again(workshop):
    for name in "ABA":
        workshop.load(EE, JAN, named(name))
    assert workshop.history("company_name") == [(CODE, JAN, None, "A")]


def test_a_later_month_cannot_jump_the_queue(workshop, settings):
    workshop.land(EE, JAN, named("A"))
    workshop.land(EE, FEB, named("B"))
    with writing(settings) as session, pytest.raises(LakehouseError, match="EE 2026-01 first"):
        load.silver(session, Partition(dt.date(2026, 2, 1), "EE"))


def test_an_older_snapshot_is_refused_and_a_rebuild_puts_it_in_its_place(workshop, settings):
    workshop.load("gb_companies", JAN, [british(1)])
    workshop.load(EE, JAN, named("A"))
    workshop.load(EE, MAR, named("C"))
    refusal = workshop.load(EE, FEB, named("B"))
    assert "rebuild --country EE" in refusal.message
    assert len(workshop.history()) == 3

    with writing(settings) as session:
        rebuild(session, "EE")

    assert workshop.history("company_name") == [
        ("00000001", JAN, None, "FIRM 1 LTD"),
        (CODE, JAN, FEB, "A"),
        (CODE, FEB, MAR, "B"),
        (CODE, MAR, None, "C"),
    ]
    assert pending(workshop) == []
    (note,) = status(workshop).notes
    assert note.startswith("No ee_activities has landed")


def test_a_rebuild_that_would_lose_a_loaded_month_changes_nothing(workshop, settings):
    workshop.load(EE, FEB, named("B"))
    workshop.load(EE, JAN, [estonian(number) for number in range(5)])
    with writing(settings) as session, pytest.raises(LakehouseError, match="Nothing was changed"):
        rebuild(session, "EE")
    assert workshop.history() == [(CODE, FEB, None)]


def test_a_side_file_that_comes_late_reloads_the_newest_snapshot(workshop):
    workshop.load("fr_establishments", "2026-01-02", [french_site(1)])
    assert workshop.history("company_name") == [(siret(1), "2026-01-02", None, None)]
    workshop.load("fr_legal_units", "2026-01-09", [french_owner(1)])
    assert workshop.history("company_name") == [(siret(1), "2026-01-02", None, "SOCIETE 1")]


def paired(workshop, country="EE"):
    plan = workshop.plan
    return [[str(side.date) for side in plan.side_snapshots(s)] for s in plan.snapshots(country)]


def test_a_side_file_serves_from_its_days_of_grace_until_a_nearer_one_comes(workshop):
    for date in ("2025-12-02", "2026-01-02", "2026-01-22", "2026-03-02"):
        workshop.land("fr_establishments", date, [french_site(1, dateDebut=date)])
    for date in ("2025-12-10", "2026-01-09", "2026-01-20", "2026-01-27", "2026-04-02"):
        workshop.land("fr_legal_units", date, [french_owner(1, dateDebut=date)])
    assert paired(workshop, "FR") == [[], ["2026-01-09"], ["2026-01-20"], ["2026-01-27"]]


def test_each_release_of_a_month_keeps_its_own_side_file(workshop):
    releases = {"2026-01-10": "03.11", "2026-01-17": "62.10", "2026-01-24": "47.11"}
    for date, nace in releases.items():
        workshop.land("ee_activities", date, [general_data(1, activity(nace, nace))])
        workshop.load(EE, date, [estonian(1), estonian(int(date[-2:]))])
    versions = workshop.history("nace_code", where=f"business_id = '{CODE}'")
    assert {since: nace for _, since, _, nace in versions} == releases
    assert (pending(workshop), status(workshop).notes) == ([], ())


def test_a_later_load_fixes_the_pairing_until_a_rebuild(workshop):
    workshop.load(EE, JAN, named("A"))
    workshop.load(EE, FEB, named("B"))
    workshop.load("ee_activities", JAN, [general_data(1, activity("03111", "03.11"))])
    assert paired(workshop) == [[], [JAN]]
    assert [version[-1] for version in workshop.history("nace_code")] == [None, "03.11"]
    assert f"A side file for {JAN} landed after" in " ".join(status(workshop).notes)
    with writing(workshop.settings) as session:
        rebuild(session, "EE")
    assert [version[-1] for version in workshop.history("nace_code")] == ["03.11", "03.11"]
    assert status(workshop).notes == ()


def test_a_correction_is_one_commit(workshop):
    for date in (JAN, FEB):
        workshop.load(EE, date, named(f"Wrong in {date}"))
        version = workshop.table("silver.company").version()
        workshop.load(EE, date, named(date))
        assert workshop.table("silver.company").version() == version + 1
    assert workshop.history("company_name") == [(CODE, JAN, FEB, JAN), (CODE, FEB, None, FEB)]


def test_a_mistyped_year_is_answered_with_withdraw_and_no_rebuild_takes_it_in(workshop):
    rows = [estonian(n, ettevotja_esmakande_kpv="17.11.2025") for n in range(30)]
    workshop.load(EE, JAN, rows)
    message = workshop.load(EE, "2025-02-04", rows[::-1]).message
    assert "30 of 30 were registered after 2025-02-04" in message
    assert f"withdraw {EE} --date 2025-02-04" in message
    assert "rebuild" not in message
    with writing(workshop.settings) as session:
        rebuild(session, "EE")
    assert {version[1] for version in workshop.history()} == {JAN}


def test_a_new_contract_redoes_only_the_newest_snapshot_and_status_notes_the_rest(workshop):
    workshop.load(EE, JAN, named("A"))
    workshop.load(EE, FEB, named("B"))
    before = workshop.history("company_name")
    workshop.change_contract(EE, quality={"abort_rates": {"invalid_id": 0.5}})
    assert pending(workshop) == [FEB]
    workshop.load()
    assert workshop.history("company_name") == before
    assert f"up to {JAN} were loaded with earlier code" in status(workshop).notes[0]
    workshop.change_contract(EE, quality={"abort_rates": {"invalid_id": 0.4}})
    workshop.land(EE, MAR, named("C"))
    assert pending(workshop) == [MAR]


def test_a_sources_version_puts_no_other_country_out_of_date(workshop):
    workshop.land("gb_companies", JAN, [british(1)])
    workshop.load(EE, JAN, named("A"))
    workshop.change_contract("gb_companies", version=99)
    assert (pending(workshop), pending(workshop, "GB")) == ([], [JAN])


@pytest.mark.parametrize("is_kept", [True, False])
def test_code_that_cleans_in_a_new_way_opens_no_version(workshop, monkeypatch, is_kept):
    def rows(name):
        return [estonian(1, nimi="Same"), estonian(2, nimi=name)]

    workshop.load(EE, JAN, rows("Before"))
    workshop.load(EE, FEB, rows("After"))
    if not is_kept:
        keeping = workshop.settings.model_copy(
            update={"keep_landing_months": 1, "keep_bronze_months": 1}
        )
        with writing(keeping) as session:
            maintain(session.plan, session.lake, dt.date(2026, 2, 10))
    text = ee.text
    monkeypatch.setattr(ee, "text", lambda c: F.upper(text(c)) if c == "nimi" else text(c))
    change_the_code(monkeypatch)
    workshop.load(EE, MAR, rows("After")[::-1])
    assert workshop.history("company_name") == [
        (CODE, JAN, None, "SAME"),
        (estonian_code(2), JAN, FEB, "BEFORE" if is_kept else "Before"),
        (estonian_code(2), FEB, None, "AFTER"),
    ]
    assert pending(workshop) == []


def test_drift_blocks_a_snapshot_until_its_input_or_the_code_changes(
    workshop, tmp_path, monkeypatch
):
    workshop.land(EE, JAN, named("A"))
    path = tmp_path / f"{EE}.csv"
    path.write_text(path.read_text("utf-8").replace("kmkr_nr", "kmkr_no"), "utf-8")
    workshop.land_file(EE, JAN, path)
    workshop.load()
    assert (status(workshop).state, pending(workshop)) == ("blocked", [])
    assert "kmkr_nr → kmkr_no?" in status(workshop).notes[0]
    change_the_code(monkeypatch)
    assert pending(workshop) == [JAN]


def test_a_fault_after_the_merge_is_retried_without_a_false_version(workshop, monkeypatch):
    workshop.load(EE, JAN, named("A"))
    merge = History.merge

    def merge_and_fail(*arguments):
        merge(*arguments)
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(History, "merge", merge_and_fail)
        workshop.load(EE, FEB, named("B"))
    assert status(workshop).state == "failed"
    assert list((workshop.settings.root_path / "_staging").iterdir()) == []

    workshop.load(EE, FEB, named("C"))
    assert workshop.history("company_name") == [(CODE, JAN, FEB, "A"), (CODE, FEB, None, "C")]


def test_a_rebuild_that_is_cut_short_leaves_nothing_due(workshop, monkeypatch):
    workshop.load(EE, JAN, named("A"))
    workshop.load(EE, FEB, named("B"))

    for fault in (KeyboardInterrupt, OSError):
        monkeypatch.setattr(load, "load_snapshot", Mock(side_effect=fault))
        with writing(workshop.settings) as session, pytest.raises(fault):
            rebuild(session, "EE")
        assert pending(workshop) == []
