package genaiworkprocessor

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A recordedRun is what the stock spans of one run say together: how it ended, and which tools really ran.
// It follows src/effectspan/recorded/runs.py. Spans inside a tool call never say how the run ended.
type recordedRun struct {
	root           *node
	calls          []*call
	agents, models []*node
	turns          []*node // spans that answer a model's request for a tool
	marks          []*node // steps that say how the run ended
	pauses         []*node // spans that paused, in a tool call or not
	scopes         []scope
}

// A call is one tool call. Nested spans of one name, such as an MCP client's and its server's, are the same call.
type call struct {
	outermost *node
	span      *node // the one with facts, or else the outermost
	attempt   *node // the one that started last, which knows whether it worked
}

func (c *call) ending() ending {
	if c.span.hasReport {
		return cmp.Or(c.span.ending, success)
	}
	return cmp.Or(c.attempt.ending, success)
}

func newRecordedRun(t *trace, root *node) recordedRun {
	r := recordedRun{root: root, scopes: []scope{root.scope}}
	r.visit(t, root, nil, false)
	// Nodes are in the order of their ids, which must not decide anything.
	for _, nodes := range [][]*node{r.agents[1:], r.models, r.marks} {
		slices.SortStableFunc(nodes, compareTimes)
	}
	return r
}

// visit sorts n and the nodes below it by role. around is the call that n may be a part of.
func (r *recordedRun) visit(t *trace, n *node, around *call, inTool bool) {
	if n.ending == paused {
		r.pauses = append(r.pauses, n)
	}
	if n.role == agent {
		r.scopes, around = append(r.scopes, n.scope), nil
	}
	switch {
	case inTool:
	case n.role == agent || n == r.root:
		r.agents = append(r.agents, n)
	case n.role == model:
		r.models = append(r.models, n)
	case n.role == chain:
		if n.ending != unstated && n.ending != failure { // a step's error that matters reaches its agent
			r.marks = append(r.marks, n)
		}
	case n.role != other:
		r.turns = append(r.turns, n)
	}
	if n.role == tool {
		around, inTool = r.addCall(t, n, around), true
	}
	for child := range t.children(n) {
		r.visit(t, child, around, inTool)
	}
}

// addCall returns the call that a tool span belongs to: the one around it, or a new one if it has another name.
func (r *recordedRun) addCall(t *trace, n *node, around *call) *call {
	if own := t.detail(n); around == nil || (own.ownName() != "" && own.name != t.detail(around.span).name) {
		r.calls = append(r.calls, &call{n, n, n})
		return r.calls[len(r.calls)-1]
	}
	if n.start >= around.attempt.start {
		around.attempt = n
	}
	if n.hasReport && !around.span.hasReport {
		around.span = n
	}
	return around
}

func (r *recordedRun) agentName(t *trace) string {
	for _, n := range r.agents {
		if name := t.detail(n).ownName(); n.role == agent && name != "" {
			return name
		}
	}
	return ""
}

// conclude returns how the run ended, where that can be told. It drops from r.calls those that never ran.
func (r *recordedRun) conclude() ending {
	var last *node
	since := slices.MaxFunc(r.agents, compareTimes).start
	if len(r.models) > 0 {
		last = r.models[len(r.models)-1]
		since = last.start
	}
	closing := filter(r.agents, func(n *node) bool { return n.end >= since || n == r.root })
	later := filter(r.turns, func(n *node) bool { return n.start > since })
	ended := cmp.Or(r.statedEnding(last, since, closing), impliedEnding(last, closing, later))
	if ended == paused {
		r.calls = slices.DeleteFunc(r.calls, func(each *call) bool {
			return each.ending() == paused || (mayNotHaveRun(each.span) && slices.Contains(later, each.span))
		})
	}
	return ended
}

// statedEnding returns an ending other than success that a span states.
// Only spans that were still open at the last model call, or came after it, are heard.
func (r *recordedRun) statedEnding(last *node, since pcommon.Timestamp, closing []*node) (stated ending) {
	if slices.ContainsFunc(r.pauses, func(n *node) bool { return n.end >= since }) {
		return paused
	}
	for i, n := range slices.Concat(closing, r.marks, r.models) {
		if n.ending > success && (n.end > since || n == last || i < len(closing)) {
			if stated = n.ending; stated != failure {
				break
			}
		}
	}
	return stated
}

// impliedEnding returns the ending of a run whose spans state none: success, unless the model never got to answer.
func impliedEnding(last *node, closing, later []*node) ending {
	answers := func(n *node) bool {
		return n.role == answer || (n.role == agent && n.ending == success && !n.asksForTool)
	}
	switch {
	case slices.ContainsFunc(closing, answers) || slices.ContainsFunc(later, answers):
		return success
	case last == nil:
		if slices.ContainsFunc(closing, func(n *node) bool { return n.asksForTool }) ||
			(len(later) > 0 && mayNotHaveRun(slices.MaxFunc(later, compareTimes))) {
			return unstated
		}
	case slices.ContainsFunc(later, mayNotHaveRun), last.asksForTool && len(later) == 0:
		return paused
	case last.asksForTool:
		return unstated // a limit, a pause for another tool and a direct return all look the same
	}
	return success
}

// showsToolCalls reports whether a tool that has no span here did not run.
func (r *recordedRun) showsToolCalls() bool {
	emits := func(s scope) bool {
		return slices.ContainsFunc(r.turns, func(n *node) bool { return n.scope == s }) ||
			slices.ContainsFunc(r.calls, func(each *call) bool { return each.span.scope == s })
	}
	if slices.ContainsFunc(r.scopes, func(s scope) bool { return s.hidesTools && !emits(s) }) {
		return false
	}
	if len(r.calls)+len(r.turns) > 0 || slices.ContainsFunc(r.scopes, func(s scope) bool { return s.showsTools }) {
		return true
	}
	return len(r.models) > 0 && !slices.ContainsFunc(r.models, func(n *node) bool { return n.asksForTool })
}

// mayNotHaveRun reports whether a tool span may stand for a call that is still waiting for approval.
func mayNotHaveRun(n *node) bool {
	return !n.hasResult && n.ending == unstated && n.scope.showsPausedTools
}

// compareTimes orders nodes by start and then by end. In a tie, a request for a tool comes before an answer.
func compareTimes(a, b *node) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), compareBools(b.asksForTool, a.asksForTool))
}

func filter(nodes []*node, wanted func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !wanted(n) })
}
