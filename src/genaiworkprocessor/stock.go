package genaiworkprocessor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const mostStockFacts = 16

var uuid = regexp.MustCompile(`[-_ ]?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// judgeStock gives facts and a verdict to a span that a rule selected, as `effectspan check` would.
func (r *run) judgeStock(span ptrace.Span, t *trace, n *node, doubt string) {
	if !t.isStockRun(n, doubt != "") {
		n.released = false
		return
	}
	if doubt == "" && t.hasStrayPiece(n) {
		doubt = doubtBroken
	}
	// A parent in the same process, or a tool call's, is still open or lost. Another process's may never be sent.
	if top := t.top(n); top.parentID != 0 && !top.inbound && (top.hasLocalParent || top.role == tool) {
		doubt = cmp.Or(doubt, doubtInside)
	}
	course := courseOf(t, n)
	attributes := span.Attributes()
	f := readFacts(attributes)
	stated, own := f.finish, reportOf(&f)
	attributes.EnsureCapacity(attributes.Len() + mostStockFacts)
	f.expectation, f.effects, f.status = r.rule.Expectation, absent, "none"
	f.finish = cmp.Or(stated, course.conclude())

	gap := doubt
	switch {
	case f.finish == success:
		gap = cmp.Or(doubt, r.rule.whyNotZero(t, &course))
	case doubt != "" && f.finish == paused && len(course.pauses) == 0 && stated == unstated:
		f.finish = unstated // what looks like a pause may be a lost span
	case f.finish == unstated:
		gap = cmp.Or(doubt, "the trace ends on a tool call, with no answer from the model")
	default:
		gap = cmp.Or(doubt, notObserved)
	}
	if sum := t.tally(n, r.rule.bit); sum.effects > 0 || own.effects > 0 {
		f.effects, f.forbidden, f.status = max(sum.effects, own.effects), max(sum.forbidden, f.forbidden), "partial"
		gap = "only some of its spans hold an observation"
		sum.put(attributes, &f, &own)
		if f.forbidden > 0 {
			attributes.PutInt(attrForbidden, f.forbidden)
		}
	} else if gap == "" {
		f.effects, f.status = 0, "complete"
		attributes.PutInt(attrEffects, 0)
		putTexts(attributes, attrScopes, r.rule.scopes())
	}

	var gaps []string
	if gap != "" {
		gaps = []string{printable(gap)}
	}
	attributes.PutStr(attrLevel, "run")
	name := cmp.Or(f.name, course.agentName(t))
	if name == "" {
		name = stableName(span.Name())
	}
	attributes.PutStr(attrName, printable(name))
	attributes.PutStr(attrExpectation, f.expectation)
	attributes.PutStr(attrStatus, f.status)
	putTexts(attributes, attrGaps, gaps)
	if f.finish != unstated {
		attributes.PutStr(attrFinishReason, f.finish.String())
	}
	if doubt == "" && course.showsToolCalls() {
		attributes.PutInt(attrToolCalls, int64(len(course.calls)))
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
	return (mayLackSpans || t.holds(n, isWork)) && !t.holds(n, func(n *node) bool { return n.isRun })
}

// hasStrayPiece reports whether a piece that is broken off may belong to the run, or show that it is part of another.
func (t *trace) hasStrayPiece(run *node) bool {
	above := t.top(run).parentID
	return slices.ContainsFunc(t.pieces, func(p piece) bool {
		// Several steps under one missing parent are what is left of a run, and not a run each.
		return !p.hasRun || p.top.parentID != above || (p.top.role == chain && len(t.pieces) > 1)
	})
}

const notObserved = "the trace holds no observation"

// whyNotZero says why a successful run with no evidence may still have changed something. It is empty if it can't have.
func (r *rule) whyNotZero(t *trace, c *course) string {
	if len(r.WriteTools) == 0 && len(r.Acknowledged) == 0 {
		return notObserved
	}
	if len(r.WriteTools) > 0 {
		for _, call := range c.calls {
			if name := t.label(call.span).ownName(); (name == "" || r.isWriteTool(name)) && t.mayHaveWritten(call) {
				return cmp.Or(name, "a tool with no name") + " ran without error, which is no proof of a change"
			}
		}
		if !c.showsToolCalls() {
			return "its instrumentation may not record tool calls"
		}
	}
	if len(c.pauses) > 0 {
		return "a part of it may be waiting for approval"
	}
	return ""
}

// mayHaveWritten reports whether some attempt of a call worked, and its reports don't show that it changed nothing.
func (t *trace) mayHaveWritten(c *call) bool {
	own := t.label(c.span)
	worked := c.ending() == success ||
		t.holds(c.outermost, func(n *node) bool { return n.hasReport && t.label(n).name == own.name && n.ending == success })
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
	return n.outbound && !t.holds(n, func(n *node) bool { return n.hasReport })
}

func (r *rule) scopes() (scopes []string) {
	if len(r.Acknowledged) > 0 {
		scopes = append(scopes, "acknowledged spans")
	}
	for _, name := range r.WriteTools {
		scopes = append(scopes, "tool:"+name)
	}
	return scopes
}

func stableName(spanName string) string {
	return strings.TrimPrefix(strings.TrimPrefix(uuid.ReplaceAllString(spanName, ""), "invoke_agent "), "invoke_workflow ")
}
