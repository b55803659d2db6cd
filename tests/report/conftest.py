import pytest
from chromium import launched, watch

from diglot.formats.report import render


@pytest.fixture(scope="module")
def browser():
    with launched() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    """Open a transcript's page. Any script error, policy violation or request fails the test."""
    problems, contexts = [], []

    def open_page(transcript, audio=None, fragment="", **settings):
        path = tmp_path / "report.html"
        path.write_text(render(transcript, audio), encoding="utf-8")
        contexts.append(browser.new_context(offline=True, reduced_motion="reduce", **settings))
        page = contexts[-1].new_page()
        watch(page, problems, path.as_uri())
        page.goto(path.as_uri() + fragment)
        if audio:
            page.locator(".play:enabled").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
