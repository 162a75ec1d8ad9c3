import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from registry_lakehouse_tests.publish.browsing import PATIENCE_MS, settled

_FLAGS = [
    # Chromium looks up its maker's update, account and autofill hosts unasked.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    # Without a graphics card it would emulate one.
    "--disable-gpu",
    "--disable-software-rasterizer",
]


@pytest.fixture(scope="module")
def tab():
    """Tests take turns in it, since a new tab costs more than most of them do."""
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium, as `chromium` on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_FLAGS)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def visit(tab, site):
    """Opens the module's `site`. No page may ask another origin, or log a fault unless told to."""
    pages, listeners = [], []

    def open_page(query="", address=site, lost=None, **options):
        page = tab.context.browser.new_page(**options) if options or tab in pages else tab
        page.set_default_timeout(PATIENCE_MS)
        page.requested, page.faults, page.origins = [], [], {urlsplit(address).netloc}
        pages.append(page)

        def on(event, listener):
            page.on(event, listener)
            listeners.append((page, event, listener))

        on("request", lambda request: page.requested.append(request.url))
        on("pageerror", lambda error: page.faults.append(str(error)))
        if lost:
            page.route(lost, lambda route: route.fulfill(status=404))
        else:
            on("console", lambda said: said.type == "error" and page.faults.append(said.text))
        page.goto(f"{address}?{query}")
        return page if lost else settled(page)

    yield open_page
    for page, event, listener in listeners:
        page.remove_listener(event, listener)
    for page in pages:
        if page is not tab:
            page.close()
    tab.goto("about:blank")
    tab.unroute_all()
    tab.emulate_media(color_scheme="light")
    tab.mouse.move(0, 0)
    for page in pages:
        assert page.faults == []
        assert {urlsplit(url).netloc for url in page.requested} == page.origins
