"""A run's artifacts as they are now, where they were finally delivered.

An artifact is looked for by its name and then by its digest, among at most 100,000 names in each folder. A delivered
file stands only for the artifact that it matches best, and later reviews follow the place that a decision recorded.
With no place given, a file that was moved within the watched folders is found by its digest.

A file that a later run wrote is not an interrupted run's draft, unless `--delivered` points to it and no other draft is
left. Of more than 64 drafts, those that a `File` check matches are kept first, and then those that git doesn't ignore.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import NamedTuple

from effectspan.checks.base import Check, CheckContext
from effectspan.checks.file import File
from effectspan.model import attributes as attr
from effectspan.model.effects import Observation
from effectspan.model.errors import InputError
from effectspan.model.explanation import checks, strings
from effectspan.model.facts import MAX_LIST, AttributeValue
from effectspan.model.text import printable
from effectspan.model.values import ArtifactState, CheckStatus
from effectspan.observers.files import noise
from effectspan.observers.files.paths import file_uri, is_within, path_of, resolve
from effectspan.observers.files.scope import PathGlob
from effectspan.observers.files.state import Change, FileChange, read_states
from effectspan.observers.files.unseen import CLOCK_TICK_NS
from effectspan.observers.files.watch import FileChanges
from effectspan.otlp.spans import SpanRecord
from effectspan.review.drafts import likeliest_drafts, local_paths, written_by_later_runs
from effectspan.store.history import History, count_of

MAX_SEARCHED = 100_000
_ARTIFACT_COLUMNS = (
    attr.ARTIFACT_URIS,
    attr.REVIEW_ARTIFACT_STATES,
    attr.ARTIFACT_DIGESTS,
    attr.REVIEW_ARTIFACT_ORIGINS,
)
_CHECK_COLUMNS = (attr.CHECK_NAMES, attr.CHECK_STATUSES, attr.CHECK_DETAILS)


class Artifact(NamedTuple):
    """One of a run's artifacts, in the state in which a review found it."""

    uri: str
    state: str
    digest: str = ""
    origin: str = ""
    """Where the run left it, if it is somewhere else now."""


@dataclass(slots=True)
class Delivery:
    """What a review found: the state of each artifact, and the checks that were run again."""

    artifacts: list[Artifact] = field(default_factory=list)
    left_out: int = 0
    checks: list[tuple[str, str, str]] = field(default_factory=list)
    """The name, status and detail of each check that was run again."""
    not_drafts: list[str] = field(default_factory=list)
    """The URIs of files that would be drafts, had a later run not written them."""

    @classmethod
    def of_review(cls, review: SpanRecord) -> "Delivery":
        rows = zip(*(strings(review.attributes, name) for name in _ARTIFACT_COLUMNS), strict=False)
        return cls(
            [Artifact(*row) for row in rows], count_of(review, attr.ARTIFACT_DROPPED_COUNT), checks(review.attributes)
        )

    def attributes(self) -> dict[str, AttributeValue]:
        facts: dict[str, AttributeValue] = {attr.ARTIFACT_DROPPED_COUNT: self.left_out}
        for names, rows in ((_ARTIFACT_COLUMNS, self.artifacts), (_CHECK_COLUMNS, self.checks[:MAX_LIST])):
            facts |= {name: tuple(str(row[column]) for row in rows) for column, name in enumerate(names) if rows}
        return facts


def inspect_delivery(history: History, run: SpanRecord, places: Sequence[str], expected: Iterable[Check]) -> Delivery:
    """Compares a run's artifacts with the files as they are now.

    `places` are files or folders that the output was delivered to. Of `expected`, the `File` checks run again.

    With no `places`, it looks where the latest decision found the output.
    """
    facts, reviews = run.attributes, history.reviews(run)
    earlier = Delivery.of_review(reviews[-1]).artifacts if reviews else []
    roots = local_paths(run, attr.OBSERVATION_SCOPES)
    file_checks = [check for check in expected if isinstance(check, File)]
    names = (attr.ARTIFACT_URIS, attr.ARTIFACT_CHANGES, attr.ARTIFACT_DIGESTS)
    recorded = list(zip(*(strings(facts, name) for name in names), strict=False))
    found = Delivery([_compare(*each) for each in recorded], count_of(run, attr.ARTIFACT_DROPPED_COUNT))
    can_check = not found.left_out
    if attr.EFFECT_COUNT not in facts:  # Nothing was left of its observation.
        roots += [path for _, span in history.descendants(run) for path in local_paths(span, attr.ARTIFACT_URIS)]
        drafts, can_check = _drafts(history, run, roots, places, file_checks, earlier)
        found = Delivery(found.artifacts + drafts.artifacts, found.left_out + drafts.left_out, [], drafts.not_drafts)
    left = {uri: digest for uri, change, digest in recorded if change != Change.DELETED}
    left |= {each.uri: each.digest for each in found.artifacts if each.state == ArtifactState.DRAFT}
    left = {uri: digest for uri, digest in left.items() if uri.startswith("file://")}
    if places:
        found.artifacts = _all_delivered(found.artifacts, left, places, run.start_time)
    elif known := {each.origin: each.uri for each in earlier if each.origin in left}:
        found.artifacts = [
            _followed(each, left[each.uri], known[each.uri]) if each.uri in known else each for each in found.artifacts
        ]
    elif any(each.state == ArtifactState.MISSING for each in found.artifacts):
        there = _digests(path for path in _written_since(roots, run.start_time) if file_uri(path) not in left)
        found.artifacts = [
            (each.state == ArtifactState.MISSING and _copy(each.uri, left[each.uri], there)) or each
            for each in found.artifacts
        ]
    if can_check and any(each.state in (ArtifactState.CHANGED, ArtifactState.DRAFT) for each in found.artifacts):
        found.checks = [_check_again(check, found.artifacts, run, roots) for check in file_checks]
    return found


