"""A lake from which a snapshot was withdrawn, against one in which it never landed."""

import datetime as dt
import json
import shutil

import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.geocode.addresses import ADDRESS_KEY, address_key
from registry_lakehouse.ingest.geocoding.store import Request, Store
from registry_lakehouse.lake.results import small_result
from registry_lakehouse.operations import withdraw as withdrawal
from registry_lakehouse.operations.maintain import maintain
from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.operations.status import source_statuses
from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.support.command import command
from registry_lakehouse_tests.support.contents import contents, site
from registry_lakehouse_tests.support.registers import british, estonian, write_file
from registry_lakehouse_tests.support.side_files import activity, entity, general_data, workplace
from registry_lakehouse_tests.support.workshop import Workshop

pytestmark = pytest.mark.xdist_group("withdraw")

EE, SIDE = "ee_companies", "ee_activities"
JAN, FEB, MAR = "2026-01-04", "2026-02-04", "2026-03-04"


def firms(name, count=10):
    return [estonian(1, nimi=name), *map(estonian, range(2, count + 1))]


def fishing(nace="03.11", count=10):
    return [general_data(number, activity(nace, nace)) for number in range(1, count + 1)]


def navarra(name, *years):
    return [{"anio": year, "dnici": "B00000018", "nombre": name} for year in years]


def norway(date, name):
    return [
        ("no_workplaces", date, [workplace(1, 0, name)]),
        ("no_entities", date, [entity(0, navn=name)]),
    ]


def withdraw(workshop, source, date):
    with writing(workshop.settings) as session:
        withdrawn = withdrawal.withdraw(session, source, dt.date.fromisoformat(date))
        withdrawal.mark_finished(session.plan, withdrawn)
    return withdrawn


def state(workshop):
    return contents(workshop.settings.root), source_statuses(workshop.plan)


@pytest.fixture(scope="module")
def lake_after(tmp_path_factory):
    """Gives a copy of the lake after some landings. Cases that start alike share that work."""
    made = {}

    def copy_of(landings, load=Workshop.load):
        folder, key = tmp_path_factory.mktemp("lake"), repr((landings, load))
        if landings and key not in made:
            made[key] = copy_of(landings[:-1], load)
            made[key].land(*landings[-1])
            load(made[key])
        if landings:
            shutil.copytree(made[key].settings.root, folder / "lake")
        return Workshop(Settings(root=str(folder / "lake")), folder)

    return copy_of


def with_and_without(lake_after, landings, mistake, load):
    """Two lakes. The `mistake`-th landing is withdrawn from one, and left out of the other."""
    withdrawn = lake_after(landings, load)
    withdraw(withdrawn, *landings[mistake][:2])
    load(withdrawn)
    return withdrawn, lake_after([*landings[:mistake], *landings[mistake + 1 :]], load)


