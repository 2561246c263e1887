"""Writes a report of 10,000 runs, and times it in Chromium beside one of 100."""

import os
import tempfile
import time
from pathlib import Path

from effectspan.store.folder import Store
from tests.support.browser import chromium, opened
from tests.support.commands import effectspan
from tests.support.stored_runs import keep, run

# Reading a size makes the browser lay the page out.
TIME_A_FILTER = """() => {
  const started = performance.now();
  document.querySelector("#verdicts button").click();
  return document.body.offsetHeight && performance.now() - started;
}"""


def fill(store, count):
    for number in range(count):
        artifact = {
            "artifact.uris": [f"file:///srv/app/out/{number}.md"],
            "artifact.changes": ["created"],
            "artifact.digests": [os.urandom(32).hex()],
        }
        effects = min(1, number % 9)
        outer = run(f"job-{number % 20}", effects=effects, facts=artifact if effects else {}, days_ago=number / 100)
        keep(store, outer, *(run(f"tool-{call}", facts={"level": "tool"}, inside=outer) for call in range(3)))


def measure(browser, folder, count):
    os.environ["EFFECTSPAN_STORE"] = str(folder / str(count))
    fill(Store.default(), count)
    path, before = folder / f"{count}.html", os.times().children_user
    effectspan("report", "--output", path, timeout=None).check_returncode()
    written, started = os.times().children_user - before, time.perf_counter()
    with opened(browser, path.as_uri()) as page:
        page.wait_for_selector("#rows tr")
        loaded = time.perf_counter() - started
        filtered = max(page.evaluate(TIME_A_FILTER) for _ in range(4))
    size = path.stat().st_size / 2**20
    print(f"| {count:,} | {written:.1f} s | {size:.1f} MiB | {loaded:.1f} s | {filtered:.0f} ms |")


if __name__ == "__main__":
    print("| Runs | To write (CPU) | File | To open | To filter |\n|---|---|---|---|---|")
    with chromium() as started_browser, tempfile.TemporaryDirectory() as scratch:
        for runs in (100, 10_000):
            measure(started_browser, Path(scratch), runs)
