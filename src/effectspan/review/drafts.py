"""Which of the files written since an interrupted run started may be its draft."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from effectspan.model import attributes as attr
from effectspan.model.explanation import strings
from effectspan.model.facts import MAX_ARTIFACTS
from effectspan.observers.files.paths import is_within, path_of
from effectspan.observers.files.unseen import CLOCK_TICK_NS
from effectspan.observers.git.ignore import IgnoreRules
from effectspan.otlp.spans import SpanRecord
from effectspan.store.history import History, Selection, count_of, key_of


def local_paths(span: SpanRecord, name: str) -> list[str]:
    return [path_of(uri) for uri in strings(span.attributes, name) if uri.startswith("file://")]


def written_by_later_runs(history: History, run: SpanRecord, paths: Sequence[str]) -> set[str]:
    """The paths that a later run wrote. A retry's good output must not pass for the draft of the run that died."""
    own = {key_of(span) for _, span in history.descendants(run)}
    found: set[str] = set()
    for later in history.runs(Selection(since=run.start_time), with_subruns=True):
        if later.start_time <= run.start_time or key_of(later) in own:
            continue
        found.update(local_paths(later, attr.ARTIFACT_URIS))
        if attr.EFFECT_COUNT not in later.attributes or count_of(later, attr.ARTIFACT_DROPPED_COUNT):
            roots = local_paths(later, attr.OBSERVATION_SCOPES)
            watched = (path for root in roots for path in paths if path not in found and is_within(path, root))
            found.update([path for path in watched if _was_written_during(path, later)])
    return found.intersection(paths)


def _was_written_during(path: str, run: SpanRecord) -> bool:
    with suppress(OSError):
        written = os.lstat(path).st_mtime_ns
        has_ended = attr.FINISH_REASON in run.attributes
        return written >= run.start_time - CLOCK_TICK_NS and not (has_ended and written > run.end_time)
    return False


def likeliest_drafts(paths: Sequence[str], roots: Sequence[str], is_expected: Callable[[str], bool]) -> list[str]:
    """The paths most likely to be the draft, as many as a review can list, so that dependencies can't crowd it out."""
    if len(paths) <= MAX_ARTIFACTS:
        return list(paths)

    rules_in = cache(IgnoreRules.for_root)

    def is_ignored(path: str) -> bool:
        root = max((root for root in roots if is_within(path, root)), key=len, default=path)
        return path != root and rules_in(root).ignores_path(path, below=root)

    wanted = [path for path in paths if is_expected(path) or not is_ignored(path)] or paths
    return sorted(wanted, key=lambda path: (not is_expected(path), path.count("/")))[:MAX_ARTIFACTS]
