package natsbridge

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/carrier"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// ingester has the stream's sequence as its checkpoint's Position, and the source's position
// as its Mark. It reads every message, even for a subset, as only so can it be sure of missing none.
type ingester struct {
	link
	subset subset
}

func (i ingester) Route() string {
	route := fmt.Sprintf("from %q", i.name)
	if i.subset.shards > 1 {
		route += fmt.Sprintf(", shard %d of %d", i.subset.shard, i.subset.shards)
	}
	if i.subset.names != nil {
		route += fmt.Sprintf(", only %q", i.subset.names)
	}
	return route
}

func (i ingester) End(ctx context.Context) (int64, error) {
	stream, err := i.look(ctx)
	if err != nil {
		return 0, err
	}
	return lastSequence(stream), nil
}

func (i ingester) Backlog(ctx context.Context, c book.Checkpoint) (events int64, oldest time.Time, err error) {
	stream, err := i.look(ctx)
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

func (i ingester) Open(log *eventlog.Log) carrier.Session {
	return &receiver{inbox: inbox{link: i.link}, subset: i.subset, log: log}
}

type receiver struct {
	inbox
	subset subset
	log    *eventlog.Log
}

func (r *receiver) Carry(ctx context.Context, tx *database.Tx, c *book.Checkpoint, history int64) error {
	if !r.skipTo(c.Position) {
		return nil // another process has been further
	}
	var entries []eventlog.Entry
	obstacle := r.obstacle
	for _, a := range r.arrived {
		if err := r.vet(a, c.Mark); err != nil {
			obstacle = err
			r.Close() // to see afresh what the stream holds
			break
		}
		for i := range a.Events {
			// A repeat goes by its id, like an import. A live-only one may have been pruned since.
			if e := &a.Events[i]; r.subset.has(e) {
				if entry, wanted := e.entry(a.sequence <= history || e.Position <= c.Mark); wanted {
					entries = append(entries, entry)
				}
			}
		}
		c.Position, c.Mark = a.sequence, max(c.Mark, a.last().Position)
	}
	c.End.V = max(c.End.V, r.end)
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { r.readAhead(ctx) })
	if err := r.log.Extend(ctx, tx, entries); err != nil {
		return err
	}
	return obstacle
}

// vet checks that a message may follow the source's position.
func (r *receiver) vet(a arrival, position int64) error {
	if a.err != nil {
		return carrier.Obstructed("message %d in stream %q is malformed: %w: if no relay sent it, delete it", a.sequence, r.name, a.err)
	}
	if a.After > position {
		return carrier.Obstructed("stream %q lacks the source's positions %d to %d before message %d, as they expired or were deleted unread: %s",
			r.name, position+1, a.After, a.sequence, startOver)
	}
	return nil
}
