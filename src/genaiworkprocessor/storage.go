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

// A store keeps parcels through a kill. With no client it keeps nothing.
type store struct {
	client storage.Client
	logger *zap.Logger
}

// storedParcel is the stored format, in gob. Fields can be added, but not changed.
type storedParcel struct {
	OTLP     []byte
	Metadata map[string][]string
}

// open connects to the extension, and returns the parcels that an earlier process left there, with no runs read yet.
func (s *store) open(ctx context.Context, host component.Host, id, owner component.ID) (left []*parcel, err error) {
	found, exists := host.GetExtensions()[id]
	if !exists {
		return nil, fmt.Errorf("storage: the extension %q is not in service::extensions", id)
	}
	extension, isStorage := found.(storage.Extension)
	if !isStorage {
		return nil, fmt.Errorf("storage: %q is not a storage extension", id)
	}
	if s.client, err = extension.GetClient(ctx, component.KindProcessor, owner, ""); err != nil {
		return nil, fmt.Errorf("storage: %w", err)
	}
	walker, canWalk := s.client.(storage.Walker)
	if !canWalk {
		return nil, fmt.Errorf("storage: %q can't list its keys, as file_storage can", id)
	}
	err = walker.Walk(ctx, func(key string, value []byte) ([]*storage.Operation, error) {
		p, err := decodeParcel(value)
		if err != nil {
			s.logger.Error("Skipping held spans that can't be read from storage", zap.String("key", key), zap.Error(err))
			return nil, nil
		}
		p.key = key
		left = append(left, p)
		return nil, nil
	})
	return left, err
}

func decodeParcel(value []byte) (*parcel, error) {
	var stored storedParcel
	if err := gob.NewDecoder(bytes.NewReader(value)).Decode(&stored); err != nil {
		return nil, err
	}
	spans, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(stored.OTLP)
	return &parcel{spans: spans, client: client.Info{Metadata: client.NewMetadata(stored.Metadata)}, restored: true}, err
}

func (s *store) put(ctx context.Context, p *parcel) error {
	if s.client == nil {
		return nil
	}
	otlp, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(p.spans)
	var value bytes.Buffer
	if err = errors.Join(err, gob.NewEncoder(&value).Encode(storedParcel{otlp, metadataOf(p.client)})); err != nil {
		return err
	}
	p.key = rand.Text()
	return s.client.Set(ctx, p.key, value.Bytes())
}

func (s *store) remove(ctx context.Context, p *parcel) {
	if p.key == "" {
		return
	}
	if err := s.client.Delete(context.WithoutCancel(ctx), p.key); err != nil {
		s.logger.Error("Released spans are still in storage, and will be sent again after a restart", zap.Error(err))
	}
}

func (s *store) close(ctx context.Context) error {
	if s.client == nil {
		return nil
	}
	return s.client.Close(ctx)
}
