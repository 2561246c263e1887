package genaiworkprocessor

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"
)

// loadBatch is the batch of tests/benchmarks/processor_load.py, in OTLP.
func loadBatch(b *testing.B) []byte {
	var servers, agents []testSpan
	for trace := range uint64(64) {
		post := request("POST", 0, 0).with(attrs{
			"server.address": "reports.internal", "server.port": 443, "http.response.status_code": 200, "url.full": "https://reports.internal/rpc",
		})
		chat := func(reason string) testSpan {
			s := finishing(reason, 0, 0).with(attrs{
				"gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4o-mini", "gen_ai.response.id": fmt.Sprintf("chatcmpl-%024x", trace),
				"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 50,
			})
			s.kind = ptrace.SpanKindClient
			return s
		}
		run, call := stock("invoke_agent", 0, 0).with(attrs{"gen_ai.agent.name": "reporter"}), stockTool("save", 0, 0)
		served := post.with(attrs{"http.request.method": []string{"POST", "PUT"}[trace/2%2]})
		if trace%2 == 1 {
			judged := attrs{".flagged": false, ".explanation": "No effect was seen."}
			served = remoteTool(0, 0, []any{fmt.Sprint("file:///reports/", trace)}[:trace/2%2]...).with(call.attrs).with(judged)
			run, call = sdkRun(0, 0, 1, networkGap).with(run.attrs).with(judged), sdkTool(0, 0, networkGap).with(call.attrs).with(judged)
		}
		ids := []uint64{0}
		for range 8 {
			ids = append(ids, rand.Uint64())
		}
		at := func(s testSpan, id, parent int) testSpan {
			s.trace, s.id, s.parent, s.start = trace, ids[id], ids[parent], time.Now().Add(time.Duration(id-9)*time.Second)
			return s
		}
		served.kind = ptrace.SpanKindServer
		servers = append(servers, at(served.in("server"), 8, 7))
		agents = append(agents, at(post, 3, 2), at(chat("tool_calls"), 2, 1), at(post, 7, 4), at(call, 4, 1),
			at(post, 6, 5), at(chat("stop"), 5, 1), at(run, 1, 0))
	}
	otlp, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(batchOf(append(servers, agents...)...))
	require.NoError(b, err)
	return otlp
}

// BenchmarkLoad is for profiles: it decodes a batch of 512 spans, passes it through, and encodes what comes out.
func BenchmarkLoad(b *testing.B) {
	otlp := loadBatch(b)
	exporter, err := consumer.NewTraces(func(_ context.Context, td ptrace.Traces) error {
		_, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(td)
		return err
	})
	require.NoError(b, err)
	receive := func(b *testing.B, next consumer.Traces) {
		b.ReportAllocs()
		for b.Loop() {
			td, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(
				bytes.ReplaceAll(otlp, []byte("trace id"), binary.BigEndian.AppendUint64(nil, rand.Uint64())))
			require.NoError(b, err)
			require.NoError(b, next.ConsumeTraces(b.Context(), td))
		}
	}
	b.Run("none", func(b *testing.B) { receive(b, exporter) })
	b.Run("gen_ai_work", func(b *testing.B) {
		cfg := testConfig()
		cfg.GracePeriod, cfg.MaxEvidenceMiB, cfg.Replay = 200*time.Millisecond, 64, true
		p, err := createTraces(b.Context(), processortest.NewNopSettings(componentType), cfg, exporter)
		require.NoError(b, err)
		require.NoError(b, p.Start(b.Context(), componenttest.NewNopHost()))
		receive(b, p)
		require.NoError(b, p.Shutdown(b.Context()))
	})
}
