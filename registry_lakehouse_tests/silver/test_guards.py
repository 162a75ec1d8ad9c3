"""Ordinary mistakes in a file, and real changes that look like them."""

import datetime as dt
import shutil

import pytest

from registry_lakehouse.bronze.stored_snapshots import StoredSnapshots
from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.status import source_statuses
from registry_lakehouse.pipeline.approval import approve
from registry_lakehouse.pipeline.gazetteer import gazetteer
from registry_lakehouse.settings import Settings
from registry_lakehouse.silver.guards import GuardChecks
from registry_lakehouse.silver.snapshot_checks import check_file
from registry_lakehouse_tests.support.registers import (
    british,
    estonian,
    french_owner,
    french_site,
    write_file,
)
from registry_lakehouse_tests.support.side_files import activity, entity, general_data, workplace
from registry_lakehouse_tests.support.workshop import Workshop

GB = "gb_companies"
SEP, OCT, NOV = "2025-09-01", "2025-10-01", "2025-11-01"
NAME, STREET, NUMBER = "CompanyName", "RegAddress.AddressLine1", "CompanyNumber"


def register(month):
    """A thousand companies. Each month the 12 oldest leave, and 12 are founded."""
    return [
        british(
            number,
            IncorporationDate=f"15/{8 + (number - 988) // 12:02}/2025"
            if number >= 988
            else f"{number % 28 + 1:02}/03/2015",
            **{
                STREET: f"{number} MILL LANE",
                "RegAddress.PostTown": f"TOWN {number % 7}",
                "RegAddress.PostCode": f"LS{number % 9 + 1} 1AA",
            },
        )
        for number in range(12 * month, 1000 + 12 * month)
    ]


def swapped(rows, one, other):
    return [row | {one: row.get(other), other: row.get(one)} for row in rows]


def stopped_by(workshop):
    results = workshop.rows("ops.quality_results", "aborts AND load_outcome = 'blocked'")
    return {result["rule"] for result in results}


