"""A command reads only the days that it needs, and gets what it would from the whole store."""

import shutil

import pytest

from effectspan.model.errors import InputError
from effectspan.store import index
from effectspan.store.finding import recent_history, stored_run
from effectspan.store.folder import Store
from effectspan.store.history import History, Selection
from effectspan.store.pruning import prune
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
    monkeypatch.setattr(Store, "spans_in", lambda self, path, *rest: paths.add(path) or spans_in(self, path, *rest))
    return paths


def call(inside, days_ago):
    return span(named({"level": "tool", "name": "save"}), inside=inside, days_ago=days_ago)


def test_the_latest_run_and_the_last_day_need_no_old_file(store, read):
    (latest,) = keep(store, run())
    assert stored_run(store, None)[1] == latest
    assert History.outline(store, latest.end_time - DAY // 2).runs(Selection(), with_subruns=True)[0] == latest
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


def test_pruning_takes_the_index_with_it(store):
    list(index.StoreIndex(store).with_name("filler"))
    prune(store, run(days_ago=10.5).end_time)
    assert len(list((store.folder / index.FOLDER).iterdir())) == len(store.files()) == 10


def test_a_report_keeps_the_calls_of_only_the_runs_that_it_shows(store):
    old, new = run(days_ago=30), run(days_ago=2)
    keep(store, call(old, 30), old, call(new, 3), new)
    history = recent_history(store, Selection(jobs=("nightly",)), 1, pytest.fail)
    assert len(history.runs(Selection(), with_subruns=True)) == 41
    assert [len(history.descendants(each)) for each in (new, old)] == [1, 0]
