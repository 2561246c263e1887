package genaiworkprocessor

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A course is what the spans of a run with no facts say together: how it ended, and which tools really ran.
// It follows src/effectspan/claims/dialects/runs.py. Spans inside a tool call never say how the run ended.
type course struct {
	root                                 *node
	calls                                []*call
	agents, models, turns, marks, pauses []*node // a turn answers a model's request for a tool
	scopes                               []scope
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

func courseOf(t *trace, root *node) course {
	c := course{root: root, scopes: []scope{root.scope}}
	c.visit(t, root, nil, false)
	// Nodes are in the order of their ids, which must not decide anything.
	for _, nodes := range [][]*node{c.agents[1:], c.models, c.marks} {
		slices.SortStableFunc(nodes, lateness)
	}
	return c
}

func (c *course) visit(t *trace, n *node, around *call, inTool bool) {
	if n.ending == paused {
		c.pauses = append(c.pauses, n)
	}
	if n.role == agent {
		c.scopes, around = append(c.scopes, n.scope), nil
	}
	switch {
	case inTool:
	case n.role == agent || n == c.root:
		c.agents = append(c.agents, n)
	case n.role == model:
		c.models = append(c.models, n)
	case n.role == chain:
		if n.ending != unstated && n.ending != failure { // a step's error that matters reaches its agent
			c.marks = append(c.marks, n)
		}
	case n.role != other:
		c.turns = append(c.turns, n)
	}
	if n.role == tool {
		around, inTool = c.addCall(t, n, around), true
	}
	for child := range t.children(n) {
		c.visit(t, child, around, inTool)
	}
}

func (c *course) addCall(t *trace, n *node, around *call) *call {
	if own := t.label(n); around == nil || (own.ownName() != "" && own.name != t.label(around.span).name) {
		c.calls = append(c.calls, &call{n, n, n})
		return c.calls[len(c.calls)-1]
	}
	if n.start >= around.attempt.start {
		around.attempt = n
	}
	if n.hasReport && !around.span.hasReport {
		around.span = n
	}
	return around
}

func (c *course) agentName(t *trace) string {
	for _, n := range c.agents {
		if name := t.label(n).ownName(); n.role == agent && name != "" {
			return name
		}
	}
	return ""
}

// conclude returns how the run ended, where that can be told. Calls that never ran leave calls.
func (c *course) conclude() ending {
	var last *node
	since := slices.MaxFunc(c.agents, lateness).start
	if len(c.models) > 0 {
		last = c.models[len(c.models)-1]
		since = last.start
	}
	closing := keep(c.agents, func(n *node) bool { return n.end >= since || n == c.root })
	later := keep(c.turns, func(n *node) bool { return n.start > since })
	ended := cmp.Or(c.statedEnding(last, since, closing), impliedEnding(last, closing, later))
	if ended == paused {
		c.calls = slices.DeleteFunc(c.calls, func(each *call) bool {
			return each.ending() == paused || (mayNotHaveRun(each.span) && slices.Contains(later, each.span))
		})
	}
	return ended
}

// statedEnding is anything but success, said by a span that was still open at the last model call, or came after it.
func (c *course) statedEnding(last *node, since pcommon.Timestamp, closing []*node) (stated ending) {
	if slices.ContainsFunc(c.pauses, func(n *node) bool { return n.end >= since }) {
		return paused
	}
	for i, n := range slices.Concat(closing, c.marks, c.models) {
		if n.ending > success && (n.end > since || n == last || i < len(closing)) {
			if stated = n.ending; stated != failure {
				break
			}
		}
	}
	return stated
}

// impliedEnding takes a run that no span marks for a success, unless the model never got to answer.
func impliedEnding(last *node, closing, later []*node) ending {
	answers := func(n *node) bool {
		return n.role == answer || (n.role == agent && n.ending == success && !n.asksForTool)
	}
	switch {
	case slices.ContainsFunc(closing, answers) || slices.ContainsFunc(later, answers):
		return success
	case last == nil:
		if slices.ContainsFunc(closing, func(n *node) bool { return n.asksForTool }) ||
			(len(later) > 0 && mayNotHaveRun(slices.MaxFunc(later, lateness))) {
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
func (c *course) showsToolCalls() bool {
	emits := func(s scope) bool {
		return slices.ContainsFunc(c.turns, func(n *node) bool { return n.scope == s }) ||
			slices.ContainsFunc(c.calls, func(each *call) bool { return each.span.scope == s })
	}
	if slices.ContainsFunc(c.scopes, func(s scope) bool { return s.hidesTools && !emits(s) }) {
		return false
	}
	if len(c.calls)+len(c.turns) > 0 || slices.ContainsFunc(c.scopes, func(s scope) bool { return s.showsTools }) {
		return true
	}
	return len(c.models) > 0 && !slices.ContainsFunc(c.models, func(n *node) bool { return n.asksForTool })
}

func mayNotHaveRun(n *node) bool {
	return !n.hasResult && n.ending == unstated && n.scope.showsPausedTools
}

func lateness(a, b *node) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), compareBools(b.asksForTool, a.asksForTool))
}

func keep(nodes []*node, wanted func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !wanted(n) })
}