@pytest.fixture(scope="module")
def two_good_months(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uk")
    lake = Workshop(Settings(root=str(folder / "lake")), folder)
    lake.land(GB, SEP, register(0))
    assert lake.load(GB, OCT, register(1)).outcome == "done"
    return lake.settings.root


@pytest.fixture
def uk(two_good_months, workshop):
    shutil.copytree(two_good_months, workshop.settings.root)
    return workshop


GOOD = register(2)
MISTAKES = {
    "missing_name": [row | {NAME: ""} for row in GOOD],
    "values_changed.status": [row | {"CompanyStatus": "Dissolved"} for row in GOOD],
    "values_changed.address_line": swapped(GOOD, NAME, STREET),
    "values_lost.city": swapped(GOOD, "RegAddress.PostTown", "RegAddress.PostCode"),
    "values_lost.registration_date": swapped(GOOD, "IncorporationDate", "DissolutionDate"),
    "values_changed.company_name": [
        row | {NUMBER: GOOD[n - 1][NUMBER]} for n, row in enumerate(GOOD)
    ],
    "units_left": GOOD[:850],
    "goes_back_in_time": register(0),
    "future_registrations": register(4)[-36:] + GOOD[:-12],
}


@pytest.mark.xdist_group("guards")
@pytest.mark.parametrize("rule", MISTAKES)
def test_a_wrong_file_is_stopped_with_its_figures_and_the_ways_past(uk, rule):
    version = uk.table("silver.company").version()
    entry = uk.load(GB, NOV, MISTAKES[rule])
    assert rule in stopped_by(uk)
    assert uk.table("silver.company").version() == version
    for advice in (f"{rule}: ", f"withdraw {GB} --date {NOV}", f"--country GB --accept {NOV}"):
        assert advice in entry.message


@pytest.mark.xdist_group("guards")
def test_a_file_that_is_cut_in_the_middle_of_a_line_is_stopped(uk):
    path = write_file(uk.folder / "cut.csv", GB, GOOD)
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(b"MILL LANE", len(whole) * 82 // 100)])
    uk.land_file(GB, NOV, path)

    assert uk.load().outcome == "blocked"
    assert "units_left" in stopped_by(uk)


@pytest.mark.xdist_group("guards")
def test_a_correction_is_compared_with_the_month_before_not_with_the_mistake(uk):
    uk.land(GB, NOV, swapped(GOOD, NAME, STREET))
    approve(uk.settings, "GB", dt.date.fromisoformat(NOV))
    assert uk.load().details["changed"] == 988
    assert uk.load(GB, NOV, GOOD).details["changed"] == 0


@pytest.mark.xdist_group("guards")
def test_a_whole_file_after_one_that_lacked_a_few_rows_does_not_go_back_in_time(uk):
    assert uk.load(GB, NOV, GOOD[:500] + GOOD[530:]).outcome == "done"
    assert uk.load(GB, "2025-12-01", register(3)).details["returned"] == 30


def test_an_older_file_is_known_by_its_registrations_after_a_single_snapshot(workshop):
    workshop.load(GB, OCT, register(1))
    workshop.load(GB, NOV, register(0))
    assert stopped_by(workshop) == {"goes_back_in_time"}


@pytest.mark.xdist_group("guards")
def test_the_last_file_in_another_order_is_stopped_months_later_but_not_days_later(uk):
    assert uk.load(GB, "2025-10-15", register(1)[::-1]).outcome == "done"
    entry = uk.load(GB, "2026-03-01", register(1))
    assert "nothing_changed: 1,000 of 1,000 units are just as on 2025-10-15" in entry.message
    one_renamed = [register(1)[0] | {NAME: "NEW LTD"}, *register(1)[1:]]
    assert uk.load(GB, "2026-03-01", one_renamed).details["changed"] == 1


@pytest.mark.parametrize(("days", "most"), [(1, 30), (31, 50), (365, 269)])
def test_the_limits_follow_the_time_between_two_snapshots(contracts, days, most):
    since = dt.date(2025, 1, 1)
    guards = GuardChecks(contracts[GB], since + dt.timedelta(days), since)
    verdicts = (
        guards.differences({"old": 1000, "new": 1000, "left": n}, {}) for n in (most, most + 1)
    )
    assert [result.aborts for (result,) in verdicts] == [False, True]


@pytest.mark.xdist_group("guards")
def test_a_contract_changes_the_limit_of_one_column_and_a_misspelt_one_is_refused(uk):
    renamed = [row | {NAME: f"NEW {row[NAME]}"} for row in GOOD]
    uk.change_contract(GB, quality={"limits": {"values_changed.name": {"base": 1}}})
    with pytest.raises(LakehouseError, match=r"limit for values_changed\.name, which is no guard"):
        uk.load(GB, NOV, renamed)
    uk.change_contract(GB, quality={"limits": {"values_changed.company_name": {"base": 1}}})
    assert uk.load().details["changed"] == 988


@pytest.mark.parametrize("scheme", ["NAF2025", "NAFRev3"])
def test_a_recoding_of_every_unit_loads(workshop, scheme):
    def sites(code, its_scheme):
        recoded = {
            "activitePrincipaleEtablissement": code,
            "nomenclatureActivitePrincipaleEtablissement": its_scheme,
        }
        return [french_site(number, **recoded) for number in range(50)]

    workshop.land("fr_legal_units", SEP, [french_owner(number) for number in range(50)])
    workshop.load("fr_establishments", SEP, sites("45.20A", "NAFRev2"))
    assert workshop.load("fr_establishments", OCT, sites("95.31G", scheme)).details["changed"] == 50
    workshop.load("fr_establishments", NOV, sites("03.11Y", scheme))
    assert stopped_by(workshop) == {"values_changed.activity_code"}


def test_a_short_file_of_activities_stops_the_load_and_is_named(workshop):
    companies = [estonian(number) for number in range(100)]
    activities = [general_data(number, activity("03111", "03.11")) for number in range(100)]
    workshop.land("ee_activities", SEP, activities)
    workshop.load("ee_companies", SEP, companies)
    workshop.land("ee_activities", OCT, activities[:60])
    entry = workshop.load("ee_companies", OCT, companies[::-1])
    assert "ee_activities:units_left" in stopped_by(workshop)
    assert f"withdraw ee_activities --date {OCT}" in entry.message
    states = {found.source: found.state for found in source_statuses(workshop.plan)}
    assert states["ee_activities"] == "blocked"
    assert {version[2:] for version in workshop.history("nace_code")} == {(None, "03.11")}


def test_a_corrected_file_of_workplaces_must_resemble_the_one_that_it_replaces(workshop):
    workplaces = [workplace(number, 0) for number in range(1, 31)]
    workshop.land("no_workplaces", SEP, workplaces)
    workshop.load("no_entities", SEP, [entity(0)])
    workshop.load("no_workplaces", SEP, workplaces[:3])
    assert stopped_by(workshop) == {"no_workplaces:snapshot_size", "no_workplaces:units_left"}
    assert len(workshop.rows("silver.workplace")) == 30


def workplaces_of(month):
    """Two hundred, of which each month the 8 oldest leave, and 8 are registered."""
    return [
        workplace(
            number,
            0,
            registreringsdatoEnhetsregisteret=f"2025-{8 + max(number - 193, 0) // 8:02}-15"
            if number >= 193
            else "2015-03-01",
        )
        for number in range(1 + 8 * month, 201 + 8 * month)
    ]


def load_norway(workshop, date, workplaces):
    workshop.land("no_workplaces", date, workplaces)
    return workshop.load("no_entities", date, [entity(0, navn=f"FIRMA {date}")])


def test_a_side_file_that_goes_back_in_time_is_stopped(workshop):
    load_norway(workshop, SEP, workplaces_of(0))
    assert load_norway(workshop, OCT, workplaces_of(1)).outcome == "done"

    entry = load_norway(workshop, NOV, workplaces_of(0))

    assert stopped_by(workshop) == {"no_workplaces:goes_back_in_time"}
    assert "8 of the 8 units that were new on 2025-10-01 are gone, and 8 of the 8" in entry.message
    assert f"withdraw no_workplaces --date {NOV}" in entry.message
    assert workshop.load("no_workplaces", NOV, workplaces_of(2)).outcome == "done"


def test_a_side_file_stored_as_changes_is_judged_like_a_whole_one(workshop):
    changed = workplaces_of(1)
    changed[:5] = [own | {"navn": "NYTT NAVN"} for own in changed[:5]]
    changed[5:8] = [own | {"naeringskode1": None} for own in changed[5:8]]
    # A repeated id is one unit, and so are all records without one.
    odd = [changed[50], *[changed[50] | {"organisasjonsnummer": None}] * 2]
    load_norway(workshop, SEP, workplaces_of(0) + odd)
    load_norway(workshop, OCT, changed + odd + changed[:1])
    contract = workshop.plan.contracts["no_workplaces"]
    old, new = (snapshot.id for snapshot in workshop.plan.landed["no_workplaces"])

    with writing(workshop.settings) as session:
        assert StoredSnapshots(session.lake, contract).chain(new) == [old, new]
        from_changes = check_file(session.lake, contract, new, old)
        StoredSnapshots(session.lake, contract).detach([old])
        assert from_changes == check_file(session.lake, contract, new, old)
    counts = {result.rule: (result.failed_rows, result.checked_rows) for result in from_changes}
    assert counts["no_workplaces:units_left"] == (8, 201)
    assert counts["no_workplaces:values_changed.navn"] == (5, 193)


def test_a_side_file_with_ids_is_judged_in_each_of_its_groups(workshop):
    load_norway(workshop, SEP, workplaces_of(0))
    load_norway(workshop, OCT, workplaces_of(1))
    contract = workshop.plan.contracts["no_workplaces"]
    quality = contract.quality.model_copy(update={"group_column": "organisasjonsform.kode"})
    old, new = (snapshot.id for snapshot in workshop.plan.landed["no_workplaces"])

    with writing(workshop.settings) as session:
        found = check_file(session.lake, contract.model_copy(update={"quality": quality}), new, old)
    assert {r.rule: r.failed_rows for r in found}["no_workplaces/BEDR:units_left"] == 8


def test_an_older_side_file_is_known_by_its_registrations_after_a_single_one(workshop):
    recent = [workplace(n, 0, registreringsdatoEnhetsregisteret="2025-09-15") for n in (220, 221)]
    load_norway(workshop, OCT, workplaces_of(1) + recent)
    load_norway(workshop, NOV, workplaces_of(0))
    assert stopped_by(workshop) == {"no_workplaces:goes_back_in_time"}


def test_a_side_file_from_the_future_is_stopped(workshop):
    entry = load_norway(workshop, SEP, workplaces_of(3))
    assert "no_workplaces:future_registrations: 24 of 200 were registered after" in entry.message


def test_accepting_a_snapshot_lets_no_side_file_pass_that_lands_afterwards(workshop):
    activities = [general_data(number, activity("03111", "03.11")) for number in range(100)]
    workshop.land("ee_activities", SEP, activities)
    workshop.load("ee_companies", SEP, [estonian(number) for number in range(100)])
    workshop.land("ee_companies", OCT, [estonian(number) for number in range(70)])
    approve(workshop.settings, "EE", dt.date.fromisoformat(OCT))
    assert workshop.load().outcome == "done"
    assert workshop.load("ee_activities", OCT, activities[::-1]).outcome == "done"
    assert workshop.load("ee_activities", OCT, activities[:10]).outcome == "blocked"
    approve(workshop.settings, "EE", dt.date.fromisoformat(OCT))
    assert workshop.load().details["changed"] == 60


def test_broken_workplaces_are_not_blamed_on_the_file_of_entities(workshop):
    workshop.land("no_workplaces", SEP, [workplace(1, 0)] * 30)
    entry = workshop.load("no_entities", SEP, [entity(0)])
    assert stopped_by(workshop) == {"workplace_duplicate_id"}
    assert f"withdraw no_workplaces --date {SEP}" in entry.message


@pytest.mark.parametrize(
    ("sites", "rules"),
    [
        ({2024: range(100), 2025: range(30, 130)}, set()),
        ({2024: range(100), 2025: range(65)}, {"snapshot_size"}),
        ({2023: range(100), 2024: range(80)}, {"units_left"}),
    ],
    ids=["sites move", "new year cut", "old year cut"],
)
def test_a_year_later_navarras_sites_may_have_moved_but_no_year_is_cut(workshop, sites, rules):
    def rows(by_year):
        return [
            {"anio": year, "dnici": "B00000018", "nombre": "PAN SL", "callet": f"CALLE {number}"}
            for year, numbers in by_year.items()
            for number in numbers
        ]

    workshop.load("es_navarra", "2025-01-05", rows({2024: range(100)}))
    workshop.load("es_navarra", "2026-01-05", rows(sites))
    assert stopped_by(workshop) == rules


def test_a_gazetteer_without_one_country_is_stopped_until_it_is_accepted(workshop):
    def build(date=None, **postcodes):
        if date:
            path = workshop.folder / "postal.txt"
            path.write_text(
                "".join(
                    f"{country}\t{code}\tTown\t\t\t\t\t\t\t59.4\t{10 + 15 * (country == 'EE')}\t4\n"
                    for country, codes in postcodes.items()
                    for code in codes
                )
            )
            workshop.land_file("geonames_postal", date, path)
        with writing(workshop.settings) as session:
            return gazetteer(session)

    whole = build(SEP, EE=range(10000, 10500), NO=range(1000, 1005))
    blocked = build(OCT, EE=range(10000, 10500))
    assert "geonames_postal/NO:snapshot_size: 0 rows for 2025-10-01, against 5" in blocked.message
    assert f"run --source geonames_postal --accept {OCT}" in blocked.message
    assert workshop.plan.gazetteer() == whole
    approve(workshop.settings, "geonames_postal", dt.date.fromisoformat(OCT))
    assert [str(task) for task in workshop.plan.tasks()] == ["gazetteer"]
    assert build().rows < whole.rows
