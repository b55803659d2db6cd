import shutil

import pytest

from diglot.formats.report import render

QUIET = ["background-networking", "component-update", "sync", "quic"]


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        flags = [*(f"--disable-{name}" for name in QUIET), "--no-first-run"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Open a transcript's page. Any script error, policy violation or request fails the test."""
    problems, contexts = [], []

    def open_page(transcript, audio=None, fragment="", **settings):
        path = tmp_path / "report.html"
        path.write_text(render(transcript, audio), encoding="utf-8")
        contexts.append(browser.new_context(offline=True, reduced_motion="reduce", **settings))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        own = path.as_uri(), "blob:", "data:"
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.goto(path.as_uri() + fragment)
        if audio:
            page.locator(".play:enabled").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
