package genaiworkprocessor

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Why evidence may be missing. Each becomes a gap, so a zero is not trusted.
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

// locate gives the run's tree, which is only the run's own span if no more can be relied on.
func (r *run) locate() (t *trace, n *node, doubt string) {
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
	t = &trace{nodes: []node{r.node}, labels: []label{r.label}}
	t.nodes[0].parentID, t.nodes[0].label = 0, 1
	t.link()
	return t, &t.nodes[0], cmp.Or(doubt, doubtBroken)
}

// lostHistory says why spans that came before the run's own may be unknown to a Collector that started at that time.
func (r *run) lostHistory(started, arrived time.Time) string {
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
func (r *run) judgeIfSettled(span ptrace.Span) bool {
	if r.rule != nil {
		return false // how it ended, and whether it is a run at all, depends on other spans too
	}
	f := readFacts(span.Attributes())
	// A Collector's count may include the reports below already, and doesn't list their artifacts.
	if f.malformed != "" || f.declaresScope() || (f.judgedByCollector && f.effects > 0) {
		if !f.judged {
			f.putJudgement(span.Attributes(), slices.Collect(texts(f.gaps)))
		}
		return true
	}
	t, n, _ := r.locate()
	if !f.settled() && t.tally(n, 0).effects == 0 {
		return false
	}
	r.judgeRecorded(span.Attributes(), f, t, n, "")
	return true
}

// judge gives the run its verdict. A doubt says why evidence may be missing.
func (r *run) judge(span ptrace.Span, doubt string) {
	t, n, lost := r.locate()
	n.released, r.trace.released = true, true
	if doubt = cmp.Or(doubt, lost); r.rule != nil {
		r.judgeStock(span, t, n, doubt)
		return
	}
	if doubt == "" && t.hasStrayEvidence(n) {
		doubt = doubtBroken
	}
	r.judgeRecorded(span.Attributes(), readFacts(span.Attributes()), t, n, doubt)
}

// judgeRecorded leaves a recorded verdict alone, unless there is evidence or a doubt to add.
func (r *run) judgeRecorded(attributes pcommon.Map, f facts, t *trace, n *node, doubt string) {
	sum := t.tally(n, 0)
	if sum.effects > 0 {
		f.effects = plus(max(f.effects, 0), sum.effects)
	}
	var closed []uint64
	if doubt == "" && (f.effects > 0 || !sum.sawEffects) {
		closed = t.closedGaps(n)
	}
	if f.effects > 0 {
		doubt = ""
	} else if doubt != "" {
		doubted := f
		if doubted.status = "partial"; doubted.verdict() == f.verdict() && f.verdict() != "unknown" {
			doubt = ""
		}
	}
	if f.judged && sum.effects == 0 && len(closed) == 0 && doubt == "" {
		return
	}

	gaps := slices.DeleteFunc(slices.Collect(texts(f.gaps)), func(text string) bool { return slices.Contains(closed, hash(text)) })
	if doubt != "" {
		gaps = slices.Insert(gaps, 0, doubt)
	}
	switch {
	case len(closed) > 0 && len(gaps) == 0:
		f.status = "complete"
	case doubt != "" && f.status == "complete", sum.effects > 0 && f.status != "complete":
		f.status = "partial"
	}
	if f.status != "" {
		attributes.PutStr(attrStatus, f.status)
	}
	if len(closed) > 0 || doubt != "" {
		putTexts(attributes, attrGaps, gaps)
	}
	if sum.effects > 0 {
		sum.put(attributes, &f, r.label.report)
	}
	f.putJudgement(attributes, gaps)
}

// hasStrayEvidence reports whether a piece that is broken off holds a report that may belong below the run.
func (t *trace) hasStrayEvidence(run *node) bool {
	if len(t.pieces) == 0 {
		return false
	}
	above := t.top(run).parentID
	lacksCalls := int64(len(t.localCalls(run, nil))) < t.label(run).report.toolCalls
	return slices.ContainsFunc(t.pieces, func(p piece) bool {
		// A piece from the run's own process is another run's, once all of this one's tool calls are here.
		return p.hasEvidence && p.top.parentID != above && (lacksCalls || p.hasRemoteEvidence || p.top.process != run.process)
	})
}
