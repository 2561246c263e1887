import pytest

import effectspan
from effectspan.model.errors import InputError

pytestmark = pytest.mark.usefixtures("work")


def test_a_retry_links_to_the_earlier_attempt(telemetry):
    earlier = None
    for _ in range(3):
        with effectspan.run("nightly", watch="out", retry_of=earlier) as earlier:
            pass
    first, second, third = telemetry.spans("run")
    assert [facts.get("attempt.number") for facts in telemetry.facts("run")] == [None, 2, 3]
    links = [[link.context.span_id for link in span.links] for span in (first, second, third)]
    assert links == [[], [first.context.span_id], [second.context.span_id]]


def test_a_retry_of_a_stored_run_with_no_sdk(tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    with effectspan.run("nightly"):
        pass
    with effectspan.run("nightly", retry_of="nightly") as retry:
        pass
    assert retry.attributes["gen_ai.work.attempt.number"] == 2


@pytest.mark.parametrize("earlier", ["nightly", 7, effectspan.run("never entered")])
def test_a_retry_of_nothing_is_refused(earlier):
    with pytest.raises(InputError):
        effectspan.run("nightly", retry_of=earlier)


def test_a_declared_job_inside_another_run_is_a_subrun(work, telemetry):
    (work / "effectspan.toml").write_text('[jobs.nightly]\nschedule = "0 3 * * *"')
    with effectspan.run("scheduler"):
        for name in ("nightly", "helper"):
            with effectspan.run(name):
                pass
    assert [facts["name"] for facts in telemetry.facts("subrun")] == ["nightly"]
