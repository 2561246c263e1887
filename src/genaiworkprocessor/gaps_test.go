package genaiworkprocessor

import (
	"fmt"
	"slices"
	"testing"
)

// reworded is a gap of the tool "save" in words that no release has used.
const reworded = "save did something elsewhere"

func (s testSpan) because(causes ...any) testSpan {
	return s.with(attrs{".observation.gap_causes": causes})
}

func gapsAre(sentences, causes, subjects any) attrs {
	return attrs{".observation.gaps": sentences, ".observation.gap_causes": causes, ".observation.gap_subjects": subjects}
}

// answeredCall is a run whose one call left a gap, and has a complete zero from another process below it.
func answeredCall(sentence string, more attrs) []testSpan {
	return []testSpan{sdkRun(1, 0, 1, sentence).with(more), sdkTool(2, 1, sentence).with(more), remoteTool(3, 2)}
}

func zeroIf(closes bool) map[uint64]attrs {
	if closes {
		return verdictIs("zero_effect", gapsAre(nil, nil, nil))
	}
	return verdictIs("unknown")
}

// addRoutes adds a scenario for each way in which a report can be below a call, and the causes that it then answers.
func addRoutes(scenarios map[string]scenario, sentence, cause string, more attrs) {
	mcp := request("", 3, 2).with(attrs{"mcp.method.name": "tools/call"})
	for name, route := range map[string]struct {
		spans   []testSpan
		answers []string
	}{
		"directly":          {[]testSpan{remoteTool(3, 2)}, []string{"no_report", "unknown_client", "ambiguous_request", "subprocess"}},
		"through a request": {[]testSpan{request("POST", 3, 2), remoteTool(4, 3)}, []string{"no_report", "unknown_client", "ambiguous_request"}},
		"through MCP":       {[]testSpan{mcp, remoteTool(4, 3)}, []string{"no_report"}},
	} {
		scenarios[fmt.Sprintf("%s (%s) %s", sentence, cause, name)] = scenario{
			append(answeredCall(sentence, more)[:2], route.spans...), zeroIf(slices.Contains(route.answers, cause)),
		}
	}
}

func TestAGapsCauseSaysWhichReportClosesIt(t *testing.T) {
	scenarios := map[string]scenario{}
	for _, cause := range append([]string{"from_a_later_release", ""}, gapCauseValues...) {
		for _, sentence := range []string{reworded, networkGap} {
			addRoutes(scenarios, sentence, cause, gapsAre([]any{sentence}, []any{cause}, []any{"save"}))
		}
	}
	runScenarios(t, smallConfig, scenarios)
}

func TestAGapWithNoCauseIsReadByItsReleasedWording(t *testing.T) {
	scenarios := map[string]scenario{}
	for sentence, cause := range map[string]string{
		"save ran remotely, and sent no report":                           "no_report",
		"save used an unknown network client (gRPC)":                      "unknown_client",
		"save sent a POST to http://db/q, which may be a read or a write": "ambiguous_request",
		"save started a subprocess (sh)":                                  "subprocess",
		"save handed work to another process":                             "subprocess",
		"save started a subprocess (sent no report)":                      "subprocess",
		reworded: "other",
	} {
		addRoutes(scenarios, sentence, cause, nil)
	}
	runScenarios(t, smallConfig, scenarios)
}

func TestOnlyACallsOwnGapCloses(t *testing.T) {
	runScenarios(t, smallConfig, map[string]scenario{
		"another tool's name": {answeredCall("saver did something", attrs{".observation.gap_causes": []any{"subprocess"}}), zeroIf(false)},
		"a gap on the run alone": {
			[]testSpan{sdkRun(1, 0, 1, "job did something").because("subprocess"), sdkTool(2, 1), remoteTool(3, 2)}, zeroIf(false),
		},
		"one sentence that another call left for a cause that stays open": {
			[]testSpan{
				sdkRun(1, 0, 2, reworded).because("subprocess"),
				sdkTool(2, 1, reworded).because("subprocess"), remoteTool(3, 2),
				sdkTool(4, 1, reworded).because("opaque_write"), remoteTool(5, 4),
			},
			zeroIf(false),
		},
	})
}

