package genaiworkprocessor

import (
	"time"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const parcelOverhead, runOverhead = 512, 512 // bytes, beside the spans

// A parcel is the held runs of one batch. They share a client and a deadline, and go on together.
type parcel struct {
	spans    ptrace.Traces
	runs     []run
	client   client.Info
	size     int64
	arrived  time.Time
	due      time.Time
	key      string // in storage
	restored bool   // from storage
	judged   []byte // the spans in OTLP, once they have their verdicts
}

// takeRuns moves the spans of runs, which are in the order of td, into a parcel.
func takeRuns(td ptrace.Traces, runs []run) *parcel {
	p := &parcel{spans: ptrace.NewTraces(), runs: runs}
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
					resource = p.spans.ResourceSpans().AppendEmpty()
					resource.SetSchemaUrl(rs.SchemaUrl())
					rs.Resource().CopyTo(resource.Resource())
				}
				if scope == (ptrace.ScopeSpans{}) {
					scope = resource.ScopeSpans().AppendEmpty()
					scope.SetSchemaUrl(ss.SchemaUrl())
					ss.Scope().CopyTo(scope.Scope())
				}
				moved := scope.Spans().AppendEmpty()
				span.MoveTo(moved)
				runs[0].span, runs[0].facts = moved, readFacts(moved.Attributes())
				runs = runs[1:]
				return true
			})
			return scope != (ptrace.ScopeSpans{}) && ss.Spans().Len() == 0
		})
		return resource != (ptrace.ResourceSpans{}) && rs.ScopeSpans().Len() == 0
	})
	return p
}

// weigh sets the parcel's size.
func (p *parcel) weigh() {
	size := (&ptrace.ProtoMarshaler{}).TracesSize(p.spans) + parcelOverhead + runOverhead*len(p.runs)
	for key, values := range metadataOf(p.client) {
		for _, value := range values {
			size += len(key) + len(value)
		}
	}
	p.size = int64(size)
}

func metadataOf(info client.Info) map[string][]string {
	metadata := map[string][]string{}
	for key := range info.Metadata.Keys() {
		metadata[key] = info.Metadata.Get(key)
	}
	return metadata
}
