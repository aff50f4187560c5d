import os
import shutil

import pytest

from tests.support.dashboard import Dashboard
from tests.support.lived_in import lived_in, running


@pytest.fixture
def relay(tmp_path):
    with lived_in(tmp_path / "a b?c#d") as relay:
        yield relay


@pytest.fixture
def world(relay):
    return relay.world


@pytest.fixture
def locked(relay):
    with running(relay, "ui") as process:
        dashboard = Dashboard(process)
        yield dashboard
        dashboard.http.close()


@pytest.fixture
def ui(locked):
    assert locked.http.get(locked.link).status_code == 302
    return locked


@pytest.fixture
def page(browser, locked):
    browser.goto(locked.link)
    return browser


@pytest.fixture
def browser(locked):
    """A page of Chromium. Anything it complains of, or asks another host for, is a failure."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        program = None
    if program is None:
        reason = "needs chromium on PATH, and Playwright from `make client`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(60_000)
        page.complaints, requests = [], []
        page.on("console", lambda said: said.type == "error" and page.complaints.append(said.text))
        page.on("pageerror", lambda error: page.complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert page.complaints == []
        assert [url for url in requests if not url.startswith(f"{locked.origin}/")] == []
