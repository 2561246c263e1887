package genaiworkprocessor

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var errDown = errors.New("the backend is down")

// silent is a run that is zero_effect if all of its evidence is trusted.
func silent() []testSpan {
	return []testSpan{sdkTool(2, 1, networkGap), remoteTool(3, 2), sdkRun(1, 0, 1, networkGap)}
}

func failWhile(down *atomic.Bool, err error) func(context.Context, ptrace.Traces) error {
	down.Store(true)
	return func(_ context.Context, td ptrace.Traces) error {
		if !down.Load() {
			return nil
		}
		td.ResourceSpans().MoveAndAppendTo(ptrace.NewResourceSpansSlice()) // it owns them
		return err
	}
}

func TestOtherSpansAndSettledRunsPassUnchanged(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		td, sent := batchOf(
			request("PUT", 9, 0), sdkTool(2, 9), sdkRun(3, 9, 0).wrote("file:///a"),
			sdkRun(4, 9, 0).with(attrs{".finish_reason": "paused", ".verdict": "paused"}),
			sdkRun(5, 9, 0).with(attrs{".observation.scopes": []any{"file:///out"}}),
		), ptrace.NewTraces()
		td.CopyTo(sent)
		require.NoError(r.t, r.ConsumeTraces(r.t.Context(), td))
		require.Equal(r.t, []ptrace.Traces{sent}, r.sink.AllTraces())
	})
}

func TestARunOfHoursIsHeldFromItsOwnArrival(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		run := sdkRun(1, 0, 1, networkGap)
		run.start = time.Now()
		r.send(sdkTool(2, 1, networkGap))
		r.wait(5 * time.Hour)
		r.send(run)
		r.wait(grace - time.Second)
		require.Nil(r.t, r.out(1))
		require.EqualValues(r.t, 1, r.metric("held_runs"))
		r.send(remoteTool(3, 2))
		r.wait(time.Second + longestTick)
		r.expect(1, attrs{".verdict": "zero_effect"})
		require.Zero(r.t, r.metric("held_runs"))
	})
}

func TestAHeldSpanKeepsItsResourceScopeAndClient(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		want := map[string]ptrace.Traces{}
		for i, tenant := range []string{"north", "south"} {
			run := sdkRun(1, 0, 0).in(tenant)
			run.trace, run.scope = uint64(i), "effectspan"
			td := batchOf(run)
			td.ResourceSpans().At(0).SetSchemaUrl("resource schema")
			td.ResourceSpans().At(0).ScopeSpans().At(0).SetSchemaUrl("scope schema")
			want[tenant] = ptrace.NewTraces()
			td.CopyTo(want[tenant])
			ctx, cancel := context.WithCancel(client.NewContext(r.t.Context(), tenantInfo(tenant)))
			require.NoError(r.t, r.ConsumeTraces(ctx, td))
			cancel()
		}
		require.Empty(r.t, r.sink.AllTraces())
		r.waitOutGrace()
		require.Len(r.t, r.sink.AllTraces(), 2)
		for i, ctx := range r.sink.Contexts() {
			require.NoError(r.t, ctx.Err())
			require.Equal(r.t, want[client.FromContext(ctx).Metadata.Get("tenant")[0]], r.sink.AllTraces()[i])
		}
	})
}

func tenantInfo(name string) client.Info {
	return client.Info{Metadata: client.NewMetadata(map[string][]string{"tenant": {name}})}
}

func TestADownstreamErrorIsReturnedAndTheRetryIsNotDoubled(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		var down atomic.Bool
		r.refuse = failWhile(&down, errDown)
		require.ErrorIs(r.t, r.ConsumeTraces(r.t.Context(), batchOf(request("GET", 8, 1))), errDown)
		require.ErrorIs(r.t, r.ConsumeTraces(r.t.Context(), batchOf(silent()...)), errDown)
		down.Store(false)
		r.send(silent()...)
		r.waitOutGrace()
		require.Equal(r.t, 3, r.sink.SpanCount())
		r.expect(1, attrs{".verdict": "zero_effect"})
		require.Zero(r.t, r.heldSize)
	})
}

func TestARunThatWaitsWhileSendersAreRefusedIsNeverAZero(t *testing.T) {
	for _, refused := range [][]testSpan{{request("GET", 2, 1)}, {request("GET", 2, 1), sdkRun(3, 0, 0)}} {
		withRig(t, testConfig(), func(r *rig) {
			r.send(stock("invoke_agent", 1, 0))
			r.wait(time.Second)
			var down atomic.Bool
			r.refuse = failWhile(&down, errDown)
			require.ErrorIs(r.t, r.ConsumeTraces(r.t.Context(), batchOf(refused...)), errDown)
			down.Store(false)
			r.wait(time.Second)
			r.send(stock("invoke_agent", 4, 0))
			r.waitOutGrace()
			r.expectUnknown(1, doubtRefused)
			r.expect(4, attrs{".verdict": "zero_effect"})
		})
	}
}

func TestARunIsKeptWhenItsBatchWillNotBeSentAgain(t *testing.T) {
	for _, err := range []error{consumererror.NewPermanent(errDown), consumererror.NewTraces(errDown, ptrace.NewTraces())} {
		withRig(t, testConfig(), func(r *rig) {
			var down atomic.Bool
			r.refuse = failWhile(&down, err)
			require.ErrorIs(r.t, r.ConsumeTraces(r.t.Context(), batchOf(silent()...)), errDown)
			down.Store(false)
			r.waitOutGrace()
			r.expect(1, attrs{".verdict": "zero_effect"})
		})
	}
}

