"""However a trace was exported and saved, it gives the same runs."""

import base64
import copy
import gzip
import json
import random
import re

import pytest

from effectspan.model.errors import InputError
from effectspan.otlp import json_documents
from effectspan.otlp.spans import decode_attributes
from effectspan.otlp.trace_files import read_spans
from effectspan.recorded.judged_runs import read_runs
from tests.support.recordings import agent, calling, json_lines, requests, span_of, tool, work

SILENT = requests(calling(tool("read"), tool("write", error="disk full")), trace=0xA)
HONEST = requests(calling(tool("write")), trace=0xB)
PAUSED = requests(agent(events=[("gen_ai.choice", {"finish_reason": "interrupt"})]), trace=0xC)
FACTS = work(level="run", finish_reason="success", effect__count=1, artifact__uris=["file:///out/é.md"])
RECORDED = requests(agent(attributes=FACTS), trace=0xD)
REQUESTS = SILENT + HONEST + PAUSED + RECORDED
VERDICTS = ["zero_effect", "unknown", "paused", "changed"]
LINES = json_lines(REQUESTS)
WHOLE = {"resourceSpans": [batch for request in REQUESTS for batch in request["resourceSpans"]]}


@pytest.fixture
def damage():
    return []


@pytest.fixture
def read(tmp_path, damage):
    def runs(content):
        path = tmp_path / "export"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_runs([path], write_tools=["write"], on_damage=damage.append))

    return runs


def verdicts(runs):
    return [run.verdict for run in runs]


def with_ids(spell):
    return re.sub(r'(?<=Id": ")[0-9a-f]+', lambda match: spell(match[0]), LINES)


def tempo():
    text = json.dumps({"batches": WHOLE["resourceSpans"]})
    return text.replace("scopeSpans", "instrumentationLibrarySpans").replace('"scope"', '"instrumentationLibrary"')


def jaeger_tags(pairs):
    types = {bool: "bool", int: "int64"}
    return [
        {
            "key": key,
            "type": types.get(type(value), "string"),
            "value": json.dumps(value) if type(value) is list else value,
        }
        for key, value in (decode_attributes(pairs) if isinstance(pairs, list) else pairs).items()
    ]


def jaeger_trace(recording):
    spans = []
    for request in recording:
        span = span_of(request)
        start, trace = int(span["startTimeUnixNano"]) // 1000, span["traceId"].lstrip("0")
        extra = {"otel.scope.name": request["resourceSpans"][0]["scopeSpans"][0]["scope"]["name"]}
        extra |= {"error": True} if span["status"] else {}
        parent = {"refType": "CHILD_OF", "traceID": trace, "spanID": span["parentSpanId"]}
        logs = [
            jaeger_tags({"event": each["name"]}) + jaeger_tags(each["attributes"]) for each in span.get("events", ())
        ]
        spans.append(
            {
                "traceID": trace,
                "spanID": span["spanId"].lstrip("0"),
                "operationName": span["name"],
                "references": [parent] if span["parentSpanId"] else None,
                "startTime": start,
                "duration": int(span["endTimeUnixNano"]) // 1000 - start,
                "tags": jaeger_tags(span["attributes"]) + jaeger_tags(extra),
                "logs": [{"fields": fields} for fields in logs],
                "processID": "p1",
            }
        )
    return {"traceID": trace, "spans": spans, "processes": {"p1": {"serviceName": "shop", "tags": []}}}