def _drafts(
    history: History,
    run: SpanRecord,
    roots: Sequence[str],
    places: Sequence[str],
    file_checks: Sequence[File],
    earlier: Sequence[Artifact],
) -> tuple[Delivery, bool]:
    """What an interrupted run may have written, and whether that lists every file that the checks read."""
    written = _written_since(roots, run.start_time)
    overwritten = written_by_later_runs(history, run, written)
    paths = [path for path in written if path not in overwritten]
    paths = paths or _written_since(list(map(resolve, places)), run.start_time)
    globs = [glob for check in file_checks for glob in check.before(resolve("."))]

    def is_expected(path: str) -> bool:
        return any(glob.matches(path) for glob in globs)

    listed = likeliest_drafts(paths, roots, is_expected)
    digests = {file_uri(path): digest for path, digest in _digests(listed).items()}
    for each in earlier:  # A draft that a decision found delivered is still that draft when the original has gone.
        if each.origin and not places and (each.state == ArtifactState.DRAFT or each.origin not in digests):
            digests[each.origin] = each.digest
    unlisted = set(paths).difference(listed)
    artifacts = [Artifact(uri, ArtifactState.DRAFT, digest) for uri, digest in digests.items()]
    not_drafts = sorted(set(map(file_uri, overwritten)).difference(digests))
    return Delivery(artifacts, len(unlisted), [], not_drafts), not any(map(is_expected, unlisted))


def _compare(uri: str, change: str, digest: str) -> Artifact:
    if not uri.startswith("file://"):
        return Artifact(uri, ArtifactState.UNCHECKED)
    now = _digests([path_of(uri)]).get(path_of(uri))
    if change == Change.DELETED:
        return Artifact(uri, ArtifactState.UNCHANGED if now is None else ArtifactState.CHANGED, now or "")
    if now is None:
        return Artifact(uri, ArtifactState.MISSING)
    return Artifact(uri, _state(digest, now, ArtifactState.UNCHANGED), now)


def _state(left: str, now: str, same: ArtifactState) -> ArtifactState:
    if not (left and now):
        return ArtifactState.UNCHECKED
    return same if left == now else ArtifactState.CHANGED


def _all_delivered(
    artifacts: list[Artifact], left: dict[str, str], places: Sequence[str], started: int
) -> list[Artifact]:
    """The artifacts as they are found in `places`.

    A folder must hold all that the run left. Files stand only for the artifacts that they match.
    """
    there, are_files = _digests(_delivered_files(places, started, left)), all(map(os.path.isfile, places))
    is_renamed = are_files and len(left) == len(places) == 1
    owners = {path: _owners(path, digest, left) for path, digest in there.items()}

    def open_to(uri: str) -> dict[str, str]:
        return {path: digest for path, digest in there.items() if uri in owners[path] or not owners[path]}

    moved = {
        each.uri: _delivered(each, left[each.uri], open_to(each.uri), places[0], is_renamed=is_renamed)
        for each in artifacts
        if each.uri in left
    }
    arrived = {uri: each for uri, each in moved.items() if each.state != ArtifactState.MISSING}
    return [(arrived if are_files and arrived else moved).get(each.uri, each) for each in artifacts]


def _owners(path: str, digest: str, left: dict[str, str]) -> list[str]:
    """The artifacts of its name that it is most like, so that a/index.html never stands in for b/index.html."""
    ending = "/" + file_uri(path).rpartition("/")[2]
    likeness = {uri: (_shared_names(path_of(uri), path), left[uri] == digest) for uri in left if uri.endswith(ending)}
    return [uri for uri, alike in likeness.items() if alike == max(likeness.values())]


