package apply

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// reader is where an Applier gets its events: an eventlog.Reader, or a keyReader.
type reader interface {
	// Read returns decoded events after the position, and the position through which it has searched.
	Read(ctx context.Context, tx *database.Tx, position, limit int64) ([]eventlog.Event, int64, error)
	Passed(position int64)
	Close()
}

func (a *Applier) openReader(lane *state.LaneState, position int64) reader {
	p := a.Projection
	wanted := state.LaneState{Names: p.Plan.Names()}
	wanted.AddNames(lane.Names)
	if lane.Key == nil || p.Plan.Rekeys() {
		return p.Env.Feed.Follow(a.Stopping, a.Snapshot.Epoch, wanted.Names, position)
	}
	candidates := p.Plan.Candidates(*lane.Key)
	for _, name := range wanted.Names {
		if p.Env.Registry.Named(name) == nil { // the replay must stop at one of these
			candidates.Whole = append(candidates.Whole, name)
		}
	}
	cursor := eventlog.Cursor{Names: wanted.Names, Candidates: &candidates, Tenant: p.Plan.TenantOfKey(*lane.Key), StopAtGap: true}
	return &keyReader{cursor, p.Env.Registry}
}

// keyReader reads only the events that may reach the one key of a replay.
type keyReader struct {
	cursor   eventlog.Cursor
	registry *event.Registry
}

func (r *keyReader) Read(ctx context.Context, tx *database.Tx, position, limit int64) ([]eventlog.Event, int64, error) {
	events, through, err := r.cursor.Read(ctx, tx, position, limit)
	for i := range events {
		events[i].Decode(r.registry)
	}
	return events, through, err
}

func (*keyReader) Passed(int64) {}

func (*keyReader) Close() {}