MONTHS = [(EE, JAN, firms("A")), (EE, FEB, firms("B")), (EE, MAR, firms("C"))]
CASES = {
    "first": (MONTHS[:2], 0),
    "newest": (MONTHS[:2], 1),
    "middle": (MONTHS, 1),
    "blocked": ([MONTHS[0], (EE, FEB, [*firms("B", 3), "cut;off"])], 1),
    "too late": ([MONTHS[1], MONTHS[0]], 1),
    "dated too late": ([MONTHS[0], MONTHS[2], MONTHS[1]], 1),
    "over another": ([*MONTHS[:2], (EE, FEB, firms("C"))], 2),
    "over an older one": ([*MONTHS[:2], (EE, JAN, firms("C"))], 2),
    "side file": ([(SIDE, JAN, fishing()), (SIDE, FEB, fishing("62.10")), *MONTHS], 1),
    "blocking side file": ([(SIDE, JAN, fishing()), (SIDE, FEB, fishing(count=2)), *MONTHS[:2]], 1),
    "over an older side file": (
        [(SIDE, JAN, fishing()), *MONTHS[:2], (SIDE, JAN, fishing("62.10"))],
        3,
    ),
    "over a side file of three months": (
        [(SIDE, JAN, fishing()), *MONTHS, (SIDE, JAN, fishing("62.10"))],
        4,
    ),
    "second in a month, with workplaces": ([*norway(JAN, "A"), norway("2026-01-20", "B")[1]], 2),
    "workplaces": ([*norway(JAN, "A"), *norway("2026-01-20", "B")], 2),
    "newest of many years": (
        [
            ("es_navarra", JAN, navarra("A", 2022, 2023)),
            ("es_navarra", FEB, navarra("B", 2023, 2024)),
            ("es_navarra", MAR, navarra("C", 2022, 2024, 2025)),
        ],
        2,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_history_and_status_are_as_if_the_snapshot_had_never_landed(lake_after, case):
    withdrawn, never = with_and_without(lake_after, *CASES[case], Workshop.load)
    assert state(withdrawn) == state(never)


def test_a_side_file_waits_again_once_its_register_is_withdrawn(lake_after):
    landings, _ = CASES["side file"]
    withdrawn, never = with_and_without(lake_after, landings[:4], 3, Workshop.load)
    assert source_statuses(withdrawn.plan) == source_statuses(never.plan)


@pytest.mark.parametrize(
    ("landings", "mistake"),
    [(MONTHS[:2], 1), ([MONTHS[0], ("gb_companies", JAN, [british(1)])], 1)],
    ids=["newest", "only"],
)
def test_gold_links_and_the_site_follow(lake_after, landings, mistake):
    withdrawn, never = with_and_without(lake_after, landings, mistake, Workshop.run)
    assert state(withdrawn) == state(never)
    assert site(withdrawn.settings.root) == site(never.settings.root)


def test_a_lake_whose_only_snapshot_is_withdrawn_publishes_nothing_of_it(lake_after):
    workshop = lake_after(MONTHS[:1], Workshop.run)
    withdraw(workshop, EE, JAN)
    workshop.run()
    assert contents(workshop.settings.root) == {}
    assert not [name for name in site(workshop.settings.root) if "EE" in name]


def test_a_file_of_the_wrong_source_is_set_aside_and_lands_under_the_right_one(workshop):
    path = write_file(workshop.folder / "companies.csv", "gb_companies", [british(1)])
    workshop.land_file("ie_companies", JAN, path)
    assert f"withdraw ie_companies --date {JAN}" in workshop.load().message
    folder = withdraw(workshop, "ie_companies", JAN).folder
    assert (folder / path.name).read_bytes() == path.read_bytes()
    assert json.loads((folder / "_superseded.json").read_text())["date"] == JAN
    assert workshop.plan.landed["ie_companies"] == []
    workshop.land_file("gb_companies", JAN, path)
    assert workshop.load().rows == 1


def test_withdrawn_bytes_land_again_under_any_date(workshop):
    for date in (FEB, JAN, JAN):
        assert workshop.load(EE, date, firms("A")).outcome == "done"
        assert {version[1] for version in workshop.history()} == {date}
        withdraw(workshop, EE, date)
    assert workshop.history() == []


def test_a_withdrawn_gazetteer_takes_its_positions_with_it(workshop):
    path = workshop.folder / "EE.txt"
    path.write_text("EE\t10115\tTallinn\t\t\t\t\t\t\t59.4\t24.7\t4\n")
    workshop.land_file("geonames_postal", JAN, path)
    address = {"indeks_ettevotja_aadressis": "10115", "asukoha_ehak_kood": "0298"}
    for date in (JAN, FEB):
        workshop.land(EE, date, [estonian(1, nimi=date, **address)])
    workshop.run()
    assert [row["latitude"] for row in workshop.rows("silver.location")] == [59.4, 59.4]
    withdraw(workshop, "geonames_postal", JAN)
    workshop.run()
    assert [row["latitude"] for row in workshop.rows("silver.location")] == [None, None]


@pytest.mark.parametrize("step", ["finish_restores", "_delete_rows", "_set_aside", "_result"])
def test_repeating_an_interrupted_withdrawal_takes_back_no_second_file(
    lake_after, monkeypatch, step
):
    def fail(*_):
        raise OSError("No space left on device")

    before = lake_after(MONTHS[:1]).history("company_name")
    workshop = lake_after([MONTHS[0], (EE, JAN, firms("Wrong"))])
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(withdrawal, step, fail)
        withdraw(workshop, EE, JAN)
    assert withdraw(workshop, EE, JAN).uncovers
    workshop.load()
    assert workshop.history("company_name") == before
    assert not withdraw(workshop, EE, JAN).uncovers
    assert workshop.history() == []


def test_a_withdrawal_that_would_lose_later_history_or_names_no_snapshot_is_refused(lake_after):
    workshop = lake_after(MONTHS)
    keeping = {"keep_landing_months": 1, "keep_bronze_months": 1}
    with writing(workshop.settings.model_copy(update=keeping)) as session:
        maintain(session.plan, session.lake, dt.date(2026, 3, 10))
    before = workshop.versions()
    with pytest.raises(LakehouseError, match=f"Nothing was changed.*files of {FEB}"):
        withdraw(workshop, EE, JAN)
    with pytest.raises(LakehouseError, match=f"no snapshot of 2026-01-05. Its newest are: {JAN}"):
        withdraw(workshop, EE, "2026-01-05")
    assert workshop.versions() == before


def test_another_countrys_links_are_made_again_with_the_country_that_lost_its_first(lake_after):
    workshop = lake_after(MONTHS[:2], Workshop.run)
    workshop.land("gb_companies", JAN, [british(1)])
    workshop.run()
    withdraw(workshop, EE, JAN)
    workshop.load()
    assert "GB 2026-01 links" in map(str, workshop.plan.tasks(["EE"]))


def test_geocoding_keeps_the_addresses_of_the_snapshots_that_remain_and_no_others(workshop):
    for date, streets in ((JAN, "AB"), (FEB, "AC"), (MAR, "AD")):
        rows = [
            estonian(n, asukoht_ettevotja_aadressis=f"{street} tn 1", asukoha_ehak_kood="0298")
            for n, street in enumerate(streets)
        ]
        workshop.land(EE, date, rows)
    workshop.load()
    with writing(workshop.settings) as session:
        found = small_result(session.history("EE").versions().select("address_line", address_key()))
    keys = {row["address_line"][0]: row[ADDRESS_KEY] for row in found}
    unknown = dict.fromkeys(("street", "postal_code", "city", "municipality_code"))
    plain = {"is_fishing": False, "companies": 1, "is_synthetic": False}
    store = Store(workshop.settings.root_path, "EE")
    store.set_queue([Request(key=key, **unknown, **plain) for key in keys.values()])

    for date, streets in ((JAN, "ACD"), (MAR, "AC"), (FEB, "")):
        withdraw(workshop, EE, date)
        workshop.load()
        assert store.known_keys() == {keys[street] for street in streets}


def test_the_command_says_which_later_snapshot_history_has_lost(workshop):
    for date, count in ((JAN, 10), (FEB, 8), (MAR, 7)):
        assert workshop.load(EE, date, firms("A", count)).outcome == "done"
    done = command(workshop.settings.root, "withdraw", EE, "--date", FEB, succeeds=False)
    assert f"{EE} of {FEB} is withdrawn" in done.stdout
    assert f"{EE} of {MAR} is no longer in history. snapshot_size: 7 rows" in done.stderr
