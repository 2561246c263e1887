"""Everything that the page shows, as plain data."""

import json
import os
import re
import time
from dataclasses import replace
from typing import Any

from effectspan.model import attributes as attr
from effectspan.model.verdict import FLAGGED
from effectspan.otlp.spans import SpanRecord
from effectspan.report.curves import as_trial, curves
from effectspan.report.details import tables
from effectspan.report.page import compact_json
from effectspan.review.gates import decision, gates
from effectspan.store.history import History, Selection, attempt_number, is_subrun, job_name, key_of
from effectspan.version import __version__


def report_data(history: History, selection: Selection, limit: int, folder: str) -> dict[str, Any]:
    """The data of the latest `limit` selected runs. Paths under `folder` lose what is above it, as in `…/app/out`.

    Each item of `runs` and `parts` is JSON text, which takes a fraction of the memory.
    """
    everything = history.runs(Selection(), with_subruns=True)
    matching = list(filter(selection.matches, everything))
    runs, parts = matching[:limit], _SharedValues(folder)
    rows = _Rows(history, runs, parts)
    # Runs that are chosen by their verdict or warnings would give rates that mean nothing.
    sample = filter(replace(selection, verdicts=(), warnings=()).matches, everything)
    return {
        "version": __version__,
        "folderName": os.path.basename(folder),
        "written": time.time() * 1000,
        "filteredOut": len(everything) - len(matching),
        "overLimit": len(matching) - len(runs),
        "flaggedVerdicts": sorted(FLAGGED),
        "runs": [compact_json(rows.row(run)) for run in runs],
        "parts": parts.values(),
        "curves": curves(sample),
    }


class _SharedValues:
    """The texts and tables that runs share. Each is kept once, and a run holds its index."""

    def __init__(self, folder: str) -> None:
        self._indexes: dict[str, int] = {}
        self._shortened = json.dumps(f"…/{os.path.basename(folder)}")[1:-1]
        # Only where a path starts, and only if the folder's name ends there.
        self._folder = re.compile(rf"""(?<=[\s"'(=]){re.escape(json.dumps(folder)[1:-1])}(?=[/",;) ]|\.")""")

    def index(self, value: object) -> int:
        return self._indexes.setdefault(compact_json(value), len(self._indexes))

    def values(self) -> list[str]:
        return [self._folder.sub(lambda _: self._shortened, text) for text in self._indexes]


class _Rows:
    """Makes each run's row, which refers to related runs by their position."""

    def __init__(self, history: History, runs: list[SpanRecord], parts: _SharedValues) -> None:
        self._history, self._parts = history, parts
        self._positions = {key_of(run): position for position, run in enumerate(runs)}

    def row(self, run: SpanRecord) -> dict[str, Any]:
        history, index, trial = self._history, self._parts.index, as_trial(run)
        row = {
            "id": run.span_id,
            "trace": run.trace_id,
            "job": job_name(run),
            "start": run.start_time / 1e6,
            "end": run.end_time / 1e6,
            "verdict": trial.verdict,
            "claimed": trial.claimed,
            "observed": trial.success,
            "explanation": index(str(trial.explanation)),
            "gates": list(map(index, gates(history, run))),
            "tables": list(map(index, tables(history, run))),
        }
        inside = [span for _, span in history.descendants(run) if is_subrun(span)]
        earlier = history.previous_attempt(run)
        seldom = {
            "subrun": is_subrun(run),
            "warnings": list(trial.warnings),
            "attempt": attempt_number(run) if run.linked_run() else None,
            "previous": earlier and self._reference(earlier),
            "retries": list(map(self._reference, history.retries(run))),
            "subruns": list(map(self._reference, inside)),
            "decisions": [[review.end_time / 1e6, *decision(review)] for review in history.reviews(run)],
        }
        return row | {name: value for name, value in seldom.items() if value or type(value) is int}

    def _reference(self, run: SpanRecord) -> int | dict[str, Any]:
        """Its position, or for a run that was left out, enough to name it."""
        if key_of(run) in self._positions:
            return self._positions[key_of(run)]
        verdict = str(run.attributes.get(attr.VERDICT))
        return {
            "id": run.span_id,
            "job": job_name(run),
            "verdict": verdict,
            "attempt": attempt_number(run),
            "end": run.end_time / 1e6,
        }
