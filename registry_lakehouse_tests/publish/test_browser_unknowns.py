"""The site says no more than it knows, from the gold in `gold.uneven_countries`."""

import datetime as dt

import pytest
from playwright.sync_api import expect

from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.publish.browsing import card, cells, download, go_to, served, settled
from registry_lakehouse_tests.publish.gold import publish, uneven_countries

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = Settings(root=str(tmp_path_factory.mktemp("gold")))
    uneven_countries(settings)
    publish(settings)
    with served(settings) as address:
        yield address


def test_a_download_is_named_by_its_rows_months_and_each_row_has_its_unit(visit):
    page = visit("country=GB")
    name, _ = download(page, page.get_by_role("button", name="Download CSV"))
    assert name == "synthetic-towns-GB-2020-05.csv"
    page.get_by_label("Country").select_option("All countries")
    name, rows = download(page, settled(page).get_by_role("button", name="Download CSV"))
    assert name == "synthetic-towns-2020-05-to-2026-01.csv"
    units = {row["country_code"]: row["unit"] for row in rows}
    assert (units["NO"], units["ES"]) == ("companies", "sites")
    expect(page.locator(".ranking h2")).to_have_text("Most companies or sites")
    expect(page.get_by_role("button", name="Tudela")).to_contain_text("70 sites")


def test_a_small_group_has_its_counts_and_no_rate(visit):
    page = visit("view=survival")
    said = "5 of 10 companies registered in 2015 were open after 5 years. That is too few"
    expect(card(page, "Ireland")).to_contain_text(said)
    assert "%" not in card(page, "Ireland").text_content()
    for view, said in (("operating", "15 of 25 active"), ("distress", "5 of 25 live")):
        britain = card(go_to(page, view), "United Kingdom")
        expect(britain.locator("svg")).to_contain_text("5 of 25")
        expect(britain).to_contain_text(said)
        assert "%" not in britain.text_content()
    page.goto(page.url.replace("view=distress", "town=GB-1"))
    expect(page.locator(".town dd").nth(1)).to_have_text("15")


def test_workplaces_are_never_called_companies(visit):
    page = visit("country=NO&industry=03")
    expect(page.locator(".ranking h2")).to_have_text("Most workplaces")
    _, (row,) = download(page, page.get_by_role("button", name="Download CSV"))
    assert (row["active_companies"], row["unit"]) == ("45", "workplaces")
    page.get_by_role("button", name="Fiskevik").click()
    panel = page.locator(".town")
    expect(panel).to_contain_text("Active companies30")
    expect(panel).to_contain_text("45 registered workplaces of 85")
    expect(panel).to_contain_text("Largest industries, in workplaces")
    expect(go_to(page, "hubs").locator("caption").first).to_have_text("Counts are of workplaces.")


def test_a_division_that_changed_is_shown_one_revision_at_a_time(visit):
    page = visit("country=NO&industry=47")
    expect(page.locator(".ranking li")).to_have_text(["Storby NO100", "Fiskevik NO10"])
    expect(page.locator(".gaps")).to_contain_text("Only those coded in NACE Rev. 2.1")
    page.get_by_role("link", name="See the 90 in Rev. 2").click()
    expect(page.locator(".ranking li")).to_have_text(["Storby NO60", "Fiskevik NO30"])
    name, rows = download(page, go_to(page, "hubs").get_by_label("Download CSV"))
    assert name == "synthetic-industry_hubs-47-rev_2-NO-2026-01.csv"
    assert {row["nace_revision"] for row in rows} == {"2"}


def test_a_side_file_that_was_not_loaded_is_not_blamed_on_the_register(visit):
    page = visit("town=EE-1")
    expect(page.locator(".town")).to_contain_text("ee_activities, which gives activity codes, was")
    expect(card(go_to(page, "hubs"), "Estonia")).to_contain_text("was not loaded for this month")
    assert "publish" not in card(page, "Estonia").inner_text()


def test_departures_between_far_apart_snapshots_have_their_period(visit):
    estonia = card(visit("view=demography"), "Estonia")
    expect(estonia).to_contain_text("Between 27 January 2025 and 7 January 2026, 60 companies left")


def test_a_citys_dot_lies_on_its_villages(visit):
    page = visit("at=58.4_26.7_8")
    middle = page.locator(".leaflet-dots-pane canvas").evaluate(
        "c => [...c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data]"
    )
    red, green, blue, _ = middle
    assert red < 60 < min(green, blue)
    page.locator(".canvas").click()
    expect(page.locator("#town-name")).to_have_text("Tartu")


def test_every_countrys_age_follows_the_readers_clock(visit):
    # An option gives the page a window of its own, and so its own clock.
    page = visit(timezone_id="UTC")

    def statuses(today):
        page.clock.set_fixed_time(dt.datetime.fromisoformat(f"{today}T12:00Z"))
        rows = cells(go_to(page, "quality"), "Age and side files of each country")
        return {country: rest for country, *rest in rows}

    found = statuses("2026-02-21")
    assert found["Estonia"][:4] == ["7 January 2026", "45", "No", "45"]
    assert "ee_activities" in found["Estonia"][4]
    assert found["Norway"][4] == "None"
    assert found["Ireland"][5] == "75% (150 of 200 companies)"
    (navarra,) = (rest for country, rest in found.items() if "Navarra" in country)
    assert navarra[:4] == ["1 January 2024", "782", "Overdue", "450"]
    assert statuses("2026-02-22")["Estonia"][1:3] == ["46", "Overdue"]


def test_fields_are_compared_and_a_month_without_their_counts_is_not_zero(visit):
    page = visit("view=quality")
    filled = {field: rest[:2] for field, *rest in cells(page, "Filled share of each field")}
    assert filled == {
        "Name": ["75%", "not recorded"],
        "NACE code": ["0%", "not recorded"],
        "VAT number": ["<5", "not recorded"],
        "Postcode": ["0%", "not recorded"],
    }


def test_a_rule_with_nothing_to_check_has_not_been_passed(visit):
    estonia = card(visit("view=quality"), "Estonia")
    expect(estonia).to_contain_text(
        "2 of 4 rules found nothing wrong. 4 more had nothing to check. Of 1 more it is not known"
    )
    expect(estonia).to_contain_text("Values lost: Name (side file ee_activities)")
    assert "Values changed" not in estonia.text_content()
