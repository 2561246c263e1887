"""Assertions for your own tests. They need no OpenTelemetry SDK, and work with any test runner."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from effectspan.model import attributes as attr
from effectspan.model import explanation
from effectspan.model.effects import CheckResult
from effectspan.model.errors import InputError
from effectspan.model.text import first_few, printable
from effectspan.model.values import Verdict
from effectspan.model.verdict import GOOD
from effectspan.parsing import arguments
from effectspan.parsing.arguments import Count, CountLike

__all__ = ["assert_effects", "assert_ok", "assert_verdict"]


class _HasAttributes(Protocol):
    """A finished run or a span."""

    @property
    def attributes(self) -> Mapping[str, Any] | None: ...


_Judged = _HasAttributes | Mapping[str, Any]


def assert_verdict(run: _Judged, verdict: str | Iterable[str]) -> None:
    """Asserts that a run has this verdict.

    `run` is a finished run, a span, their attributes, or what `--json` wrote. `verdict` may list several.
    """
    __tracebackhide__ = True
    expected = [arguments.choice("a verdict", each, Verdict) for each in arguments.listed(verdict)]
    if not expected:
        raise InputError("name at least one verdict")
    found = _attributes(run)[attr.VERDICT]
    if found not in expected:
        raise AssertionError(_report(f"expected the verdict {' or '.join(expected)}, found {found}", run))


def assert_ok(run: _Judged) -> None:
    """Asserts a verdict of `verified`, `changed` or `no_change`. Unlike `not run.flagged`, this fails on `unknown`."""
    __tracebackhide__ = True
    assert_verdict(run, sorted(GOOD))


def assert_effects(run: _Judged, count: CountLike) -> None:
    """Asserts how many effects a run had: a number, a `range`, or `(least, most)`.

    A zero that can't be trusted fails.
    """
    __tracebackhide__ = True
    expected, facts = Count.parse("count", count), _attributes(run)
    found = facts.get(attr.EFFECT_COUNT)
    if found is None or (found == 0 and expected.least == 0 and facts.get(attr.OBSERVATION_STATUS) != "complete"):
        raise AssertionError(_report(f"expected an effect count of {expected}, but it was not fully observed", run))
    if found not in expected:
        raise AssertionError(_report(f"expected an effect count of {expected}, found {found}", run))


def _attributes(run: _Judged) -> Mapping[str, Any]:
    __tracebackhide__ = True
    facts: Mapping[str, Any] = run.get("attributes", run) if isinstance(run, Mapping) else run.attributes or {}
    if attr.VERDICT not in facts:
        raise AssertionError("expected a verdict, found none: a run has one only after its `with` block")
    return facts


def _report(headline: str, run: _Judged) -> str:
    facts = _attributes(run)
    lines = [str(facts.get(attr.EXPLANATION, ""))]
    results: Iterable[CheckResult] = getattr(run, "checks", ())
    checks = [(each.name, str(each.status), each.detail, each.values) for each in results]
    for name, status, detail, values in checks or [(*each, "") for each in explanation.checks(facts)]:
        lines += [f"{status}: {name}: {detail}".removesuffix(": "), f"  {values}"]
    for label, name in (("effects", attr.ARTIFACT_URIS), ("gaps", attr.OBSERVATION_GAPS)):
        if listed := explanation.strings(facts, name):
            lines.append(f"{label}: {first_few(listed, 8)}")
    return "\n  ".join([headline, *(printable(line, 2000) for line in lines if line.strip())])
