package read

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// host implements chain.Host. It gives listeners the caller's context, as their event's tenant, and hooks a handle that sends nothing.
type host struct{ replay *Replay }

func (h host) Call(of *plan.Plan, m *fold.Message, step plan.Step, call *listener.Call) error {
	call.Context = context.WithValue(tenant.With(h.replay.ctx, tenant.OfListener(m.Tenant(of))), foldingKey{}, h.replay)
	return fold.Invoke(step, call)
}

func (h host) Hook(_ *plan.Plan, _ *fold.Message, hook func(*gorm.DB) error) error {
	return hook(h.replay.projection.Env.DB.DryRun(h.replay.ctx))
}

func (host) Begin(*plan.Plan, *fold.Message) {}

var errHidden = &failure.Failure{Err: errors.New(tenant.HiddenCause)}

func (h host) End(err error) error {
	failed, ok := errors.AsType[*fold.Error](err)
	switch {
	case !ok:
		return err
	case tenant.ScopeOf(h.replay.ctx).Hides(failed.Work.Message.Tenant(failed.Work.Plan)):
		return errHidden
	case errors.Is(err, projection.ErrNotFound): // unwrapped, or the caller would take it for a missing model
		return failure.BlameAny(errors.New(err.Error()))
	}
	return failure.BlameAny(err)
}

type foldingKey struct{}

// Folding returns the Replay whose listener has been given ctx, or nil.
func Folding(ctx context.Context) *Replay {
	r, _ := ctx.Value(foldingKey{}).(*Replay)
	return r
}

// Pool returns where a listener must read from db, as the caller may hold its last connection. It is nil for another database.
func (r *Replay) Pool(db *database.DB) dialect.Querier {
	if r == nil || r.projection.Env.DB.DB != db.DB {
		return nil
	}
	return r.q
}
