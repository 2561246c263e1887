"""The report, written by the command and opened in Chromium."""

import gzip
import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

import effectspan as library
from effectspan.otlp.spans import to_json
from effectspan.store.folder import Store
from tests.support.browser import chromium, opened
from tests.support.commands import EFFECTSPAN, effectspan, run_agent
from tests.support.stored_runs import keep, retry, review, run, span

pytestmark = pytest.mark.slow

MARKUP = "</script><!--<img src=x onerror=alert(1)>$data&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def report(browser, work):
    pages = []

    def write_and_open(*arguments, fragment="", **options):
        done = effectspan("report", *arguments)
        assert done.returncode == 0, done.stderr
        url = (work / "effectspan-report.html").as_uri() + fragment
        pages.append(stack.enter_context(opened(browser, url, **options)))
        return pages[-1]

    with ExitStack() as stack:
        yield write_and_open
        assert [problem for page in pages for problem in page.problems] == []


@pytest.fixture
def fleet():
    """`sync` always says done, and works three times in four."""
    silent = run("sync", effects=0, days_ago=2)
    keep(Store.default(), silent, review(silent, "rejected", "nothing came"), retry(silent, job="sync", days_ago=1))
    keep(Store.default(), run("sync", days_ago=4), run("sync", days_ago=3))
    keep(Store.default(), run("triage", effects=0, facts={"finish_reason": "error"}, days_ago=0.5))
    return silent


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def test_a_silent_green_stands_out_without_colour(report, fleet):
    page = report()
    assert texts(page, "h1") == ["4 runs claimed success. 1 didn\N{RIGHT SINGLE QUOTATION MARK}t deliver."]
    assert texts(page, "#figures dd") == ["80%", "60%", "1", "0"]
    assert texts(page, ".strip .cell") == ["✓", "✓", "✕", "✓", "\N{EN DASH}"]
    assert page.get_by_role("button", name="Silent green: zero_effect").count() == 1
    assert [page.locator(f"#timeline rect.{kind}").count() for kind in ("claimed", "observed", "silent")] == [4, 3, 1]
    assert page.get_attribute("#curves svg", "aria-label").endswith("k = 4: claimed 100%, observed 0%")


def test_filters(report, fleet):
    page = report()
    page.select_option("#job", "sync")
    assert len(texts(page, "#rows tr")) == 4
    page.click("#verdicts [value=zero_effect]")
    assert texts(page, "#rows td:nth-child(4)") == ["✕ rejected"]
    assert "The filters leave out 4." in page.inner_text("#subline")
    page.fill("#search", "no such thing")
    assert texts(page, "h1") == ["No run matches these filters."]
    page.click("#clear")
    page.fill("#search", "Nothing Came")
    assert texts(page, "#position") == ["1\N{EN DASH}1 of 1"]


@pytest.mark.parametrize("words", ["zero_effect", "silent green", "first opinion"])
def test_the_search_finds_a_verdict_and_an_earlier_decision(report, fleet, words):
    keep(Store.default(), review(fleet, "partial", "first opinion", days_ago=1))
    page = report()
    page.fill("#search", words)
    assert texts(page, "#rows td:first-child") == ["✕ zero_effect"]


def test_the_reader_keeps_their_place(report, fleet):
    keep(Store.default(), *(run("sync", days_ago=5) for _ in range(30)))
    page = report()
    page.press(".job .link >> nth=0", "Enter")
    assert (page.input_value("#job"), texts(page, ":focus")) == ("sync", ["sync"])

    page.click("#older")
    page.press(".strip .cell.silent", "Enter")
    before = page.query_selector(".strip")
    page.set_viewport_size({"width": 700, "height": 900})
    page.wait_for_function("strip => !strip.isConnected", arg=before)
    page.keyboard.press("Escape")
    page.wait_for_selector(".cell.silent:focus")
    assert texts(page, "#position") == ["26\N{EN DASH}34 of 34"]


