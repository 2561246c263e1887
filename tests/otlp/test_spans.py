import json

import pytest

from effectspan.model import attributes as attr
from effectspan.otlp.spans import SpanRecord, from_otlp, to_json

LINK = {attr.ATTEMPT_PREVIOUS_TRACE_ID: "c" * 32, attr.ATTEMPT_PREVIOUS_SPAN_ID: "d" * 16}


@pytest.mark.parametrize(
    "span",
    [
        SpanRecord("a" * 32, "b" * 16),
        SpanRecord("a" * 32, "b" * 16, "e" * 16, 'say "é"\n}', 1, 2, LINK, {"service.name": "{}\\"}, error=True),
        SpanRecord("a" * 32, "b" * 16, attributes={"list": ["x", 1], 'a "key"': 0.5, "bytes": "\udcff"}),
    ],
)
def test_a_span_is_one_compact_line_that_reads_back_the_same(span):
    line = to_json(span)
    assert line == json.dumps(json.loads(line), separators=(",", ":"))
    assert list(from_otlp(json.loads(line))) == [span]


def test_equal_values_of_different_types_keep_their_types():
    for value in (1, True, 1.0):
        (span,) = from_otlp(json.loads(to_json(SpanRecord("a", "b", attributes={"n": value}))))
        assert type(span.attributes["n"]) is type(value)
