package genaiworkprocessor

import (
	"cmp"
	"context"
	"encoding/binary"
	"unique"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/contexts/ottlspan"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// In a span's flags, one bit says that it is known whether the parent is remote, and the next that it is.
const localParent, remoteParent = 0x100, 0x300

// A run is a span to judge, without the span itself.
type run struct {
	ordinal int  // its place in its batch
	node    node // its own, in case its trace is evicted
	label   label
	rule    *rule // nil if it has facts of its own
	trace   *trace
}

// A reader reduces one batch to nodes and runs. It can be used again.
type reader struct {
	rules    []*rule
	nodes    []node
	traceIDs []pcommon.TraceID // parallel to nodes
	labels   []label
	runs     []run
	spans    []ptrace.Span // parallel to runs
	words    vocabulary
	common   [16]*report // the latest ones with no artifacts
}

func (r *reader) read(ctx context.Context, td ptrace.Traces) {
	for _, rs := range td.ResourceSpans().All() {
		process := processOf(rs.Resource())
		for _, ss := range rs.ScopeSpans().All() {
			scope := scopeOf(ss.Scope().Name())
			for _, span := range ss.Spans().All() {
				r.traceIDs = append(r.traceIDs, span.TraceID())
				r.nodes = append(r.nodes, node{
					id: number(span.SpanID()), parentID: number(span.ParentSpanID()),
					start: span.StartTimestamp(), end: span.EndTimestamp(), process: process, scope: scope,
				})
				n := &r.nodes[len(r.nodes)-1]
				n.readDirection(span)
				if !r.readRecorded(n, span) && len(r.rules) > 0 {
					r.readStock(ctx, n, rs, ss, span)
				}
			}
		}
	}
}

// reset lets go of the batch.
func (r *reader) reset() {
	clear(r.labels)
	clear(r.runs)
	clear(r.spans)
	r.words.reset()
	r.nodes, r.traceIDs, r.labels, r.runs, r.spans = r.nodes[:0], r.traceIDs[:0], r.labels[:0], r.runs[:0], r.spans[:0]
}

func (r *reader) addLabel(n *node, own label) {
	if own != (label{}) {
		r.labels = append(r.labels, own)
		n.label = int32(len(r.labels))
	}
}

func (r *reader) addRun(n *node, own label, span ptrace.Span, selectedBy *rule) {
	r.runs = append(r.runs, run{ordinal: len(r.nodes) - 1, node: *n, label: own, rule: selectedBy})
	r.spans = append(r.spans, span)
}

func (r *reader) readRecorded(n *node, span ptrace.Span) bool {
	level, has := span.Attributes().Get(attrLevel)
	if !has {
		return false
	}
	switch level.Str() {
	case "run", "subrun":
		n.role = agent
	case "tool":
		n.role = tool
	default:
		return true
	}
	f := readFacts(span.Attributes())
	toolName := ""
	if n.role == tool {
		if name, has := span.Attributes().Get("gen_ai.tool.name"); has {
			toolName = name.Str()
		}
	}
	f.name = cmp.Or(f.name, toolName)
	own := label{report: r.share(reportOf(&f))}
	n.hasReport, n.isRun, n.ending, n.hasResult = true, f.level == "run", f.finish, true
	n.mayHaveChanged = own.report.effects != 0 || !own.report.complete
	if len(r.rules) > 0 {
		own.name = intern(cmp.Or(toolName, f.name))
	}
	r.addLabel(n, own)
	if n.role == agent {
		r.addRun(n, own, span, nil)
	}
	return true
}

// share keeps one copy of a report that recurs, as most do, so that the garbage collector has less to mark.
func (r *reader) share(seen report) *report {
	for _, known := range r.common {
		if known != nil && known.equals(&seen) {
			return known
		}
	}
	kept := new(seen)
	if len(seen.artifacts) == 0 {
		copy(r.common[1:], r.common[:])
		r.common[0] = kept
	}
	return kept
}

func (r *reader) readStock(ctx context.Context, n *node, rs ptrace.ResourceSpans, ss ptrace.ScopeSpans, span ptrace.Span) {
	var selectedBy *rule
	subject := ottlspan.NewTransformContext(rs, ss, span)
	for _, rule := range r.rules {
		if selectedBy == nil && matches(ctx, &rule.selects, subject) {
			selectedBy = rule
		}
		if span.Status().Code() != ptrace.StatusCodeError && matches(ctx, &rule.acknowledges, subject) {
			n.acknowledged |= rule.bit
		}
	}
	subject.Close()
	n.selected = selectedBy != nil
	r.words.load(span)
	own := label{name: intern(r.words.describe(n, span))}
	r.addLabel(n, own)
	if n.selected {
		r.addRun(n, own, span, selectedBy)
	}
}

func matches(ctx context.Context, c *conditions, subject *ottlspan.TransformContext) bool {
	matched, _ := c.Eval(ctx, subject) // errors are logged and ignored: see newRule
	return matched
}

// readDirection finds out whether the span is one end of a request between processes.
func (n *node) readDirection(span ptrace.Span) {
	kind := span.Kind()
	n.inbound = span.Flags()&remoteParent == remoteParent || kind == ptrace.SpanKindServer || kind == ptrace.SpanKindConsumer
	n.hasLocalParent = span.Flags()&remoteParent == localParent
	n.outbound = kind == ptrace.SpanKindClient || kind == ptrace.SpanKindProducer
	if !n.inbound && !n.outbound {
		return
	}
	if method, isMCP := span.Attributes().Get("mcp.method.name"); isMCP {
		n.isMCPCall = method.Str() == "tools/call"
		n.outbound = n.outbound && n.isMCPCall // no report comes of listing tools, or of a handshake
	}
}

func intern(name string) (handle unique.Handle[string]) {
	if name != "" {
		handle = unique.Make(name[:min(len(name), maxTextLength)])
	}
	return handle
}

func number(id pcommon.SpanID) uint64 { return binary.BigEndian.Uint64(id[:]) }