def test_a_collapsed_frame_draws_without_errors(report, fleet):
    assert report(width=20).problems == []


def test_a_link_to_a_run_that_is_left_out_says_so(report, fleet):
    page = report("--job", "triage", fragment="#" + fleet.span_id)
    assert f"The link is to run {fleet.span_id}, which is not in this report." in texts(page, ".notice:visible")


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_the_page_alone(work, name):
    with Path("page.html").open("wb") as page:
        assert effectspan("report", "-o", name, stdout=page).returncode == 0
    text = Path("page.html").read_text()
    assert (text[:15], text[-8:]) == ("<!doctype html>", "</html>\n")


def test_a_write_tool_needs_trace_files(work):
    assert effectspan("report", "--write-tool", "save").returncode == 2


def test_by_keyboard_alone(report, fleet):
    page = report()
    while not page.locator(".cell:focus").count():
        page.keyboard.press("Tab")
    for key in ("ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert texts(page, ".gate > .badge") == ["✓ complete", "\N{EN DASH} not_checked", "✕ rejected"]
    assert page.url.endswith(fleet.span_id)
    page.keyboard.press("Escape")
    assert page.locator(".cell.silent:focus").count() == 1
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert f"attempt 2, a retry of {fleet.span_id}" in page.inner_text("dialog")


@pytest.mark.parametrize("source", ["store", "trace file"])
def test_a_real_run_with_all_that_it_holds(report, work, tmp_path, source):
    receipt = shlex.join([*EFFECTSPAN, "receipt", "--", "cp", "notes.txt", "out/copy.txt"])
    result = run_agent(receipt, "--name", "copier", "--expect", "out/copy.txt").result
    effectspan("review", "copier", "--decision", "partial", "--reason", "half of it", "--by", "qa-bot")
    export = tmp_path / "traces.gz"
    export.write_bytes(gzip.compress(b"".join(path.read_bytes() for path in Store.default().files())))

    page = report(*([export] if source == "trace file" else []), fragment="#" + result["span_id"])
    rows = texts(page, "dialog tbody tr")
    assert "✓ passed out/copy.txt 1 file written" in rows
    assert any(row.startswith("created …/work/out/copy.txt ") for row in rows)
    assert any(row.startswith("cp notes.txt out/copy.txt 0 ") for row in rows)
    assert any(row.endswith("partial qa-bot half of it") for row in rows)
    assert str(work) not in Path("effectspan-report.html").read_text()


def test_a_stock_trace(report, work):
    agent = span({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "stock", "input.value": "private"})
    step = span({}, inside=agent)
    call = span({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}, inside=step)
    (work / "t.json").write_text(f"[{','.join(map(to_json, (agent, step, call)))}]")
    page = report("t.json", "--write-tool", "save", fragment="#" + agent.span_id)
    assert texts(page, "#detail-title") == ["stock ✕ zero_effect"]
    assert any(" search not observed" in row for row in texts(page, "dialog tbody tr"))
    assert "private" not in page.content()


def test_markup_stays_text(report, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    name = "=<img src=x onerror=alert(1)>.md"
    with library.run(MARKUP, watch=".") as judged:
        library.tool(lambda: Path(name).write_text("x"), name=MARKUP)()
        judged.claim("done", reason=MARKUP)
    effectspan("review", MARKUP, "--decision", "accepted", "--reason", MARKUP, "--by", MARKUP)

    page = report()
    page.click("#rows button")
    assert texts(page, "dialog td").count(MARKUP) == 4
    assert f"…/work/{name}" in texts(page, "dialog td")
    assert page.locator("img").count() == 0


def test_the_policy_stops_what_is_not_ours(report):
    page = report()
    assert texts(page, "h1") == ["There are no runs yet."]
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("document.head.append(Object.assign(document.createElement('style'), {textContent: 'p{}'}))")
    assert page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } }") == "TypeError"
    page.problems.clear()


