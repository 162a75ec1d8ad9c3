import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from registry_lakehouse_tests.publish.browsing import PATIENCE_MS, settled


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium, as `chromium` on the PATH"
    with sync_playwright() as playwright:
        # Chromium looks up its maker's update, account and autofill hosts unasked.
        only_local = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        launched = playwright.chromium.launch(executable_path=chromium, args=[only_local])
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, site):
    """Opens the module's `site`. No page may ask another origin, or log a fault unless told to."""
    pages = []

    def open_page(query="", address=site, lost=None, **options):
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        page.requested, page.faults, page.origins = [], [], {urlsplit(address).netloc}
        pages.append(page)
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        if lost:
            page.route(lost, lambda route: route.fulfill(status=404))
        else:
            page.on("console", lambda said: said.type == "error" and page.faults.append(said.text))
        page.goto(f"{address}?{query}")
        return page if lost else settled(page)

    yield open_page
    for page in pages:
        page.context.close()
        assert page.faults == []
        assert {urlsplit(url).netloc for url in page.requested} == page.origins
