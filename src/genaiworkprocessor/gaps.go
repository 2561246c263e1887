package genaiworkprocessor

import (
	"cmp"
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A gap is one reason why an observation was not complete: the entries at one index of three parallel attributes.
type gap struct {
	sentence string // for a tool call's gap, "<tool> <what it did>"
	cause    string // empty if the span states none that can be used
	subject  string
}

// ownGap makes a gap that the processor itself reports. Its cause is the one that `effectspan check` gives.
func ownGap(sentence string) gap { return gap{sentence: sentence, cause: gapCauseNotObserved} }

// A gapDigest is what is remembered of a gap. It holds no text.
type gapDigest struct {
	hash uint64 // of the sentence, which is the same on a call and on the runs around it
	kind gapKind
}

// A gapKind says which report from another process, if any, could close a gap of a tool call.
type gapKind uint8

const (
	inherited    gapKind = iota // the gap is on a run, or came from a call inside this one
	unanswerable                // the call did something that no other process could report on
	unreported                  // it ran a remote tool, and no report came back
	reachedOut                  // it sent something to another process
	spawned                     // it started a process, or gave one work
)

func kindOf(cause string) gapKind {
	switch cause {
	case gapCauseNoReport:
		return unreported
	case gapCauseUnknownClient, gapCauseAmbiguousRequest:
		return reachedOut
	case gapCauseSubprocess:
		return spawned
	}
	return unanswerable
}

// releasedWordings gives the causes of closable gaps on spans from the SDK releases that export no causes.
// Those releases can't change, so neither does this table. A Python test reads it, so keep one entry on each line.
var releasedWordings = map[string]string{
	"sent no report":                 gapCauseNoReport,
	"used an unknown network client": gapCauseUnknownClient,
	"which may be a read or a write": gapCauseAmbiguousRequest,
	"started a subprocess":           gapCauseSubprocess,
	"handed work to another process": gapCauseSubprocess,
}

// resolvedCause returns the cause that the span states, or else the one that the sentence's wording stands for.
func (g gap) resolvedCause() string {
	if g.cause != "" {
		return g.cause
	}
	found := gapCauseOther
	for words, cause := range releasedWordings {
		// A path or a URL in the sentence may match as well. The order of the map must not decide between them.
		if strings.Contains(g.sentence, words) && cmp.Or(cmp.Compare(kindOf(cause), kindOf(found)), cmp.Compare(cause, found)) > 0 {
			found = cause
		}
	}
	return found
}

// digest reduces a gap of the span with these facts. The gap is a call's own only if it starts with the call's name.
func (g gap) digest(f *facts) gapDigest {
	d := gapDigest{hash: hash(g.sentence)}
	if did, own := strings.CutPrefix(g.sentence, f.name+" "); own && f.level == levelTool {
		d.kind = kindOf(gap{sentence: did, cause: g.cause}.resolvedCause())
	}
	return d
}

// readGaps yields a span's gaps. Causes or subjects that don't line up with the sentences are taken for absent.
func (f *facts) readGaps() iter.Seq[gap] {
	return func(yield func(gap) bool) {
		hasCauses, hasSubjects := isParallel(f.gapCauses, f.gaps), isParallel(f.gapSubjects, f.gaps)
		i := 0
		for sentence := range texts(f.gaps) {
			g := gap{sentence: sentence}
			if hasCauses {
				g.cause = cmp.Or(f.gapCauses.Slice().At(i).Str(), gapCauseOther)
			}
			if hasSubjects {
				g.subject = f.gapSubjects.Slice().At(i).Str()
			}
			if i++; !yield(g) {
				return
			}
		}
	}
}

// isParallel reports whether value is an array with one string for each item of the array other.
func isParallel(value, other pcommon.Value) bool {
	if !isArray(value) || !isArray(other) || value.Slice().Len() != other.Slice().Len() {
		return false
	}
	for _, item := range value.Slice().All() {
		if item.Type() != pcommon.ValueTypeStr {
			return false
		}
	}
	return true
}

func isArray(value pcommon.Value) bool {
	return value != (pcommon.Value{}) && value.Type() == pcommon.ValueTypeSlice
}

// putGaps replaces the three parallel attributes, or removes them when there are no gaps.
func putGaps(attributes pcommon.Map, gaps []gap) {
	var sentences, causes, subjects []string
	for _, g := range gaps {
		sentences, causes, subjects = append(sentences, g.sentence), append(causes, g.resolvedCause()), append(subjects, g.subject)
	}
	putTexts(attributes, attrObservationGaps, sentences)
	putTexts(attributes, attrObservationGapCauses, causes)
	putTexts(attributes, attrObservationGapSubjects, subjects)
}
