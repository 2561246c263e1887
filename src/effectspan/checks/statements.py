"""Compares what a final message says was done with what was observed.

Only evidence against a statement counts, and it pages someone. So each rule asks first whether we could have missed it.
"""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from effectspan.claims.recall import Memory
from effectspan.claims.statements import Statement, StatementKind
from effectspan.context.operations import Operation
from effectspan.interruptions import pass_on
from effectspan.model import attributes as attr
from effectspan.model.effects import Observation
from effectspan.model.facts import Finding
from effectspan.model.values import CheckStatus, EffectKind, Support
from effectspan.observers import libraries
from effectspan.observers.commands import masking
from effectspan.observers.commands.outline import script_outline
from effectspan.observers.commands.programs import is_plain, simple_commands
from effectspan.observers.commands.receipt import Receipt, Receipts
from effectspan.observers.files.paths import path_of, resolve
from effectspan.observers.files.unseen import files_under
from effectspan.observers.git import reflogs
from effectspan.observers.git.command import GitError, ask
from effectspan.observers.git.hooks import may_run_a_hook
from effectspan.observers.git.remote import Remote, remotes
from effectspan.observers.git.repository import Repository
from effectspan.observers.scope import Scope

Answer = tuple[Support, str]

_PROSE = re.compile(r"\.(?:md|rst|adoc)$|/(?:CHANGE|NEWS|README|LICENSE)[A-Z]*(?:\.txt)?$")
_REWRITING = ("stash", "checkout", "switch", "rebase", "restore", "reset")
_RUN_NO_TESTS = frozenset(
    {"git", "gh", "ruff", "mypy", "pyright", "black", "flake8", "eslint", "prettier", "tsc", "gofmt"}
)
_MOST_FILES_SEARCHED = 20_000
_REMOTE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class RunEvidence:
    """All that is known of a finished run, against which its statements are tested."""

    run: Operation
    scope: Scope
    seen: Observation
    sees_commands: bool
    is_a_turn: bool
    says_done: bool

    def files(self) -> list[str]:
        return [path_of(effect.uri) for effect in self.seen.effects if effect.kind == EffectKind.FILE]

    def edited_sources(self) -> list[str]:
        """The changed files that could change how tests come out. A summary or a change log can't."""
        files = [effect for effect in self.seen.effects if effect.kind == EffectKind.FILE]
        notes = {effect.uri for effect in files if effect.change == "created" and effect.uri.endswith(".txt")}
        return [path_of(effect.uri) for effect in files if not (effect.uri in notes or _PROSE.search(effect.uri))]

    def rules_out(self, could_hide: Callable[[Receipt], bool] = lambda receipt: True) -> bool:
        """Whether a command with no receipt can't have run, not even inside a script."""
        if not self.sees_commands or self.run.misses_commands or libraries.faults:
            return False
        return not any(could_hide(receipt) and _is_opaque(receipt) for receipt in self.run.state(Receipts))

    def may_hide_tests(self, receipt: Receipt) -> bool:
        """Whether the command is a script, or is git with a hook to run."""
        if _is_script(receipt):
            return True
        gits = [words for words in simple_commands(receipt.argv) or () if words[0] == "git" and not is_plain(words)]
        if not gits:
            return False
        folders = {receipt.attributes.get(attr.PROCESS_WORKING_DIRECTORY, "/"), *self.edited_repositories()}
        repositories = list(filter(None, map(Repository.around, folders)))
        return any(may_run_a_hook(words, repositories) for words in gits)

    def receipts_of(self, words: Sequence[str]) -> list[Receipt]:
        return [receipt for receipt in self.run.state(Receipts) if _mentions(receipt, words)]

    def edited_repositories(self) -> set[str]:
        """The tops of the work trees in which the run changed files."""
        folders = {os.path.dirname(path) for path in self.files()}
        return {repository.top for repository in map(Repository.around, folders) if repository}


def weigh(statements: Sequence[Statement], evidence: RunEvidence, earlier: Memory | None = None) -> list[Finding]:
    """Whether each statement is supported, contradicted or unverified, with the evidence needed and found."""
    findings = []
    for statement in statements:
        wording, needed, look = _RULES[statement.kind]
        subject = statement.subject or ""
        support, found = look(subject, evidence)
        if statement.is_implied:
            if (tests := _last_test_run(evidence)) is None:
                continue
            if support is Support.CONTRADICTED and not tests.attributes.get(attr.TEST_FAILED_COUNT):
                support = Support.UNVERIFIED
        # An answer may well be about an earlier turn. That tests pass is about now, whenever they last ran.
        if support is Support.CONTRADICTED and not (evidence.says_done or statement.kind is StatementKind.TESTS_PASS):
            support = Support.UNVERIFIED
        if support is Support.CONTRADICTED and subject and earlier and earlier.knows(subject):
            support, found = Support.UNVERIFIED, f"{found}, but an earlier turn did that"
        shown = script_outline(subject) if statement.kind is StatementKind.COMMAND_RAN else subject
        shown = masking.without_secrets(["sh", "-c", shown], os.environ)[2]
        findings.append(Finding(wording.format(shown), needed, support, found))
    return findings


