package genaiworkprocessor

import (
	"slices"
	"strings"
)

// A gap is one reason why an observation was not complete. The SDK words a tool call's as "<tool> <what it did>".
type gap struct {
	hash  uint64
	cause cause
}

type cause uint8

const (
	unanswerable cause = iota // not this call's own, or nothing that another process could report on
	unreported                // it ran a remote tool, and no report came back
	reachedOut                // it sent something to another process
	spawned                   // it started a process, or gave one work
)

// The SDK's words for the gaps that a report can close. tests/semconv checks that it still uses them.
var causes = map[string]cause{
	"sent no report":                 unreported,
	"used an unknown network client": reachedOut,
	"which may be a read or a write": reachedOut,
	"started a subprocess":           spawned,
	"handed work to another process": spawned,
}

func gapOf(text string, f *facts) gap {
	g := gap{hash: hash(text)}
	if did, own := strings.CutPrefix(text, f.name+" "); own && f.level == "tool" {
		for words, cause := range causes {
			if strings.Contains(did, words) {
				g.cause = max(g.cause, cause)
			}
		}
	}
	return g
}

// localCalls are the tool calls of n's own process, from n down.
func (t *trace) localCalls(n *node, calls []*node) []*node {
	if n.hasReport && n.role == tool {
		calls = append(calls, n)
	}
	for child := range t.children(n) {
		if !child.inbound {
			calls = t.localCalls(child, calls)
		}
	}
	return calls
}

// closedGaps are those of n's gaps for which every call that left them has been answered by a report.
func (t *trace) closedGaps(n *node) (closed []uint64) {
	whole := t.label(n).report
	if len(whole.gaps) == 0 {
		return nil
	}
	calls := t.localCalls(n, nil)
	// Calls of one tool leave the same words, so a call that has not arrived may have left any of the gaps.
	if int64(len(calls)) < whole.toolCalls {
		return nil
	}
	answered := map[uint64]bool{}
	for _, call := range calls {
		seen := t.label(call).report
		if !seen.complete && len(seen.gaps) == 0 {
			return nil // nor is it known which gaps this one left
		}
		own := slices.DeleteFunc(slices.Clone(seen.gaps), func(g gap) bool { return g.cause == unanswerable })
		// Of two things that a call did, a report doesn't say which one it is about.
		isAnswered := len(own) == 1 && t.isAnswered(call, own[0].cause)
		for _, g := range own {
			earlier, recurs := answered[g.hash]
			answered[g.hash] = isAnswered && (earlier || !recurs)
		}
	}
	for _, g := range whole.gaps {
		if answered[g.hash] {
			closed = append(closed, g.hash)
		}
	}
	return closed
}

// isAnswered reports whether a call got a report, and one that is complete for each request that it shows.
func (t *trace) isAnswered(call *node, why cause) bool {
	sound, found := true, false
	var hasReport func(n *node, crossed, unrelated bool) bool
	hasReport = func(n *node, crossed, unrelated bool) (has bool) {
		// An MCP server's report may have reached the client, and no server speaks for the caller's subprocess.
		unrelated = unrelated || (n.isMCPCall && why != unreported) || (n.outbound && !crossed && why == spawned)
		if crossed && n.hasReport {
			sound, found = sound && t.isComplete(n), found || !unrelated
			return true
		}
		for child := range t.children(n) {
			has = hasReport(child, crossed || child.inbound, unrelated) || has
		}
		sound = sound && (has || !n.outbound)
		return has
	}
	hasReport(call, false, false)
	return found && sound
}

// isComplete reports whether n's observation was complete, or has become so.
func (t *trace) isComplete(n *node) bool {
	seen := t.label(n).report
	if !n.gapsTried && len(seen.gaps) > 0 {
		n.gapsTried, n.gapsClosed = true, len(t.closedGaps(n)) == len(seen.gaps)
	}
	return seen.complete || n.gapsClosed
}
