import multiprocessing
import stat

import pytest

import effectspan
from effectspan.otlp.spans import SpanRecord
from effectspan.store.folder import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def span(number):
    attributes = {"text": "é\n" * 5000, "count": number, "flag": True, "list": ["a"]}
    return SpanRecord("a" * 32, f"{number:016x}", attributes=attributes, resource={"service.name": "s"}, error=True)


def test_a_span_comes_back_whole_and_only_its_owner_can_read_it(store):
    store.append(span(1))
    assert list(store.spans()) == [span(1)]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (store.folder, *store.files())] == [0o700, 0o600]


def test_a_torn_line_costs_only_itself(store, caplog):
    store.append(span(1))
    with store.files()[0].open("ab") as file:
        file.write(b'{"resourceSpans": [{"sco')
    store.append(span(2))
    assert list(store.spans()) == [span(1), span(2)]
    assert "line 2" in caplog.text


def append_ten(store, first):
    for number in range(first, first + 10):
        store.append(span(number))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fifty_processes_append_at_once(store):
    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=append_ten, args=(store, 10 * number)) for number in range(50)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert sorted(each.attributes["count"] for each in store.spans()) == list(range(500))


def test_the_library_stores_only_when_asked(work, monkeypatch):
    with effectspan.run("unasked", watch="."):
        pass
    assert list(Store.default().spans()) == []

    monkeypatch.setenv("EFFECTSPAN_STORE", "store")
    with effectspan.run("asked", watch=".") as run:
        effectspan.tool(lambda: None, name="idle")()
    call, stored = Store.default().spans()
    assert (call.parent_span_id, call.trace_id) == (stored.span_id, stored.trace_id)
    assert stored.attributes["gen_ai.work.verdict"] == run.verdict == "zero_effect"