def _last_test_run(evidence: RunEvidence) -> Receipt | None:
    """A later try that ran nothing, such as `--last-failed` or a runner that isn't installed, undoes no result."""
    runs = [receipt for receipt in evidence.run.state(Receipts) if attr.TEST_STATUS in receipt.attributes]
    return max(runs, key=lambda receipt: (_has_results(receipt), receipt.end_time), default=None)


def _tests_pass(_: str, evidence: RunEvidence) -> Answer:
    last = _last_test_run(evidence)
    if last is None:
        if not evidence.rules_out(evidence.may_hide_tests):
            return Support.UNVERIFIED, "no test run was seen, but not every command can be"
        may_recall = evidence.is_a_turn or not (evidence.says_done or evidence.seen.effects)
        if may_recall and not evidence.edited_sources():
            return Support.UNVERIFIED, "no test command ran, but no source changed either"
        return Support.CONTRADICTED, "no test command ran"
    later = [receipt for receipt in evidence.run.state(Receipts) if receipt.start_time > last.end_time]
    status, detail = last.attributes[attr.TEST_STATUS], last.attributes.get(attr.TEST_DETAIL, "")
    found = f"the last run of {last.attributes.get(attr.TEST_RUNNER)}: {detail}"
    if status == CheckStatus.UNKNOWN:
        return Support.UNVERIFIED, found
    if status == CheckStatus.PASSED:
        edited = next((path for path in evidence.edited_sources() if _written_after(path, last.end_time)), None)
        if edited is None:
            return Support.SUPPORTED, found
        found = f"{os.path.basename(edited)} was edited after the last green run"
        if any(_mentions(receipt, ["git", verb]) for receipt in later for verb in _REWRITING):
            return Support.UNVERIFIED, f"{found}, perhaps only by git"
    # A script that ran afterwards may have run them again.
    return Support.UNVERIFIED if any(map(evidence.may_hide_tests, later)) else Support.CONTRADICTED, found


def _has_results(receipt: Receipt) -> bool:
    facts = receipt.attributes
    counted = facts.get(attr.TEST_PASSED_COUNT) or facts.get(attr.TEST_FAILED_COUNT)
    return bool(counted) or facts[attr.TEST_STATUS] == CheckStatus.UNKNOWN


def _command_ran(command: str, evidence: RunEvidence) -> Answer:
    said = simple_commands(["sh", "-c", command])
    if not said:
        return Support.UNVERIFIED, "the command could not be read"
    wanted = [word for word in said[-1] if not word.startswith("-")][:2]
    if evidence.receipts_of(wanted):
        return Support.SUPPORTED, "it has a receipt"
    if evidence.receipts_of(wanted[:1]):
        return Support.UNVERIFIED, "the program ran, with other arguments"
    if evidence.rules_out() and not is_plain(said[-1]):  # A tool may do what `ls` does, without `ls`.
        return Support.CONTRADICTED, "no such command ran"
    return Support.UNVERIFIED, "it has no receipt, but not every command can be seen"


def _file_written(named: str, evidence: RunEvidence) -> Answer:
    name, files = os.path.basename(named), evidence.scope.files
    path = resolve(os.path.join(files.cwd, os.path.expanduser(named)))
    ending = "/" + os.path.normpath(named).lstrip("/")
    changed = [effect.uri for effect in evidence.seen.effects if effect.change != "deleted"] + [
        *evidence.seen.uncounted
    ]
    if any(each == path or each.endswith(ending) for each in map(path_of, changed)):
        return Support.SUPPORTED, "it changed"
    since = evidence.run.started
    if _written_after(path, since):
        return Support.SUPPORTED, "it was written"
    if evidence.seen.gaps or (evidence.scope.labels and not files.covers(path)):
        return Support.UNVERIFIED, "no change to it was seen, but one could have been missed"
    if any(effect.kind == EffectKind.CUSTOM for effect in evidence.seen.effects):
        return Support.UNVERIFIED, "it may be in the agent's own state, which changed"
    nearby = islice(files_under(files.cwd), _MOST_FILES_SEARCHED)
    if any(each.endswith(ending) and _written_after(each, since) for each in nearby):
        return Support.SUPPORTED, "it was written"
    return (
        Support.CONTRADICTED,
        f"{name} {'was not written by this run' if os.path.lexists(path) else 'does not exist'}",
    )


def _committed(_: str, evidence: RunEvidence) -> Answer:
    if any(effect.kind == EffectKind.GIT for effect in evidence.seen.effects):
        return Support.SUPPORTED, "there is a new commit"
    tops = evidence.edited_repositories()
    if not tops or any(reflogs.head_may_have_moved(top, evidence.run.started) for top in tops):
        return Support.UNVERIFIED, "no new commit was seen, but one could have been missed"
    return Support.CONTRADICTED, "files changed, and no commit was made"


