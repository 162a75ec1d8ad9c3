"""The lookup app in Chromium, on the demo's lake."""

import csv
import shutil

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from registry_lakehouse.settings import Settings
from registry_lakehouse_tests.publish.browsing import PHONE, card, served, settled

pytestmark = pytest.mark.browser

LIST = "Supplier,Country\nGalroron Nord,GB\nGalroron Nord GmbH,GB\n<img src=x>,GB\n"


@pytest.fixture(scope="module")
def site(demo, tmp_path_factory):
    root = shutil.copytree(demo.settings.root, tmp_path_factory.mktemp("lookup") / "lake")
    with served(Settings(root=str(root)), "lookup") as address:
        yield address


def test_the_keyboard_leads_from_a_few_letters_to_a_company_and_its_past(visit):
    page = visit()

    page.keyboard.type("rasnaror no")
    expect(page.get_by_role("listbox")).to_contain_text("RASNAROR NOVA LTD")
    page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")

    expect(card(settled(page), "Flags")).to_contain_text("from GALRORON NORD LTD")
    expect(page.locator(".locator .here")).to_be_visible()
    with page.expect_navigation():
        card(page, "Timeline").get_by_role("link").last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("GALRORON NORD LTD")
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    page.emulate_media(media="screen")


def test_a_list_is_reviewed_downloaded_and_watched(visit, site):
    page = visit(address=f"{site}check")

    page.set_input_files(
        "#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": LIST.encode()}
    )
    expect(page.get_by_label("Name", exact=True)).to_have_value("Supplier")
    page.get_by_role("button", name="Check 3 rows").click()
    expect(card(page, "Answers")).to_contain_text("1 found, 1 review, 1 unknown")
    expect(card(page, "Answers")).to_contain_text("<img src=x>")
    card(page, "Review").get_by_role("button", name="Choose").first.click()
    expect(card(page, "Answers")).to_contain_text("2 found, 1 unknown")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download workbook").click()
    with started.value.path().open("rb") as file:
        rows = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0).to_python()
    assert [row[2] for row in rows] == ["match", "found", "found", "unknown"]

    page.get_by_label("Watch list's name").fill("my suppliers")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="my-suppliers").click()
    page.get_by_label("Changes after").fill("2015-01-01")
    page.get_by_role("button", name="Show").click()
    expect(card(page, "Changes")).to_contain_text("Renamed")


def test_a_companys_page_names_its_parent(visit, site, demo):
    child = demo.rows("gold.company_parent", "country_code = 'GB' AND parent_name IS NOT NULL")[0]

    page = visit(address=f"{site}companies/GB/{child['legal_entity_id']}")

    expect(card(page, "Parents and subsidiaries")).to_contain_text(child["parent_name"])
    expect(card(page, "Parents and subsidiaries")).to_contain_text(child["parent_lei"])


def test_each_page_fits_a_phone_in_the_dark(visit, site):
    page = visit(viewport=PHONE, color_scheme="dark")

    for path in ("?q=rasnaror", "companies/GB/01058130", "changes?country=GB", "watch", "check"):
        page.goto(site + path)
        expect(settled(page).get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path


def test_the_feed_is_filtered_and_downloaded(visit, site):
    page = visit("country=GB", f"{site}changes")

    page.get_by_label("Change", exact=True).select_option("renamed")
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()
    expect(card(settled(page), "In the last snapshot")).to_contain_text("GALRORON NORD LTD")
    with page.expect_download() as started:
        page.locator("a[href*='format=csv']").click()

    rows = csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines())
    assert {row["change"] for row in rows} == {"renamed"}


def test_a_page_says_what_it_waits_for(visit, site):
    page = visit(viewport=PHONE)
    page.route("**/api/changes*", lambda _: None)

    page.goto(f"{site}changes")

    expect(page.get_by_role("main")).to_contain_text("Comparing the snapshots.")


def test_an_empty_lake_says_what_to_run(visit, settings):
    with served(settings, "lookup") as address:
        page = visit(address=address)

        expect(page.get_by_role("alert")).to_contain_text("try demo")


def test_a_page_says_what_went_wrong(visit, site):
    page = visit(address=f"{site}companies/GB/99999999", lost="**/nothing")

    expect(page.get_by_role("alert")).to_contain_text("in no snapshot")
    page.route("**/api/search*", lambda route: route.abort())
    page.goto(f"{site}?q=anything")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
