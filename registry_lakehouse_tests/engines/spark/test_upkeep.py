import datetime as dt

from registry_lakehouse.operations.maintain import maintain
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.restore import restore
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.registers import estonian, estonian_code
from registry_lakehouse_tests.support.workshop import Workshop


def test_a_clustered_table_is_restored_and_then_vacuumed_by_the_engine(on_server, tmp_path):
    chosen = {"clustering": True, "vacuum_after_hours": 0}
    workshop = Workshop(Settings(**dict(on_server.settings) | chosen), tmp_path)
    workshop.load("ee_companies", "2026-01-04", [estonian(1)])
    workshop.load("ee_companies", "2026-02-04", [estonian(1, nimi="Viga")])

    with writing(workshop.settings) as session:
        restore(session, "EE", dt.date(2026, 1, 31))
        actions = maintain(session.plan, session.lake, dt.date(2026, 3, 1))
        versions = session.history("EE").versions().select("business_id", "is_current").collect()

    assert [tuple(version) for version in versions] == [(estonian_code(1), True)]
    assert {a.action for a in actions if a.target == "silver.company"} == {"compact", "vacuum"}
    on_disk = (on_server.root / "silver" / "company").rglob("*.parquet")
    assert len([path for path in on_disk if "_delta_log" not in path.parts]) == 1
