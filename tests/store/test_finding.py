"""A command reads only the days that it needs, and gets what it would from the whole store."""

import os
import re
import shutil
from dataclasses import replace

import pytest

from effectspan.model.errors import InputError
from effectspan.store import index, lines
from effectspan.store.finding import latest_runs, latest_runs_in_full, spans_by_id, stored_run
from effectspan.store.folder import Store
from effectspan.store.history import Selection, is_run, job_name
from effectspan.store.pruning import prune
from tests.support.commands import effectspan
from tests.support.stored_runs import DAY, keep, named, retry, review, run, span


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    keep(store, *(run("filler", days_ago=days) for days in range(1, 40)))
    return store


@pytest.fixture
def read(monkeypatch):
    """The files that have been parsed."""
    paths, spans_in = set(), Store.spans_in
    monkeypatch.setattr(
        Store,
        "spans_in",
        lambda self, path, *rest, **options: paths.add(path) or spans_in(self, path, *rest, **options),
    )
    return paths


def call(inside, days_ago):
    return span(named({"level": "tool", "name": "save"}), inside=inside, days_ago=days_ago)


def test_the_latest_run_and_the_last_day_need_no_old_file(store, read):
    (latest,) = keep(store, run())
    assert stored_run(store, None)[1] == latest
    assert next(latest_runs(store, is_run, None, latest.end_time - DAY // 2)[0].newest_first()) == latest
    assert len(read) <= 2


def test_an_old_run_comes_with_its_calls_attempts_and_reviews(store, read):
    first = run('a "job"', days_ago=30)
    second = retry(first, job='a "job"', days_ago=20)
    third = retry(second, job="renamed", days_ago=10)
    inner, decision = call(second, 20), review(second, days_ago=5)
    keep(store, first, inner, second, third, decision)
    for wanted in ('a "job"', second.span_id[:10].upper(), second.trace_id):
        history, found = stored_run(store, wanted)
        assert history.attempts(found) == [first, second, third]
        assert (found, history.descendants(found), history.reviews(found)) == (second, [(1, inner)], [decision])
    assert len(read) == 4


@pytest.mark.parametrize("harm", ["removed", "emptied", "altered", "stale"])
def test_the_index_is_only_a_cache(store, harm):
    old = run(days_ago=30)
    keep(store, *[old][: harm != "stale"])
    with pytest.raises(InputError, match="no runs"):
        stored_run(store, "nobody")
    if harm == "removed":
        shutil.rmtree(store.folder / index.FOLDER)
    for cache in (store.folder / index.FOLDER).glob("*") if harm != "stale" else ():
        cache.write_bytes(cache.read_bytes().replace(old.span_id.encode(), b"0" * 16) if harm == "altered" else b"")
    keep(store, *[old][: harm == "stale"])
    assert stored_run(store, old.span_id)[1] == old


def test_a_file_that_was_renamed_or_saved_otherwise_is_still_searched(store):
    (old,) = keep(store, run("odd", days_ago=100))
    path = store.files()[0]
    path.write_bytes(path.read_bytes().replace(b'":', b'": ').replace(b"\n", b"\r\n"))
    assert stored_run(store, "odd")[1] == stored_run(store, old.span_id)[1] == old
    path.rename(store.folder / "copied.jsonl")
    assert stored_run(store, "odd")[1] == old


def test_ids_in_capitals_are_found(store):
    old = run("odd", days_ago=100)
    inner, _ = keep(store, call(old, 100), old)
    path = store.files()[0]
    path.write_bytes(re.sub(rb'(?<=Id":")\w+', lambda found: found[0].upper(), path.read_bytes()))
    history, found = stored_run(store, old.span_id)
    assert (found, history.descendants(found)) == (old, [(1, inner)])


def test_pruning_takes_the_index_with_it(store):
    list(index.StoreIndex(store).with_name("filler"))
    prune(store, run(days_ago=10.5).end_time)
    assert len(list((store.folder / index.FOLDER).iterdir())) == len(store.files()) == 10


def test_a_store_whose_index_cannot_be_written_gives_the_same(store):
    (old,) = keep(store, run(days_ago=30))
    (store.folder / index.FOLDER).touch()
    assert stored_run(store, old.span_id)[1] == old


def test_only_the_lines_that_matter_are_parsed(store, monkeypatch):
    (latest,) = keep(store, run())
    keep(store, *(replace(call(run(), 0), end_time=latest.end_time) for _ in range(50)))
    parsed, from_otlp = [], lines.from_otlp
    monkeypatch.setattr(lines, "from_otlp", lambda request: parsed.append(request) or from_otlp(request))
    assert stored_run(store, None)[1] == latest
    assert len(parsed) == 2


@pytest.mark.parametrize("job", ["naïve ✓", 'a "b" \\ c', "run"])
def test_a_job_is_found_by_any_name(store, job):
    (old,) = keep(store, run(job, days_ago=30))
    assert stored_run(store, job)[1] == old


def test_a_run_with_no_name_of_ours_goes_by_its_span(store):
    (old,) = keep(store, span(named({"level": "run"}), days_ago=30))
    assert stored_run(store, old.name)[1] == old


def test_a_kill_in_the_middle_of_a_line_loses_no_other_run_and_slows_no_other_search(store, read):
    before, torn, other = run("before", days_ago=50), run("torn"), run("other", days_ago=60)
    after = replace(run("after"), start_time=before.start_time, end_time=before.end_time)
    keep(store, before, replace(torn, end_time=before.end_time))
    os.truncate(store.files()[0], store.files()[0].stat().st_size - 40)
    keep(store, after, other)
    for each in (before, after):
        assert stored_run(store, each.span_id)[1] == stored_run(store, job_name(each))[1] == each
    read.clear()
    assert stored_run(store, other.span_id)[1] == other
    assert read == {store.files()[0]}


def test_a_store_of_subruns_alone_has_a_latest_run(tmp_path):
    (subrun,) = keep(Store(tmp_path), run(facts={"level": "subrun"}))
    assert stored_run(Store(tmp_path), None)[1] == subrun


def test_any_span_is_found_by_the_start_of_its_id(store):
    (inner,) = keep(store, call(run(), 30))
    assert spans_by_id(store, inner.span_id[:12].upper()) == [inner]


def test_the_latest_runs_come_with_their_reviews_and_need_no_older_day(store, read):
    old = run(days_ago=3)
    decision = review(old, days_ago=1)
    keep(store, run(days_ago=30), old, decision)
    history, is_whole = latest_runs(store, lambda each: job_name(each) == "nightly", 1)
    assert (list(history.newest_first()), history.reviews(old), is_whole) == ([old], [decision], False)
    assert len(read) <= 4


def test_a_finished_run_stands_for_the_checkpoint_that_a_kill_left(store):
    (finished,) = keep(store, run())
    (store.folder / "unfinished").mkdir()
    left = Store(store.folder / "unfinished")
    keep(left, replace(finished, attributes=run(effects=0).attributes))
    left.files()[0].rename(left.folder / f"{finished.span_id}.json")
    flagged = Selection(verdicts=("flagged",))
    assert latest_runs(store, flagged.matches, 1)[0].runs(flagged, with_subruns=True) == []
    assert stored_run(store, None)[1] == finished


def test_a_run_in_full_has_the_calls_that_ended_on_an_earlier_day(store):
    long = replace(run(days_ago=2), start_time=run(days_ago=4).end_time)
    early, _, _ = keep(store, call(long, 3), long, run(days_ago=20))
    history, runs = latest_runs_in_full(store, lambda each: job_name(each) == "nightly", 1)
    assert (runs, history.descendants(long)) == ([long], [(1, early)])


@pytest.mark.parametrize(("count", "said"), [(30, "10 older runs left out"), (130, "At least 100 older runs left out")])
def test_runs_counts_the_older_runs_only_so_far(count, said):
    noon = run().end_time // DAY * DAY - DAY // 2
    keep(Store.default(), *(replace(run(), end_time=noon - days * DAY) for days in range(count)))
    assert effectspan("runs").stderr.startswith(said)
