package genaiworkprocessor

import (
	"hash/maphash"
	"slices"
	"strings"
	"unique"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A node is what is remembered of a span. Neither it nor its detail holds content.
// It has no pointers, so the garbage collector passes over most of what is remembered.
type node struct {
	id, parentID uint64
	start, end   pcommon.Timestamp
	detail       int32  // its place in trace.details, counted from 1, or 0 if it has none
	process      uint32 // a hash of the resource
	acknowledged uint32 // a bit for each selector that takes the span for an effect
	scope        scope

	parent, firstChild, nextSibling int32 // places in trace.nodes, or none

	role                   role
	ending                 ending
	asksForTool, hasResult bool
	hasReport, isRun       bool // by its gen_ai.work.level
	mayHaveChanged         bool // its report is not a complete zero
	selected               bool // by a selector, as a run
	inbound                bool // its parent is in another process
	hasLocalParent         bool // its flags say that its parent is in the same process
	outbound               bool // it asks another process for something that may be a change
	gapsTried, gapsClosed  bool // isComplete's answer, until the trace is linked again
	isMCPCall              bool
	released               bool // a run that was held, and has gone on
	unchecked              bool // evidence that countLate has yet to look at
}

// A detail is the part of a node that needs pointers. Few spans have one.
type detail struct {
	name   unique.Handle[string] // the agent's or the tool's own
	report *report
}

func (d detail) ownName() string {
	if d.name == (unique.Handle[string]{}) {
		return ""
	}
	return d.name.Value()
}

// size is roughly the memory that the detail points to.
func (d detail) size() int64 {
	size := len(d.ownName())
	if r := d.report; r != nil {
		size += int(unsafe.Sizeof(*r)) + 8*cap(r.artifacts) + int(unsafe.Sizeof(gapDigest{}))*cap(r.gaps)
	}
	return int64(size)
}

// A scope is an instrumentation, and what is known of its tool spans.
type scope struct {
	id                                       uint16 // a hash of the name
	hidesTools, showsTools, showsPausedTools bool
}

func scopeOf(name string) scope {
	among := func(prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(start string) bool { return strings.HasPrefix(name, start) })
	}
	return scope{
		id:               uint16(hash(name)),
		hidesTools:       among(dialects.ScopesWithoutToolSpans),
		showsTools:       among(dialects.ScopesWithToolSpans),
		showsPausedTools: among(dialects.ScopesWithSpansForPausedTools),
	}
}

// A report is what the observers of one run or tool call saw. Nodes share it, so it never changes.
type report struct {
	effects, forbidden, toolCalls int64
	artifacts                     []uint64 // hashes of their URIs
	gaps                          []gapDigest
	kinds                         uint8 // a bit for each of effectKindValues
	complete, readBack            bool
}

func (r *report) equals(other *report) bool {
	return r.effects == other.effects && r.forbidden == other.forbidden && r.toolCalls == other.toolCalls &&
		r.kinds == other.kinds && r.complete == other.complete && r.readBack == other.readBack &&
		slices.Equal(r.artifacts, other.artifacts) && slices.Equal(r.gaps, other.gaps)
}

// reportOf reduces facts to a report. One with a malformed fact counts nothing, and is not complete.
func reportOf(f *facts) report {
	r := report{effects: absent}
	if f.malformed != "" {
		return r
	}
	r.effects, r.forbidden, r.toolCalls, r.readBack = f.effects, f.forbidden, f.toolCalls, f.readBack
	r.complete = f.status == observationStatusComplete && f.effects != absent
	for uri := range texts(f.uris) {
		if int64(len(r.artifacts)) < min(f.effects, maxArtifacts) {
			r.artifacts = append(r.artifacts, hash(uri))
		}
	}
	for kind := range texts(f.kinds) {
		if i := slices.Index(effectKindValues, kind); i >= 0 {
			r.kinds |= 1 << i
		}
	}
	if f.status == observationStatusPartial && f.effects != absent {
		for g := range f.readGaps() {
			if len(r.gaps) == maxList {
				r.gaps = nil // with some left out, closing the rest would prove nothing
				break
			}
			r.gaps = append(r.gaps, g.digest(f))
		}
	}
	return r
}

var seed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(seed, text) }

// processOf returns a hash that stands for the process of a resource, whatever the order of its attributes.
func processOf(resource pcommon.Resource) uint32 {
	var sum uint64
	for name, value := range resource.Attributes().All() {
		if kind := value.Type(); kind == pcommon.ValueTypeStr || kind == pcommon.ValueTypeInt {
			sum += (hash(name) | 1) * (hash(value.Str()) + uint64(value.Int()))
		}
	}
	return uint32(sum ^ sum>>32)
}
