package genaiworkprocessor

import (
	"hash/maphash"
	"time"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const traceOverhead = int64(unsafe.Sizeof(trace{})) + 48 // and its entry in the map

// A traceCache keeps traces within a budget of bytes, and knows which ones it may have evicted.
type traceCache struct {
	traces map[pcommon.TraceID]*trace
	// Traces whose root has arrived are evicted first, so that traffic doesn't push out a run of hours.
	open, finished lruList
	budget         int64
	evicted        evictionFilter
}

// An lruList is a list of traces, with the one that was idle for longest in front.
type lruList struct {
	front, back *trace
	size        int64
}

func (l *lruList) push(t *trace) {
	if l.back == nil {
		l.front = t
	} else {
		l.back.behind = t
	}
	t.list, t.ahead, t.behind, l.back = l, l.back, nil, t
	l.size += t.size
}

func (l *lruList) remove(t *trace) {
	if t.ahead == nil {
		l.front = t.behind
	} else {
		t.ahead.behind = t.behind
	}
	if t.behind == nil {
		l.back = t.ahead
	} else {
		t.behind.ahead = t.ahead
	}
	l.size -= t.size
}

func newTraceCache(budget int64) *traceCache {
	const filterShare, largestFilter = 32, 32 << 20 // the filter is allocated at once, unlike the rest
	words := min(budget/filterShare, largestFilter) / 8
	return &traceCache{
		traces:  map[pcommon.TraceID]*trace{},
		budget:  budget - 2*8*words,
		evicted: evictionFilter{recent: make([]uint64, words), older: make([]uint64, words)},
	}
}

// add remembers nodes of one trace, whose details are among those of their batch.
func (c *traceCache) add(id pcommon.TraceID, nodes []node, details []detail) *trace {
	t := c.traces[id]
	if t == nil {
		t = &trace{id: id, wasEvicted: c.evicted.has(id), knownSince: c.evicted.before}
		c.traces[id] = t
	}
	growth := -t.capacity()
	if t.list == nil || len(t.nodes)+len(nodes) > maxSpans {
		growth = traceOverhead - t.size
		t.wasEvicted = t.wasEvicted || len(t.nodes) > 0
		t.nodes, t.details = nil, t.firstDetails[:0]
	}
	for i := range nodes {
		n := &nodes[i]
		n.unchecked = t.released && (n.hasReport || n.acknowledged != 0)
		t.unchecked = t.unchecked || n.unchecked
		t.hasRoot = t.hasRoot || n.parentID == 0
		if n.detail != 0 {
			own := details[n.detail-1]
			t.details = append(t.details, own)
			n.detail = int32(len(t.details))
			growth += own.size()
		}
	}
	t.nodes, t.linked, t.fragments = append(t.nodes, nodes...), false, nil
	c.touch(t, growth+t.capacity())
	return t
}

// capacity is the memory that is set aside for nodes and details.
func (t *trace) capacity() int64 {
	return int64(cap(t.nodes)*int(unsafe.Sizeof(node{})) + max(cap(t.details)-len(t.firstDetails), 0)*int(unsafe.Sizeof(detail{})))
}

// hold counts a run of the trace as held, or with -1 as no longer held.
func (c *traceCache) hold(t *trace, change int) {
	if t.held += change; t.list != nil {
		c.touch(t, 0)
	}
}

// touch adds growth to the size of a trace, and moves it to the back of the list that it now belongs on.
func (c *traceCache) touch(t *trace, growth int64) {
	target := &c.open
	if t.hasRoot && t.held == 0 {
		target = &c.finished
	}
	if t.list != nil {
		t.list.remove(t)
	}
	t.size += growth
	target.push(t)
}

// trim evicts traces until the rest fit, and returns how many of them were unfinished.
func (c *traceCache) trim(now time.Time) (unfinished int64) {
	for c.open.size+c.finished.size > c.budget {
		from := &c.finished
		// Traces whose root never comes must not take it all: a run can begin after its trace's root has ended.
		if c.finished.size < c.budget/8 {
			from = &c.open
			unfinished++
		}
		t := from.front
		from.remove(t)
		delete(c.traces, t.id)
		c.evicted.add(t.id, now)
		*t = trace{id: t.id, wasEvicted: true} // a held run may still point here
	}
	return unfinished
}

// An evictionFilter is the ids of evicted traces, in two generations of a Bloom filter.
// A false positive only makes a run unknown.
type evictionFilter struct {
	recent, older []uint64
	count         int       // of ids in recent
	turned        time.Time // when older took its last id
	before        time.Time // of traces that were evicted before this, not even the id is left
}

func (f *evictionFilter) add(id pcommon.TraceID, now time.Time) {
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

func (f *evictionFilter) has(id pcommon.TraceID) bool {
	word, bits := f.locate(id)
	return f.recent[word]&bits == bits || f.older[word]&bits == bits
}

// locate returns the word of the filter that an id belongs in, and its bits there.
func (f *evictionFilter) locate(id pcommon.TraceID) (word, bits uint64) {
	h := maphash.Comparable(seed, id)
	for range 6 {
		bits |= 1 << (h & 63)
		h >>= 6
	}
	return h % uint64(len(f.recent)), bits
}
