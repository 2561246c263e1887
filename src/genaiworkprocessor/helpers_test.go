package genaiworkprocessor

import (
	"context"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// attrs are a span's attributes. A key that starts with a dot is in gen_ai.work.
type attrs map[string]any

// A testSpan has just ended, unless it says otherwise.
type testSpan struct {
	trace, id, parent uint64
	process, scope    string
	kind              ptrace.SpanKind
	flags             uint32
	start             time.Time
	error             string
	attrs             attrs
}

func (s testSpan) with(more attrs) testSpan {
	s.attrs = maps.Clone(s.attrs)
	maps.Copy(s.attrs, more)
	maps.DeleteFunc(s.attrs, func(_ string, value any) bool { return value == nil })
	return s
}

func (s testSpan) in(process string) testSpan { s.process = process; return s }

const networkGap = "save used an unknown network client (127.0.0.1:9)"

func observed(level, name string, id, parent uint64, gaps []any) testSpan {
	s := testSpan{id: id, parent: parent, attrs: attrs{
		".level": level, ".name": name, ".finish_reason": "success", ".effect.count": 0,
		".observation.scopes": []any{"tool calls"}, ".observation.status": "complete",
		".verdict": "zero_effect", ".verdict_source": "sdk",
	}}
	if len(gaps) > 0 {
		return s.with(attrs{".observation.status": "partial", ".observation.gaps": gaps, ".verdict": "unknown"})
	}
	return s
}

func sdkRun(id, parent uint64, toolCalls int, gaps ...any) testSpan {
	return observed("run", "job", id, parent, gaps).with(attrs{".tool_call.count": toolCalls})
}

func sdkTool(id, parent uint64, gaps ...any) testSpan {
	return observed("tool", "save", id, parent, gaps)
}

func (s testSpan) wrote(uris ...any) testSpan {
	if len(uris) == 0 {
		return s
	}
	return s.with(attrs{
		".effect.count": len(uris), ".artifact.uris": uris, ".effect.kinds": []any{"file"},
		".effect.evidence": "read_back", ".verdict": "changed",
	})
}

func remoteTool(id, parent uint64, uris ...any) testSpan {
	return sdkTool(id, parent).in("server").wrote(uris...)
}

func stock(operation string, id, parent uint64) testSpan {
	return testSpan{id: id, parent: parent, attrs: attrs{"gen_ai.operation.name": operation}}
}

func stockTool(name string, id, parent uint64) testSpan {
	return stock("execute_tool", id, parent).with(attrs{"gen_ai.tool.name": name})
}

func request(method string, id, parent uint64) testSpan {
	return testSpan{id: id, parent: parent, kind: ptrace.SpanKindClient, attrs: attrs{"http.request.method": method}}
}

func batchOf(spans ...testSpan) ptrace.Traces {
	td := ptrace.NewTraces()
	var ss ptrace.ScopeSpans
	for i, s := range spans {
		if i == 0 || s.process != spans[i-1].process || s.scope != spans[i-1].scope {
			rs := td.ResourceSpans().AppendEmpty()
			rs.Resource().Attributes().PutStr("service.name", s.process)
			ss = rs.ScopeSpans().AppendEmpty()
			ss.Scope().SetName(s.scope)
		}
		span := ss.Spans().AppendEmpty()
		span.SetTraceID(pcommon.TraceID(binary.BigEndian.AppendUint64([]byte("trace id"), s.trace)))
		span.SetSpanID(pcommon.SpanID(binary.BigEndian.AppendUint64(nil, s.id)))
		span.SetParentSpanID(pcommon.SpanID(binary.BigEndian.AppendUint64(nil, s.parent)))
		span.SetName("work")
		span.SetKind(s.kind)
		span.SetFlags(s.flags)
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		span.SetStartTimestamp(span.EndTimestamp())
		if !s.start.IsZero() {
			span.SetStartTimestamp(pcommon.NewTimestampFromTime(s.start))
		}
		if s.error != "" {
			span.Status().SetCode(ptrace.StatusCodeError)
			span.Status().SetMessage(s.error)
		}
		for key, value := range s.attrs {
			if err := span.Attributes().PutEmpty(fullName(key)).FromRaw(value); err != nil {
				panic(err)
			}
		}
	}
	return td
}

func fullName(key string) string {
	if short, ours := strings.CutPrefix(key, "."); ours {
		return attrPrefix + short
	}
	return key
}

// A rig is a started processor on a fake clock, and what has come out of it.
type rig struct {
	*workProcessor
	t       *testing.T
	sink    *consumertest.TracesSink
	metrics *componenttest.Telemetry
	refuse  func(context.Context, ptrace.Traces) error // stands before the sink
}

const grace = 30 * time.Second

// testConfig selects stock agents, and takes a PUT for an effect.
func testConfig() *Config {
	cfg := createDefaultConfig().(*Config)
	cfg.MaxEvidenceMiB = 16
	cfg.Runs = []RunConfig{{
		Conditions:   []string{`span.attributes["gen_ai.operation.name"] == "invoke_agent"`},
		Expectation:  "required",
		Acknowledged: []string{`span.attributes["http.request.method"] == "PUT"`},
	}}
	return cfg
}

func withRig(t *testing.T, cfg *Config, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(startRig(t, cfg, componenttest.NewNopHost())) })
}

