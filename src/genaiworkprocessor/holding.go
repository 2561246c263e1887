package genaiworkprocessor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
)

const (
	longestTick = 250 * time.Millisecond
	retryDelay  = 5 * time.Second
)

// An earlyReason is why a batch doesn't get its grace period, as a metric's label and as a doubt.
type earlyReason struct{ metricLabel, doubt string }

var (
	earlyOverload = earlyReason{"overload", doubtOverload}
	earlyShutdown = earlyReason{"shutdown", doubtShutdown}
	earlyStorage  = earlyReason{"storage", doubtStorage}
)

// reserve counts a batch as held until forget, starts its grace period, and reports whether it fits.
func (p *workProcessor) reserve(ctx context.Context, held *heldBatch) bool {
	held.arrived = time.Now()
	held.due = held.arrived.Add(p.config.GracePeriod)
	p.telemetry.held.Add(ctx, int64(len(held.runs)))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heldSize += held.size
	return p.heldSize <= p.config.MaxHeldMiB<<20
}

// forget undoes reserve, and removes the batch from storage.
func (p *workProcessor) forget(ctx context.Context, held *heldBatch) {
	p.store.remove(ctx, held)
	p.telemetry.held.Add(ctx, -int64(len(held.runs)))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heldSize -= held.size
	for i := range held.runs {
		p.cache.hold(held.runs[i].trace, -1)
	}
}

// enqueue hands a batch to the loop, unless the processor has shut down.
func (p *workProcessor) enqueue(held *heldBatch) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		p.held = append(p.held, held)
	}
	return !p.stopped
}

// cutShort notes that a batch will be judged before its grace period ends.
func (p *workProcessor) cutShort(ctx context.Context, held *heldBatch, reason earlyReason) {
	p.telemetry.early.Add(ctx, int64(len(held.runs)), metric.WithAttributes(attribute.String("reason", reason.metricLabel)))
	held.doubt = cmp.Or(held.doubt, reason.doubt)
}

// judge writes the verdicts of a batch's runs on their spans.
func (p *workProcessor) judge(held *heldBatch, td ptrace.Traces) {
	spans := spansOf(td)
	p.mu.Lock()
	defer p.mu.Unlock()
	doubt := held.doubt
	if p.refused.After(held.arrived) {
		doubt = cmp.Or(doubt, doubtRefused)
	}
	for i := range held.runs {
		r := &held.runs[i]
		r.judge(spans[i], cmp.Or(doubt, r.lostHistory(p.started, held.arrived)))
	}
}

// releaseWhenDue is the loop that releases batches whose grace period has ended, until ctx is cancelled.
func (p *workProcessor) releaseWhenDue(ctx context.Context) {
	ticker := time.NewTicker(min(p.config.GracePeriod/4, longestTick))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var failed error
		for _, held := range p.takeDue(time.Now()) {
			if ctx.Err() != nil {
				p.enqueue(held) // for Shutdown to flush
			} else if err := p.release(ctx, held); err != nil {
				failed, held.due = err, time.Now().Add(retryDelay)
				p.enqueue(held)
			}
		}
		if failed != nil {
			p.logger.Warn("The next consumer refused held runs, which will be sent again", zap.Error(failed))
		}
	}
}

func (p *workProcessor) takeDue(now time.Time) (due []*heldBatch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = slices.DeleteFunc(p.held, func(held *heldBatch) bool {
		if now.Before(held.due) {
			return false
		}
		due = append(due, held)
		return true
	})
	return due
}

// release judges a batch and sends it on. After an error the batch is still held, and can be released again.
func (p *workProcessor) release(ctx context.Context, held *heldBatch) error {
	spans, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(held.otlp)
	if err != nil {
		err = consumererror.NewPermanent(err)
	} else {
		p.judge(held, spans)
		err = p.next.ConsumeTraces(client.NewContext(ctx, held.client), spans)
	}
	if err != nil && (ctx.Err() != nil || !consumererror.IsPermanent(err)) {
		return err
	}
	if err != nil {
		p.logger.Error("The next consumer rejected held runs", zap.Int("runs", len(held.runs)), zap.Error(err))
		p.telemetry.rejected.Add(ctx, int64(len(held.runs)))
	}
	p.forget(ctx, held)
	return nil
}
