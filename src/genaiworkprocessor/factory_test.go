package genaiworkprocessor

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

func TestLifecycle(t *testing.T) {
	factory := NewFactory()
	require.NoError(t, componenttest.CheckConfigStruct(factory.CreateDefaultConfig()))
	for _, start := range []bool{false, true} {
		sink := new(consumertest.TracesSink)
		p, err := factory.CreateTraces(t.Context(), processortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), sink)
		require.NoError(t, err)
		require.True(t, p.Capabilities().MutatesData)
		if start {
			require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))
			require.NoError(t, p.ConsumeTraces(t.Context(), batchOf(silent()...)))
		}
		require.NoError(t, p.Shutdown(t.Context()))
		require.NoError(t, p.Shutdown(t.Context()))
		require.Equal(t, start, sink.SpanCount() == len(silent()))
	}
}

func TestTheMetadataListsTheMetrics(t *testing.T) {
	metadata, err := confmaptest.LoadConf("metadata.yaml")
	require.NoError(t, err)
	require.Equal(t, componentType.String(), metadata.Get("type"))
	withRig(t, testConfig(), func(r *rig) {
		m, ctx := r.telemetry, r.t.Context()
		m.held.Add(ctx, 1)
		m.early.Add(ctx, 1)
		m.evicted.Add(ctx, 1)
		m.late.Add(ctx, 1)
		m.rejected.Add(ctx, 1)
		listed := metadata.Get("telemetry::metrics").(map[string]any)
		require.Len(r.t, listed, 5)
		for name, entry := range listed {
			made, err := r.metrics.GetMetric("otelcol_" + name)
			require.NoError(r.t, err)
			require.Subset(r.t, entry, map[string]any{
				"description": made.Description, "unit": made.Unit,
				"sum": map[string]any{"value_type": "int", "monotonic": made.Data.(metricdata.Sum[int64]).IsMonotonic},
			})
		}
	})
}