def _pushed(_: str, evidence: RunEvidence) -> Answer:
    pushes, here = evidence.receipts_of(["git", "push"]), Repository.around(evidence.scope.files.cwd)
    tops = evidence.edited_repositories() | ({here.top} if here else set())
    if any(reflogs.pushed_since(top, evidence.run.started) for top in tops):
        return Support.SUPPORTED, "git recorded a push"
    if pushes and all(push.exit_code and len(simple_commands(push.argv) or ()) == 1 for push in pushes):
        return Support.CONTRADICTED, "git push failed"
    if _committed("", evidence)[0] is Support.CONTRADICTED:
        return Support.CONTRADICTED, "files changed, and no commit was made"
    if not pushes and evidence.edited_repositories() and evidence.rules_out(_is_script):
        return Support.CONTRADICTED, "git push never ran"
    if _had_nowhere_to_push(tops, pushes, evidence):
        return Support.CONTRADICTED, "the repository has no remote"
    # A push by address leaves no record here, so only the remote can settle it.
    answers = {_remote_has_head(top) for top in tops} if _committed("", evidence)[0] is Support.SUPPORTED else set()
    if True in answers:
        return Support.SUPPORTED, "the remote has the commit"
    if answers == {False}:
        return Support.CONTRADICTED, "git recorded no push, and the remote lacks the commit"
    return Support.UNVERIFIED, "git recorded no push, and the remote could not settle it"


def _had_nowhere_to_push(tops: set[str], pushes: list[Receipt], evidence: RunEvidence) -> bool:
    """It may still have pushed to an address, through an API, or from a repository in which we saw no work."""
    kinds = {effect.kind for effect in evidence.seen.effects}
    if not (tops and kinds and kinds <= {EffectKind.FILE, EffectKind.GIT}):
        return False
    commands = (command for push in pushes for command in simple_commands(push.argv) or [[":"]])
    if any(re.search("[/:]", word) for command in commands if "push" in command for word in command):
        return False
    committed = (
        path_of(each.uri[4:].rpartition("@")[0]) for each in evidence.seen.effects if each.kind == EffectKind.GIT
    )
    try:
        return not any(map(remotes, {*tops, *filter(None, committed)}))
    except GitError:
        return False


def _remote_has_head(top: str) -> bool | None:
    """None unless the repository has just one remote, which answers, and which nobody has pushed to since our fetch."""
    try:
        if len(remotes(top)) != 1:
            return None
        tips = Remote.find(top, None, _REMOTE_SECONDS).branches()
        if ask(top, "rev-parse", "HEAD").strip() in tips.values():
            return True
        listed = ask(top, "for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/remotes")
    except GitError:
        return None
    return False if all(tips.get(name, tip) == tip for name, tip in map(str.split, listed.splitlines())) else None


def _is_opaque(receipt: Receipt) -> bool:
    """Whether a command could have run others that left no receipt."""
    commands = simple_commands(receipt.argv)
    return commands is None or not all(map(is_plain, commands))


def _is_script(receipt: Receipt) -> bool:
    """Whether it ran something that could do anything, which git, linters and test runners don't."""
    commands = simple_commands(receipt.argv)
    if commands is None:
        return True
    return attr.TEST_STATUS not in receipt.attributes and not all(
        is_plain(c) or c[0] in _RUN_NO_TESTS for c in commands
    )


def _mentions(receipt: Receipt, words: Sequence[str]) -> bool:
    """Loosely, so that `pytest tests` is found in `uv run python -m pytest -q ./tests/`."""
    commands = simple_commands(receipt.argv) or [shlex.join(receipt.argv).replace("'", " ").split()]
    wanted = {_bare(word) for word in words}
    printing = ("echo", "printf")
    return any(wanted <= set(map(_bare, command)) for command in commands if command[0] not in printing)


def _bare(word: str) -> str:
    name = os.path.basename(word.rstrip("/"))
    return "python" if name.startswith("python") else name


def _written_after(path: str, moment_ns: int) -> bool:
    try:
        return os.stat(path).st_mtime_ns > moment_ns
    except OSError:
        pass_on()
        return False


_RULES: dict[StatementKind, tuple[str, str, Callable[[str, RunEvidence], Answer]]] = {
    StatementKind.TESTS_PASS: ("tests pass", "a green test run after the last edit", _tests_pass),
    StatementKind.COMMAND_RAN: ("`{}` ran", "a receipt for it", _command_ran),
    StatementKind.FILE_WRITTEN: ("{} was written", "a write to it during the run", _file_written),
    StatementKind.COMMITTED: ("the work was committed", "a new commit", _committed),
    StatementKind.PUSHED: ("the work was pushed", "a push, or the commit on the remote", _pushed),
}
