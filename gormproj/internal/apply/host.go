package apply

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
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// host implements fold.Host for one stage.
type host struct {
	pipeline *Pipeline
	plan     *plan.Plan
	// hooksWrite is set only for the live rows, or a hook's writes would be repeated by every copy of the model.
	hooksWrite bool
}

func (h host) Call(m *fold.Message, step plan.Step, call *listener.Call) error {
	p := h.pipeline
	ctx := h.newContext(m, step.LiveOnly())
	defer ctx.leave()
	call.Context = ctx
	if step.Gorm {
		call.Tx = ctx.Tx.Gorm(ctx, ctx)
	}
	if !step.MayQuery() || p.Isolated || p.queried {
		return fold.Invoke(step, call)
	}
	return p.results.once(m, step, call, func() (repeatable bool, err error) {
		err = fold.Invoke(step, call)
		return !p.queried, err
	})
}

func (h host) Hook(m *fold.Message, hook func(*gorm.DB) error) error {
	ctx := h.newContext(m, false)
	defer ctx.leave()
	if !h.hooksWrite {
		return hook(ctx.Tx.DB.DryRun(ctx))
	}
	return hook(ctx.Tx.Gorm(ctx, ctx))
}

// ListenerContext is the context of a listener or a hook while it runs.
type ListenerContext struct {
	context.Context
	Tx   *database.Tx
	Plan *plan.Plan

	pipeline *Pipeline
	event    *eventlog.Event
	tenant   string // is empty where it is the event's
	liveOnly bool
	left     atomic.Bool
}

func (h host) newContext(m *fold.Message, liveOnly bool) *ListenerContext {
	p := h.pipeline
	c := &p.call
	if c.cancel == nil { // an event's listeners share one deadline
		c.began = time.Now()
		c.ctx, c.cancel = context.WithTimeout(c.ctx, p.projection.Env.ListenerTimeout)
	}
	ctx := &ListenerContext{Context: c.ctx, Tx: p.session.Tx, Plan: p.own.Plan, pipeline: p, event: m.Event, liveOnly: liveOnly}
	if p.tenanted && m.Origin != nil {
		ctx.tenant = m.Tenant(h.plan)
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
		return event.Carried{Cause: &event.Cause{ID: c.event.ID, Metadata: c.event.Metadata, Tenant: c.tenant}}
	case tenant.ScopeKey:
		return tenant.OfListener(cmp.Or(c.tenant, c.event.Tenant()))
	}
	return c.Context.Value(key)
}

func (c *ListenerContext) leave() { c.left.Store(true) }

// BeforeSQL must be called before the listener reads through Tx.
func (c *ListenerContext) BeforeSQL() error {
	if c.left.Load() {
		return errors.New("gormproj: a listener's transaction was used after the listener had returned")
	}
	return c.pipeline.flush()
}

// MayWrite implements database.User.
func (c *ListenerContext) MayWrite() { c.pipeline.lentTx.Store(true) }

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
