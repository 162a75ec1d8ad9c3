import pytest
from typer.testing import CliRunner

from registry_lakehouse.api import Registry
from registry_lakehouse.cli import app
from registry_lakehouse.gold.gold_table import all_gold_tables
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.pipeline import derive
from registry_lakehouse.pipeline.gazetteer import gazetteer
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.query import rows, special_cases
from registry_lakehouse_tests.support.workshop import Workshop


@pytest.fixture(scope="session")
def registers(tmp_path_factory):
    """Norway through gold, the others through silver. Its users are one xdist group."""
    folder = tmp_path_factory.mktemp("questions")
    lake = Workshop(Settings(root=str(folder / "lake")), folder)
    (folder / "NO.txt").write_text(rows.POSTAL, encoding="utf-8")
    lake.land_file("geonames_postal", "2025-07-01", folder / "NO.txt")
    for day, entities in rows.NORWAY.items():
        lake.land("no_entities", str(day), entities)
    for day, companies in rows.ESTONIA.items():
        lake.land("ee_companies", str(day), companies)
    lake.land("gb_companies", "2025-08-03", rows.BRITAIN)
    lake.land("fr_legal_units", "2025-08-02", rows.FRENCH_OWNERS)
    lake.load("fr_establishments", "2025-08-02", rows.FRENCH_SITES)
    every_table = [each.table.full_name for each in all_gold_tables()]
    of_changes = [name for name in every_table if "company_change" in name]
    with writing(lake.settings) as session:
        gazetteer(session)
        for day in rows.NORWAY:
            partition = Partition(country="NO", month=day.replace(day=1))
            derive.geocode(session, partition)
            derive.gold(session, partition, every_table if day == rows.SEPTEMBER else of_changes)
    before = lake.versions()
    yield lake
    assert lake.versions() == before, "a question wrote to the lake"


@pytest.fixture(scope="session")
def special_lake(tmp_path_factory):
    """`special_cases` through silver. Its users are one xdist group."""
    folder = tmp_path_factory.mktemp("special")
    lake = Workshop(Settings(root=str(folder / "lake")), folder)
    for day, is_later in (("2026-01-02", False), ("2026-02-02", True)):
        lake.land("ee_companies", day, special_cases.estonians(is_later))
        lake.land("fr_legal_units", day, special_cases.french_owners(is_later))
        lake.load("fr_establishments", day, special_cases.french_sites(is_later))
        if not is_later:
            lake.first_version = lake.versions()["company"]
            lake.first_rows = lake.rows("silver.company")
    assert [len(lake.plan.accepted(country)) for country in ("EE", "FR")] == [2, 2]
    return lake


@pytest.fixture
def registry(registers):
    return Registry(registers.settings.root)


@pytest.fixture
def ask(registers):
    """A command in this process, which spares the engine's start."""

    def run(*arguments):
        environment = {"REGISTRY_LAKEHOUSE_ROOT": registers.settings.root}
        done = CliRunner().invoke(
            app, list(map(str, arguments)), env=environment, catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return done

    return run
