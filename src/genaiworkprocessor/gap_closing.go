package genaiworkprocessor

import "slices"

// localCalls appends the tool calls of n's own process, from n down.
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

// closedGaps returns the hashes of n's gaps that are closed: every call that left one has been answered by a report.
func (t *trace) closedGaps(n *node) (closed []uint64) {
	whole := t.detail(n).report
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
		seen := t.detail(call).report
		if !seen.complete && len(seen.gaps) == 0 {
			return nil // nor is it known which gaps this one left
		}
		answerable := slices.DeleteFunc(slices.Clone(seen.gaps), func(g gapDigest) bool { return g.kind <= unanswerable })
		// Of two things that a call did, a report doesn't say which one it is about.
		isAnswered := len(answerable) == 1 && t.isAnswered(call, answerable[0].kind)
		for _, g := range seen.gaps {
			if g.kind != inherited {
				earlier, recurs := answered[g.hash]
				answered[g.hash] = isAnswered && g.kind != unanswerable && (earlier || !recurs)
			}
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
func (t *trace) isAnswered(call *node, kind gapKind) bool {
	sound, found := true, false
	var hasReport func(n *node, crossed, unrelated bool) bool
	hasReport = func(n *node, crossed, unrelated bool) (has bool) {
		// An MCP server's report may have reached the client, and no server speaks for the caller's subprocess.
		unrelated = unrelated || (n.isMCPCall && kind != unreported) || (n.outbound && !crossed && kind == spawned)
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

// isComplete reports whether n's observation was complete, or has had all its gaps closed.
func (t *trace) isComplete(n *node) bool {
	seen := t.detail(n).report
	if !n.gapsTried && len(seen.gaps) > 0 {
		n.gapsTried, n.gapsClosed = true, len(t.closedGaps(n)) == len(seen.gaps)
	}
	return seen.complete || n.gapsClosed
}