def test_facts_of_the_wrong_type_do_not_break_the_page(report):
    odd = run(facts={"check.names": 3, "attempt.number": "two", "artifact.dropped_count": "many", "name": 5})
    keep(Store.default(), replace(odd, attributes=odd.attributes | {"gen_ai.work.verdict": "constructor"}))
    assert texts(report(fragment="#" + odd.span_id), "#detail-title") == ["5 \N{EN DASH} constructor"]


def test_trials_have_a_curve_of_their_own(report):
    for task, effects in (("a", 1), ("a", 1), ("b", 1), ("b", 0)):
        keep(Store.default(), run(task, effects=effects, facts={"trial.id": "one", "trial.task": task}))
    page = report()
    assert [name.split(",")[0] for name in texts(page, "#curve option")] == ["Trials of 2 jobs"]
    curve = "k = 1: claimed 100%, observed 75%; k = 2: claimed 100%, observed 50%"
    assert page.get_attribute("#curves svg", "aria-label") == curve


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_a_phone_in_either_theme(report, fleet, scheme, is_dark):
    keep(Store.default(), run("a" * 300), run("a" * 300))
    page = report(width=360, color_scheme=scheme)
    looks_dark = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]) < 128"
    assert page.evaluate(looks_dark) is is_dark
    page.click("#theme")
    assert page.evaluate(looks_dark) is not is_dark
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#rows button")
    assert page.eval_on_selector("dialog", "dialog => dialog.scrollWidth") <= 360
    assert page.locator("dialog").bounding_box()["x"] >= 0


def test_ten_thousand_runs_and_every_cut_is_stated(report):
    runs = [run(f"job-{n % 20}", effects=min(1, n % 7), days_ago=n / 100) for n in range(10_005)]
    calls = [run("tool", facts={"level": "tool"}, inside=runs[0]) for _ in range(230)]
    keep(Store.default(), *runs, *calls, run("other"))
    (Store.default().folder / "spans-torn.jsonl").write_text('{"resourceSpans": [{')

    page = report("--job", "job-*", "--limit", "10000")
    assert page.locator("*").count() < 3000
    assert all(part in page.inner_text("#omitted") for part in ("1 run that", "5 older runs", "1 part of its input"))
    assert "12 jobs with as few" in page.inner_text("#history-note")
    assert "k above 8 is left out" in page.inner_text("#curves-note")
    strip = page.locator(".strip").first
    assert f"+{500 - strip.locator('.cell').count()} earlier" in strip.inner_text()
    page.click("#history-note button")
    assert page.locator(".job").count() == 20
    page.click("#older")
    assert texts(page, "#position") == ["26\N{EN DASH}50 of 10,000"]
    page.fill("#search", runs[0].span_id)
    page.click("#rows button")
    assert "30 more left out." in page.inner_text("dialog")


def is_open(page):
    return page.locator("dialog[open]").count() == 1


def test_back_closes_a_run_and_forward_and_reload_keep_the_view(report, fleet):
    page = report()
    page.select_option("#job", "sync")
    page.click("#verdicts [value=zero_effect]")
    page.click("#rows button")
    page.go_back()
    assert (is_open(page), len(texts(page, "#rows tr"))) == (False, 1)
    page.go_forward()
    assert is_open(page)
    page.reload()
    assert (is_open(page), page.input_value("#job"), len(texts(page, "#rows tr"))) == (True, "sync", 1)
    page.click("dialog header button")
    page.wait_for_url(lambda url: "run=" not in url)
    page.go_back()
    assert (is_open(page), len(texts(page, "#rows tr"))) == (False, 4)


def test_the_start_of_an_id_is_a_link(report, fleet):
    assert fleet.span_id in report(fragment="#" + fleet.span_id[:8].upper()).inner_text("dialog")


