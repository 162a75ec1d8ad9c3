"""Estonia's activities and Norway's workplaces, from landing to gold and out again."""

import datetime as dt

import pytest

from registry_lakehouse.errors import LakehouseError, RefusedError
from registry_lakehouse.operations.rebuild import rebuild
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.restore import restore
from registry_lakehouse.pipeline import derive, load
from registry_lakehouse.planning.plan import Partition
from registry_lakehouse.privacy.erase import erase
from registry_lakehouse.settings import Settings
from registry_lakehouse.silver import rules
from registry_lakehouse_tests.privacy.byte_search import holders, places
from registry_lakehouse_tests.support.registers import estonian, estonian_code
from registry_lakehouse_tests.support.side_files import (
    ORGANISATIONS,
    activity,
    entity,
    general_data,
    workplace,
)
from registry_lakehouse_tests.support.workshop import Workshop

pytestmark = pytest.mark.xdist_group("side files")

PERSON, ERASED = "ZZPERSON", "ZZERASED"
FISHING = activity("03111", "03.11")


def build_gold(workshop, country, month, *tables):
    partition = Partition(dt.date(2026, month, 1), country)
    with writing(workshop.settings) as session:
        derive.geocode(session, partition)
        derive.gold(session, partition, [f"gold.{name}" for name in ("insight_coverage", *tables)])


def covered(workshop, insight):
    rows = workshop.rows("gold.insight_coverage", f"insight = '{insight}'")
    return {row["month"].month: (row["coverage"], row["reason"]) for row in rows}


def workplaces(workshop, *columns):
    return {
        (row["month"].month, ORGANISATIONS.index(row["business_id"])): [row[c] for c in columns]
        for row in workshop.rows("silver.workplace")
    }


def test_estonia_joins_the_industries_in_the_month_its_side_file_comes_and_nothing_changed(
    workshop,
):
    companies = [estonian(1), estonian(2, ettevotja_oiguslik_vorm="Füüsilisest isikust ettevõtja")]
    workshop.load("ee_companies", "2026-01-04", companies)
    labelled = FISHING | {"emtak_tekstina": "Merekalapüük"}
    records = [
        general_data(1, labelled, name=ERASED),
        general_data(2, FISHING, name=PERSON),
        PERSON,
    ]
    workshop.land("ee_activities", "2026-02-04", records)
    workshop.load("ee_companies", "2026-02-04", [*companies, estonian(3)])
    build_gold(workshop, "EE", 1)
    build_gold(workshop, "EE", 2, "company_change", "dim_industry")

    hubs = covered(workshop, "industry_hubs")
    assert "ee_activities" in hubs[1][1]
    # This lake has no gazetteer, which is all that the second month lacks.
    assert hubs[2][1] == "This file has no addresses that could be placed in a town."
    assert [row["change"] for row in workshop.rows("gold.company_change")] == ["appeared"]
    (industry,) = workshop.rows("gold.dim_industry")
    assert (industry["activity_label"], industry["companies"]) == ("Merekalapüük", 2)
    assert holders(workshop.settings.root, [PERSON, ERASED, "firma.example"]) == {}

    code = estonian_code(2)
    found = places(holders(workshop.settings.root, [code])[code])
    assert found >= {"landing/ee_activities", "bronze/ee_activities"}
    with writing(workshop.settings) as session:
        erase(session, "EE", [code])
    assert holders(workshop.settings.root, [code]) == {}


def test_a_file_without_activities_is_refused_before_anything_lands(workshop):
    renamed = {"ariregistri_kood": 10000018, "yldandmed": {"tegevusalad": [FISHING]}}
    with pytest.raises(RefusedError, match=r"no record with yldandmed\.teatatud_tegevusalad"):
        workshop.land("ee_activities", "2026-01-04", [renamed])
    assert workshop.plan.landed["ee_activities"] == []


ENTITIES = [
    entity(0, staff=30),
    entity(1, staff=7),
    entity(2, "ENK"),
    entity(3, "KBO", konkurs=True),
    entity(4, staff=9),
    entity(5, staff=50, konkurs=True),
]
WORKPLACES = [
    workplace(10, 0, staff=20, epostadresse=f"{PERSON}@kai.example"),
    workplace(10, 0, staff=20),
    workplace(11, 0, code="10.200", staff=10, historiskeNavn=[{"navn": PERSON}]),
    workplace(12, 2, PERSON, harRegistrertAntallAnsatte=True),
    workplace(13, 3, PERSON),
    workplace(14, 9, PERSON, staff=100),
    workplace(15, 4, staff=9, nedleggelsesdato="2025-12-31"),
    workplace(16, 5, staff=50),
    workplace(17, 2, PERSON, organisasjonsnummer="912345601X"),
]


@pytest.fixture(scope="module")
def norway(tmp_path_factory):
    """January without workplaces, and February with them."""
    folder = tmp_path_factory.mktemp("norway")
    lake = Workshop(Settings(root=str(folder / "lake")), folder)
    lake.load("no_entities", "2026-01-04", ENTITIES)
    lake.land("no_workplaces", "2026-02-04", WORKPLACES)
    lake.load("no_entities", "2026-02-04", ENTITIES[::-1])
    for month in (1, 2):
        build_gold(lake, "NO", month, "employment")
    return lake


