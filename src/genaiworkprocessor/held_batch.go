package genaiworkprocessor

import (
	"strings"
	"time"
	"unsafe"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A heldBatch is the runs of one incoming batch that wait for evidence. They share a client and a deadline, and go on together.
type heldBatch struct {
	otlp    []byte       // their spans, which in this form cost the garbage collector nothing
	runs    []pendingRun // in the order of the spans
	client  client.Info
	size    int64
	arrived time.Time
	due     time.Time
	doubt   string // why its runs may lack evidence
	key     string // in storage
}

func newHeldBatch(spans ptrace.Traces, runs []pendingRun, info client.Info) (*heldBatch, error) {
	otlp, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(spans)
	size := int(unsafe.Sizeof(heldBatch{})) + len(otlp) + cap(runs)*int(unsafe.Sizeof(pendingRun{}))
	for key, values := range metadataOf(info) {
		size += len(key) + len(strings.Join(values, ""))
	}
	return &heldBatch{otlp: otlp, runs: runs, client: info, size: int64(size)}, err
}

// takeRuns moves the spans of runs out of td, and returns them. The runs must be in the order of td.
func takeRuns(td ptrace.Traces, runs []pendingRun) ptrace.Traces {
	taken := ptrace.NewTraces()
	ordinal := -1
	td.ResourceSpans().RemoveIf(func(rs ptrace.ResourceSpans) bool {
		var resource ptrace.ResourceSpans
		rs.ScopeSpans().RemoveIf(func(ss ptrace.ScopeSpans) bool {
			var scope ptrace.ScopeSpans
			ss.Spans().RemoveIf(func(span ptrace.Span) bool {
				if ordinal++; len(runs) == 0 || runs[0].ordinal != ordinal {
					return false
				}
				if resource == (ptrace.ResourceSpans{}) {
					resource = taken.ResourceSpans().AppendEmpty()
					resource.SetSchemaUrl(rs.SchemaUrl())
					rs.Resource().CopyTo(resource.Resource())
				}
				if scope == (ptrace.ScopeSpans{}) {
					scope = resource.ScopeSpans().AppendEmpty()
					scope.SetSchemaUrl(ss.SchemaUrl())
					ss.Scope().CopyTo(scope.Scope())
				}
				span.MoveTo(scope.Spans().AppendEmpty())
				runs = runs[1:]
				return true
			})
			return scope != (ptrace.ScopeSpans{}) && ss.Spans().Len() == 0
		})
		return resource != (ptrace.ResourceSpans{}) && rs.ScopeSpans().Len() == 0
	})
	return taken
}

func spansOf(td ptrace.Traces) (spans []ptrace.Span) {
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			for _, span := range ss.Spans().All() {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

func metadataOf(info client.Info) map[string][]string {
	metadata := map[string][]string{}
	for key := range info.Metadata.Keys() {
		metadata[key] = info.Metadata.Get(key)
	}
	return metadata
}