def test_a_job_s_row_leads_to_its_silent_greens(report, fleet):
    keep(Store.default(), *(run("sync") for _ in range(126)))
    page = report()
    assert texts(page, ".silents")[0].startswith("1 silent, latest ")
    page.click(".strip .silents")
    assert texts(page, "#rows td:first-child") == ["✕ zero_effect"]
    assert page.get_attribute("#only [value=silent]", "aria-pressed") == "true"


def test_warnings_are_marked_and_have_a_filter(report, fleet):
    keep(Store.default(), run("sync", facts={"warnings": ["emptied"], "warning.details": ["It was left empty."]}))
    page = report()
    page.click("#only [value=warned]")
    assert (texts(page, "#rows .tag"), page.locator(".cell.warned").count()) == (["⚠ emptied"], 1)
    page.click("#rows button")
    assert "emptied It was left empty." in texts(page, "dialog tr")


def test_a_chart_s_numbers_by_touch_and_by_keyboard(report, fleet):
    page = report(width=320, has_touch=True)
    page.tap("summary >> nth=0")
    page.press("summary >> nth=1", "Enter")
    assert sum(map(int, texts(page, "#timeline-numbers td:nth-child(2):visible"))) == 5
    assert texts(page, "#curves-numbers tr:visible")[1].startswith("1 100% 75% ")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.tap(".strip .cell.silent")
    assert is_open(page)
    assert page.eval_on_selector_all("dialog, .scroll", "all => all.every(one => one.scrollWidth <= one.clientWidth)")


def test_each_label_is_by_its_own_line_when_observed_is_above_claimed(report):
    facts = {"claim.status": "needs_input", "check.passed_count": 1}
    keep(Store.default(), run(facts=facts), run(facts=facts))
    page = report()
    observed, claimed = (page.locator(f".series.{name} .value").bounding_box()["y"] for name in ("observed", "claimed"))
    assert observed + 100 < claimed


def test_the_panel_stays_through_a_double_click_a_drag_and_space(report, fleet):
    page = report()
    page.dblclick("#rows td >> nth=0")
    page.keyboard.press("Space")
    for start, end in ((900, 100), (100, 900)):
        page.mouse.move(start, 300)
        page.mouse.down()
        page.mouse.move(end, 300)
        page.mouse.up()
    assert is_open(page)
    page.mouse.click(100, 400)
    assert not is_open(page)


def test_a_long_list_of_calls_keeps_the_flagged_and_says_what_is_missing(report):
    busy, bare = run("busy"), run("bare", facts={"tool_call.count": 3})
    calls = [run("look", facts={"level": "tool"}, inside=busy, days_ago=0.01) for _ in range(230)]
    keep(Store.default(), busy, bare, *calls, run("save", effects=0, facts={"level": "tool"}, inside=busy))
    text = report(fragment="#" + busy.span_id).inner_text("dialog")
    assert "The tool call said it was done, but nothing changed" in text
    assert "31 more left out" in text
    assert "counted 3 tool calls, and none was recorded" in report(fragment="#" + bare.span_id).inner_text("dialog")


def test_more_flagged_calls_than_a_table_s_rows_are_all_kept(report):
    busy = run("busy")
    calls = [run("save", effects=int(n < 5), facts={"level": "tool"}, inside=busy) for n in range(210)]
    keep(Store.default(), busy, *calls)
    page = report(fragment="#" + busy.span_id)
    assert page.locator("dialog td .badge.bad").count() == 205
    assert "5 more left out" in page.inner_text("dialog")


