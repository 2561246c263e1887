package genaiworkprocessor

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	none = -1
	// These bound the work that one trace can cause.
	maxSpans = 100_000
	maxDepth = 256
)

// A trace is the nodes that have arrived with one trace id. They are linked into trees only when a run is judged.
type trace struct {
	id      pcommon.TraceID
	nodes   []node
	pieces  []piece // those whose top has a parent that has not arrived
	linked  bool
	tooDeep bool

	// Kept by memory.
	ahead, behind *trace // on its shelf
	shelf         *shelf
	size          int64
	held          int
	hasRoot       bool
	released      bool      // whether any held run has gone on
	unchecked     bool      // whether any node is
	wasEvicted    bool      // whether some of its spans are known to be forgotten
	knownSince    time.Time // spans that arrived before this may be forgotten
}

// A piece is a tree that is broken off from its trace.
type piece struct {
	top                 *node
	hasRun, hasEvidence bool
}

// link drops copies of a span, and joins each node to its parent. Pointers to nodes hold until more are added.
func (t *trace) link() {
	if t.linked {
		return
	}
	// Of two copies, the one with facts wins, then the one that ended later, then the first to arrive.
	slices.SortStableFunc(t.nodes, func(a, b node) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(compareBools(b.report != nil, a.report != nil), cmp.Compare(b.end, a.end))
	})
	t.nodes = slices.CompactFunc(t.nodes, func(a, b node) bool { return a.id == b.id })
	for i := range t.nodes {
		t.nodes[i].firstChild, t.nodes[i].gapsTried = none, false
	}
	for i := range t.nodes {
		n := &t.nodes[i]
		if n.parent = t.find(n.parentID); n.parent != none {
			parent := &t.nodes[n.parent]
			n.nextSibling, parent.firstChild = parent.firstChild, int32(i)
			n.inbound = n.inbound || n.process != parent.process
		}
	}
	t.pieces, t.linked = nil, true
	for i := range t.nodes {
		top := &t.nodes[i]
		if top.parent != none {
			continue
		}
		if t.tooDeep = t.tooDeep || (len(t.nodes) > maxDepth && t.isDeeper(top, maxDepth)); !t.tooDeep && top.parentID != 0 {
			t.pieces = append(t.pieces, piece{
				top:    top,
				hasRun: t.holds(top, func(n *node) bool { return n.selected || n.isRun() }),
				hasEvidence: t.holds(top, func(n *node) bool {
					return n.report != nil && (n.report.effects != 0 || !n.report.complete)
				}),
			})
		}
	}
}

func (t *trace) isDeeper(n *node, levels int) bool {
	for child := range t.children(n) {
		if levels == 1 || t.isDeeper(child, levels-1) {
			return true
		}
	}
	return false
}

func (t *trace) find(id uint64) int32 {
	low, high := 0, len(t.nodes)
	for low < high {
		if middle := (low + high) / 2; t.nodes[middle].id < id {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if id == 0 || low == len(t.nodes) || t.nodes[low].id != id {
		return none
	}
	return int32(low)
}

func (t *trace) children(n *node) func(func(*node) bool) {
	return func(yield func(*node) bool) {
		for i := n.firstChild; i != none && yield(&t.nodes[i]); i = t.nodes[i].nextSibling {
		}
	}
}

// ancestors yields them nearest first. It ends even where parent ids form a loop.
func (t *trace) ancestors(n *node) func(func(*node) bool) {
	return func(yield func(*node) bool) {
		for i, left := n.parent, maxDepth; i != none && left > 0 && yield(&t.nodes[i]); i, left = t.nodes[i].parent, left-1 {
		}
	}
}

// top is the last ancestor that has arrived, or nil in a loop.
func (t *trace) top(n *node) *node {
	for n = range t.ancestors(n) {
	}
	if n.parent != none {
		return nil
	}
	return n
}

// holds reports whether n, or a node below it, is wanted.
func (t *trace) holds(n *node, wanted func(*node) bool) bool {
	if wanted(n) {
		return true
	}
	for child := range t.children(n) {
		if t.holds(child, wanted) {
			return true
		}
	}
	return false
}

// countLate returns how many of the unchecked nodes are below a run that has gone on.
func (t *trace) countLate() (late int64) {
	t.link()
	t.unchecked = false
	for i := range t.nodes {
		if n := &t.nodes[i]; n.unchecked {
			n.unchecked = false
			for ancestor := range t.ancestors(n) {
				if ancestor.released {
					if n.acknowledged != 0 || n.inbound || n.process != ancestor.process {
						late++
					}
					break
				}
			}
		}
	}
	return late
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
