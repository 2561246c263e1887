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
	labels  []label
	few     [3]label // where labels starts, which saves most traces an allocation
	pieces  []piece  // those whose top has a parent that has not arrived
	linked  bool
	tangled bool // too deep, or with parents in a loop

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
	hasRemoteEvidence   bool // from another process, and not below a report of the top's own
}

func (t *trace) label(n *node) label {
	if n.label == 0 {
		return label{}
	}
	return t.labels[n.label-1]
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
		return cmp.Or(compareBools(b.hasReport, a.hasReport), cmp.Compare(b.end, a.end))
	})
	for i := len(t.nodes) - 1; i >= 0; i-- {
		n := &t.nodes[i]
		n.firstChild, n.gapsTried = none, false
		if i > 0 && t.nodes[i-1].id == n.id { // in Zipkin's model these can be the two ends of a request
			t.nodes[i-1].acknowledged |= n.acknowledged
		}
	}
	t.nodes = slices.CompactFunc(t.nodes, func(a, b node) bool { return a.id == b.id })
	for i := range t.nodes {
		n := &t.nodes[i]
		if n.parent = t.find(n.parentID); n.parent != none {
			parent := &t.nodes[n.parent]
			n.nextSibling, parent.firstChild = parent.firstChild, int32(i)
			n.inbound = n.inbound || n.process != parent.process
		}
	}
	reached := 0
	for i := range t.nodes {
		if top := &t.nodes[i]; top.parent == none {
			reached += t.count(top, maxDepth)
		}
	}
	t.pieces, t.linked, t.tangled = nil, true, reached < len(t.nodes)
	for i := range t.nodes {
		if top := &t.nodes[i]; top.parent == none && top.parentID != 0 && !t.tangled {
			t.pieces = append(t.pieces, piece{
				top:               top,
				hasRun:            t.holds(top, func(n *node) bool { return n.selected || n.isRun }),
				hasEvidence:       t.holdsEvidence(top),
				hasRemoteEvidence: t.holdsRemoteEvidence(top),
			})
		}
	}
}

// count is the number of nodes in so many levels, from n down.
func (t *trace) count(n *node, levels int) int {
	total := 1
	for child := range t.children(n) {
		if levels > 1 {
			total += t.count(child, levels-1)
		}
	}
	return total
}

func (t *trace) holdsEvidence(n *node) bool {
	return t.holds(n, func(n *node) bool { return n.mayHaveChanged })
}

func (t *trace) holdsRemoteEvidence(n *node) bool {
	if n.inbound {
		return t.holdsEvidence(n)
	}
	for child := range t.children(n) {
		if !n.hasReport && t.holdsRemoteEvidence(child) {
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

// top is the last ancestor that has arrived.
func (t *trace) top(n *node) *node {
	for n = range t.ancestors(n) {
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
