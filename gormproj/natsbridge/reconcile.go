package natsbridge

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// reconcileTime limits how long one transaction spends in reconcile.
const reconcileTime = 250 * time.Millisecond

// reconcile advances the checkpoint over messages that were published by a transaction that never committed,
// as in a crash or a failover. It reports whether it reached the stream's end. Each of those messages, and the
// one at the checkpoint, must match the log. If they have expired, their events are published again, and
// ingesters drop the repeats.
func (s *sender) reconcile(ctx context.Context, tx *database.Tx, stream jetstream.Stream, c *state.Checkpoint) (done bool, err error) {
	end := lastSequence(stream)
	if end < c.Mark {
		return false, s.shrunk(end, c.Mark)
	}
	began, mark := time.Now(), c.Mark
	for compared := max(0, c.Mark-1); compared < end; compared = c.Mark {
		if c.Mark > mark && time.Since(began) > reconcileTime {
			return false, nil
		}
		raw, err := s.following(ctx, stream, compared)
		if err != nil {
			return false, err
		}
		if raw == nil {
			c.Mark = end
			break
		}
		m, malformed := unpack(raw.Data)
		if malformed == nil { // skip delete markers and foreign messages; ingesters report the latter
			if err := s.compare(ctx, tx, int64(raw.Sequence), m, c.Position); err != nil {
				return false, err
			}
			c.Position = max(c.Position, m.last().Position)
		}
		c.Mark = int64(raw.Sequence)
	}
	return true, nil
}

// compare checks that a message has exactly the log's events in its range of positions,
// except those that may have been deleted since: published ones, erased ones, and any up to the checkpoint.
func (s *sender) compare(ctx context.Context, tx *database.Tx, sequence int64, m *message, checkpoint int64) error {
	head, err := eventlog.StoredHead(ctx, tx)
	if err != nil {
		return err
	}
	logged, err := eventlog.IDs(ctx, tx, m.After, m.last().Position)
	if err != nil {
		return err
	}
	for _, e := range m.Events {
		id, found := logged[e.Position]
		deleted := !found && e.Position <= head && (e.published() || e.Position <= checkpoint)
		if !found && !deleted && e.Position <= head {
			if deleted, err = e.wasErased(ctx, tx); err != nil {
				return err
			}
		}
		if id != e.ID && !deleted {
			return s.diverged(sequence, e.Position)
		}
		delete(logged, e.Position)
	}
	if len(logged) > 0 {
		return s.diverged(sequence, slices.Min(slices.Collect(maps.Keys(logged))))
	}
	return nil
}

func (s *sender) diverged(sequence, position int64) error {
	return bridge.Obstructed("message %d in stream %q differs from the log at position %d, so it is from another log, "+
		"or this one lost commits in a failover or a restore: %s", sequence, s.name, position, startOverAfterLoss)
}
