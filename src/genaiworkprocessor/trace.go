package genaiworkprocessor

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	none = -1 // in place of an index of trace.nodes
	// These bound the work that one trace can cause.
	maxSpans = 100_000
	maxDepth = 256
)

// A trace is the nodes that have arrived with one trace id. They are linked into trees only when a run is judged.
type trace struct {
	id           pcommon.TraceID
	nodes        []node
	details      []detail
	firstDetails [3]detail  // where details starts, which saves most traces an allocation
	fragments    []fragment // set by link
	linked       bool
	tangled      bool // too deep, or with parents in a loop

	// Kept by traceCache.
	ahead, behind *trace // its neighbours on its list
	list          *lruList
	size          int64 // in bytes
	held          int   // how many of its runs are held
	hasRoot       bool
	released      bool      // whether any held run has gone on
	unchecked     bool      // whether any node is unchecked
	wasEvicted    bool      // whether some of its spans are known to be forgotten
	knownSince    time.Time // spans that arrived before this may be forgotten
}

// A fragment is a tree that is broken off from its trace: its top has a parent that has not arrived.
type fragment struct {
	top                 *node
	hasRun, hasEvidence bool
	hasRemoteEvidence   bool // from another process, and not below a report of the top's own
}

func (t *trace) detail(n *node) detail {
	if n.detail == 0 {
		return detail{}
	}
	return t.details[n.detail-1]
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
	t.fragments, t.linked, t.tangled = nil, true, reached < len(t.nodes)
	for i := range t.nodes {
		if top := &t.nodes[i]; top.parent == none && top.parentID != 0 && !t.tangled {
			t.fragments = append(t.fragments, fragment{
				top:               top,
				hasRun:            t.contains(top, func(n *node) bool { return n.selected || n.isRun }),
				hasEvidence:       t.containsEvidence(top),
				hasRemoteEvidence: t.containsRemoteEvidence(top),
			})
		}
	}
}

// count returns the number of nodes from n down, to a depth of levels.
func (t *trace) count(n *node, levels int) int {
	total := 1
	for child := range t.children(n) {
		if levels > 1 {
			total += t.count(child, levels-1)
		}
	}
	return total
}

// containsEvidence reports whether some report, from n down, is anything but a complete zero.
func (t *trace) containsEvidence(n *node) bool {
	return t.contains(n, func(n *node) bool { return n.mayHaveChanged })
}

// containsRemoteEvidence reports whether there is evidence from another process, with no local report above it.
func (t *trace) containsRemoteEvidence(n *node) bool {
	if n.inbound {
		return t.containsEvidence(n)
	}
	for child := range t.children(n) {
		if !n.hasReport && t.containsRemoteEvidence(child) {
			return true
		}
	}
	return false
}

// find returns the index of the node with this id, or none. The nodes must be sorted, as link leaves them.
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

func (t *trace) children(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for i := n.firstChild; i != none && yield(&t.nodes[i]); i = t.nodes[i].nextSibling {
		}
	}
}

// ancestors yields n's ancestors, nearest first. It ends even where parent ids form a loop.
func (t *trace) ancestors(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for i, left := n.parent, maxDepth; i != none && left > 0 && yield(&t.nodes[i]); i, left = t.nodes[i].parent, left-1 {
		}
	}
}

// top returns the farthest ancestor that has arrived, or n if none has.
func (t *trace) top(n *node) *node {
	for n = range t.ancestors(n) {
	}
	return n
}

// contains reports whether n, or a node below it, is wanted.
func (t *trace) contains(n *node, wanted func(*node) bool) bool {
	if wanted(n) {
		return true
	}
	for child := range t.children(n) {
		if t.contains(child, wanted) {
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
