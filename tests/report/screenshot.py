"""Retakes the README's picture from the report that `make demo` wrote: `make screenshot`."""

import sys
from pathlib import Path

from tests.support.browser import chromium, opened
from tests.support.shared import ROOT

with chromium() as browser, opened(browser, Path(sys.argv[1]).resolve().as_uri(), width=1280, height=1600) as page:
    list_of_runs = page.locator(".card:has(#rows)").bounding_box()
    page.screenshot(
        path=ROOT / "docs/images/report.png", clip={"x": 0, "y": 0, "width": 1280, "height": list_of_runs["y"]}
    )
