package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/runner"
)

// Redact rewrites an aggregate's events, and returns how many there are.
func (e *Engine) Redact(ctx context.Context, aggregate string, edit func(*Record) error) (int, error) {
	if err := notInListener(ctx, "Redact"); err != nil {
		return 0, err
	}
	positions, err := e.env.Log.Redact(ctx, aggregate, func(stored *eventlog.Event) error { return e.rewrite(stored, edit) })
	if err != nil {
		return 0, fmt.Errorf("gormproj: redact: %w", err)
	}
	if len(positions) == 0 {
		return 0, nil // no reason to restart the replays under way
	}
	// The aggregate's ID may be among what had to be erased.
	e.config.Logger.InfoContext(ctx, "redacted", "events", len(positions), "first", positions[0], "last", positions[len(positions)-1])
	all, err := e.All(ctx)
	for _, p := range all {
		if failure := p.Redacted(ctx, positions); !errors.Is(failure, runner.ErrNotFound) {
			err = errors.Join(err, about(p.Name, failure))
		}
	}
	return len(positions), err
}

// rewrite lets edit change a stored event's payload and metadata.
func (e *Engine) rewrite(stored *eventlog.Event, edit func(*Record) error) (err error) {
	stored.Decode(e.env.Registry)
	if stored.Type == nil {
		return fmt.Errorf("event %s at position %d is not registered in this process, so it cannot be rewritten", stored.Name, stored.Position)
	} else if stored.Err != nil {
		return fmt.Errorf("position %d: %w", stored.Position, stored.Err)
	}
	r := Record{ID: stored.ID, Time: time.UnixMicro(stored.Micros).UTC(), Event: reflect.ValueOf(stored.Value).Elem().Interface()}
	if r.Metadata, err = event.DecodeMetadata(stored.Metadata); err != nil {
		return err
	}
	if err := edit(&r); err != nil {
		return err
	}
	if stored.Encoded, err = e.env.Registry.Encode(r.Event); err != nil {
		return err
	}
	stored.Metadata, err = event.EncodeMetadata(r.Metadata)
	return err
}
