package genaiworkprocessor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const mostStockFacts = 18 // how many attributes judgeStock can add

var uuid = regexp.MustCompile(`[-_ ]?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// judgeStock gives facts and a verdict to a stock span that a selector chose, as `effectspan check` would.
func (r *pendingRun) judgeStock(span ptrace.Span, t *trace, n *node, doubt string) {
	if !t.isStockRun(n, doubt != "") {
		n.released = false
		return
	}
	if doubt == "" && t.hasStrayFragment(n) {
		doubt = doubtBroken
	}
	// A parent in the same process, or a tool call's, is still open or lost. Another process's may never be sent.
	if top := t.top(n); top.parentID != 0 && !top.inbound && (top.hasLocalParent || top.role == tool) {
		doubt = cmp.Or(doubt, doubtInside)
	}
	recorded := newRecordedRun(t, n)
	attributes := span.Attributes()
	f := readFacts(attributes)
	stated, own := f.finish, reportOf(&f)
	attributes.EnsureCapacity(attributes.Len() + mostStockFacts)
	f.expectation, f.effects, f.status = r.selector.Expectation, absent, observationStatusNone
	f.finish = cmp.Or(stated, recorded.conclude())

	var unseen string // why the observation is not complete
	switch {
	case f.finish == success:
		unseen = cmp.Or(doubt, r.selector.whyNotZero(t, &recorded))
	case doubt != "" && f.finish == paused && len(recorded.pauses) == 0 && stated == unstated:
		f.finish = unstated // what looks like a pause may be a lost span
	case f.finish == unstated:
		unseen = cmp.Or(doubt, "the trace ends on a tool call, with no answer from the model")
	default:
		unseen = cmp.Or(doubt, notObserved)
	}
	if sum := t.tally(n, r.selector.bit); sum.effects > 0 || own.effects > 0 {
		f.effects, f.forbidden, f.status = max(sum.effects, own.effects), max(sum.forbidden, f.forbidden), observationStatusPartial
		unseen = "only some of its spans hold an observation"
		sum.put(attributes, &f, &own)
		if f.forbidden > 0 {
			attributes.PutInt(attrEffectForbiddenCount, f.forbidden)
		}
	} else if unseen == "" {
		f.effects, f.status = 0, observationStatusComplete
		attributes.PutInt(attrEffectCount, 0)
		putTexts(attributes, attrObservationScopes, r.selector.scopes())
	}

	var gaps []gap
	if unseen != "" {
		gaps = []gap{ownGap(printable(unseen))}
	}
	attributes.PutStr(attrLevel, levelRun)
	name := cmp.Or(f.name, recorded.agentName(t))
	if name == "" {
		name = stableName(span.Name())
	}
	attributes.PutStr(attrName, printable(name))
	attributes.PutStr(attrExpectation, f.expectation)
	attributes.PutStr(attrObservationStatus, f.status)
	putGaps(attributes, gaps)
	if f.finish != unstated {
		attributes.PutStr(attrFinishReason, f.finish.String())
	}
	if doubt == "" && recorded.showsToolCalls() {
		attributes.PutInt(attrToolCallCount, int64(len(recorded.calls)))
	}
	f.putJudgement(attributes, gaps)
}

// isStockRun reports whether a selected span is the outermost run, and not a part of one or a wrapper around one.
func (t *trace) isStockRun(n *node, mayLackSpans bool) bool {
	for ancestor := range t.ancestors(n) {
		if ancestor.selected || (ancestor.hasReport && ancestor.role == agent) {
			return false
		}
	}
	isWork := func(n *node) bool { return n.role == agent || n.role == model || n.role == tool }
	return (mayLackSpans || t.contains(n, isWork)) && !t.contains(n, func(n *node) bool { return n.isRun })
}

// hasStrayPiece reports whether a fragment may belong to the run, or show that it is part of another.
func (t *trace) hasStrayFragment(run *node) bool {
	above := t.top(run).parentID
	return slices.ContainsFunc(t.fragments, func(each fragment) bool {
		// Several steps under one missing parent are what is left of a run, and not a run each.
		return !each.hasRun || each.top.parentID != above || (each.top.role == chain && len(t.fragments) > 1)
	})
}

const notObserved = "the trace holds no observation"

// whyNotZero says why a successful run with no evidence may still have changed something. It is empty if it can't have.
func (s *selector) whyNotZero(t *trace, recorded *recordedRun) string {
	if len(s.WriteTools) == 0 && len(s.Acknowledged) == 0 {
		return notObserved
	}
	if len(s.WriteTools) > 0 {
		for _, call := range recorded.calls {
			if name := t.detail(call.span).ownName(); (name == "" || s.isWriteTool(name)) && t.mayHaveWritten(call) {
				return cmp.Or(name, "a tool with no name") + " ran without error, which is no proof of a change"
			}
		}
		if !recorded.showsToolCalls() {
			return "its instrumentation may not record tool calls"
		}
	}
	if len(recorded.pauses) > 0 {
		return "a part of it may be waiting for approval"
	}
	return ""
}

// mayHaveWritten reports whether some attempt of a call worked, and its reports don't show that it changed nothing.
func (t *trace) mayHaveWritten(c *call) bool {
	own := t.detail(c.span)
	worked := c.ending() == success ||
		t.contains(c.outermost, func(n *node) bool { return n.hasReport && t.detail(n).name == own.name && n.ending == success })
	return worked && (own.report == nil || own.report.effects != 0 || t.hasBlindSpot(c.outermost))
}

// hasBlindSpot reports whether there is, from n down, a report that is not complete or a request that has none.
func (t *trace) hasBlindSpot(n *node) bool {
	if n.hasReport {
		return !t.isComplete(n)
	}
	for child := range t.children(n) {
		if t.hasBlindSpot(child) {
			return true
		}
	}
	return n.outbound && !t.contains(n, func(n *node) bool { return n.hasReport })
}

// scopes returns the observation.scopes of a run that this selector found to have changed nothing.
func (s *selector) scopes() (scopes []string) {
	if len(s.Acknowledged) > 0 {
		scopes = append(scopes, "acknowledged spans")
	}
	for _, name := range s.WriteTools {
		scopes = append(scopes, "tool:"+name)
	}
	return scopes
}

// stableName makes a job's name of a span's, by dropping the operation and any UUID.
func stableName(spanName string) string {
	return strings.TrimPrefix(strings.TrimPrefix(uuid.ReplaceAllString(spanName, ""), "invoke_agent "), "invoke_workflow ")
}
