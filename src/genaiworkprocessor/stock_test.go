package genaiworkprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func finishing(reason string, id, parent uint64) testSpan {
	return stock("chat", id, parent).with(attrs{"gen_ai.response.finish_reasons": []any{reason}})
}

func (s testSpan) failing(message string) testSpan { s.error = message; return s }

func acknowledgedScenarios() map[string]scenario {
	run := stock("invoke_agent", 1, 0).with(attrs{"gen_ai.agent.name": "reporter"})
	call := stockTool("save", 2, 1)
	return map[string]scenario{
		"an acknowledged request": {[]testSpan{run, call, request("PUT", 3, 2)}, verdictIs("changed", attrs{
			".level": "run", ".name": "reporter", ".expectation": "required", ".finish_reason": "success",
			".effect.count": 1, ".effect.evidence": "acknowledged", ".tool_call.count": 1, ".verdict_source": "collector",
		})},
		"a model call is no effect": {
			[]testSpan{run, finishing("stop", 2, 1), request("POST", 3, 2)},
			verdictIs("zero_effect", attrs{".flagged": true, ".observation.scopes": []any{"acknowledged spans"}}),
		},
		"a request that failed": {[]testSpan{run, call, request("PUT", 3, 2).failing("503")}, verdictIs("zero_effect")},
		"both ends of a request count once": {
			[]testSpan{run, call, request("PUT", 3, 2), request("PUT", 4, 3).in("server"), remoteTool(5, 4, "db:a")},
			verdictIs("changed", attrs{".effect.count": 1}),
		},
		"two requests": {
			[]testSpan{run, call, request("PUT", 3, 2), request("PUT", 4, 2)}, verdictIs("changed", attrs{".effect.count": 2}),
		},
		"a server's forbidden effect": {
			[]testSpan{run, call, remoteTool(3, 2, "db:a").with(attrs{".effect.forbidden_count": 1})}, verdictIs("forbidden_effect"),
		},
		"a sub-agent is part of the run": {
			[]testSpan{run, stock("invoke_agent", 2, 1), stock("invoke_agent", 3, 1), request("PUT", 4, 3)},
			map[uint64]attrs{1: {".verdict": "changed"}, 2: {".level": nil}, 3: {".level": nil}},
		},
		"a wrapper around a recorded run is none": {
			[]testSpan{run, sdkRun(2, 1, 0)}, map[uint64]attrs{1: {".level": nil}, 2: {".verdict": "zero_effect"}},
		},
		"a parent that is never sent": {[]testSpan{stock("invoke_agent", 1, 9)}, verdictIs("zero_effect")},
		"a sub-agent of a run that is still going": {
			[]testSpan{stock("invoke_agent", 1, 9), finishing("tool_calls", 2, 9)}, verdictIs("unknown"),
		},
		"a sub-agent whose parent is still open in its process": {
			[]testSpan{{id: 1, parent: 9, flags: localParent, attrs: run.attrs}}, verdictIs("unknown", attrs{".observation.gaps": []any{doubtInside}}),
		},
		"a sub-agent in a tool call of a run that is still going": {
			[]testSpan{stock("invoke_agent", 1, 2), stockTool("ask", 2, 9)}, verdictIs("unknown"),
		},
		"a run whose parent in its process has arrived": {
			[]testSpan{{id: 1, parent: 9, flags: localParent, attrs: run.attrs}, {id: 9, parent: 8, flags: remoteParent}}, verdictIs("zero_effect"),
		},
		"the run's own span is acknowledged": {
			[]testSpan{run.with(attrs{"http.request.method": "PUT"})}, verdictIs("changed"),
		},
		"a count that the run states": {
			[]testSpan{run.with(attrs{".effect.count": 3})}, verdictIs("changed", attrs{".effect.count": 3}),
		},
		"a forbidden count that the run states": {
			[]testSpan{run.with(attrs{".effect.forbidden_count": 1})}, verdictIs("forbidden_effect"),
		},
		"a request that is its own parent": {[]testSpan{run, request("PUT", 2, 2)}, verdictIs("unknown")},
		"two ends of a request that share an id": {
			[]testSpan{run, request("", 2, 1), request("PUT", 2, 1).in("server")}, verdictIs("changed", attrs{".effect.count": 1}),
		},
		"a lost link": {
			[]testSpan{run, request("PUT", 3, 2)}, verdictIs("unknown", attrs{".observation.gaps": []any{doubtBroken}}),
		},
		"a limit":           {[]testSpan{run, finishing("FinishReason.MAX_TOKENS", 2, 1)}, verdictIs("stopped_short")},
		"a raised limit":    {[]testSpan{run.failing("Max turns exceeded")}, verdictIs("stopped_short")},
		"an error":          {[]testSpan{run.failing("boom")}, verdictIs("failed")},
		"an error after it": {[]testSpan{run.failing("boom"), request("PUT", 2, 1)}, verdictIs("incomplete", attrs{".effect.count": 1})},
		"a tool never ran":  {[]testSpan{run, finishing("tool_calls", 2, 1)}, verdictIs("paused")},
		"its own claim": {
			[]testSpan{run.with(attrs{".claim.status": "nothing_to_do", ".claim.source": "explicit"})}, verdictIs("no_change"),
		},
	}
}

