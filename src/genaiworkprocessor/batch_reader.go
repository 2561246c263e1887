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

// A pendingRun is a run that has yet to be judged. It does not hold its span.
type pendingRun struct {
	ordinal  int  // its place in its batch
	node     node // its own, in case its trace is evicted
	detail   detail
	selector *selector // the one that chose it, or nil if it has facts of its own
	trace    *trace
}

// A batchReader reduces one batch to nodes and pending runs, before any lock is taken. It can be used again after reset.
type batchReader struct {
	selectors []*selector
	nodes     []node
	traceIDs  []pcommon.TraceID // parallel to nodes
	details   []detail
	runs      []pendingRun
	spans     []ptrace.Span // parallel to runs
	known     knownAttributes
	common    [16]*report // the latest reports with no artifacts, for share
}

func (r *batchReader) read(ctx context.Context, td ptrace.Traces) {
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
				if !r.readReport(n, span) && len(r.selectors) > 0 {
					r.readStock(ctx, n, rs, ss, span)
				}
			}
		}
	}
}

// reset lets go of the batch.
func (r *batchReader) reset() {
	clear(r.details)
	clear(r.runs)
	clear(r.spans)
	r.known.reset()
	r.nodes, r.traceIDs, r.details, r.runs, r.spans = r.nodes[:0], r.traceIDs[:0], r.details[:0], r.runs[:0], r.spans[:0]
}

func (r *batchReader) addDetail(n *node, own detail) {
	if own != (detail{}) {
		r.details = append(r.details, own)
		n.detail = int32(len(r.details))
	}
}

func (r *batchReader) addRun(n *node, own detail, span ptrace.Span, selectedBy *selector) {
	r.runs = append(r.runs, pendingRun{ordinal: len(r.nodes) - 1, node: *n, detail: own, selector: selectedBy})
	r.spans = append(r.spans, span)
}

// readReport fills in the node of a span that has a gen_ai.work.level, and reports whether it has one.
func (r *batchReader) readReport(n *node, span ptrace.Span) bool {
	level, has := span.Attributes().Get(attrLevel)
	if !has {
		return false
	}
	switch level.Str() {
	case levelRun, levelSubrun:
		n.role = agent
	case levelTool:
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
	own := detail{report: r.share(reportOf(&f))}
	n.hasReport, n.isRun, n.ending, n.hasResult = true, f.level == levelRun, f.finish, true
	n.mayHaveChanged = own.report.effects != 0 || !own.report.complete
	if len(r.selectors) > 0 {
		own.name = intern(cmp.Or(toolName, f.name))
	}
	r.addDetail(n, own)
	if n.role == agent {
		r.addRun(n, own, span, nil)
	}
	return true
}

// share keeps one copy of a report that recurs, as most do, so that the garbage collector has less to mark.
func (r *batchReader) share(seen report) *report {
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

// readStock fills in the node of a stock span, from the selectors and from its dialect.
func (r *batchReader) readStock(ctx context.Context, n *node, rs ptrace.ResourceSpans, ss ptrace.ScopeSpans, span ptrace.Span) {
	var selectedBy *selector
	subject := ottlspan.NewTransformContext(rs, ss, span)
	for _, each := range r.selectors {
		if selectedBy == nil && matches(ctx, &each.selects, subject) {
			selectedBy = each
		}
		if span.Status().Code() != ptrace.StatusCodeError && matches(ctx, &each.acknowledges, subject) {
			n.acknowledged |= each.bit
		}
	}
	subject.Close()
	n.selected = selectedBy != nil
	r.known.load(span)
	own := detail{name: intern(r.known.describe(n, span))}
	r.addDetail(n, own)
	if n.selected {
		r.addRun(n, own, span, selectedBy)
	}
}

func matches(ctx context.Context, c *conditions, subject *ottlspan.TransformContext) bool {
	matched, _ := c.Eval(ctx, subject) // errors are logged and ignored: see newSelector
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

// intern returns a shared copy of a name, cut to maxTextLength.
func intern(name string) (handle unique.Handle[string]) {
	if name != "" {
		handle = unique.Make(name[:min(len(name), maxTextLength)])
	}
	return handle
}

func number(id pcommon.SpanID) uint64 { return binary.BigEndian.Uint64(id[:]) }