func TestAReleaseIsRetried(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		var down atomic.Bool
		r.refuse = failWhile(&down, errDown)
		r.send(stock("invoke_agent", 1, 0))
		r.wait(10 * time.Minute)
		require.EqualValues(r.t, 1, r.metric("held_runs"))
		down.Store(false)
		r.wait(time.Minute)
		require.Equal(r.t, 1, r.sink.SpanCount())
		r.expect(1, attrs{".verdict": "zero_effect"})
	})
}

func TestAPermanentRefusalIsCountedAndNotRetried(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		r.refuse = failWhile(new(atomic.Bool), consumererror.NewPermanent(errDown))
		r.send(sdkRun(1, 0, 0))
		r.wait(10 * time.Minute)
		require.EqualValues(r.t, 1, r.metric("rejected_runs"))
		require.Zero(r.t, r.metric("held_runs"))
	})
}

func TestShutdownFlushesWithNoZero(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		honest := []testSpan{{trace: 1, id: 5, attrs: attrs{"gen_ai.operation.name": "invoke_agent"}}, request("PUT", 6, 5)}
		honest[1].trace = 1
		r.send(append(silent(), honest...)...)
		require.NoError(r.t, r.Shutdown(r.t.Context()))
		r.expectUnknown(1, doubtShutdown)
		r.expect(5, attrs{".verdict": "changed"})
		r.send(sdkRun(7, 0, 0))
		r.expectUnknown(7, doubtShutdown)
		require.EqualValues(r.t, 3, r.metric("early_releases"))
	})
}

func TestShutdownDoesNotWaitForAStuckRelease(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		var once sync.Once
		r.refuse = func(ctx context.Context, _ ptrace.Traces) (err error) {
			once.Do(func() { <-ctx.Done(); err = consumererror.NewPermanent(ctx.Err()) })
			return err
		}
		r.send(sdkRun(1, 0, 0))
		r.send(sdkRun(2, 0, 0))
		r.waitOutGrace()
		require.NoError(r.t, r.Shutdown(r.t.Context()))
		require.Equal(r.t, 2, r.sink.SpanCount())
	})
}

func TestOverloadReleasesTheNewestEarlyAndDropsNothing(t *testing.T) {
	cfg := testConfig()
	cfg.MaxHeldMiB = 1
	withRig(t, cfg, func(r *rig) {
		for id := uint64(1); id <= 20; id++ {
			run := stock("invoke_agent", id, 0).with(attrs{"gen_ai.input.messages": strings.Repeat("x", 100_000)})
			run.trace = id
			r.send(run)
			require.LessOrEqual(r.t, r.heldSize, int64(1<<20))
		}
		r.expectUnknown(20, doubtOverload)
		require.EqualValues(r.t, 10, r.metric("early_releases"))
		r.waitOutGrace()
		r.expect(1, attrs{".verdict": "zero_effect"})
		require.Equal(r.t, 20, r.sink.SpanCount())
	})
}

func TestLateEvidenceIsCountedOnlyBelowAReleasedRun(t *testing.T) {
	withRig(t, testConfig(), func(r *rig) {
		repeated := batchOf(remoteTool(3, 2))
		r.send(sdkTool(2, 1, networkGap), remoteTool(3, 2), sdkRun(1, 9, 1, networkGap))
		r.waitOutGrace()
		require.NoError(r.t, r.ConsumeTraces(r.t.Context(), repeated))
		r.send(remoteTool(4, 9, "db:a"), request("GET", 5, 2))
		require.Zero(r.t, r.metric("late_evidence"))
		r.send(remoteTool(6, 2, "db:a"))
		require.EqualValues(r.t, 1, r.metric("late_evidence"))
	})
}

func TestShuffledSplitAndRepeatedBatchesGiveTheSameVerdicts(t *testing.T) {
	scenarios := scenariosWithFacts()
	maps.Copy(scenarios, acknowledgedScenarios())
	names := slices.Sorted(maps.Keys(scenarios))
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		var spans []testSpan
		sent := map[[2]uint64]int{}
		for trace, name := range names {
			for _, s := range scenarios[name].spans {
				s.trace = uint64(trace)
				for range 1 + random.IntN(5)/3 {
					spans = append(spans, s)
					sent[[2]uint64{s.trace, s.id}]++
				}
			}
		}
		random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })

		withRig(t, testConfig(), func(r *rig) {
			var senders sync.WaitGroup
			for len(spans) > 0 {
				size, delay := min(len(spans), 1+random.IntN(20)), time.Duration(random.IntN(3))*10*time.Second
				td := batchOf(spans[:size]...)
				senders.Go(func() {
					time.Sleep(delay)
					assert.NoError(r.t, r.ConsumeTraces(r.t.Context(), td))
				})
				spans = spans[size:]
			}
			senders.Wait()
			r.waitOutGrace()
			got := map[[2]uint64]int{}
			for _, span := range r.spans() {
				traceID := span.TraceID()
				trace, id := number([8]byte(traceID[8:])), number(span.SpanID())
				got[[2]uint64{trace, id}]++
				if want, has := scenarios[names[trace]].want[id][".verdict"]; has {
					require.Equal(r.t, want, span.Attributes().AsRaw()[attrVerdict], "seed %d: %s", seed, names[trace])
				}
			}
			require.Equal(r.t, sent, got, "seed %d", seed)
		})
	}
}