func TestAcknowledgedSpans(t *testing.T) { runScenarios(t, testConfig, acknowledgedScenarios()) }

func TestWriteTools(t *testing.T) {
	run := stock("invoke_agent", 1, 0)
	blind := run
	blind.scope = "opentelemetry.instrumentation.crewai"
	runScenarios(t, func() *Config {
		cfg := testConfig()
		cfg.Runs[0].Acknowledged, cfg.Runs[0].WriteTools = nil, []string{"sa*"}
		return cfg
	}, map[string]scenario{
		"was not called":     {[]testSpan{run, stockTool("search", 2, 1)}, verdictIs("zero_effect")},
		"failed":             {[]testSpan{run, stockTool("save", 2, 1).failing("denied")}, verdictIs("zero_effect")},
		"said ok":            {[]testSpan{run, stockTool("save", 2, 1)}, verdictIs("unknown", attrs{".effect.count": nil})},
		"reported a zero":    {[]testSpan{run, stockTool("save", 2, 1), remoteTool(3, 2)}, verdictIs("zero_effect")},
		"reported an effect": {[]testSpan{run, stockTool("save", 2, 1), remoteTool(3, 2, "db:a")}, verdictIs("changed")},
		"reported a zero and a gap": {
			[]testSpan{run, stockTool("save", 2, 1), sdkTool(3, 2, networkGap).in("server"), remoteTool(4, 2)}, verdictIs("unknown"),
		},
		"reported a zero for one of two requests": {
			[]testSpan{run, stockTool("save", 2, 1), request("POST", 3, 2), remoteTool(4, 3), request("POST", 5, 2)}, verdictIs("unknown"),
		},
		"reported a failure, and was tried again": {
			[]testSpan{run, stockTool("save", 2, 1), sdkTool(3, 2, networkGap).in("server"), remoteTool(4, 2).with(attrs{".finish_reason": "error"})},
			verdictIs("unknown"),
		},
		"goes by its framework's name": {
			[]testSpan{run, sdkTool(2, 1, networkGap).with(attrs{".name": "store", "gen_ai.tool.name": "save"})}, verdictIs("unknown"),
		},
		"would have no span":  {[]testSpan{blind, finishing("stop", 2, 1)}, verdictIs("unknown")},
		"a PUT is not listed": {[]testSpan{run, stockTool("save", 2, 1), request("PUT", 3, 2)}, verdictIs("unknown")},
	})
}

func TestNothingCountsByDefault(t *testing.T) {
	cfg := testConfig()
	cfg.Runs[0].Acknowledged = nil
	withRig(t, cfg, func(r *rig) {
		r.send(stock("invoke_agent", 1, 0), request("PUT", 2, 1))
		r.waitOutGrace()
		r.expectUnknown(1, notObserved)
	})
}

func TestEachSelectorHasItsOwnEvidence(t *testing.T) {
	cfg := testConfig()
	cfg.Runs = append([]RunConfig{{
		Conditions:   []string{`Len(span.attributes["missing"]) > 0`, `resource.attributes["service.name"] == "auditor" and span.name == "work" and span.attributes["job"] != nil`},
		Expectation:  "forbidden",
		Acknowledged: []string{`span.attributes["http.request.method"] == "DELETE"`},
	}}, cfg.Runs...)
	withRig(t, cfg, func(r *rig) {
		audit := testSpan{id: 1, parent: 9, process: "auditor", attrs: attrs{"job": "audit"}}
		r.send(testSpan{id: 9}, audit, request("PUT", 2, 1), stock("invoke_agent", 3, 9), request("DELETE", 4, 3))
		r.waitOutGrace()
		r.expect(1, attrs{".verdict": "no_change", ".name": "work"})
		r.expect(3, attrs{".verdict": "zero_effect"})
	})
}

func TestTheLastModelCallSaysHowItEnded(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		r.send(finishing("length", 3, 1))
		r.wait(time.Second)
		r.send(finishing("stop", 2, 1), stock("invoke_agent", 1, 0))
		r.waitOutGrace()
		r.expect(1, attrs{".finish_reason": "success"})
	})
}

func TestGlobs(t *testing.T) {
	globs, err := compileGlobs([]string{"mcp__db__*", "put?", "v[0-9]", "x[!a]", "a.b", "é["})
	require.NoError(t, err)
	for _, name := range []string{"mcp__db__a/b", "puts", "v1", "xb", "a.b", "é["} {
		assert.True(t, globs.MatchString(name), name)
	}
	for _, name := range []string{"", "mcp__dbx", "put", "va", "xa", "axb", "a.bc"} {
		assert.False(t, globs.MatchString(name), name)
	}
}
