package engine

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// foldable returns the projection and the encoded key for an operation that folds one key.
func (r Reader) foldable(ctx context.Context, operation string, key any) (*projection.Projection, string, error) {
	p, encoded, err := r.withEnginesHandle(ctx, operation, key)
	if err != nil {
		return nil, "", err
	}
	return p, encoded, projectionError(p.Title, read.CheckFoldable(p.Plan))
}

// History calls onState with the model after each of the key's events, and the one before as Former.
func (r Reader) History(ctx context.Context, key any, onState func(fold.State) (bool, error)) error {
	p, err := r.Engine.Owner(r.Model)
	if err != nil {
		return err
	}
	visible, err := r.visibility(ctx, p)
	if err != nil {
		return projectionError(p.Title, err)
	}
	var previous any
	_, err = r.replay(ctx, "History", key, nil, func(s fold.State) (more bool, err error) {
		s.Value, err = visible.admitted(ctx, p.Env.DB.DB, s.Key, s.Value)
		if err != nil {
			return false, err
		}
		s.Former, previous = previous, s.Value
		if s.Deleted {
			previous = nil
		}
		if s.Value == nil || tenant.ScopeOf(ctx).Hides(s.Event.Tenant()) { // another tenant may change a shared model
			return true, nil
		}
		if err := AfterFind(ctx, r.Engine.DB(), s.Source, s.Value); err != nil {
			return false, err
		}
		return onState(s)
	})
	return err
}

// At returns a pointer to the model that the key's events up to t give.
func (r Reader) At(ctx context.Context, key any, t time.Time) (any, error) {
	k, err := r.replay(ctx, "At", key, func(e *eventlog.Event) bool { return !time.UnixMicro(e.Micros).After(t) }, nil)
	if err != nil {
		return nil, err
	}
	return r.folded(ctx, k)
}

// replay folds the key's history. wanted and onState are those of a read.Replay.
func (r Reader) replay(ctx context.Context, operation string, key any, wanted func(*eventlog.Event) bool, onState func(fold.State) (bool, error)) (*read.Key, error) {
	p, encoded, err := r.foldable(ctx, operation, key)
	if err := cmp.Or(err, notInListener(ctx, operation)); err != nil {
		return nil, err
	}
	if compacted := p.Plan.Chain.Compacted(); len(compacted) > 0 {
		return nil, projectionError(p.Title, fmt.Errorf("%w: the log keeps only the latest rows of %q, so %s needs gormproj.KeepHistory() there", errors.ErrUnsupported, compacted[0].Title, operation))
	}
	head, err := r.Engine.Drain(ctx)
	if err != nil {
		return nil, err
	}
	k := read.NewKey(ctx, p, p.Env.DB.DB, encoded)
	k.Wanted, k.OnState = wanted, onState
	return k, projectionError(p.Title, k.History(head))
}

// Latest returns a pointer to the key's model, with the events that delivery has yet to apply.
func (r Reader) Latest(ctx context.Context, key any) (any, error) {
	p, encoded, err := r.foldable(ctx, "Latest", key)
	if err := cmp.Or(err, notInListener(ctx, "Latest")); err != nil {
		return nil, err
	}
	if p.Tracks() { // nothing is ahead of the table itself
		return r.Get(ctx, key)
	}
	var k *read.Key
	latest := func(q gorm.ConnPool) error {
		k = read.NewKey(ctx, p, q, encoded)
		if err := recogniseForRead(ctx, q, p); err != nil {
			return err
		}
		return k.Latest()
	}
	if pool := p.Env.DB.DB; p.InMemory() {
		err = latest(pool)
	} else {
		err = p.Env.DB.Snapshot(ctx, pool, func(conn *sql.Conn) error { return latest(conn) })
	}
	if err != nil {
		return nil, projectionError(p.Title, err)
	}
	return r.folded(ctx, k)
}

// Lock is Latest within tx, which then holds the key. It returns a pointer to a new model if there is none.
func (r Reader) Lock(tx *gorm.DB, key any) (model any, exists bool, err error) {
	p, encoded, err := r.foldable(tx.Statement.Context, "Lock", key)
	if err := cmp.Or(err, tx.Error); err != nil {
		return nil, false, err
	}
	model, exists, err = r.lock(tx, p, encoded)
	return model, exists, projectionError(p.Title, err)
}

func (r Reader) lock(tx *gorm.DB, p *projection.Projection, key string) (model any, exists bool, err error) {
	if len(p.Tables) > 0 || p.Tracks() {
		return nil, false, errors.New("it follows your own tables, whose writers take no lock of the library's: lock their rows, with clause.Locking")
	}
	if !p.Plan.Lockable {
		return nil, false, errors.New("it cannot be locked: add gormproj.Lockable() to it")
	}
	if _, inTransaction := tx.Statement.ConnPool.(gorm.TxCommitter); !inTransaction {
		return nil, false, errors.New("a lock lasts until its transaction ends, but Lock was given none: call it inside gormproj.Transact")
	}
	ctx, q := tx.Statement.Context, p.Env.DB.Reusing(tx.Statement.ConnPool)
	visible, err := visibilityThrough(ctx, tx, p)
	if err != nil {
		return nil, false, err
	}
	k := read.NewKey(ctx, p, q, key)
	err = recogniseForRead(ctx, q, p)
	if err == nil {
		err = k.Lock(r.Engine.locker.Load())
	}
	if err == nil {
		model, err = visible.of(ctx, q, key, k.Value())
	}
	switch {
	case err != nil:
		return nil, false, err
	case model == nil:
		model, err = p.Plan.NewModel(key)
		return model, false, err
	case p.Plan.Shape.Hooks != nil:
		err = p.Plan.Shape.Hooks.Found(tx.Session(&gorm.Session{NewDB: true}), model)
	}
	return model, true, err
}

// folded returns the key's model as Get would.
func (r Reader) folded(ctx context.Context, k *read.Key) (any, error) {
	model, err := r.visiblePart(ctx, k.Projection(), k.Key(), k.Value())
	if err != nil {
		return nil, err
	}
	return r.result(ctx, k.Projection().Plan, k.Key(), model)
}

// visiblePart returns what a call without a handle of its own may see of the model, or nil.
func (r Reader) visiblePart(ctx context.Context, p *projection.Projection, key string, model any) (any, error) {
	visible, err := r.visibility(ctx, p)
	if err != nil {
		return nil, projectionError(p.Title, err)
	}
	model, err = visible.of(ctx, p.Env.DB.DB, key, model)
	return model, projectionError(p.Title, err)
}

// result runs AfterFind on a model, or fails if it is nil.
func (r Reader) result(ctx context.Context, of *plan.Plan, key string, model any) (any, error) {
	if model == nil {
		return nil, projectionError(of.Title, fmt.Errorf("key %q: %w", key, projection.ErrNotFound))
	}
	return model, projectionError(of.Title, AfterFind(ctx, r.Engine.DB(), of, model))
}

// AfterFind runs the model's hook, if it has one and is not nil.
func AfterFind(ctx context.Context, db *database.DB, of *plan.Plan, model any) error {
	if of.Shape.Hooks == nil || model == nil {
		return nil
	}
	return of.Shape.Hooks.Found(db.Gorm(ctx), model)
}