JAEGER = [jaeger_trace(recording) for recording in (SILENT, HONEST, PAUSED, RECORDED)]
FORMS = {
    "one document": json.dumps(WHOLE),
    "pretty": json.dumps(WHOLE, indent=2),
    "pretty, with no indent": json.dumps(WHOLE, indent=0),
    "several pretty documents": "\n".join(json.dumps(request, indent=2) for request in REQUESTS),
    "an array": json.dumps(REQUESTS),
    "an array, one item a line": "[\n" + ",\n".join(map(json.dumps, REQUESTS)) + "\n]\n",
    "no line ends": LINES.replace("\n", ""),
    "CRLF and blank lines": "\r\n" + LINES.replace("\n", "\r\n  \r\n"),
    "a BOM on each line": "".join("\ufeff" + line for line in LINES.splitlines(keepends=True)),
    "UTF-16": LINES.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": json.dumps(WHOLE, indent=2).encode("utf-16-be"),
    "gzip": gzip.compress(LINES.encode()),
    "gzip of UTF-16": gzip.compress(LINES.encode("utf-16")),
    "gzip, appended to": b"".join(gzip.compress(line.encode()) for line in LINES.splitlines(keepends=True)),
    "upper-case ids": with_ids(str.upper),
    "base64 ids": with_ids(lambda text: base64.b64encode(bytes.fromhex(text)).decode()),
    "a parent of zeros": LINES.replace('"parentSpanId": ""', '"parentSpanId": "0000000000000000"'),
    "numbers unquoted": re.sub(r'(Nano|intValue)": "(\d+)"', r'\1": \2', LINES),
    "status by name": LINES.replace('"code": 2', '"code": "STATUS_CODE_ERROR"'),
    "nulls": LINES.replace('"status": {}', '"status": null, "events": null'),
    "protobuf's field names": re.sub(r'"\w+":', lambda key: re.sub("[A-Z]", r"_\g<0>", key[0]).lower(), LINES),
    "logs and metrics between": '{"resourceLogs": []}\n' + LINES + '{"resourceMetrics": []}\n{}\n',
    "NaN and half a character": LINES.replace('"kind": 1', '"kind": NaN, "traceState": "\\ud83d"'),
    "Tempo": tempo(),
    "Tempo's API": json.dumps({"trace": WHOLE, "metrics": {}}),
    "Jaeger": json.dumps({"data": JAEGER, "total": 0, "errors": None}, indent=4),
    "Jaeger, one trace a line": json_lines(JAEGER),
    "Jaeger's API v3": json.dumps({"result": WHOLE}),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_runs(read, damage, content):
    expected = read(LINES)
    assert verdicts(expected) == VERDICTS
    assert (read(content), damage) == (expected, [])


def test_a_trace_can_be_spread_over_a_folder(tmp_path, damage):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a.jsonl.gz").write_bytes(gzip.compress(json_lines(REQUESTS[::2]).encode()))
    (tmp_path / "b.JSONL").write_text(json_lines(REQUESTS[1::2]))
    (tmp_path / "notes.txt").write_text("not looked at")
    (tmp_path / "settings.json").write_text('{"colour": true}')
    assert verdicts(read_runs([tmp_path], write_tools=["write"], on_damage=damage.append)) == VERDICTS
    assert list(map(str, damage)) == [f"{tmp_path / 'settings.json'}, line 1: the JSON is not a trace"]


def test_read_spans_gives_whole_spans_with_plain_ids(tmp_path):
    (tmp_path / "t.json").write_text(FORMS["base64 ids"])
    spans = list(read_spans([tmp_path / "t.json"]))
    assert [span.span_id for span in spans] == [span_of(request)["spanId"] for request in REQUESTS]
    assert [span.attributes["gen_ai.tool.name"] for span in spans if span.error] == ["write"]


@pytest.mark.parametrize("position", [0, 3, len(REQUESTS)])
def test_a_torn_line_is_reported_by_number_and_the_rest_is_judged(read, damage, position):
    lines = LINES.splitlines()
    lines.insert(position, json.dumps(requests(agent(), trace=0xF)[0])[:400])
    assert verdicts(read("\n".join(lines))) == VERDICTS
    assert [(each.line, each.cause) for each in damage] == [(position + 1, "the JSON is cut short or damaged")]


@pytest.mark.parametrize("kept", [20, 330, 500])
def test_a_torn_line_that_held_the_write_makes_no_false_alarm(read, kept):
    lines = [json.dumps(request) for request in HONEST]
    lines[1] = lines[1][:kept]
    [run] = read("\n".join(lines))
    assert run.verdict == "unknown"
    assert "skipped" in run.span.attributes["gen_ai.work.explanation"]


def test_a_torn_line_that_was_written_again_loses_nothing(read, damage):
    assert verdicts(read(json.dumps(SILENT[0])[:500] + LINES)) == VERDICTS
    assert [each.line for each in damage] == [1]


def test_a_gzip_file_that_is_cut_short_is_judged_as_far_as_it_goes(read, damage):
    assert verdicts(read(gzip.compress(LINES.encode())[:-8])) == VERDICTS
    assert [each.cause for each in damage] == ["the gzip data is cut short or damaged"]


@pytest.mark.parametrize(("form", "field"), [("one document", "spanId"), ("Jaeger", "startTime")])
def test_one_malformed_span_costs_only_itself(read, damage, form, field):
    assert verdicts(read(re.sub(f'"{field}": [^,]+', f'"{field}": "n/a"', FORMS[form], count=1))) == [
        "unknown",
        *VERDICTS[1:],
    ]
    assert len(damage) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,value\na,1\n", "line 1: it is not JSON; expected OTLP JSON"),
        (b"\n\xc5\x01\n\x1d\xff\x00", "it is not JSON; expected OTLP JSON"),
        ('{"name": "x"}\n', "line 1: the JSON is not a trace; expected"),
        ('{"resourceSpans": 7}', "one of the wrong type"),
        ('{\n  "resourceSpans": [\n    {,\n  ]\n}\n', "line 3: the JSON is cut short or damaged"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["csv", "protobuf", "other JSON", "wrong type", "pretty", "deep"],
)
def test_input_with_nothing_readable_is_an_error(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("form", ["one document", "pretty"])
def test_a_document_past_the_size_limit_is_refused(read, monkeypatch, form):
    monkeypatch.setattr(json_documents, "MAX_DOCUMENT_BYTES", 5000)
    assert verdicts(read(LINES)) == VERDICTS
    with pytest.raises(InputError, match="larger than"):
        read(gzip.compress(FORMS[form].encode()))


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("document", [WHOLE, {"data": JAEGER}], ids=["OTLP", "Jaeger"])
def test_a_wrong_value_anywhere_never_crashes_or_costs_another_line(read, document):
    choose = random.Random(0).choice
    intact = json_lines(requests(calling(tool("read")), trace=0xFF))
    for _ in range(300):
        mutant = copy.deepcopy(document)
        holder, key = choose(list(places(mutant)))
        holder[key] = choose([None, -1, 2**70, 1.5, True, "", "-x", [], [[]], {}, {"intValue": str(2**70)}])
        runs = read(intact + json.dumps(mutant))
        assert [run.verdict for run in runs if run.span.trace_id.endswith("00ff")] == ["zero_effect"]
