package genaiworkprocessor

import (
	"bytes"
	"context"
	"encoding/gob"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/processor/processortest"
)

var diskID = component.MustNewID("disk")

// A disk is a host, its storage extension and that one's client. The end-to-end tests use the real file_storage.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client
	values sync.Map
	full   bool
}

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{diskID: d}
}

func (d *disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}

func (d *disk) Set(_ context.Context, key string, value []byte) error {
	if d.full {
		return storage.ErrStorageFull
	}
	d.values.Store(key, value)
	return nil
}

func (d *disk) Delete(_ context.Context, key string) error { d.values.Delete(key); return nil }
func (*disk) Close(context.Context) error                  { return nil }

func (d *disk) Walk(_ context.Context, visit storage.WalkFunc) (err error) {
	for key, value := range d.values.Range {
		_, err = visit(key.(string), value.([]byte))
	}
	return err
}

func (d *disk) count() (n int) {
	for range d.values.Range {
		n++
	}
	return n
}

func storingConfig() *Config {
	cfg := testConfig()
	cfg.Storage = &diskID
	return cfg
}

func (r *rig) kill() {
	r.stopLoop()
	r.loop.Wait()
	r.stopped = true
}

func TestHeldRunsSurviveAKill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{}
		d.values.Store("torn", []byte("not a batch"))
		cfg := storingConfig()
		cfg.Replay = true // so that only having been restored casts doubt
		first := startRig(t, cfg, d)
		awaiting := stock("invoke_agent", 5, 0)
		evidence := request("PUT", 6, 5)
		awaiting.trace, evidence.trace = 1, 1
		ctx := client.NewContext(t.Context(), tenantInfo("north"))
		require.NoError(t, first.ConsumeTraces(ctx, batchOf(append(silent(), awaiting)...)))
		first.kill()

		second := startRig(t, cfg, d)
		second.send(evidence)
		second.waitOutGrace()
		second.expectUnknown(1, doubtRestart)
		second.expect(5, attrs{".verdict": "changed"})
		require.Equal(t, []string{"north"}, client.FromContext(second.sink.Contexts()[1]).Metadata.Get("tenant"))
		require.Equal(t, 1, d.count())
	})
}

func TestARestoredSpanThatIsNoLongerARunStillComesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, cfg := &disk{}, storingConfig()
		first := startRig(t, cfg, d)
		first.send(stock("invoke_agent", 5, 0), sdkRun(1, 0, 0))
		first.kill()
		cfg.Runs = nil
		second := startRig(t, cfg, d)
		second.waitOutGrace()
		second.expect(5, attrs{".level": nil})
		second.expectUnknown(1, doubtRestart)
	})
}

func TestAFailedFlushStaysInStorage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{}
		r := startRig(t, storingConfig(), d)
		r.refuse = failWhile(new(atomic.Bool), errDown)
		r.send(sdkRun(1, 0, 0))
		require.ErrorIs(t, r.Shutdown(t.Context()), errDown)
		require.Equal(t, 1, d.count())
	})
}

func TestARunThatCannotBeStoredIsNotHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, storingConfig(), &disk{full: true})
		r.send(silent()...)
		r.expectUnknown(1, doubtStorage)
		require.Zero(t, r.metric("held_runs"))
	})
}

func TestAMissingExtensionIsNamed(t *testing.T) {
	p, err := createTraces(t.Context(), processortest.NewNopSettings(componentType), storingConfig(), consumertest.NewNop())
	require.NoError(t, err)
	require.EqualError(t, p.Start(t.Context(), componenttest.NewNopHost()), `storage: the extension "disk" is not in service::extensions`)
	require.NoError(t, p.Shutdown(t.Context()))
}

func TestTheReleasedStoredFormatIsStillRead(t *testing.T) {
	type storedParcel struct { // as released, with the name that gob wrote
		OTLP     []byte
		Metadata map[string][]string
	}
	released := storedParcel{[]byte("spans"), map[string][]string{"tenant": {"a"}}}
	var value bytes.Buffer
	require.NoError(t, gob.NewEncoder(&value).Encode(released))
	var read storedBatch
	require.NoError(t, gob.NewDecoder(&value).Decode(&read))
	require.Equal(t, storedBatch{OTLP: released.OTLP, Metadata: released.Metadata}, read)
}
