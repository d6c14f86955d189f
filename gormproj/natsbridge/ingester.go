package natsbridge

import (
	"context"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// ingester copies a stream into the log. Its checkpoint's Position is a stream sequence, and its Mark a
// position in the source's log. It reads every message, even for a subset, so that it can detect gaps.
type ingester struct {
	link
	subset subset
	anchor store.Note[anchor]
}

func (i ingester) Takes(name string) bool { return i.subset.hasName(name) }

func (i ingester) Route() string {
	route := fmt.Sprintf("from %q", i.name)
	if i.subset.shard.Count > 1 {
		route += fmt.Sprintf(", shard %d of %d", i.subset.shard.Index, i.subset.shard.Count)
	}
	if i.subset.names != nil {
		route += fmt.Sprintf(", only %q", i.subset.names)
	}
	return route
}

func (i ingester) End(ctx context.Context) (int64, error) {
	stream, err := i.lookUp(ctx)
	if err != nil {
		return 0, err
	}
	return lastSequence(stream), nil
}

func (i ingester) Backlog(ctx context.Context, c state.Checkpoint) (events int64, oldest time.Time, err error) {
	stream, err := i.lookUp(ctx)
	if err != nil || lastSequence(stream) <= c.Position {
		return 0, oldest, err
	}
	events = lastSequence(stream) - c.Position // at least; the messages themselves may be gone
	first, err := i.following(ctx, stream, c.Position)
	if first == nil {
		return events, oldest, err
	}
	last, err := i.following(ctx, stream, lastSequence(stream)-1)
	if last != nil {
		if m, malformed := unpack(last.Data); malformed == nil {
			events = max(events, m.last().Position-c.Mark)
		}
	}
	return events, first.Time, err
}

func (i ingester) Open(env *projection.Env) bridge.Session {
	return &receiver{inbox: inbox{link: i.link, consumer: consumer{link: i.link}}, subset: i.subset, anchor: i.anchor, env: env}
}
