// Package host runs the app's code within a transaction. It gives listeners and hooks their context,
// deadline and database handle, traces them, and turns what they do wrong into a Failure.
package host

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Session is the transaction in which a Host works.
type Session struct {
	// Ctx is for the database, and ListenerCtx for the app's code.
	Ctx, ListenerCtx context.Context
	Tx               *database.Tx
}

// Host implements chain.Host for one lane. It is not safe for concurrent use.
type Host struct {
	Session
	// Flush writes what the earlier events have done to the projection's own models.
	Flush func() error
	// Folded is told of each message that the projection itself has folded.
	Folded func(*fold.Message)
	// Calls counts the messages since Use.
	Calls int
	// Queried is set if the app's code has used the transaction since Saved.
	Queried bool
	// Unasked is set in a rebuild that has started by itself, where a listener that takes the model must send no SQL.
	Unasked bool

	projection *projection.Projection
	lane       state.Lane
	monitor    *failure.Monitor
	// mayQuery is set if the app's code may send SQL in the middle of a batch.
	mayQuery, tenanted bool

	isolated bool
	tracer   projection.Tracer
	call     call
	// lentTx is set if the app's code may have written.
	lentTx   atomic.Bool
	flushErr error
	results  results
	// latest is the projection's own latest work, if it may yet be blamed for a refused transaction.
	latest *fold.Work
}

// call is one message's stay in the app's code.
type call struct {
	stage   *plan.Plan
	message *fold.Message
	// ctx gets its deadline only when a listener asks for it, as a timer costs more than most listeners do.
	ctx     context.Context
	began   time.Time
	cancel  context.CancelFunc
	endSpan func(error)
}

// New returns a Host that shows its progress to the monitor.
func New(p *projection.Projection, lane state.Lane, monitor *failure.Monitor) *Host {
	return &Host{projection: p, lane: lane, monitor: monitor, mayQuery: p.Plan.Chain.MayQuery(), tenanted: len(p.Plan.Chain.Tenanted()) > 0}
}

// Use readies the Host for a batch. isolated is set if that is one event, in a run of its own.
func (h *Host) Use(s Session, isolated bool) {
	h.Session, h.isolated, h.tracer, h.Calls, h.call = s, isolated, h.projection.Env.Tracer(), 0, call{}
}

// Begin implements chain.Host.
func (h *Host) Begin(stage *plan.Plan, m *fold.Message) {
	h.monitor.Step()
	h.Calls++
	h.call = call{stage: stage, message: m, ctx: h.ListenerCtx}
	if h.tracer != nil && m != nil && stage == h.projection.Plan && traced(m) {
		h.call.ctx, h.call.endSpan = h.tracer.Begin(h.call.ctx, stage.Title, m.Event)
	}
}

// End implements chain.Host. A call that took too long fails too.
func (h *Host) End(err error) error {
	c := &h.call
	if c.cancel != nil {
		c.cancel()
		err = h.checkOverrun(err)
	}
	switch {
	case h.flushErr != nil: // whatever the listener made of it
		err = h.flushErr
	case err != nil:
		err = h.blameCall(err)
	case c.message != nil && c.stage == h.projection.Plan:
		h.Folded(c.message)
		if (h.isolated || h.Queried) && c.message.HasWork() {
			h.latest = &fold.Work{Plan: c.stage, Message: *c.message}
		}
	}
	if c.endSpan != nil {
		c.endSpan(err)
	}
	c.message, c.cancel, c.endSpan = nil, nil, nil
	return err
}

// blameCall marks the failure of a listener that may be slow or costly as Certain, so that it is not run again only to confirm that.
func (h *Host) blameCall(err error) error {
	failed, ok := errors.AsType[*fold.Error](err)
	if !ok {
		return err
	}
	err = h.Blame(failed.Work, failed.Err)
	if blamed, ok := errors.AsType[*failure.Failure](err); ok && h.mayQuery && h.call.message != nil {
		blamed.Certain = true
	}
	return err
}

// checkOverrun fails a message whose listeners took so long that the database has ended the transaction.
func (h *Host) checkOverrun(err error) error {
	took := time.Since(h.call.began)
	if h.call.message == nil || took <= h.projection.Env.TakeoverAfter {
		return err
	}
	failed, ok := errors.AsType[*fold.Error](err)
	if !ok {
		failed = &fold.Error{Work: fold.Work{Plan: h.call.stage, Message: *h.call.message}}
	}
	return &fold.Error{Work: failed.Work, Err: failure.Overrun(took, failed.Err)}
}

// LastCall returns when the last message's listeners began, if one of them has taken a context.
func (h *Host) LastCall() time.Time { return h.call.began }

// Blame makes a Failure of some work. If that has no span, as it failed before its listeners or after them, it gets one.
func (h *Host) Blame(work fold.Work, cause error) error {
	err := failure.Blame(h.projection.Plan, work, cause)
	if errors.As(err, new(*failure.Failure)) && h.call.endSpan == nil && h.tracer != nil && traced(&work.Message) {
		_, endSpan := h.tracer.Begin(context.Background(), h.projection.Title, work.Message.Event)
		endSpan(err)
	}
	return err
}

// Latest returns the position of the work that BlameLatest would blame, or 0.
func (h *Host) Latest() int64 {
	if h.latest == nil {
		return 0
	}
	return h.latest.Message.Event.Position
}

// BlameLatest makes a Failure of an error that came to light after the listeners had run.
func (h *Host) BlameLatest(err error) error {
	if h.latest == nil {
		return err
	}
	return h.Blame(*h.latest, err)
}

func traced(m *fold.Message) bool {
	return m.Mode == listener.Live && m.HasWork() && m.Route.Role != plan.Refill
}

// MayHaveWritten reports whether the app's code may have changed rows since Saved.
func (h *Host) MayHaveWritten() bool { return h.lentTx.Load() }

// Saved notes that the run's models have been written.
func (h *Host) Saved() {
	h.Queried = false
	h.lentTx.Store(false)
}

// Reset forgets the run in progress.
func (h *Host) Reset() { h.latest, h.Queried, h.flushErr = nil, false, nil }
