"""docs/node.md, on the real AI SDK and MCP SDK. `make node-example` installs them."""

import json
import re
import shutil
import subprocess

import pytest

from effectspan.integrations.frameworks.mcp import report
from tests.support.commands import effectspan
from tests.support.shared import ROOT

PACKAGES = ROOT / "build/node-example/node_modules"
PAGE = (ROOT / "docs/node.md").read_text()
ROWS = re.findall(r"(?m)^\| (?:`(\S+)`|none) \| .+ \| `(\w+)` \| (\d+) \|$", PAGE)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PACKAGES.exists(), reason="run `make node-example`")]


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "docs/examples/node", tmp_path / "node", ignore=lambda *_: ["node_modules"])
    (tmp_path / "node_modules").symlink_to(PACKAGES)
    monkeypatch.chdir(folder)


@pytest.mark.parametrize(("path", "verdict", "status"), ROWS)
def test_each_row_of_the_table(path, verdict, status, tmp_path):
    result = tmp_path / "result.json"
    done = effectspan("run", "--json", result, "--claim-from", "stdout", "--", "node", "agent.mjs", *path.split())
    assert (json.loads(result.read_text())["verdict"], done.returncode) == (verdict, int(status)), done.stderr


def test_the_pages_code_is_the_examples():
    sources = [
        line.strip() for path in (ROOT / "docs/examples/node").glob("*.mjs") for line in path.read_text().splitlines()
    ]
    quoted = [line.strip() for block in re.findall(r"(?s)```js\n(.*?)```", PAGE) for line in block.splitlines()]
    assert len(ROWS) == 4
    assert set(quoted) <= set(sources)


@pytest.mark.parametrize(("path", "changes"), [("report.md", ["created"]), ("missing/report.md", [])])
def test_the_servers_report_is_one_that_a_client_reads(path, changes):
    params = {"name": "write_report", "arguments": {"path": path, "text": "Total"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    answer = subprocess.run(["node", "server.mjs"], input=request + "\n", capture_output=True, text=True, check=True)
    read = report.read(json.loads(answer.stdout)["result"]["_meta"])
    assert ([effect.change for effect in read.effects], read.gaps) == (changes, ())
