package genaiworkprocessor

import (
	"maps"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A scenario is one trace, and what some of its spans must come out with, whatever the order of arrival.
type scenario struct {
	spans []testSpan
	want  map[uint64]attrs
}

func verdictIs(verdict string, more ...attrs) map[uint64]attrs {
	want := attrs{".verdict": verdict}
	for _, each := range more {
		maps.Copy(want, each)
	}
	return map[uint64]attrs{1: want}
}

func scenariosWithFacts() map[string]scenario {
	const otherGap = "save started a subprocess (sh)"
	run, call := sdkRun(1, 0, 1, networkGap), sdkTool(2, 1, networkGap)
	twoCalls := sdkRun(1, 0, 2, networkGap)
	untouched := attrs{".verdict_source": "sdk"}
	one, two := attrs{".effect.count": 1}, attrs{".effect.count": 2}
	server := remoteTool(3, 2).in("")
	server.kind = ptrace.SpanKindServer

	const unreported, blob = "save ran on an MCP server that sent no report", "save opened a SQLite blob for writing"
	mcp := request("", 3, 2).with(attrs{"mcp.method.name": "tools/call"})

	return map[string]scenario{
		"an MCP report that did not reach the client": {
			[]testSpan{sdkRun(1, 0, 1, unreported), sdkTool(2, 1, unreported), mcp, remoteTool(4, 3)}, verdictIs("zero_effect"),
		},
		"an MCP report that did closes no other gap": {[]testSpan{run, call, mcp, remoteTool(4, 3)}, verdictIs("unknown")},
		"a gap that no other process can speak for": {
			[]testSpan{sdkRun(1, 0, 1, blob), sdkTool(2, 1, blob), remoteTool(3, 2)}, verdictIs("unknown"),
		},
		"a remote effect counts": {[]testSpan{run, call, remoteTool(3, 2, "file:///a")}, verdictIs("changed", attrs{
			".effect.count": 1, ".verdict_source": "collector", ".flagged": false, ".effect.kinds": []any{"file"},
			".effect.evidence": "read_back", ".artifact.dropped_count": 1,
			".explanation": "The run finished successfully, with 1 effect observed.",
		})},
		"a remote zero closes the gap": {[]testSpan{run, call, remoteTool(3, 2)}, verdictIs("zero_effect", attrs{
			".flagged": true, ".verdict_source": "collector", ".observation.status": "complete", ".observation.gaps": nil,
		})},
		"through the transport's spans": {
			[]testSpan{run, call, request("POST", 3, 2), {id: 4, parent: 3, process: "server"}, remoteTool(5, 4)},
			verdictIs("zero_effect"),
		},
		"a server with the same resource":       {[]testSpan{run, call, server}, verdictIs("zero_effect")},
		"no report leaves the verdict alone":    {[]testSpan{run, call}, verdictIs("unknown", untouched)},
		"a recorded zero stands":                {[]testSpan{sdkRun(1, 0, 0)}, verdictIs("zero_effect", untouched)},
		"a worker's effect overturns a zero":    {[]testSpan{sdkRun(1, 0, 0), remoteTool(2, 1, "db:a")}, verdictIs("changed")},
		"a report with a gap closes nothing":    {[]testSpan{run, call, sdkTool(3, 2, otherGap).in("server")}, verdictIs("unknown")},
		"a report with no count closes nothing": {[]testSpan{run, call, remoteTool(3, 2).with(attrs{".effect.count": nil})}, verdictIs("unknown")},
		"a malformed report counts for nothing": {[]testSpan{run, call, remoteTool(3, 2).with(attrs{".effect.count": "1"})}, verdictIs("unknown")},
		"a report's own gap can be closed": {
			[]testSpan{run, call, sdkTool(3, 2, networkGap).in("gateway"), remoteTool(4, 3)}, verdictIs("zero_effect"),
		},
		"one of two calls has no report": {
			[]testSpan{twoCalls, call, remoteTool(3, 2), sdkTool(4, 1, networkGap)}, verdictIs("unknown"),
		},
		"one of two calls never arrives": {[]testSpan{twoCalls, call, remoteTool(3, 2)}, verdictIs("unknown")},
		"both calls have reports": {
			[]testSpan{twoCalls, call, remoteTool(3, 2), sdkTool(4, 1, networkGap), remoteTool(5, 4)}, verdictIs("zero_effect"),
		},
		"one of two requests has no report": {
			[]testSpan{run, call, request("POST", 3, 2), remoteTool(4, 3), request("POST", 5, 2)}, verdictIs("unknown"),
		},
		"listing an MCP server's tools needs no report": {
			[]testSpan{run, call, remoteTool(3, 2), request("", 4, 2).with(attrs{"mcp.method.name": "tools/list"})},
			verdictIs("zero_effect"),
		},
		"a call that did two things": {
			[]testSpan{sdkRun(1, 0, 1, networkGap, otherGap), sdkTool(2, 1, networkGap, otherGap), remoteTool(3, 2)},
			verdictIs("unknown"),
		},
		"another gap stays open": {
			[]testSpan{sdkRun(1, 0, 1, networkGap, "and 3 more"), call, remoteTool(3, 2)},
			verdictIs("unknown", attrs{".observation.gaps": []any{"and 3 more"}}),
		},
		"work that was undone in the run's process": {
			[]testSpan{sdkRun(1, 0, 2), sdkTool(2, 1).wrote("file:///a"), sdkTool(3, 1).wrote("file:///a")},
			verdictIs("zero_effect", untouched),
		},
		"a report that reached the client": {
			[]testSpan{sdkRun(1, 0, 1).wrote("file:///a"), sdkTool(2, 1).wrote("file:///a"), remoteTool(3, 2, "file:///a")},
			verdictIs("changed", one, untouched),
		},
		"a report that reached the client without its URIs": {
			[]testSpan{sdkRun(1, 0, 1).wrote("mcp:save"), sdkTool(2, 1).with(one), remoteTool(3, 2, "file:///a")},
			verdictIs("changed", one, untouched),
		},
		"an effect that may have been undone is no zero": {
			[]testSpan{run, call.with(one), remoteTool(3, 2).with(one)}, verdictIs("unknown"),
		},
		"a remote agent's tools count once": {
			[]testSpan{run, call, sdkRun(3, 2, 2).in("server").wrote("db:a", "db:b"), remoteTool(4, 3, "db:a"), remoteTool(5, 3, "db:b")},
			verdictIs("changed", two),
		},
		"two reports of one artifact": {
			[]testSpan{run, call, remoteTool(3, 2, "db:a"), remoteTool(4, 2, "db:a")}, verdictIs("changed", one),
		},
		"counts don't overflow": {
			[]testSpan{run, call, remoteTool(3, 2).with(attrs{".effect.count": math.MaxInt64}), remoteTool(4, 2, "db:a")},
			verdictIs("changed"),
		},
		"siblings don't share credit": {
			[]testSpan{
				{id: 9}, sdkRun(1, 9, 1, networkGap), call, remoteTool(3, 2),
				sdkRun(4, 9, 1, networkGap), sdkTool(5, 4, networkGap), remoteTool(6, 5, "db:a"),
			},
			map[uint64]attrs{1: {".verdict": "zero_effect"}, 4: {".verdict": "changed"}},
		},
		"an effect counts for each ancestor": {
			[]testSpan{run, sdkRun(4, 1, 1, networkGap).with(attrs{".level": "subrun"}), sdkTool(2, 4, networkGap), remoteTool(3, 2, "db:a")},
			map[uint64]attrs{1: {".verdict": "changed", ".effect.count": 1}, 4: {".verdict": "changed", ".effect.count": 1}},
		},
		"a declared scope is the scope": {
			[]testSpan{sdkRun(1, 0, 1).with(attrs{".observation.scopes": []any{"file:///out"}}), sdkTool(2, 1), remoteTool(3, 2, "db:a")},
			verdictIs("zero_effect", untouched),
		},
		"a remote effect can be forbidden": {
			[]testSpan{run.with(attrs{".expectation": "forbidden"}), call, remoteTool(3, 2, "db:a")}, verdictIs("forbidden_effect"),
		},
		"a run that observed nothing": {
			[]testSpan{{id: 1, attrs: attrs{".level": "run", ".finish_reason": "success"}}, sdkTool(2, 1).wrote("db:a")},
			verdictIs("changed", attrs{".observation.status": "partial"}),
		},
		"an effect that is broken off": {
			[]testSpan{run, call, remoteTool(3, 2), remoteTool(4, 77, "db:a")},
			verdictIs("unknown", attrs{".observation.gaps": []any{doubtBroken, networkGap}}),
		},
		"another run's tool call is no stray": {
			[]testSpan{sdkRun(1, 9, 0), sdkTool(2, 77).wrote("db:a")}, verdictIs("zero_effect"),
		},
		"a remote effect whose local link is lost": {
			[]testSpan{run, call, remoteTool(3, 2), request("POST", 4, 77), remoteTool(5, 4, "db:a")}, verdictIs("unknown"),
		},
		"another run's remote effect is no stray": {
			[]testSpan{sdkRun(1, 9, 0), {id: 2, parent: 77}, sdkTool(3, 2, networkGap), remoteTool(4, 3, "db:a")},
			verdictIs("zero_effect"),
		},
		"a subprocess's report closes its gap": {
			[]testSpan{sdkRun(1, 0, 1, otherGap), sdkTool(2, 1, otherGap), remoteTool(3, 2)}, verdictIs("zero_effect"),
		},
		"a subprocess's own request closes its gap": {
			[]testSpan{sdkRun(1, 0, 1, otherGap), sdkTool(2, 1, otherGap), request("POST", 3, 2).in("child"), remoteTool(4, 3)},
			verdictIs("zero_effect"),
		},
		"a server that the tool asked doesn't speak for its subprocess": {
			[]testSpan{sdkRun(1, 0, 1, otherGap), sdkTool(2, 1, otherGap), request("GET", 3, 2), remoteTool(4, 3)}, verdictIs("unknown"),
		},
		"a run that another Collector has judged": {
			[]testSpan{
				run.with(attrs{".effect.count": 1, ".artifact.dropped_count": 1, ".verdict": "changed", ".verdict_source": "collector"}),
				call, remoteTool(3, 2, "db:a"),
			},
			verdictIs("changed", one),
		},
		"an effect in a loop": {
			[]testSpan{run, call, remoteTool(3, 2), remoteTool(4, 5, "db:a"), {id: 5, parent: 4}}, verdictIs("unknown"),
		},
		"parents in a loop": {[]testSpan{sdkRun(1, 2, 1), sdkTool(2, 1)}, verdictIs("unknown")},
		"its own parent":    {[]testSpan{sdkRun(1, 1, 0)}, verdictIs("unknown")},
	}
}

func runScenarios(t *testing.T, cfg func() *Config, scenarios map[string]scenario) {
	for name, s := range scenarios {
		orders := map[string][][]testSpan{
			"together": {s.spans}, "run first": {s.spans[:1], s.spans[1:]}, "run last": {s.spans[1:], s.spans[1:], s.spans[:1]},
		}
		for order, batches := range orders {
			t.Run(name+"/"+order, func(t *testing.T) {
				withRig(t, cfg(), func(r *rig) {
					for _, spans := range batches {
						r.send(spans...)
					}
					r.waitOutGrace()
					for id, want := range s.want {
						r.expect(id, want)
					}
				})
			})
		}
	}
}

func TestRunsWithFacts(t *testing.T) {
	runScenarios(t, func() *Config { return createDefaultConfig().(*Config) }, scenariosWithFacts())
}

func TestALongRelayOfNestedCallsIsClosedInReasonableTime(t *testing.T) {
	spans := []testSpan{sdkRun(1, 0, 2, networkGap), remoteTool(122, 121)}
	for id := uint64(2); id <= 121; id++ {
		process := strings.Repeat("hop", int(id/2-1))
		spans = append(spans, sdkTool(id, id-1, networkGap).in(process))
	}
	withRig(t, testConfig(), func(r *rig) {
		r.send(spans...)
		r.waitOutGrace()
		r.expect(1, attrs{".verdict": "zero_effect"})
	})
}

func TestEvidenceThatCameFirstIsAddedToTheRunsOwn(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		r.send(sdkTool(2, 1, networkGap), remoteTool(3, 2, "db:a"), sdkRun(1, 0, 1, networkGap).wrote("file:///b"))
		r.expect(1, attrs{".effect.count": 2, ".artifact.dropped_count": 1, ".observation.status": "complete"})
		require.Zero(r.t, r.metric("held_runs"))
	})
}

func TestOnlyEqualReportsAreShared(t *testing.T) {
	var r batchReader
	distinct := []report{
		{}, {effects: 1}, {forbidden: 1}, {toolCalls: 1}, {artifacts: []uint64{1}}, {gaps: []gapDigest{{hash: 1}}},
		{kinds: 1}, {complete: true}, {readBack: true},
	}
	require.Len(t, distinct, 1+reflect.TypeFor[report]().NumField(), "one for each field")
	empty := r.share(report{})
	for _, each := range distinct {
		require.Equal(t, each, *r.share(each))
	}
	require.Same(t, empty, r.share(report{}))
}