def test_a_workplace_is_as_private_as_its_owner(norway):
    found = workplaces(norway, "company_name", "address_line", "is_natural_person", "postal_code")
    assert {n: found[2, n] for n in (10, 12, 13, 14)} == {
        10: ["KAI 10", "KAIGATA 10", False, "9990"],
        12: [None, None, True, "9990"],
        13: [None, None, None, "9990"],
        14: [None, None, None, "9990"],
    }
    assert workplaces(norway, "grain", "legal_entity_id")[2, 10] == ["site", ORGANISATIONS[0]]
    held = holders(norway.settings.root, [PERSON, "kai.example"])
    assert {needle: places(files) for needle, files in held.items()} == {
        PERSON: {"landing/no_workplaces", "bronze/no_workplaces"}
    }


def test_jobs_move_to_open_workplaces_and_none_counts_twice(norway):
    jobs = {
        (row["month"].month, row["nace_section"]): (row["active_companies"], row["jobs_low"])
        for row in norway.rows("gold.employment")
    }
    assert jobs == {(1, "N"): (4, 46), (2, "A"): (2, 21), (2, "C"): (1, 10), (2, "N"): (2, 16)}
    assert len(norway.rows("silver.company")) == len(ENTITIES)
    locations = norway.rows("silver.location", "postal_code = '9990'")
    assert [row["month"].month for row in locations] == [2]


def test_coverage_names_the_file_that_a_month_lacked(norway):
    months = covered(norway, "employment")
    assert (months[1][0], months[2][0]) == ("partly", "included")
    assert "no_workplaces" in months[1][1]
    units = {(row["month"].month, row["unit"]) for row in norway.rows("gold.employment")}
    assert units == {(1, "company"), (2, "workplace")}


def test_rejected_workplaces_are_in_quarantine_and_counted(norway):
    rejected = norway.rows("silver.quarantine")
    assert sorted(row["broken_rules"] for row in rejected) == ["duplicate_id", "invalid_id"]
    assert all(row["record_source"].startswith("no_workplaces/") for row in rejected)
    failed = {r["rule"]: r["failed_rows"] for r in norway.rows("ops.quality_results")}
    assert {rule for rule, count in failed.items() if count} == {
        "workplace_duplicate_id",
        "workplace_invalid_id",
        "workplace_missing_owner",
    }
    details = norway.plan.accepted("NO")[-1].details
    assert (details["workplaces"], details["quarantined_workplaces"]) == (7, 2)


def test_a_broken_file_of_workplaces_stops_the_load(workshop, monkeypatch):
    monkeypatch.setattr(rules, "FEWEST_ROWS", 1)
    workshop.land("no_workplaces", "2026-01-04", WORKPLACES[-2:])
    entry = workshop.load("no_entities", "2026-01-04", ENTITIES)
    assert entry.outcome == "blocked"
    assert "workplace_invalid_id: 1 of 2 rows" in entry.message
    assert workshop.rows("silver.workplace") == workshop.rows("silver.company") == []


def test_erasing_an_owner_takes_its_workplaces_and_erasing_one_leaves_the_owner(workshop):
    root = workshop.settings.root
    owned = [workplace(10, 0, ERASED), workplace(17, 0, ERASED, organisasjonsnummer="7")]
    sites = [*owned, workplace(11, 1, ERASED), workplace(12, 1)]
    workshop.land("no_workplaces", "2026-01-04", sites)
    workshop.load("no_entities", "2026-01-04", ENTITIES[:2])
    needles = [ERASED, *(ORGANISATIONS[n] for n in (0, 10, 11))]
    assert places(holders(root, needles)[ERASED]) == {
        *("landing/no_workplaces", "bronze/no_workplaces", "silver/workplace", "silver/quarantine")
    }

    with writing(workshop.settings) as session:
        assert erase(session, "NO", [ORGANISATIONS[0], ORGANISATIONS[11]]).notes == []
    assert holders(root, needles) == {}

    workshop.land("no_workplaces", "2026-02-04", [*sites, workplace(13, 0, ERASED)])
    workshop.load("no_entities", "2026-02-04", ENTITIES[1::-1])
    assert holders(root, needles) == {}
    assert set(workplaces(workshop)) == {(1, 12), (2, 12)}


def test_restore_and_rebuild_leave_the_workplaces_of_the_loads_that_stand(workshop, monkeypatch):
    workshop.land("no_workplaces", "2026-01-04", [workplace(10, 0)])
    for date, form in (("2026-01-04", "AS"), ("2026-01-20", "KBO"), ("2026-02-04", "ASA")):
        workshop.load("no_entities", date, [entity(0, form)])
    loaded = {(1, 10): [None, "KBO"], (2, 10): ["KAI 10", "ASA"]}
    assert workplaces(workshop, "company_name", "legal_form_raw") == loaded

    with writing(workshop.settings) as session:
        restore(session, "NO", dt.date(2026, 1, 4))
    restored = {(1, 10): ["KAI 10", "AS"]}
    assert workplaces(workshop, "company_name", "legal_form_raw") == restored

    def fail(*_):
        raise LakehouseError("The replay was cut short.")

    with writing(workshop.settings) as session, monkeypatch.context() as patch:
        patch.setattr(load, "apply_opt_outs", fail)
        with pytest.raises(LakehouseError, match="cut short"):
            rebuild(session, "NO")
    assert workplaces(workshop, "company_name", "legal_form_raw") == restored

    with writing(workshop.settings) as session:
        rebuild(session, "NO")
    assert workplaces(workshop, "company_name", "legal_form_raw") == loaded
