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

type workProcessor struct {
	config    *Config
	id        component.ID
	logger    *zap.Logger
	next      consumer.Traces
	telemetry telemetry
	store     store
	readers   sync.Pool
	started   time.Time // zero in a replay
	stopLoop  context.CancelFunc
	loop      sync.WaitGroup

	mu       sync.Mutex // never held while the next consumer or the storage is called
	memory   *memory
	parcels  []*parcel
	heldSize int64
	stopped  bool
}

func newProcessor(set processor.Settings, cfg *Config, next consumer.Traces) (*workProcessor, error) {
	rules := make([]*rule, len(cfg.Runs))
	for i := range cfg.Runs {
		var err error
		if rules[i], err = newRule(&cfg.Runs[i], set.TelemetrySettings); err != nil {
			return nil, err
		}
		rules[i].bit = 1 << i
	}
	metrics, err := newTelemetry(set.MeterProvider)
	return &workProcessor{
		config: cfg, id: set.ID, logger: set.Logger, next: next, telemetry: metrics,
		store:    store{logger: set.Logger},
		readers:  sync.Pool{New: func() any { return &reader{rules: rules} }},
		memory:   newMemory(cfg.MaxEvidenceMiB << 20),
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
		left, err := p.store.open(ctx, host, *p.config.Storage, p.id)
		if err != nil {
			return err
		}
		// They wait again, since senders retry what the Collector missed while it was down.
		for _, held := range left {
			held.runs = p.observe(ctx, held.spans)
			p.reserve(ctx, held)
			p.enqueue(held)
		}
	}
	loopCtx, cancel := context.WithCancel(context.Background())
	p.stopLoop = cancel
	p.loop.Go(func() { p.releaseWhenDue(loopCtx) })
	return nil
}

// Shutdown flushes. What the next consumer refuses stays in storage, if there is one.
func (p *workProcessor) Shutdown(ctx context.Context) error {
	p.stopLoop()
	p.loop.Wait()
	p.mu.Lock()
	parcels, again := p.parcels, p.stopped
	p.parcels, p.stopped = nil, true
	p.mu.Unlock()
	if again {
		return nil
	}
	var errs []error
	for _, held := range parcels {
		if held.judged == nil && time.Now().Before(held.due) {
			p.judgeEarly(ctx, held, earlyShutdown)
		}
		errs = append(errs, p.release(ctx, held))
	}
	return errors.Join(append(errs, p.store.close(ctx))...)
}

func (p *workProcessor) ConsumeTraces(ctx context.Context, td ptrace.Traces) error {
	waiting := p.observe(ctx, td)
	if len(waiting) == 0 {
		return p.next.ConsumeTraces(ctx, td)
	}
	held := takeRuns(td, waiting)
	held.client = client.FromContext(ctx)
	// The newest runs go early, so that those already held still get their whole grace period.
	if !p.reserve(ctx, held) {
		p.judgeEarly(ctx, held, earlyOverload)
		p.forget(ctx, held)
		held.spans.ResourceSpans().MoveAndAppendTo(td.ResourceSpans())
		return p.next.ConsumeTraces(ctx, td)
	}

	var err error
	if td.SpanCount() > 0 {
		err = p.next.ConsumeTraces(ctx, td)
	}
	if _, partial := errors.AsType[consumererror.Traces](err); err != nil && !partial && !consumererror.IsPermanent(err) {
		// The sender will send the whole batch again, and holding its runs as well would double them.
		p.withdraw(held)
		p.forget(ctx, held)
		return err
	}
	cause := earlyShutdown
	if failed := p.store.put(ctx, held); failed != nil {
		p.logger.Error("Releasing runs early, because they can't be stored", zap.Error(failed))
		cause = earlyStorage
	} else if p.enqueue(held) {
		return err
	}
	p.judgeEarly(ctx, held, cause)
	p.forget(ctx, held)
	defer p.store.remove(ctx, held)
	return errors.Join(err, p.next.ConsumeTraces(ctx, held.spans))
}

// observe remembers a batch, judges the runs that are settled, and returns those that have to wait.
func (p *workProcessor) observe(ctx context.Context, td ptrace.Traces) (waiting []run) {
	batch := p.readers.Get().(*reader)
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
		t := p.memory.add(batch.traceIDs[from], batch.nodes[from:to])
		for ; len(runs) > 0 && runs[0].ordinal < to; runs = runs[1:] {
			runs[0].trace = t
		}
		if t.unchecked && !slices.Contains(mayBeLate, t) {
			mayBeLate = append(mayBeLate, t)
		}
	}
	for _, t := range mayBeLate {
		p.telemetry.late.Add(ctx, t.countLate())
	}
	for i := range batch.runs {
		if r := &batch.runs[i]; !r.judgeIfSettled() {
			p.memory.hold(r.trace, 1)
			waiting = append(waiting, *r)
		}
	}
	if evicted := p.memory.trim(time.Now()); evicted > 0 {
		p.telemetry.evicted.Add(ctx, evicted)
	}
	return waiting
}
