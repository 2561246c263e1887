"""A headless Chromium that can open files and nothing else."""

import os
import shutil
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not (program and find_spec("playwright")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the report is not tested in a browser: `make browser` installs Playwright and Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def opened(browser, url, *, width=1280, height=900, **options):
    """The page's `problems` are its errors, and whatever else it tried to load."""
    size = {"width": width, "height": height}
    with browser.new_context(viewport=size, offline=True, locale="en-US", timezone_id="UTC", **options) as context:
        page = context.new_page()
        page.problems = []
        page.route(lambda address: not address.startswith("file:"), lambda route: route.abort())
        page.on("request", lambda request: request.is_navigation_request() or page.problems.append(request.url))
        page.on("console", lambda message: page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.goto(url)
        yield page