def _delivered(artifact: Artifact, digest: str, there: dict[str, str], place: str, *, is_renamed: bool) -> Artifact:
    """The artifact as it is found among the delivered files.

    A file of its name is the one that readers will open, even if the right bytes lie beside it.
    """
    origin = path_of(artifact.uri)
    nearest = max(there, key=lambda path: (_shared_names(origin, path), there[path] == digest, -len(path)), default="")
    if nearest and (is_renamed or _shared_names(origin, nearest)):
        same = ArtifactState.UNCHANGED if nearest == origin else ArtifactState.DELIVERED
        state = _state(digest, there[nearest], ArtifactState.DRAFT if artifact.state == ArtifactState.DRAFT else same)
        return Artifact(file_uri(nearest), state, there[nearest], artifact.uri)
    absent = os.path.join(resolve(place if os.path.isdir(place) else os.path.dirname(place)), os.path.basename(origin))
    return _copy(artifact.uri, digest, there) or Artifact(file_uri(absent), ArtifactState.MISSING, "", artifact.uri)


def _followed(artifact: Artifact, digest: str, uri: str) -> Artifact:
    """The artifact as it is now, in the place where an earlier review found it."""
    there = _digests([path_of(uri)])
    if not there:
        return Artifact(uri, ArtifactState.MISSING, "", artifact.uri)
    return _delivered(artifact, digest, there, path_of(uri), is_renamed=True)


def _shared_names(one: str, other: str) -> int:
    """How many names two paths have in common at their ends."""
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _copy(uri: str, digest: str, there: dict[str, str]) -> Artifact | None:
    copies = (path for path, found in there.items() if digest and found == digest)
    return next((Artifact(file_uri(path), ArtifactState.DELIVERED, digest, uri) for path in copies), None)


def _delivered_files(places: Sequence[str], started: int, left: Collection[str]) -> list[str]:
    for place in places:
        if not os.path.exists(place):
            raise InputError(f"nothing was delivered to {place}: there is no such file or folder")
    roots, names = list(map(resolve, places)), {os.path.basename(path_of(uri)) for uri in left}
    found = (
        path for path in _files(roots) if path in roots or os.path.basename(path) in names or _is_newer(path, started)
    )
    # A reader follows a link. One that the run itself made is compared as a link.
    return [path if file_uri(path) in left else resolve(path) for path in found]


def _written_since(roots: Sequence[str], started: int) -> list[str]:
    return [path for path in _files(roots) if _is_newer(path, started) and not noise.is_own(path)]


def _is_newer(path: str, started: int) -> bool:
    with suppress(OSError, ValueError):
        return os.lstat(path).st_ctime_ns >= started - CLOCK_TICK_NS
    return False


def _files(roots: Sequence[str]) -> list[str]:
    def walk(root: str) -> Iterator[str]:
        if not os.path.isdir(root):
            yield root
        for parent, folders, names in os.walk(root):
            inside = os.path.basename(parent) if parent != root else ""
            folders[:] = sorted(name for name in folders if not noise.is_noise(inside, name, is_folder=True))
            yield from (os.path.join(parent, name) for name in sorted(names) if not noise.is_noise(inside, name))

    return list(dict.fromkeys(path for root in roots for path in islice(walk(root), MAX_SEARCHED)))


def _digests(paths: Iterable[str]) -> dict[str, str]:
    """The SHA-256 of each path that exists. It is empty for a file that is unreadable or too large."""
    return {
        path: state.sha256 for path, state in read_states(each for each in paths if "\0" not in each).items() if state
    }


def _check_again(
    check: File, artifacts: Sequence[Artifact], run: SpanRecord, roots: Sequence[str]
) -> tuple[str, str, str]:
    """Runs a `File` check again, and gives its name, status and detail.

    Its glob chooses among the files as the run left them, and it reads them where they are now.
    """
    cwd = resolve(".")
    globs = check.before(cwd)
    paths = [path_of(each.uri) for each in artifacts if any(g.matches(path_of(each.origin or each.uri)) for g in globs)]
    if not paths and _is_from_another_folder(printable(check.name), globs, run, roots):
        why = "it matches none of the run's files from this folder; review from the job's working directory"
        return printable(check.name), str(CheckStatus.UNKNOWN), why
    changes = FileChanges([FileChange(path, Change.MODIFIED, state) for path, state in read_states(paths).items()])
    exact = [PathGlob(replace(check.globs[0], base=path, rest=()), dotfiles=True) for path in paths]
    result = check.after(exact, CheckContext(cwd, Observation(), lambda: changes))
    return printable(result.name), str(result.status), printable(result.detail)


def _is_from_another_folder(name: str, globs: Sequence[PathGlob], run: SpanRecord, roots: Sequence[str]) -> bool:
    """Why a check matches nothing: its glob is relative, and the run's working directory is not recorded."""
    results = {status for each, status, _ in checks(run.attributes) if each == name}
    if CheckStatus.FAILED in results:
        return False
    return CheckStatus.PASSED in results or not any(is_within(each.glob.base, root) for each in globs for root in roots)
