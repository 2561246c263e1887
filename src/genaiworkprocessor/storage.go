package genaiworkprocessor

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

// A store keeps held batches in a storage extension, so that they survive a kill. With no client it keeps nothing.
type store struct {
	client storage.Client
	logger *zap.Logger
}

// storedBatch is the stored format, in gob. Fields can be added, but not changed.
type storedBatch struct {
	OTLP     []byte
	Metadata map[string][]string
}

func (s *store) open(ctx context.Context, host component.Host, id, owner component.ID) (err error) {
	found, exists := host.GetExtensions()[id]
	if !exists {
		return fmt.Errorf("storage: the extension %q is not in service::extensions", id)
	}
	extension, isStorage := found.(storage.Extension)
	if !isStorage {
		return fmt.Errorf("storage: %q is not a storage extension", id)
	}
	if s.client, err = extension.GetClient(ctx, component.KindProcessor, owner, ""); err != nil {
		return fmt.Errorf("storage: %q can't be opened, perhaps because another pipeline or Collector uses it for %q: %w", id, owner, err)
	}
	if _, canWalk := s.client.(storage.Walker); !canWalk {
		return fmt.Errorf("storage: %q can't list its keys, as file_storage can", id)
	}
	return nil
}

// walk visits what is stored. What can't be read is logged, and left where it is.
func (s *store) walk(ctx context.Context, visit func(key string, spans ptrace.Traces, info client.Info) error) error {
	return s.client.(storage.Walker).Walk(ctx, func(key string, value []byte) ([]*storage.Operation, error) {
		var stored storedBatch
		unreadable := gob.NewDecoder(bytes.NewReader(value)).Decode(&stored)
		spans, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(stored.OTLP)
		if err = errors.Join(unreadable, err); err != nil {
			s.logger.Error("Skipping held spans that can't be read from storage", zap.String("key", key), zap.Error(err))
			return nil, nil
		}
		return nil, visit(key, spans, client.Info{Metadata: client.NewMetadata(stored.Metadata)})
	})
}

func (s *store) put(ctx context.Context, held *heldBatch) error {
	if s.client == nil {
		return nil
	}
	var value bytes.Buffer
	if err := gob.NewEncoder(&value).Encode(storedBatch{held.otlp, metadataOf(held.client)}); err != nil {
		return err
	}
	held.key = rand.Text()
	return s.client.Set(ctx, held.key, value.Bytes())
}

func (s *store) remove(ctx context.Context, held *heldBatch) {
	if held.key == "" {
		return
	}
	if err := s.client.Delete(context.WithoutCancel(ctx), held.key); err != nil {
		s.logger.Error("Released spans are still in storage, and will be sent again after a restart", zap.Error(err))
	}
}

func (s *store) close(ctx context.Context) error {
	if s.client == nil {
		return nil
	}
	return s.client.Close(ctx)
}
