package genaiworkprocessor

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A doubt is a sentence that says why evidence may be missing. It becomes a gap, so a zero is not trusted.
const (
	doubtEvicted  = "the Collector evicted spans of its trace"
	doubtTooOld   = "it began before the Collector's memory of evicted traces"
	doubtRestart  = "the Collector started or restarted after it began"
	doubtBroken   = "some spans of its trace are missing"
	doubtTangled  = "its trace is nested too deeply, or has parents in a loop"
	doubtInside   = "the span around it has not arrived, and may be the run"
	doubtRefused  = "the Collector refused spans while it waited, so evidence may be late"
	doubtOverload = "the Collector was overloaded, and released it early"
	doubtShutdown = "the Collector shut down before its grace period ended"
	doubtStorage  = "the Collector could not store it, and released it early"
)

// locate returns the run's linked trace, its node there, and any doubt about them.
// Where the trace can't be relied on, the one returned holds only the run's own span.
func (r *pendingRun) locate() (t *trace, n *node, doubt string) {
	t = r.trace
	t.link()
	if t.wasEvicted {
		doubt = doubtEvicted
	} else if t.tangled {
		doubt = doubtTangled
	}
	if i := t.find(r.node.id); i != none && !t.tangled && !t.id.IsEmpty() {
		// Another copy of the span may have won, and the two must be of one kind.
		if n = &t.nodes[i]; n.hasReport == r.node.hasReport {
			return t, n, doubt
		}
	}
	t = &trace{nodes: []node{r.node}, details: []detail{r.detail}}
	t.nodes[0].parentID, t.nodes[0].detail = 0, 1
	t.link()
	return t, &t.nodes[0], cmp.Or(doubt, doubtBroken)
}

// lostHistory returns a doubt if the run began before the Collector started, or before the cache's record of evictions.
func (r *pendingRun) lostHistory(started, arrived time.Time) string {
	began := r.node.start.AsTime()
	// The sender's clock may be ahead, but the run began at least its length before it arrived.
	if latest := arrived.Add(-r.node.end.AsTime().Sub(began)); latest.Before(began) {
		began = latest
	}
	switch {
	case began.Before(started):
		return doubtRestart
	case began.Before(r.trace.knownSince):
		return doubtTooOld
	}
	return ""
}

// judgeIfSettled judges a run whose verdict no more evidence could change, and reports whether it was one.
func (r *pendingRun) judgeIfSettled(span ptrace.Span) bool {
	if r.selector != nil {
		return false // how it ended, and whether it is a run at all, depends on other spans too
	}
	f := readFacts(span.Attributes())
	// A Collector's count may include the reports below already, and doesn't list their artifacts.
	if f.malformed != "" || f.declaresScope() || (f.judgedByCollector && f.effects > 0) {
		if !f.judged {
			f.putJudgement(span.Attributes(), slices.Collect(f.readGaps()))
		}
		return true
	}
	t, n, _ := r.locate()
	if !f.settled() && t.tally(n, 0).effects == 0 {
		return false
	}
	r.judgeWithFacts(span.Attributes(), f, t, n, "")
	return true
}

// judge gives the run its verdict. A doubt says why evidence may be missing.
func (r *pendingRun) judge(span ptrace.Span, doubt string) {
	t, n, lost := r.locate()
	n.released, r.trace.released = true, true
	if doubt = cmp.Or(doubt, lost); r.selector != nil {
		r.judgeStock(span, t, n, doubt)
		return
	}
	if doubt == "" && t.hasStrayEvidence(n) {
		doubt = doubtBroken
	}
	r.judgeWithFacts(span.Attributes(), readFacts(span.Attributes()), t, n, doubt)
}

// judgeWithFacts adds the evidence below a run to the facts on its span, closes the gaps that it can, and judges it.
// A verdict that the span already has is left alone, unless there is evidence or a doubt to add.
func (r *pendingRun) judgeWithFacts(attributes pcommon.Map, f facts, t *trace, n *node, doubt string) {
	sum := t.tally(n, 0)
	if sum.effects > 0 {
		f.effects = plus(max(f.effects, 0), sum.effects)
	}
	var closed []uint64
	if doubt == "" && (f.effects > 0 || !sum.sawEffects) {
		closed = t.closedGaps(n)
	}
	// A doubt is only about a zero, and is left out where the verdict doesn't rest on one.
	if f.effects > 0 {
		doubt = ""
	} else if doubt != "" {
		doubted := f
		if doubted.status = observationStatusPartial; doubted.verdict() == f.verdict() && f.verdict() != verdictUnknown {
			doubt = ""
		}
	}
	if f.judged && sum.effects == 0 && len(closed) == 0 && doubt == "" {
		return
	}

	gaps := slices.DeleteFunc(slices.Collect(f.readGaps()), func(g gap) bool { return slices.Contains(closed, hash(g.sentence)) })
	if doubt != "" {
		gaps = slices.Insert(gaps, 0, ownGap(doubt))
	}
	switch {
	case len(closed) > 0 && len(gaps) == 0:
		f.status = observationStatusComplete
	case doubt != "" && f.status == observationStatusComplete, sum.effects > 0 && f.status != observationStatusComplete:
		f.status = observationStatusPartial
	}
	if f.status != "" {
		attributes.PutStr(attrObservationStatus, f.status)
	}
	if len(closed) > 0 || doubt != "" {
		putGaps(attributes, gaps)
	}
	if sum.effects > 0 {
		sum.put(attributes, &f, r.detail.report)
	}
	f.putJudgement(attributes, gaps)
}

// hasStrayEvidence reports whether a fragment holds a report that may belong below the run.
func (t *trace) hasStrayEvidence(run *node) bool {
	if len(t.fragments) == 0 {
		return false
	}
	above := t.top(run).parentID
	lacksCalls := int64(len(t.localCalls(run, nil))) < t.detail(run).report.toolCalls
	return slices.ContainsFunc(t.fragments, func(each fragment) bool {
		// A fragment from the run's own process is another run's, once all of this one's tool calls are here.
		return each.hasEvidence && each.top.parentID != above && (lacksCalls || each.hasRemoteEvidence || each.top.process != run.process)
	})
}
