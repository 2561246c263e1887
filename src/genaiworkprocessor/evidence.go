package genaiworkprocessor

import (
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A tally is the effects below a run that the run's own count leaves out.
type tally struct {
	effects, forbidden int64
	kinds              uint8
	readBack           bool
	sawEffects         bool            // even if they were taken for already counted
	counted            map[uint64]bool // hashes of the URIs that are in effects
}

// Stand-ins for the report of an acknowledged span, and for the one above the run.
var (
	acknowledgement = &report{effects: 1}
	noReport        = &report{effects: absent}
)

// tally adds up the reports of other processes, and the spans that a selector's bit marks as acknowledged.
func (t *trace) tally(run *node, bit uint32) tally {
	var sum tally
	var visit func(n *node, above *report, crossed bool)
	visit = func(n *node, above *report, crossed bool) {
		crossed = crossed || n.inbound
		switch own := t.detail(n).report; {
		case own != nil:
			// An observer's count is the net of its own process, so it overrules the tool calls there.
			if n != run && (crossed || above.effects == absent || above == acknowledgement) {
				sum.add(own, above, t.detail(run).report)
			}
			above, crossed = own, false
		case n.acknowledged&bit != 0:
			sum.add(acknowledgement, above, nil)
			if above.effects <= 0 {
				above = acknowledgement
			}
		}
		for child := range t.children(n) {
			visit(child, above, crossed)
		}
	}
	visit(run, noReport, false)
	return sum
}

// add counts those of r's effects that neither the report above it, nor the run, nor an earlier report, has counted.
func (s *tally) add(r, above, run *report) {
	if r.effects <= 0 {
		return
	}
	s.sawEffects = true
	fresh := r.effects
	for _, uri := range r.artifacts {
		if s.counted[uri] || slices.Contains(above.artifacts, uri) || (run != nil && slices.Contains(run.artifacts, uri)) {
			fresh--
		}
	}
	// Effects with no URI can't be told apart, so they are taken for the same.
	if r.hasUnlisted() || above.hasUnlisted() {
		fresh = min(fresh, r.effects-max(above.effects, 0))
	}
	if fresh <= 0 {
		return
	}
	if s.counted == nil && len(r.artifacts) > 0 {
		s.counted = map[uint64]bool{}
	}
	for _, uri := range r.artifacts {
		s.counted[uri] = true
	}
	s.effects, s.forbidden = plus(s.effects, fresh), plus(s.forbidden, min(r.forbidden, fresh))
	s.kinds, s.readBack = s.kinds|r.kinds, s.readBack || r.readBack
}

// hasUnlisted reports whether some of the effects have no URI.
func (r *report) hasUnlisted() bool { return r.effects > int64(len(r.artifacts)) }

// put writes the count of the run's effects, and what the tally adds to their description.
func (s *tally) put(attributes pcommon.Map, f *facts, own *report) {
	attributes.PutInt(attrEffectCount, f.effects)
	attributes.PutInt(attrArtifactDroppedCount, f.effects-int64(len(own.artifacts)))
	var kinds []string
	for i, kind := range effectKindValues {
		if (s.kinds|own.kinds)&(1<<i) != 0 {
			kinds = append(kinds, kind)
		}
	}
	putTexts(attributes, attrEffectKinds, kinds)
	if s.readBack || own.readBack {
		attributes.PutStr(attrEffectEvidence, evidenceReadBack)
	} else {
		attributes.PutStr(attrEffectEvidence, evidenceAcknowledged)
	}
}

// plus adds two counts, and stops at the largest int64.
func plus(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
