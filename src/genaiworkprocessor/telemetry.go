package genaiworkprocessor

import (
	"errors"

	"go.opentelemetry.io/otel/metric"
)

// telemetry is the processor's own metrics, as metadata.yaml lists them.
type telemetry struct {
	held                           metric.Int64UpDownCounter
	early, evicted, late, rejected metric.Int64Counter
}

func newTelemetry(provider metric.MeterProvider) (t telemetry, err error) {
	const family = "otelcol_processor_gen_ai_work_"
	meter := provider.Meter("effectspan.invalid/genaiworkprocessor")
	t.held, err = meter.Int64UpDownCounter(family+"held_runs", metric.WithUnit("{run}"),
		metric.WithDescription("Runs that are being held."))
	counter := func(name, unit, description string) metric.Int64Counter {
		made, failed := meter.Int64Counter(family+name, metric.WithUnit(unit), metric.WithDescription(description))
		err = errors.Join(err, failed)
		return made
	}
	t.early = counter("early_releases", "{run}", "Runs that were judged before their grace period ended.")
	t.evicted = counter("evicted_traces", "{trace}", "Unfinished traces whose evidence was forgotten to make room.")
	t.late = counter("late_evidence", "{span}", "Spans with evidence that arrived after their run had been held and released.")
	t.rejected = counter("rejected_runs", "{run}", "Held runs that the next consumer refused with a permanent error.")
	return t, err
}
