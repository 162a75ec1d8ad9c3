import datetime as dt
import logging
import os
import time
from pathlib import Path

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.lake.engines import open_lake
from registry_lakehouse.lake.ledger import Step
from registry_lakehouse.lake.tables import Table
from registry_lakehouse.operations.maintain import maintain
from registry_lakehouse.operations.rebuild import rebuild
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.restore import restore
from registry_lakehouse.operations.status import source_statuses
from registry_lakehouse.orchestration.code_location import build_definitions
from registry_lakehouse.orchestration.schedules import build_schedules
from registry_lakehouse.orchestration.specs import WRITER_POOL
from registry_lakehouse.planning import code_versions
from registry_lakehouse.planning.retention import expired
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.contents import contents, files, table_folders
from registry_lakehouse_tests.support.registers import (
    estonian,
    estonian_code,
    french_owner,
    french_site,
)
from registry_lakehouse_tests.support.workshop import Workshop

EE, CODE = "ee_companies", estonian_code(1)
JAN, FEB, MAR = "2026-01-04", "2026-02-04", "2026-03-04"
TODAY = dt.date(2026, 4, 20)


def named(name):
    return [estonian(1, nimi=name)]


def tidy(workshop, dry_run=False, **chosen):
    with writing(Settings(root=workshop.settings.root, **chosen)) as session:
        actions = maintain(session.plan, session.lake, TODAY, dry_run=dry_run)
    return {(action.action, action.target) for action in actions}


def test_a_dry_run_does_not_say_that_it_is_at_work(workshop, caplog):
    workshop.load(EE, JAN, named("A"))
    with caplog.at_level(logging.INFO, maintain.__module__):
        tidy(workshop, dry_run=True)
        tidy(workshop)
    assert [line for line in caplog.messages if line.endswith(" silver.company")] == [
        f"{verb} silver.company"
        for verb in ("would vacuum", "would compact", "vacuuming", "compacting")
    ]


def test_upkeep_leaves_the_same_rows_in_fewer_files_and_loads_go_on(tmp_path):
    workshop = Workshop(Settings(root=str(tmp_path / "järv 1")), tmp_path)
    root = workshop.settings.root
    workshop.load(EE, JAN, [estonian(1, nimi="Salajane"), estonian(2)])
    workshop.load(EE, FEB, [estonian(1, nimi="B"), estonian(2)])
    folder = table_folders(root)["silver.company"]
    orphans = [folder / "country_code=EE" / name for name in ("a.parquet", "b.parquet#1")]
    recent = folder / "country_code=EE" / "being-written.parquet"
    for path in [*orphans, recent]:
        path.write_bytes(b"PAR1")
    for path in orphans:
        os.utime(path, (time.time() - 8 * 24 * 3600,) * 2)
    rows, stored, statuses = contents(root), files(root), source_statuses(workshop.plan)

    foretold = tidy(workshop, dry_run=True)
    assert files(root) == stored
    assert tidy(workshop) == foretold >= {("vacuum", "silver.company"), ("compact", "ops.ledger")}
    lost = {name for name in stored if not Path(root, name).exists()}
    assert lost == {str(path.relative_to(root)) for path in orphans}

    tidy(workshop, vacuum_after_hours=0)
    for name, table in table_folders(root).items():
        on_disk = [path for path in table.rglob("*.parquet") if "_delta_log" not in path.parts]
        assert len(on_disk) == len(workshop.table(name).file_uris())
        assert len({path.parent for path in on_disk}) == len(on_disk)
        assert (table / "_delta_log" / "_last_checkpoint").exists()
    assert (contents(root), source_statuses(workshop.plan)) == (rows, statuses)
    assert not any("Salajane" in log.read_text() for log in folder.glob("_delta_log/*.json"))
    versions = workshop.versions()
    assert (tidy(workshop, vacuum_after_hours=0), workshop.versions()) == (set(), versions)

    # The engine now has only the checkpoints to go by.
    for log in folder.glob("_delta_log/*.json"):
        if int(log.stem) < versions["company"]:
            log.unlink()
    workshop.load(EE, MAR, [estonian(1, nimi="C"), estonian(2)])
    assert workshop.history("company_name") == [
        (CODE, JAN, FEB, "Salajane"),
        (CODE, FEB, MAR, "B"),
        (CODE, MAR, None, "C"),
        (estonian_code(2), JAN, None, "Firma 2 OÜ"),
    ]
    ledger = open_lake(workshop.settings).read(Table("ops", "ledger", "", ()))
    assert ledger.count() == len(workshop.plan.ledger.entries)


