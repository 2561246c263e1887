import fcntl
import multiprocessing
import os
import time

import pytest

from effectspan.otlp import locks
from effectspan.store.folder import Store
from effectspan.store.pruning import prune
from tests.support.stored_runs import DAY, keep, retry, review, run


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def ids(spans):
    return sorted(span.span_id for span in spans)


def prune_days(store, days, **options):
    return prune(store, time.time_ns() - int(days * DAY), **options)


def test_old_runs_go_with_all_that_is_theirs(store):
    old = run(days_ago=40)
    stored = keep(store, run(facts={"level": "tool"}, days_ago=41, inside=old), old, review(old, days_ago=35))
    newer = keep(store, run(days_ago=30 - 1e-3), run())
    stored += keep(store, run(days_ago=30 + 1e-3))

    assert prune_days(store, 30, dry_run=True) == 2
    assert ids(store.spans()) == ids(stored + newer)
    assert prune_days(store, 30) == 2
    assert ids(store.spans()) == ids(newer)
    assert len(os.listdir(store.folder)) == 2


def test_what_a_newer_run_or_decision_needs_stays(store):
    long, first, reviewed, going = run(days_ago=1), run(days_ago=50), run(days_ago=50), run(days_ago=60)
    second = retry(first, days_ago=40)
    needed = keep(store, long, first, second, retry(second), review(first, days_ago=45), reviewed, review(reviewed))
    needed += keep(store, *(run(facts={"level": "tool"}, days_ago=50, inside=each) for each in (long, going)))
    release = store.write_checkpoint(going)

    assert prune_days(store, 30) == 0
    assert ids(store.spans()) == ids(needed)
    assert [span for _, span, _ in store.unfinished()] == [going]
    release()


def test_an_old_interrupted_run_goes(store):
    old, new = keep(Store(store.folder / "unfinished"), run(days_ago=40), run())
    for path in Store(store.folder / "unfinished").files():
        path.rename(path.with_suffix(".json"))
    assert ids(store.spans()) == ids([old, new])
    assert prune_days(store, 30) == 1
    assert list(store.spans()) == [new]


def test_a_line_that_may_be_new_and_other_files_stay(store):
    keep(store, run(days_ago=40))
    (day,) = store.files()
    (store.folder / "mine.jsonl").write_bytes(day.read_bytes())
    with day.open("ab") as file:
        file.write(b'{"resourceSp')
    prune_days(store, 30)
    assert day.read_bytes() == b'{"resourceSp'
    assert len(list(store.spans())) == 1


def test_a_torn_line_goes_once_its_file_is_old(store):
    keep(store, run(days_ago=40))
    (day,) = store.files()
    foreign = store.folder / "spans-of-mine.jsonl"
    for path in (day, foreign):
        path.write_bytes(b'{"resourceSp')
        os.utime(path, (0, 0))
    prune_days(store, 30)
    assert store.files() == [foreign]


def test_a_pruned_file_keeps_its_owner_and_mode(store):
    old, new = run(), run()
    old.end_time = new.end_time - 1
    keep(store, old, new)
    (day,) = store.files()
    day.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(day, 1234, 5678)
    before = day.stat()
    assert prune(store, new.end_time) == 1
    after = day.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)


def test_a_locked_file_is_neither_written_nor_pruned(store, monkeypatch, caplog):
    monkeypatch.setattr(locks, "TIMEOUT_SECONDS", 0.01)
    (old,) = keep(store, run(days_ago=40))
    (day,) = store.files()
    before = day.read_bytes()
    with day.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert prune_days(store, 30) == 0
        store.append(old)
    assert (day.read_bytes(), len(store.files())) == (before, 2)
    assert "is in use" in caplog.text


def write_both(store, cutoff, writer):
    for number in range(40):
        stale, fresh = run("stale"), run(f"{writer}-{number}")
        stale.end_time, fresh.end_time = cutoff - 1, cutoff
        keep(store, stale, fresh)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_no_run_is_lost_to_pruning_while_others_write(store):
    cutoff, fork = time.time_ns(), multiprocessing.get_context("fork")
    writers = [fork.Process(target=write_both, args=(store, cutoff, writer)) for writer in range(6)]
    for writer in writers:
        writer.start()
    removed = 0
    while any(writer.is_alive() for writer in writers):
        removed += prune(store, cutoff)
    assert removed + prune(store, cutoff) == 240
    names = [span.attributes["gen_ai.work.name"] for span in store.spans()]
    assert sorted(names) == sorted(f"{writer}-{number}" for writer in range(6) for number in range(40))
