package host

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Call implements fold.Host.
func (h *Host) Call(of *plan.Plan, m *fold.Message, step plan.Step, call *listener.Call) error {
	ctx := h.newContext(of, m, step.LiveOnly())
	defer ctx.leave()
	call.Context, ctx.folds = ctx, step.Model != nil
	if step.Gorm {
		call.Tx = ctx.Tx.Gorm(ctx, ctx)
	}
	if !step.MayQuery() || h.isolated || h.Queried {
		return fold.Invoke(step, call)
	}
	return h.results.once(m, step, call, func() (repeatable bool, err error) {
		err = fold.Invoke(step, call)
		return !h.Queried, err
	})
}

// Hook implements fold.Host. Only the live rows' hooks may write, or every copy of the model would repeat that.
func (h *Host) Hook(of *plan.Plan, m *fold.Message, hook func(*gorm.DB) error) error {
	ctx := h.newContext(of, m, false)
	defer ctx.leave()
	if of != h.projection.Plan || h.lane != state.Live {
		return hook(ctx.Tx.DB.DryRun(ctx))
	}
	return hook(ctx.Tx.Gorm(ctx, ctx))
}

// ListenerContext is the context of a listener or a hook while it runs.
type ListenerContext struct {
	context.Context
	Tx   *database.Tx
	Plan *plan.Plan

	host     *Host
	event    *eventlog.Event
	tenant   string // is empty where it is the event's
	liveOnly bool
	folds    bool // the listener takes the model
	left     atomic.Bool
}

func (h *Host) newContext(of *plan.Plan, m *fold.Message, liveOnly bool) *ListenerContext {
	c := &h.call
	if c.cancel == nil { // an event's listeners share one deadline
		c.began = time.Now()
		c.ctx, c.cancel = context.WithTimeout(c.ctx, h.projection.Env.ListenerTimeout)
	}
	ctx := &ListenerContext{Context: c.ctx, Tx: h.Tx, Plan: h.projection.Plan, host: h, event: m.Event, liveOnly: liveOnly}
	if h.tenanted && m.Origin != nil {
		ctx.tenant = m.Tenant(of)
	}
	return ctx
}

type listenerContextKey struct{}

// Value implements context.Context.
func (c *ListenerContext) Value(key any) any {
	switch key.(type) {
	case listenerContextKey:
		return c
	case event.ContextKey:
		return event.Carried{Cause: &event.Cause{Process: c.host.projection.Env.Process, ID: c.event.ID, Position: c.event.Position, Metadata: c.event.Metadata, Tenant: c.tenant}}
	case tenant.ScopeKey:
		return tenant.OfListener(cmp.Or(c.tenant, c.event.Tenant()))
	}
	return c.Context.Value(key)
}

func (c *ListenerContext) leave() { c.left.Store(true) }

var errSentSQL = errors.New("a listener that takes the model sends SQL, whose answers may have changed since the event")

// BeforeSQL must be called before the listener reads through Tx.
func (c *ListenerContext) BeforeSQL() error {
	if c.left.Load() {
		return errors.New("gormproj: a listener's transaction was used after the listener had returned")
	}
	if c.folds {
		c.host.projection.Code.SentSQL.Store(true)
	}
	if c.folds && c.host.Unasked {
		c.host.flushErr = &failure.Failure{Err: errSentSQL, Event: c.event, Final: true}
		return errSentSQL
	}
	return c.host.flush()
}

// MayWrite implements database.User.
func (c *ListenerContext) MayWrite() { c.host.lentTx.Store(true) }

// ListenerOf returns the running listener that ctx comes from, or nil.
func ListenerOf(ctx context.Context) *ListenerContext {
	if c, ok := ctx.Value(listenerContextKey{}).(*ListenerContext); ok && !c.left.Load() {
		return c
	}
	return nil
}

// InListener reports whether a listener is the caller and, if so, whether rebuilds skip it.
func InListener(ctx context.Context) (inListener, liveOnly bool) {
	if c := ListenerOf(ctx); c != nil {
		return true, c.liveOnly
	}
	return fold.OnStack()
}
