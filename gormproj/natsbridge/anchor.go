package natsbridge

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
)

// anchor identifies the newest event that an ingester has read. The checkpoint's numbers are not enough, as a
// replaced stream reuses sequences, and a log reuses positions after a failover. It is stored as JSON. Format 1
// advanced the checkpoint without it, so it may be missing or out of date.
type anchor struct {
	Sequence int64  `json:"sequence"`
	Position int64  `json:"position"`
	ID       string `json:"id"`
	// StreamCreated identifies the stream once the message has expired. Until then the message is compared
	// instead, as a stream restored from a backup may get a new creation time.
	StreamCreated time.Time `json:"streamCreated"`
}

func newAnchor(sequence int64, m *message, streamCreated time.Time) anchor {
	return anchor{sequence, m.last().Position, m.last().ID, streamCreated}
}

// verifyStream checks that the stream has not been replaced since the checkpoint was saved.
func (r *receiver) verifyStream(ctx context.Context, tx *database.Tx, c *state.Checkpoint) error {
	if c.Position == 0 {
		return nil
	}
	stored, err := r.anchor.Load(ctx, tx)
	if err != nil {
		return err
	}
	stream, err := r.lookUp(ctx)
	if err != nil {
		return err
	}
	if stored == nil {
		return r.verifyWithoutAnchor(ctx, tx, stream, c)
	}
	raw, err := r.following(ctx, stream, stored.Sequence-1)
	if err != nil {
		return err
	}
	created := stream.CachedInfo().Created
	if raw == nil || int64(raw.Sequence) != stored.Sequence {
		if !created.Equal(stored.StreamCreated) {
			return r.replaced(stored.Sequence)
		}
		return nil
	}
	m, malformed := unpack(raw.Data)
	if malformed != nil || m.last().ID != stored.ID || m.last().Position != stored.Position {
		return r.replaced(stored.Sequence)
	}
	if created.Equal(stored.StreamCreated) {
		return nil
	}
	return r.anchor.Save(ctx, tx, newAnchor(stored.Sequence, m, created))
}

// verifyWithoutAnchor compares the checkpoint's own message, if the stream still has it, with the log.
func (r *receiver) verifyWithoutAnchor(ctx context.Context, tx *database.Tx, stream jetstream.Stream, c *state.Checkpoint) error {
	raw, err := r.following(ctx, stream, c.Position-1)
	if err != nil || raw == nil || int64(raw.Sequence) != c.Position {
		return err
	}
	m, malformed := unpack(raw.Data)
	if malformed != nil {
		return nil //nolint:nilerr // a delete marker has no events to compare
	}
	missing, err := r.firstMissing(ctx, tx, m, c.Mark)
	if err != nil {
		return err
	}
	if missing != nil || m.last().Position > c.Mark {
		return r.replaced(c.Position)
	}
	return r.anchor.Save(ctx, tx, newAnchor(c.Position, m, stream.CachedInfo().Created))
}

// verifyRepeat checks a message that overlaps what was already read, up to the given position in the source's
// log. The overlap must have the same events as before.
func (r *receiver) verifyRepeat(ctx context.Context, tx *database.Tx, a arrival, position int64) error {
	other, err := r.firstMissing(ctx, tx, a.message, position)
	if err != nil {
		return err
	}
	stored, err := r.anchor.Load(ctx, tx)
	if err != nil {
		return err
	}
	if other == nil && stored != nil {
		other = find(a.Events, func(e record) bool { return e.Position == stored.Position && e.ID != stored.ID })
	}
	if other == nil {
		return nil
	}
	return bridge.Obstructed("message %d in stream %q has event %s at the source's position %d, where another event came before, "+
		"so the source lost commits in a failover or a restore: %s", a.sequence, r.name, other.ID, other.Position, startOverAfterLoss)
}

// firstMissing returns the message's first event that should already be in this log but is not, or nil. It
// considers the events up to the given position in the source's log.
func (r *receiver) firstMissing(ctx context.Context, tx *database.Tx, m *message, position int64) (*record, error) {
	expected := slices.DeleteFunc(slices.Clone(m.Events), func(e record) bool {
		return e.Position > position || e.notice != nil || e.published() || !r.subset.alwaysHas(&e) // a published one may have been pruned
	})
	ids := make([]string, len(expected))
	for i, e := range expected {
		ids[i] = e.ID
	}
	known, err := r.env.Log.Known(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	for i, e := range expected {
		if known[e.ID] {
			continue
		}
		if erased, err := e.wasErased(ctx, tx); !erased || err != nil {
			return &expected[i], err
		}
	}
	return nil, nil
}

// find returns the first record that matches, or nil.
func find(records []record, matches func(record) bool) *record {
	i := slices.IndexFunc(records, matches)
	if i < 0 {
		return nil
	}
	return &records[i]
}
