package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/store"
)

// startOver follows the mirror's own rebuild. It calls OnReset, and has every row sent again.
func (r *round) startOver(resend int64) error {
	p := r.p
	addAll := func(tx *database.Tx) error { return p.Unsent().AddAll(r.ctx, tx, r.copies()) }
	if reset := p.Plan.Mirror.Reset; reset != nil { // outside a transaction, which would hold SQLite's write lock meanwhile
		if err := r.call(r.lease, func(ctx context.Context) error { return reset(ctx, p.Env.DB.Gorm(ctx)) }); err != nil {
			return errors.Join(fmt.Errorf("OnReset: %w", err), r.conclude(nil, addAll))
		}
	}
	err := r.conclude(addAll, addAll)
	if err == nil {
		err = r.dropFormerKeys()
	}
	if err != nil {
		return err
	}
	return r.conclude(func(tx *database.Tx) error {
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
		if snapshot, err := p.View.Read(r.ctx); err != nil || !r.mayWrite(snapshot) { // they may be newer code's keys
			return cmp.Or(err, errMustWait)
		}
		err = p.Env.DB.Atomically(r.ctx, func(tx *database.Tx) error {
			_, err := p.Unsent().Remove(r.ctx, tx, former)
			return err
		})
		if err != nil {
			return err
		}
		p.Logger.Warn("former rows not deleted outside, as their keys no longer fit the model", "rows", len(former))
	}
}
