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
}

// run stops at a batch that fails. The next round starts after that, and with smaller batches, so one row that is always refused holds up no other.
func (r *round) run() error {
	p, after := r.p, r.failedAt
	fromStart := after == nil
	r.failedAt = nil
	r.monitor.Busy()
	for first := true; ; first = false {
		// This follows the lease, so that either Pause sees that, or this sees the pause.
		snapshot, err := p.View.Read(r.ctx)
		if err != nil || !r.mayWrite(snapshot) || r.stopping.Err() != nil {
			return err
		}
		if first {
			r.served = appliedRepairs(snapshot)
		}
		if r.lease.progress.Resent < snapshot.Resend {
			if err := r.startOver(snapshot.Resend); err != nil {
				return err
			}
			after, fromStart = nil, true
		}
		size := r.size
		batch, err := p.Unsent().Page(r.ctx, p.Env.DB, after, size)
		if err != nil {
			return err
		}
		if len(batch) > 0 {
			after = &batch[len(batch)-1].Key
			if err := r.send(batch); err != nil {
				r.size, r.failedAt = max(1, len(batch)/2), after
				return err
			}
		}
		if len(batch) < size {
			r.complete = fromStart
			return nil
		}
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
	r.size = max(1, min(2*r.size, mostKeys, batchBytes/(1+bytes/len(batch))))
	writeErr := r.call(r.lease, func(ctx context.Context) error { return p.Plan.Mirror.Write(ctx, put, deleted) })
	if writeErr != nil {
		writeErr, batch = fmt.Errorf("the write of the Mirror at %s: %w", p.Plan.Site, writeErr), nil
	}
	// If another process has sent the keys meanwhile, this older write may have landed last.
	again := func(tx *database.Tx) error { return p.Unsent().Add(r.ctx, tx, keys) }
	err = r.conclude(func(tx *database.Tx) error { return p.Unsent().Remove(r.ctx, tx, batch) }, again)
	return cmp.Or(writeErr, err)
}

// conclude follows a call of the app's code. It commits kept if no other process has had the lease since, and otherwise lost.
func (r *round) conclude(kept, lost func(*database.Tx) error) error {
	db, isLost := r.p.Env.DB, false
	err := db.Retry(r.stopping, func() error {
		return db.Atomically(r.ctx, func(tx *database.Tx) error {
			err := r.lease.update(r.ctx, tx, func(*progress) {})
			if isLost = errors.Is(err, errLeaseLost); isLost {
				return lost(tx)
			}
			if err != nil {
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

// startOver follows the mirror's own rebuild. It calls OnReset, and has every row sent again.
func (r *round) startOver(resend int64) error {
	p := r.p
	if reset := p.Plan.Mirror.Reset; reset != nil {
		err := p.Env.DB.Atomically(r.ctx, func(tx *database.Tx) error {
			return r.call(r.lease, func(ctx context.Context) error { return reset(ctx, tx.Gorm(ctx, nil)) })
		})
		if err != nil {
			return fmt.Errorf("OnReset: %w", err)
		}
	}
	if err := r.dropFormerKeys(); err != nil {
		return err
	}
	addAll := func(tx *database.Tx) error { return p.Unsent().AddAll(r.ctx, tx, r.copies()) }
	r.lease.progress.Resent = resend
	return r.conclude(func(tx *database.Tx) error {
		if err := addAll(tx); err != nil {
			return err
		}
		return r.lease.update(r.ctx, tx, func(pr *progress) { pr.Resent = resend })
	}, addAll)
}

// dropFormerKeys gives up those that onlyKey refuses.
func (r *round) dropFormerKeys() error {
	p := r.p
	for after := (*string)(nil); ; {
		page, err := p.Unsent().Page(r.ctx, p.Env.DB, after, 16*mostKeys)
		if len(page) == 0 || err != nil {
			return err
		}
		after = new(page[len(page)-1].Key)
		former := slices.DeleteFunc(page, func(unsent store.UnsentKey) bool {
			_, err := r.onlyKey(unsent.Key)
			return err == nil
		})
		if len(former) == 0 {
			continue
		}
		if err := p.Env.DB.Atomically(r.ctx, func(tx *database.Tx) error { return p.Unsent().Remove(r.ctx, tx, former) }); err != nil {
			return err
		}
		p.Logger.Warn("former rows not deleted outside, as their keys no longer fit the model", "rows", len(former))
	}
}