def test_the_schedule_runs_upkeep_in_the_writers_pool(workshop, monkeypatch):
    for name in "AB":
        workshop.plan.ledger.record(Step(stage=name, inputs="", fingerprint="").ended("done"))
    monkeypatch.setenv("REGISTRY_LAKEHOUSE_ROOT", workshop.settings.root)
    definitions = build_definitions(Settings(maintain_schedule="0 1 2 * *"))
    schedule = definitions.resolve_schedule_def("maintain_lake_regularly")
    job = definitions.resolve_job_def(schedule.job_name)

    assert job.execute_in_process().success

    assert (schedule.cron_schedule, job.graph.pools) == ("0 1 2 * *", {WRITER_POOL})
    assert len(workshop.table("ops.ledger").file_uris()) == 1
    assert schedule.name not in {s.name for s in build_schedules(Settings(maintain_schedule="off"))}


def test_a_rebuild_works_from_what_retention_leaves_or_says_what_it_lacks(workshop, monkeypatch):
    for date, name in {JAN: "A", FEB: "B", MAR: "C"}.items():
        workshop.land(EE, date, named(name))
    workshop.load()
    history, statuses = workshop.history("company_name"), source_statuses(workshop.plan)
    tasks = workshop.plan.tasks()

    def expiring(**chosen):
        return {target for action, target in tidy(workshop, **chosen) if action == "expire"}

    def rebuild_the_same():
        with writing(workshop.settings) as session:
            rebuild(session, "EE")
        assert workshop.history("company_name") == history

    assert expiring() == set()
    stored = files(workshop.settings.root)
    assert len(expiring(dry_run=True, keep_landing_months=1, keep_bronze_months=1)) == 4
    assert files(workshop.settings.root) == stored

    assert expiring(keep_bronze_months=1) == {f"bronze.{EE} of {JAN}", f"bronze.{EE} of {FEB}"}
    assert [row["nimi"] for row in workshop.rows(f"bronze.{EE}")] == ["C"]
    assert expiring(keep_landing_months=3, keep_bronze_months=1) == {f"landing/{EE} of {JAN}"}
    assert [path.name for path in workshop.plan.snapshots("EE")[0].folder.iterdir()] == [
        "_manifest.json"
    ]
    assert (workshop.plan.tasks(), source_statuses(workshop.plan)) == (tasks, statuses)
    with pytest.raises(LakehouseError, match=f"Nothing was changed.*still holds {EE} of {JAN}"):
        rebuild_the_same()

    assert workshop.land(EE, JAN, named("A")).is_new
    rebuild_the_same()
    assert len(expiring(keep_landing_months=1)) == 2
    monkeypatch.setitem(code_versions.STAGE_VERSIONS, "bronze", 99)
    rebuild_the_same()

    expiring(keep_bronze_months=1)
    with (
        writing(workshop.settings) as session,
        pytest.raises(LakehouseError, match="lost for good"),
    ):
        restore(session, "EE", dt.date.fromisoformat(JAN))


def test_retention_spares_what_is_newest_not_in_history_or_in_use(workshop):
    sites, owners = "fr_establishments", "fr_legal_units"
    for month in (1, 2, 3, 4, 5):
        workshop.land(sites, f"2025-0{month}-02", [french_site(1, dateDebut=f"2025-0{month}-02")])
    for month in (1, 2, 3, 6):
        workshop.land(owners, f"2025-0{month}-01", [french_owner(1, dateDebut=f"2025-0{month}-01")])
    plan = workshop.plan
    outcomes = ["done", "blocked", "done", "done"]
    for outcome, snapshot in zip(outcomes, plan.snapshots("FR"), strict=False):
        details = {"side_files": {side.source: side.id for side in plan.side_snapshots(snapshot)}}
        plan.ledger.record(plan.silver_step(snapshot).ended(outcome, details=details))

    assert [(s.source, s.date.month) for s in expired(plan, 1, TODAY)] == [
        (sites, 1),
        (sites, 3),
        (owners, 1),
    ]
