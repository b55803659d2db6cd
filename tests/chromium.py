"""The real browser, for the report and for the server's page."""

import shutil
from contextlib import contextmanager

import pytest

QUIET = ["background-networking", "component-update", "sync", "quic"]


@contextmanager
def launched(*flags):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        quiet = [*(f"--disable-{name}" for name in QUIET), "--no-first-run"]
        yield driver.chromium.launch(executable_path=chromium, args=[*quiet, *flags])


def watch(page, problems, own):
    """Note every script error, policy violation, and request for an address that does not begin as `own`."""
    page.set_default_timeout(60_000)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith((own, "blob:", "data:")) or problems.append(request.url),
    )
