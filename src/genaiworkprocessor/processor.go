package genaiworkprocessor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"
)

// workProcessor is the gen_ai_work processor. The package comment describes its flow.
type workProcessor struct {
	config    *Config
	id        component.ID
	logger    *zap.Logger
	next      consumer.Traces
	telemetry telemetry
	store     store
	readers   sync.Pool // of *batchReader
	started   time.Time // when Start was called, or zero in a replay
	stopLoop  context.CancelFunc
	loop      sync.WaitGroup

	mu       sync.Mutex // never held while the next consumer or the storage is called
	cache    *traceCache
	held     []*heldBatch
	heldSize int64     // in bytes, of every batch between reserve and forget
	refused  time.Time // when a sender was last told to try again
	stopped  bool
}

func newProcessor(set processor.Settings, cfg *Config, next consumer.Traces) (*workProcessor, error) {
	selectors := make([]*selector, len(cfg.Runs))
	for i := range cfg.Runs {
		var err error
		if selectors[i], err = newSelector(&cfg.Runs[i], set.TelemetrySettings); err != nil {
			return nil, err
		}
		selectors[i].bit = 1 << i
	}
	metrics, err := newTelemetry(set.MeterProvider)
	return &workProcessor{
		config: cfg, id: set.ID, logger: set.Logger, next: next, telemetry: metrics,
		store:    store{logger: set.Logger},
		readers:  sync.Pool{New: func() any { return &batchReader{selectors: selectors} }},
		cache:    newTraceCache(cfg.MaxEvidenceMiB << 20),
		stopLoop: func() {},
	}, err
}

func (*workProcessor) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: true}
}

func (p *workProcessor) Start(ctx context.Context, host component.Host) error {
	if !p.config.Replay {
		p.started = time.Now()
	}
	if p.config.Storage != nil {
		if err := p.restore(ctx, host); err != nil {
			return err
		}
	}
	loopCtx, cancel := context.WithCancel(context.Background())
	p.stopLoop = cancel
	p.loop.Go(func() { p.releaseWhenDue(loopCtx) })
	return nil
}

// restore holds again what an earlier process left in storage, since senders retry what that one missed.
func (p *workProcessor) restore(ctx context.Context, host component.Host) error {
	if err := p.store.open(ctx, host, *p.config.Storage, p.id); err != nil {
		return err
	}
	return p.store.walk(ctx, func(key string, spans ptrace.Traces, info client.Info) error {
		// Under another configuration some may no longer be runs. Those go behind the ones that are.
		runs := p.observe(ctx, spans)
		ordered := takeRuns(spans, runs)
		spans.ResourceSpans().MoveAndAppendTo(ordered.ResourceSpans())
		held, err := newHeldBatch(ordered, runs, info)
		held.key, held.doubt = key, doubtRestart
		p.reserve(ctx, held)
		p.enqueue(held)
		return err
	})
}

// Shutdown releases every held run. What the next consumer refuses stays in storage, if there is one.
func (p *workProcessor) Shutdown(ctx context.Context) error {
	p.stopLoop()
	p.loop.Wait()
	p.mu.Lock()
	batches, again := p.held, p.stopped
	p.held, p.stopped = nil, true
	p.mu.Unlock()
	if again {
		return nil
	}
	var errs []error
	for _, held := range batches {
		if time.Since(held.arrived) < p.config.GracePeriod {
			p.cutShort(ctx, held, earlyShutdown)
		}
		errs = append(errs, p.release(ctx, held))
	}
	return errors.Join(append(errs, p.store.close(ctx))...)
}

func (p *workProcessor) ConsumeTraces(ctx context.Context, td ptrace.Traces) error {
	err := p.consume(ctx, td)
	if err != nil && !consumererror.IsPermanent(err) {
		// The sender backs off, and its later spans wait behind these.
		p.mu.Lock()
		p.refused = time.Now()
		p.mu.Unlock()
	}
	return err
}

// consume passes a batch on at once, less the runs that have to wait, which it holds.
func (p *workProcessor) consume(ctx context.Context, td ptrace.Traces) error {
	waiting := p.observe(ctx, td)
	if len(waiting) == 0 {
		return p.next.ConsumeTraces(ctx, td)
	}
	spans := takeRuns(td, waiting)
	held, err := newHeldBatch(spans, waiting, client.FromContext(ctx))
	releaseEarly := func(reason earlyReason, with ptrace.Traces) error {
		defer p.forget(ctx, held)
		p.cutShort(ctx, held, reason)
		p.judge(held, spans)
		spans.ResourceSpans().MoveAndAppendTo(with.ResourceSpans())
		return p.next.ConsumeTraces(ctx, with)
	}
	// The newest runs go early, so that those already held still get their whole grace period.
	if !p.reserve(ctx, held) || err != nil {
		return releaseEarly(earlyOverload, td)
	}

	if td.SpanCount() > 0 {
		err = p.next.ConsumeTraces(ctx, td)
	}
	if _, partial := errors.AsType[consumererror.Traces](err); err != nil && !partial && !consumererror.IsPermanent(err) {
		// The sender will send the whole batch again, and holding its runs as well would double them.
		p.forget(ctx, held)
		return err
	}
	if failed := p.store.put(ctx, held); failed != nil {
		p.logger.Error("Releasing runs early, because they can't be stored", zap.Error(failed))
		return errors.Join(err, releaseEarly(earlyStorage, ptrace.NewTraces()))
	}
	if !p.enqueue(held) {
		return errors.Join(err, releaseEarly(earlyShutdown, ptrace.NewTraces()))
	}
	return err
}

// observe remembers a batch, judges the runs that are settled, and returns those that have to wait.
func (p *workProcessor) observe(ctx context.Context, td ptrace.Traces) []pendingRun {
	batch := p.readers.Get().(*batchReader)
	defer p.readers.Put(batch)
	defer batch.reset()
	batch.read(ctx, td)

	p.mu.Lock()
	defer p.mu.Unlock()
	var mayBeLate []*trace
	runs := batch.runs
	for from, to := 0, 0; from < len(batch.nodes); from = to {
		for to < len(batch.nodes) && batch.traceIDs[to] == batch.traceIDs[from] {
			to++
		}
		t := p.cache.add(batch.traceIDs[from], batch.nodes[from:to], batch.details)
		for ; len(runs) > 0 && runs[0].ordinal < to; runs = runs[1:] {
			runs[0].trace = t
		}
		if t.unchecked {
			mayBeLate = append(mayBeLate, t)
		}
	}
	for _, t := range mayBeLate {
		if t.unchecked { // a trace can be listed more than once
			p.telemetry.late.Add(ctx, t.countLate())
		}
	}
	stay := batch.runs[:0]
	for i := range batch.runs {
		if r := &batch.runs[i]; !r.judgeIfSettled(batch.spans[i]) {
			p.cache.hold(r.trace, 1)
			stay = append(stay, *r)
		}
	}
	if evicted := p.cache.trim(time.Now()); evicted > 0 {
		p.telemetry.evicted.Add(ctx, evicted)
	}
	return slices.Clone(stay)
}