func TestGapsAndTheirCausesAndSubjectsStayParallel(t *testing.T) {
	call, stray := sdkTool(2, 1, reworded).because("subprocess"), remoteTool(4, 77, "db:a")
	run := sdkRun(1, 0, 1, reworded).with(gapsAre(
		[]any{"first", reworded, "last"}, []any{"unreadable", "subprocess", "from_a_later_release"}, []any{"/out", "save", "GET /a"},
	))
	var sentences, causes, subjects []any
	for i := range maxList {
		sentences, causes, subjects = append(sentences, fmt.Sprint("gap ", i)), append(causes, gapCauseValues[i]), append(subjects, fmt.Sprint(i))
	}
	before := func(first any, rest []any) []any { return append([]any{first}, rest[:maxList-1]...) }

	runScenarios(t, smallConfig, map[string]scenario{
		"one is closed": {[]testSpan{run, call, remoteTool(3, 2)}, verdictIs("unknown", gapsAre(
			[]any{"first", "last"}, []any{"unreadable", "from_a_later_release"}, []any{"/out", "GET /a"},
		))},
		"one is added": {[]testSpan{run, call, stray}, verdictIs("unknown", gapsAre(
			[]any{doubtBroken, "first", reworded, "last"},
			[]any{"not_observed", "unreadable", "subprocess", "from_a_later_release"},
			[]any{"", "/out", "save", "GET /a"},
		))},
		"one is added to none": {
			[]testSpan{sdkRun(1, 0, 0), stray}, verdictIs("unknown", gapsAre([]any{doubtBroken}, []any{"not_observed"}, []any{""})),
		},
		"one is added to a full list": {
			[]testSpan{run.with(gapsAre(sentences, causes, subjects)), stray},
			verdictIs("unknown", gapsAre(before(doubtBroken, sentences), before("not_observed", causes), before("", subjects))),
		},
		"one is added to gaps with no causes": {[]testSpan{sdkRun(1, 0, 0, networkGap, "and 3 more"), stray}, verdictIs("unknown", gapsAre(
			[]any{doubtBroken, networkGap, "and 3 more"}, []any{"not_observed", "unknown_client", "other"}, []any{"", "", ""},
		))},
		"a stock run has one": {
			[]testSpan{stock("invoke_agent", 1, 0).failing("boom")},
			verdictIs("failed", gapsAre([]any{notObserved}, []any{"not_observed"}, []any{""})),
		},
		"a stock run has none": {[]testSpan{stock("invoke_agent", 1, 0).because("fault")}, zeroIf(true)},
	})
}

func TestCausesAndSubjectsThatDoNotLineUpAreIgnored(t *testing.T) {
	scenarios := map[string]scenario{}
	for name, broken := range map[string]any{
		"empty": []any{}, "shorter": []any{"subprocess"}, "longer": []any{"subprocess", "subprocess", "subprocess"},
		"a string": "subprocess", "a number": 2, "a map": map[string]any{"0": "subprocess", "1": "subprocess"},
		"with a number": []any{"subprocess", 1}, "with a null": []any{"subprocess", nil},
	} {
		scenarios[name] = scenario{
			answeredCall(reworded, gapsAre([]any{reworded, networkGap}, broken, broken)),
			verdictIs("unknown", gapsAre([]any{reworded}, []any{"other"}, []any{""})),
		}
	}
	scenarios["only the subjects"] = scenario{answeredCall(reworded, gapsAre([]any{reworded}, []any{"subprocess"}, 7)), zeroIf(true)}
	scenarios["gaps that are no array"] = scenario{answeredCall(reworded, gapsAre(reworded, []any{"subprocess"}, nil)), zeroIf(false)}
	scenarios["causes with no gaps"] = scenario{answeredCall(reworded, gapsAre(nil, []any{"subprocess"}, nil)), zeroIf(false)}
	runScenarios(t, smallConfig, scenarios)
}
