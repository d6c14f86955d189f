package state

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Forwarder moves live checkpoints past events that their projections do not hear. The requests that
// arrive while one statement runs share the next, so an event costs little for each projection that ignores it.
type Forwarder struct {
	db *database.DB
	// turn is held while a statement runs.
	turn chan struct{}

	mu      sync.Mutex
	waiting map[destination]*forwarding
}

type destination struct {
	position int64
	tip      dialect.Tip
}

// forwarding is one statement's work.
type forwarding struct {
	wanted []string // the stamp and the revision of each checkpoint
	done   chan struct{}
	moved  map[int64]bool // by new stamp
	err    error
	// cancelled is set if the context of the caller that ran it has ended, which is no failure of the others.
	cancelled bool
}

// NewForwarder returns one for all of an engine's workers.
func NewForwarder(db *database.DB) *Forwarder {
	return &Forwarder{db: db, turn: make(chan struct{}, 1), waiting: map[destination]*forwarding{}}
}

// Forward moves a checkpoint to the position. moved is false if the checkpoint or its projection's
// records have changed, if a transaction holds it, or if the log no longer has the tip.
func (f *Forwarder) Forward(ctx context.Context, c *Checkpoint, position int64, tip dialect.Tip) (moved bool, err error) {
	to := destination{position, tip}
	work := f.share(ctx, c, to)
	for work.cancelled && ctx.Err() == nil {
		work = f.share(ctx, c, to)
	}
	if work.err != nil || !work.moved[c.Stamp-1] {
		return false, work.err
	}
	c.Position, c.Stamp = position, c.Stamp-1
	return true, nil
}

// share adds the checkpoint to the next statement, and waits for that.
func (f *Forwarder) share(ctx context.Context, c *Checkpoint, to destination) *forwarding {
	f.mu.Lock()
	work, joined := f.waiting[to]
	if !joined {
		work = &forwarding{done: make(chan struct{}), moved: map[int64]bool{}}
		f.waiting[to] = work
	}
	work.wanted = append(work.wanted, fmt.Sprintf("(%d %d)", c.Stamp, c.Revision))
	f.mu.Unlock()
	if !joined {
		f.lead(ctx, to, work)
	}
	<-work.done
	return work
}

func (f *Forwarder) lead(ctx context.Context, to destination, work *forwarding) {
	defer close(work.done)
	f.turn <- struct{}{}
	defer func() { <-f.turn }()
	runtime.Gosched() // the same commit has woken the other workers
	f.mu.Lock()
	delete(f.waiting, to)
	f.mu.Unlock()
	work.err = f.db.Atomically(ctx, func(tx *database.Tx) error {
		if f.db.Dialect.OneWriter() { // elsewhere the statement is a transaction by itself
			if err := tx.Open(); err != nil {
				return err
			}
		}
		return f.move(ctx, tx, to, work)
	})
	work.cancelled = work.err != nil && ctx.Err() != nil
}

// move lowers each stamp by one, which keeps it unique as a new random one would. The
// checkpoints are listed in one text, so that the statement is the same for any number of them.
func (f *Forwarder) move(ctx context.Context, tx *database.Tx, to destination, work *forwarding) error {
	const atOnce = 128
	syntax := f.db.Syntax
	query := `WITH idle AS (SELECT stamp FROM gormproj_checkpoints WHERE ` +
		syntax.Find("$1", "'(' || stamp || ' ' || (SELECT p.revision FROM gormproj_controls p WHERE p.name = projection) || ')'") + ` > 0` + syntax.TryLock + `)
		UPDATE gormproj_checkpoints SET position = $2, stamp = stamp - 1 WHERE stamp IN (SELECT stamp FROM idle) AND ` + syntax.KeepsTip(3) + ` RETURNING stamp`
	for chunk := range slices.Chunk(work.wanted, atOnce) {
		var stamp int64
		err := dialect.Each(ctx, tx, query, append([]any{strings.Join(chunk, ""), to.position}, to.tip.Args()...), []any{&stamp}, func() error {
			work.moved[stamp] = true
			return nil
		})
		if err != nil {
			return fmt.Errorf("move the checkpoints: %w", err)
		}
	}
	return nil
}