func startRig(t *testing.T, cfg *Config, host component.Host) *rig {
	r := &rig{t: t, sink: new(consumertest.TracesSink), metrics: componenttest.NewTelemetry()}
	next, err := consumer.NewTraces(func(ctx context.Context, td ptrace.Traces) error {
		if r.refuse != nil {
			if err := r.refuse(ctx, td); err != nil {
				return err
			}
		}
		return r.sink.ConsumeTraces(ctx, td)
	})
	require.NoError(t, err)
	set := processortest.NewNopSettings(componentType)
	set.MeterProvider = r.metrics.NewTelemetrySettings().MeterProvider
	r.workProcessor, err = newProcessor(set, cfg, next)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), host))
	t.Cleanup(func() { require.NoError(t, r.Shutdown(context.Background())) })
	return r
}

func (r *rig) send(spans ...testSpan) {
	require.NoError(r.t, r.ConsumeTraces(r.t.Context(), batchOf(spans...)))
}

func (*rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) waitOutGrace() { r.wait(grace + longestTick) }

func (r *rig) spans() (spans []ptrace.Span) {
	for _, td := range r.sink.AllTraces() {
		spans = append(spans, spansOf(td)...)
	}
	return spans
}

// out is the attributes of the span with this id, or nil if it has not come out.
func (r *rig) out(id uint64) map[string]any {
	for _, span := range r.spans() {
		if number(span.SpanID()) == id {
			return span.Attributes().AsRaw()
		}
	}
	return nil
}

// expect checks attributes of a span that has come out. A nil value stands for an absent one.
func (r *rig) expect(id uint64, want attrs) {
	r.t.Helper()
	got := r.out(id)
	require.NotNil(r.t, got, "span %d has not come out", id)
	for key, value := range want {
		require.EqualValues(r.t, value, got[fullName(key)], "%s of %v", key, got)
	}
}

func (r *rig) expectUnknown(id uint64, reason string) {
	r.t.Helper()
	r.expect(id, attrs{".verdict": "unknown", ".flagged": false, ".verdict_source": "collector"})
	require.Contains(r.t, r.out(id)[attrObservationGaps], reason)
	require.Contains(r.t, r.out(id)[attrExplanation], reason)
}

func (r *rig) metric(name string) (sum int64) {
	found, err := r.metrics.GetMetric("otelcol_processor_gen_ai_work_" + name)
	if err != nil {
		return 0
	}
	for _, point := range found.Data.(metricdata.Sum[int64]).DataPoints {
		sum += point.Value
	}
	return sum
}

// shared is a path in the folder of shared test data, which is not part of the repository.
func shared(t *testing.T, name string) string {
	path := filepath.Join("..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs ../shared")
	}
	return path
}
