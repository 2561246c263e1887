import pytest

from effectspan.observers.files import noise
from tests.support.commands import COMMIT_ALL, sh


def write(*paths):
    sh("; ".join(f"mkdir -p \"$(dirname '{path}')\"; echo new >> '{path}'" for path in paths))


@pytest.mark.parametrize(
    "path",
    [
        "agent.log",
        "agent.log.2026-01-31.gz",
        "src/__pycache__/a.pyc",
        ".pytest_cache/v/x",
        ".git/FETCH_HEAD",
        ".claude/settings.local.json",
        ".claude/projects/x.jsonl",
        ".aider.chat.history.md",
        "dist/app.js",
        "src/a.tmp",
        "out/local",
        "excluded",
        "by-the-user",
        "runs/spans-2026-01-31.jsonl",
        f"runs/conversations/{'a' * 32}",
        f"runs/notified/{'a' * 10}.json",
    ],
)
def test_noise_does_not_count(observe, path):
    sh(f"printf 'dist/\\r\\n*.tmp\\n' > .gitignore; echo /local > out/.gitignore; {COMMIT_ALL}")
    sh("echo excluded >> .git/info/exclude; echo by-the-user > ../mine; git config --global core.excludesFile ../mine")
    watching = observe()
    write(path)
    assert watching.changes() == {}


@pytest.mark.parametrize(
    "path",
    [
        ".claude/commands/review.md",
        ".github/ci.yml",
        "changes.log/a",
        "dist/kept.js",
        ".env",
        f"conversations/{'a' * 32}.json",
    ],
)
def test_what_only_looks_like_noise_counts(observe, path):
    write("dist/kept.js")
    sh(f"{COMMIT_ALL}; echo dist > .gitignore")
    watching = observe()
    write(path, "dist/untracked.js")
    assert list(watching.changes()) == [path]


def test_ignore_rules_are_read_before_the_run(observe):
    sh(f"echo hidden > .gitignore; {COMMIT_ALL}")
    watching = observe()
    sh("echo report > .gitignore; mkdir new; echo '*' > new/.gitignore")
    write("report", "hidden", "new/a")
    assert set(watching.changes()) == {".gitignore", "report", "new/.gitignore", "new/a"}


def test_outside_a_repository_git_ignores_nothing(observe):
    sh("echo report > .gitignore")
    watching = observe()
    write("report")
    assert list(watching.changes()) == ["report"]


def test_a_nested_repository_has_its_own_rules(observe):
    sh(f"echo a > .gitignore; {COMMIT_ALL}; cd out; echo b > .gitignore; {COMMIT_ALL}")
    watching = observe()
    write("out/a", "out/b")
    assert list(watching.changes()) == ["out/a"]


@pytest.mark.parametrize("rule", ["build", "build/", "/build/*", "build/**", "site", "*"])
@pytest.mark.parametrize("watch", [["build/site"], [".", "build/site"]])
def test_no_rule_excludes_a_watch_root(observe, rule, watch):
    sh(f"git init -q; printf '%s\\n*.tmp\\n' '{rule}' > .gitignore")
    watching = observe(watch, ignore="build")
    write("build/site/a/index.html", "build/site/a.tmp", "build/other")
    assert list(watching.changes()) == ["build/site/a/index.html"]


def test_a_root_may_be_named_like_noise(observe):
    watching = observe([".cache/results", "agent.log"])
    write(".cache/results/a", "agent.log")
    assert set(watching.changes()) == {".cache/results/a", "agent.log"}


def test_ignore_globs(observe):
    watching = observe(ignore=["*.tmp", "scratch", "**/*.bak"])
    write("a.tmp", "out/b.tmp", "scratch/deep/c", "out/.d.bak")
    assert list(watching.changes()) == ["out/b.tmp"]


@pytest.mark.parametrize("kind", ["expect", "forbid"])
def test_a_glob_brings_noise_back_wherever_it_is(observe, kind):
    sh("git init -q; echo dist > .gitignore")
    watching = observe("out", **{kind: ["dist/**", "*.log", ".git/hooks/*", "../elsewhere/*.md", ".cache/named"]})
    wanted = {"dist/a/b.js", "audit.log", ".git/hooks/pre-push", "../elsewhere/a.md", ".cache/named"}
    write(*wanted, "dist/__pycache__/a.pyc", "unwatched")
    assert set(watching.changes()) == wanted


def test_wildcards_match_dot_names_only_in_forbid(observe):
    expecting, forbidding = observe((), expect="out/**"), observe((), forbid="out/**")
    forbidding.operation.ancestors = (expecting.operation,)
    write("out/.keep", "out/.hidden/a")
    assert expecting.changes() == {}
    assert set(forbidding.changes()) == {"out/.keep", "out/.hidden/a"}


def test_no_wildcard_brings_our_own_files_back(observe, monkeypatch):
    monkeypatch.setattr(noise, "own_paths", set())
    noise.declare_own("store")
    noise.declare_own("result.json")
    watching = observe(forbid="**")
    write("store/spans.jsonl", "result.json")
    assert watching.changes() == {}


def test_a_glob_is_followed_through_a_link_that_was_there_before(observe):
    sh("mkdir ../volume; ln -s ../volume data")
    watching = observe(expect="data/*.csv")
    write("data/a.csv")
    assert list(watching.changes()) == ["../volume/a.csv"]


def test_a_coding_agents_files_count_once_the_project_tracks_them(observe):
    write(".codex/config.toml", ".cursor/modes/a")
    sh(COMMIT_ALL)
    watching = observe()
    write(".codex/config.toml", ".cursor/modes/a", ".codex/history.jsonl")
    assert set(watching.changes()) == {".codex/config.toml", ".cursor/modes/a"}


def test_forbidding_a_name_at_any_depth_covers_the_folders_of_that_name(observe):
    watching = observe((), forbid=["**/migrations", "*"])
    write("a/migrations/1.py", "a/other.py")
    assert list(watching.changes()) == ["a/migrations/1.py"]


def test_looking_at_a_repository_breaks_no_forbid(observe):
    sh(COMMIT_ALL)
    watching = observe(forbid=".")
    sh("touch -d yesterday notes.txt; git status")
    assert watching.changes() == {}


def test_what_happens_behind_a_link_is_a_doubt(observe):
    sh("ln -s out current; ln -s ../notes.txt out/link.md")
    watching = observe("current", forbid="out/*")
    assert watching.unseen() == {}
    sh("echo x >> out/link.md; mkdir next; rm current; ln -s next current")
    assert watching.unseen() == {"out": "leads elsewhere now", "out/link.md": "is a link to a file that was written"}