def test_what_was_not_counted_is_counted_in_full(report, work, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    with library.run("job", watch="out") as judged:
        library.tool(lambda: [Path(f"{n}.md").write_text("x") for n in range(230)], name="save")()
    assert "and 227 more" in judged.attributes["gen_ai.work.explanation"]
    assert 'and 227 more; if that is the work, declare expect = ["PATH"]' in effectspan("show").stdout
    assert "write_tools" not in effectspan("doctor").stdout
    page = report()
    page.click("#rows button")
    assert page.inner_text("dialog").count("and 227 more") == 2


def test_a_filter_that_matches_nothing_says_so(report, fleet):
    assert texts(report("--job", "nobody"), "h1") == [
        "No run matches the command\N{RIGHT SINGLE QUOTATION MARK}s filters."
    ]


def test_the_search_finds_an_absolute_path_with_a_decomposed_accent(report, work, fleet):
    uri = (work / "caf\N{LATIN SMALL LETTER E WITH ACUTE} menu.md").as_uri()
    keep(
        Store.default(), run(facts={"artifact.uris": [uri], "artifact.changes": ["created"], "artifact.digests": [""]})
    )
    page = report()
    page.fill("#search", f"{work}/cafe\N{COMBINING ACUTE ACCENT} menu.md")
    assert len(texts(page, "#rows tr:visible")) == 1
    assert "can\N{RIGHT SINGLE QUOTATION MARK}t see the contents" in page.inner_text("#subline")


def test_the_search_finds_a_path_however_it_is_pasted(report, work, fleet):
    path = work / "src" / work.name / "a+b 100%.py"
    wrote = {"artifact.uris": [path.as_uri()], "artifact.changes": ["created"], "artifact.digests": [""]}
    lacks = {"check.names": ["out/due.md"], "check.statuses": ["failed"], "check.details": [""]}
    keep(Store.default(), run("editor", facts=wrote), run("late", facts=lacks))
    page = report()
    pasted = (str(path), f"'{path}'", path.as_uri(), f"editor {path}", f"./{path.relative_to(work)}", f"{work}/src")
    for text, jobs in {
        **dict.fromkeys(pasted, ("editor",)),
        f"{work}/out/due.md": ("late",),
        f"{work}/no.md": (),
    }.items():
        page.fill("#search", text)
        assert tuple(texts(page, "#rows button:visible")) == jobs, text


def test_an_address_from_another_report_shows_what_it_asks_for(report, fleet):
    page = report(fragment="#job=gone&run=nothing")
    assert texts(page, "#job option:checked") == ["gone (no runs)"]
    assert page.is_visible("#unlinked")
    page.click("#clear")
    assert not page.is_visible("#unlinked")


def test_the_curve_s_axis_labels_stay_apart_on_a_phone(report):
    keep(Store.default(), *(run() for _ in range(8)))
    labels = report(width=320).locator("#curves text[text-anchor=middle]").all()
    first, second = (label.bounding_box() for label in labels[:2])
    assert first["x"] + first["width"] + 3 < second["x"]


def test_a_long_list_of_idle_calls_keeps_the_one_that_left_a_gap(report):
    busy, idle = run("busy"), {"level": "tool", "expectation": "optional", "claim.status": "answered"}
    calls = [run("look", effects=0, facts=idle, inside=busy, days_ago=0.01) for _ in range(230)]
    gap = {"observation.status": "partial", "observation.gaps": ["ship started a subprocess"]}
    keep(Store.default(), busy, *calls, run("ship", effects=0, facts=idle | gap, inside=busy))
    assert "ship started a subprocess" in report(fragment="#" + busy.span_id).inner_text("dialog")


def test_the_time_of_the_latest_silent_green_is_never_cut_off(report, fleet):
    link = report().locator(".silents").first
    link.evaluate("link => link.style.fontSize = '24px'")
    assert link.evaluate("link => link.scrollWidth <= link.clientWidth")


def test_a_digest_has_the_whole_width_of_a_phone(report, work):
    wrote = {"artifact.uris": [work.as_uri()], "artifact.changes": ["created"], "artifact.digests": ["a" * 64]}
    keep(Store.default(), writer := run(facts=wrote))
    page = report(fragment="#" + writer.span_id, width=320)
    assert page.locator("td.sha-256").bounding_box()["width"] == page.locator("td.where").bounding_box()["width"]
