package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// A batch grows from firstBatch keys to mostKeys, as long as its models stay within batchBytes.
const (
	firstBatch = 125
	mostKeys   = 500
	batchBytes = 4 << 20
)

// round is one pass over the unsent keys, in their order and under one lease.
type round struct {
	*sender
	lease *lease
	// served is the last repair that the copies had when it began. complete is set once it has sent all that was unsent then.
	served   int64
	complete bool
	// sent counts the keys that it has sent, and settled those of them that are no longer unsent.
	sent, settled int64
}

// run stops at a batch that fails, and leaves the next round a place to carry on from.
func (r *round) run() error {
	p, after := r.p, r.resumeAfter
	r.resumeAfter = nil
	r.monitor.Busy()
	snapshot, err := p.View.Read(r.ctx)
	if err != nil || !r.mayWrite(snapshot) {
		return err
	}
	r.served = appliedRepairs(snapshot)
	if r.lease.progress.Resent < snapshot.Resend {
		if err := r.startOver(snapshot.Resend); err != nil {
			return err
		}
		after = nil
	}
	for fromStart := after == nil; r.stopping.Err() == nil; {
		batch, more, err := r.nextBatch(after)
		if err != nil {
			return err
		}
		// This follows the lease, so that either Pause sees that, or this sees the pause. It
		// follows the batch, so that a later cutover to other code gives its keys new stamps.
		now, err := p.View.Read(r.ctx)
		if err != nil || !r.mayWrite(now) || now.Resend != snapshot.Resend {
			return err
		}
		if err := r.send(batch); err != nil {
			r.narrow(batch, after)
			return err
		}
		if !more {
			r.complete = fromStart
			return nil
		}
		after = &batch[len(batch)-1].Key
	}
	return nil
}

// nextBatch gives a key that was refused a batch of its own, so that it holds up no other.
func (r *round) nextBatch(after *string) (batch []store.UnsentKey, more bool, err error) {
	batch, err = r.p.Unsent().Page(r.ctx, r.p.Env.DB, after, r.size)
	if i := slices.IndexFunc(batch, func(unsent store.UnsentKey) bool { return r.refused[unsent.Key] }); i >= 0 {
		return batch[:max(1, i)], true, err
	}
	return batch, len(batch) == r.size, err
}

// narrow has a batch that failed tried again in halves. A single key is left to the round after the next.
func (r *round) narrow(failed []store.UnsentKey, after *string) {
	if len(failed) > 1 {
		r.size, r.resumeAfter, r.hurries = len(failed)/2, after, true
		return
	}
	r.resumeAfter, r.hurries, r.accepted = &failed[0].Key, r.accepted || r.refused[failed[0].Key], false
	if len(r.refused) < mostKeys {
		r.refused[failed[0].Key] = true
	}
}

// record notes how the round has ended.
func (r *round) record(pr *progress, failed bool) {
	switch {
	case r.complete:
		pr.Rounds, pr.Served, pr.Failures, pr.FailingSince = pr.Rounds+1, max(pr.Served, r.served), 0, 0
	case failed:
		pr.Failures, pr.FailingSince = pr.Failures+1, cmp.Or(pr.FailingSince, pr.now)
	}
}

func (r *round) send(batch []store.UnsentKey) error {
	if len(batch) == 0 {
		return nil
	}
	p, keys := r.p, make([]string, len(batch))
	for i, unsent := range batch {
		keys[i] = unsent.Key
	}
	var put, deleted []any
	err := fold.Protect(func() (err error) { // which calls the app's decoders and hooks
		put, deleted, err = r.read(keys)
		return err
	})
	if err != nil {
		return err
	}
	bytes := 1
	for _, model := range put {
		bytes += deep.Size(model)
	}
	// If another process has sent the keys meanwhile, this older write may have landed last.
	again := func(tx *database.Tx) error { return p.Unsent().Add(r.ctx, tx, keys) }
	if err := r.call(r.lease, func(ctx context.Context) error { return p.Plan.Mirror.Write(ctx, put, deleted) }); err != nil {
		return errors.Join(fmt.Errorf("the write of the Mirror at %s: %w", p.Plan.Site, err), r.conclude(nil, again))
	}
	r.size = max(1, min(2*r.size, mostKeys, batchBytes/(1+bytes/len(batch))))
	delete(r.refused, keys[0])
	r.sent, r.accepted = r.sent+int64(len(batch)), true
	r.delays.Reset()
	return r.conclude(func(tx *database.Tx) error {
		removed, err := p.Unsent().Remove(r.ctx, tx, batch)
		r.settled += removed
		return err
	}, again)
}

// conclude follows a call of the app's code. It commits kept, which may be nil, if no other process has had the lease since, and otherwise lost.
func (r *round) conclude(kept, lost func(*database.Tx) error) error {
	db, isLost := r.p.Env.DB, false
	err := db.Retry(r.stopping, func() error {
		return db.Atomically(r.ctx, func(tx *database.Tx) error {
			err := r.lease.update(r.ctx, tx, func(*progress) {})
			if isLost = errors.Is(err, errLeaseLost); isLost {
				return lost(tx)
			}
			if err != nil || kept == nil {
				return err
			}
			return kept(tx)
		})
	})
	if isLost && err == nil {
		return errLeaseLost
	}
	return err
}

func (r *round) copies() *store.Copies {
	return r.p.Stores(state.Live).Models[r.p.Plan.Mirrored].(*store.Copies)
}

// read returns the keys' models as a repository would, and a model with only its key for each that has none.
func (r *round) read(keys []string) (put, deleted []any, err error) {
	db, of := r.p.Env.DB, r.p.Plan.Mirrored.Shape
	if err := store.Bind(r.ctx, db, db.Dialect, of); err != nil {
		return nil, nil, err
	}
	if of.Key == nil { // its one row is the same outside, whatever the projection was called before
		keys = []string{r.p.Plan.Mirrored.Title}
	}
	rows, err := r.copies().Load(r.ctx, db, keys)
	models := make(map[string]any, len(rows))
	for _, row := range rows {
		models[row.Key] = of.Undeleted(row.Model)
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		model := models[keys[i]]
		if model == nil {
			model, err = r.onlyKey(keys[i])
			deleted = append(deleted, model)
			continue
		}
		if of.Hooks != nil {
			err = of.Hooks.Found(db.Gorm(r.ctx), model)
		}
		put = append(put, model)
	}
	return put, deleted, err
}

// onlyKey fails for the key of a row from before a deploy that has changed the key's type.
func (r *round) onlyKey(key string) (any, error) {
	of := r.p.Plan.Mirrored
	model := of.Shape.New()
	if of.Shape.Key != nil && (of.Shape.Key.Set(reflect.ValueOf(model).Elem(), key) != nil || of.CheckKey(model, key) != nil) {
		return nil, fmt.Errorf("it cannot delete the former row %q, as that is no key of %s: Rebuild the mirror, with an OnReset that empties what it writes to", key, of.Model)
	}
	return model, nil
}
