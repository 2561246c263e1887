import json
import stat
from pathlib import Path

import pytest

from tests.support.commands import effectspan

pytestmark = pytest.mark.usefixtures("work")

THEIRS = {"permissions": {"allow": ["Bash(ls:*)"]}, "é": 1, "hooks": {"Stop": [{"hooks": [{"command": "notify"}]}]}}


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), ("\t", "\r\n")])
def test_installing_twice_and_uninstalling_gives_back_the_same_bytes(indent, newline):
    real, path = Path("dotfiles.json"), Path(".claude/settings.local.json")
    real.write_text(json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n", newline=newline)
    real.chmod(0o640)
    path.parent.mkdir()
    path.symlink_to(real.absolute())
    before = real.read_bytes()

    effectspan("hook", "install"), effectspan("hook", "install", "--send-back", "2")
    theirs, ours = json.loads(real.read_text())["hooks"]["Stop"]
    assert theirs == THEIRS["hooks"]["Stop"][0]
    assert ours["hooks"][0]["command"].endswith("hook event Stop claude-code 2 || true")

    assert "Removed" in effectspan("hook", "uninstall").stdout
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode), path.is_symlink()) == (before, 0o640, True)
    assert "no hooks of ours" in effectspan("hook", "uninstall").stdout


@pytest.mark.parametrize(
    ("agent", "variable", "name"),
    [("claude", "CLAUDE_CONFIG_DIR", "settings.json"), ("codex", "CODEX_HOME", "hooks.json")],
)
def test_a_file_that_held_only_our_hooks_goes_with_them(monkeypatch, tmp_path, agent, variable, name):
    monkeypatch.setenv(variable, str(tmp_path / "agent"))
    effectspan("hook", "install", agent, "--user")
    assert "PostToolUse" in json.loads((tmp_path / "agent" / name).read_text())["hooks"]
    effectspan("hook", "uninstall", agent, "--user")
    assert list((tmp_path / "agent").iterdir()) == []


def test_settings_past_the_limit_are_not_cut_off():
    Path("settings.json").write_text("{}" + " " * 2**24 + "the rest")
    done = effectspan("hook", "install", "--settings", "settings.json")
    assert (done.returncode, "larger than 16 MiB" in done.stderr) == (2, True)
    assert Path("settings.json").read_text().endswith("the rest")


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": {}}}', '{"hooks": {"Stop": [1]}}'])
def test_settings_that_we_cannot_read_are_left_alone(text):
    Path("settings.json").write_text(text)
    done = effectspan("hook", "install", "--settings", "settings.json")
    assert (done.returncode, Path("settings.json").read_text()) == (2, text)
    assert "left as it is" in done.stderr
