package genaiworkprocessor

import (
	"hash/maphash"
	"time"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const traceOverhead = int64(unsafe.Sizeof(trace{})) + 48 // and its entry in the map

// memory keeps traces within a budget, and knows which ones it may have forgotten.
type memory struct {
	traces map[pcommon.TraceID]*trace
	// Traces whose root has arrived are evicted first, so that traffic doesn't push out a run of hours.
	open, finished shelf
	budget         int64
	forgotten      forgotten
}

// A shelf is a list of traces, with the one that was idle for longest in front.
type shelf struct {
	front, back *trace
	size        int64
}

func (s *shelf) push(t *trace) {
	if s.back == nil {
		s.front = t
	} else {
		s.back.behind = t
	}
	t.shelf, t.ahead, t.behind, s.back = s, s.back, nil, t
	s.size += t.size
}

func (s *shelf) remove(t *trace) {
	if t.ahead == nil {
		s.front = t.behind
	} else {
		t.ahead.behind = t.behind
	}
	if t.behind == nil {
		s.back = t.ahead
	} else {
		t.behind.ahead = t.ahead
	}
	s.size -= t.size
}

func newMemory(budget int64) *memory {
	const filterShare, largestFilter = 32, 32 << 20 // the filter is allocated at once, unlike the rest
	words := min(budget/filterShare, largestFilter) / 8
	return &memory{
		traces:    map[pcommon.TraceID]*trace{},
		budget:    budget - 2*8*words,
		forgotten: forgotten{recent: make([]uint64, words), older: make([]uint64, words)},
	}
}

// add remembers nodes of one trace, whose labels are among those of their batch.
func (m *memory) add(id pcommon.TraceID, nodes []node, labels []label) *trace {
	t := m.traces[id]
	if t == nil {
		t = &trace{id: id, wasEvicted: m.forgotten.has(id), knownSince: m.forgotten.before}
		m.traces[id] = t
	}
	growth := -t.capacity()
	if t.shelf == nil || len(t.nodes)+len(nodes) > maxSpans {
		growth = traceOverhead - t.size
		t.wasEvicted = t.wasEvicted || len(t.nodes) > 0
		t.nodes, t.labels = nil, t.few[:0]
	}
	for i := range nodes {
		n := &nodes[i]
		n.unchecked = t.released && (n.hasReport || n.acknowledged != 0)
		t.unchecked = t.unchecked || n.unchecked
		t.hasRoot = t.hasRoot || n.parentID == 0
		if n.label != 0 {
			own := labels[n.label-1]
			t.labels = append(t.labels, own)
			n.label = int32(len(t.labels))
			growth += own.size()
		}
	}
	t.nodes, t.linked, t.pieces = append(t.nodes, nodes...), false, nil
	m.shelve(t, growth+t.capacity())
	return t
}

// capacity is the memory that is set aside for nodes and labels.
func (t *trace) capacity() int64 {
	return int64(cap(t.nodes)*int(unsafe.Sizeof(node{})) + max(cap(t.labels)-len(t.few), 0)*int(unsafe.Sizeof(label{})))
}

// hold counts a run of the trace as held, or with -1 as no longer held.
func (m *memory) hold(t *trace, change int) {
	if t.held += change; t.shelf != nil {
		m.shelve(t, 0)
	}
}

func (m *memory) shelve(t *trace, growth int64) {
	target := &m.open
	if t.hasRoot && t.held == 0 {
		target = &m.finished
	}
	if t.shelf != nil {
		t.shelf.remove(t)
	}
	t.size += growth
	target.push(t)
}

// trim evicts traces until the rest fit, and returns how many of them were unfinished.
func (m *memory) trim(now time.Time) (unfinished int64) {
	for m.open.size+m.finished.size > m.budget {
		from := &m.finished
		// Traces whose root never comes must not take it all: a run can begin after its trace's root has ended.
		if m.finished.size < m.budget/8 {
			from = &m.open
			unfinished++
		}
		t := from.front
		from.remove(t)
		delete(m.traces, t.id)
		m.forgotten.add(t.id, now)
		*t = trace{id: t.id, wasEvicted: true} // a held run may still point here
	}
	return unfinished
}

// forgotten is the ids of evicted traces, in two generations of a Bloom filter. A false positive only makes a run unknown.
type forgotten struct {
	recent, older []uint64
	count         int       // of ids in recent
	turned        time.Time // when older took its last id
	before        time.Time // of traces that were evicted before this, not even the id is left
}

func (f *forgotten) add(id pcommon.TraceID, now time.Time) {
	const idsInAWord = 2
	if f.count == idsInAWord*len(f.recent) {
		clear(f.older)
		f.recent, f.older, f.count = f.older, f.recent, 0
		f.before, f.turned = f.turned, now
	}
	word, bits := f.locate(id)
	f.recent[word] |= bits
	f.count++
}

func (f *forgotten) has(id pcommon.TraceID) bool {
	word, bits := f.locate(id)
	return f.recent[word]&bits == bits || f.older[word]&bits == bits
}

func (f *forgotten) locate(id pcommon.TraceID) (word, bits uint64) {
	h := maphash.Comparable(seed, id)
	for range 6 {
		bits |= 1 << (h & 63)
		h >>= 6
	}
	return h % uint64(len(f.recent)), bits
}
