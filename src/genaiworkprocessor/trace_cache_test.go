package genaiworkprocessor

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func smallConfig() *Config {
	cfg := testConfig()
	cfg.MaxEvidenceMiB = 1
	return cfg
}

var nextTrace uint64 = 1000

// flood sends traces of one span each, which are finished if the parent is 0. What comes out is thrown away.
func (r *rig) flood(traces int, parent uint64) {
	spans := make([]testSpan, 500)
	for range traces / len(spans) {
		for i := range spans {
			nextTrace++
			spans[i] = testSpan{trace: nextTrace, id: 1000, parent: parent}
		}
		r.send(spans...)
		r.sink.Reset()
	}
}

func TestFinishedTracesDoNotPushOutARunThatIsGoingOrHeld(t *testing.T) {
	withRig(t, smallConfig(), func(r *rig) {
		spans := silent()
		r.send(spans[:2]...)
		r.flood(5000, 0)
		r.send(spans[2])
		r.flood(5000, 0)
		r.waitOutGrace()
		r.expect(1, attrs{".verdict": "zero_effect"})
		require.Zero(r.t, r.metric("evicted_traces"))
	})
}

func TestEvictionIsNeverAZero(t *testing.T) {
	evidence, run := request("PUT", 2, 1), stock("invoke_agent", 1, 0)
	for name, order := range map[string][2][]testSpan{"before the run": {{evidence}, {run}}, "while held": {{evidence, run}, {}}} {
		t.Run(name, func(t *testing.T) {
			withRig(t, smallConfig(), func(r *rig) {
				r.send(order[0]...)
				r.flood(5000, 7)
				r.send(order[1]...)
				r.waitOutGrace()
				r.expectUnknown(1, doubtEvicted)
				require.Positive(r.t, r.metric("evicted_traces"))
			})
		})
	}
}

func TestARunOlderThanTheMemoryOfEvictionsIsNeverAZero(t *testing.T) {
	withRig(t, smallConfig(), func(r *rig) {
		old := stock("invoke_agent", 1, 0)
		old.start = time.Now()
		r.send(request("PUT", 2, 1))
		r.wait(time.Second)
		r.flood(30_000, 7)
		r.send(old)
		r.waitOutGrace()
		r.expect(1, attrs{".verdict": "unknown"})
		// Unless the filter has a false positive, which gives the other reason.
		require.Subset(r.t, []any{doubtTooOld, doubtEvicted}, r.out(1)[attrObservationGaps])
	})
}

func TestARunOlderThanTheCollectorIsNeverAZero(t *testing.T) {
	for _, replay := range []bool{false, true} {
		cfg := testConfig()
		cfg.Replay = replay
		withRig(t, cfg, func(r *rig) {
			run := stock("invoke_agent", 1, 0)
			run.start = time.Now().Add(-time.Minute)
			r.send(run)
			r.waitOutGrace()
			if replay {
				r.expect(1, attrs{".verdict": "zero_effect"})
			} else {
				r.expectUnknown(1, doubtRestart)
			}
		})
	}
}

func TestASendersFastClockDoesNotHideARestart(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		td := batchOf(stock("invoke_agent", 1, 0))
		span := td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
		span.SetStartTimestamp(span.StartTimestamp() + 3600e9)
		span.SetEndTimestamp(span.StartTimestamp() + 60e9)
		require.NoError(r.t, r.ConsumeTraces(r.t.Context(), td))
		r.waitOutGrace()
		r.expectUnknown(1, doubtRestart)
	})
}

func TestATraceBeyondTheLimitsIsNeverAZero(t *testing.T) {
	chain := func(length uint64) (spans []testSpan) {
		for id := uint64(2); id <= length; id++ {
			spans = append(spans, testSpan{id: id, parent: id - 1})
		}
		return spans
	}
	for doubt, spans := range map[string][]testSpan{
		"": chain(maxDepth), doubtTangled: chain(maxDepth + 1), doubtEvicted: slices.Repeat(chain(2), maxSpans),
	} {
		withRig(t, testConfig(), func(r *rig) {
			r.send(spans...)
			r.sink.Reset()
			r.send(stock("invoke_agent", 1, 0))
			r.waitOutGrace()
			if doubt == "" {
				r.expect(1, attrs{".verdict": "zero_effect"})
			} else {
				r.expectUnknown(1, doubt)
			}
		})
	}
}

func TestAHugeBudgetIsNotAllocatedAtOnce(t *testing.T) {
	require.Len(t, newTraceCache(maxMiB<<20).evicted.recent, 32<<20/8)
}

func TestTheHeapStaysWithinTheBudget(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	withRig(t, smallConfig(), func(r *rig) {
		before := heap()
		r.flood(20_000, 0)
		r.flood(20_000, 7)
		for id := uint64(1); id < 30_000; id += 2 { // one trace that never ends
			r.send(testSpan{id: id, parent: 1 << 40}, testSpan{id: id + 1, parent: id})
			r.sink.Reset()
		}
		for i := range 20_000 { // one span that is repeated, with a new report each time
			r.send(testSpan{trace: 1, id: 1}, testSpan{trace: 1, id: 2, parent: 1, attrs: sdkRun(0, 0, 0).wrote(i).attrs})
			r.sink.Reset()
		}
		require.Less(r.t, heap()-before, int64(3<<20)/2)
	})
}
