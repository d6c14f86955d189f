package deadletter

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/keys"
)

// errTooEarly means that the copy of an upstream's letter cannot be applied yet.
var errTooEarly = errors.New("it is a dead letter of the upstream too, or the projection has yet to reach the place where that was retried: retry or discard it there, and let this one catch up")

// Retry applies a skipped letter, or all the letters parked under its key, in order and each in a transaction of its own.
func Retry(ctx context.Context, p *projection.Projection, l state.Letter) error {
	return newRetry(p, l, false).run(ctx)
}

// RetryCopy is Retry for the projection's copy of an upstream's letter, after the
// upstream has retried or discarded it. It stops quietly at one that the upstream still holds.
func RetryCopy(ctx context.Context, p *projection.Projection, l state.Letter) error {
	err := newRetry(p, l, true).run(ctx)
	if errors.Is(err, errTooEarly) {
		return nil
	}
	return err
}

type retry struct {
	projection *projection.Projection
	pipeline   *apply.Pipeline
	monitor    failure.Monitor
	keys       []string
	next       state.Filter // selects the next letter to apply
	isCopy     bool
	// holdsOff, if set, may end the retry before a letter. It is asked under the lock.
	holdsOff func(*projection.Change, state.Letter) bool
}

func newRetry(p *projection.Projection, l state.Letter, isCopy bool) *retry {
	r := &retry{projection: p, keys: l.Keys, isCopy: isCopy}
	r.pipeline = apply.NewPipeline(p, state.Live, &r.monitor)
	r.next = state.Filter{ID: l.ID(), Pending: true, Limit: 1}
	if l.Verdict == state.Parked {
		r.next = state.Filter{Key: &l.StageKey, Verdict: state.Parked, Limit: 1}
	}
	return r
}

func (r *retry) run(ctx context.Context) error {
	for {
		tried, err := r.applyNext(ctx)
		if tried == nil {
			return err
		}
		if ctx.Err() == nil && (errors.As(err, new(*failure.Failure)) || r.projection.Env.DB.Refused(err)) {
			return errors.Join(err, r.noteFailure(ctx, *tried, err))
		}
		if err != nil {
			return err
		}
	}
}

// applyNext returns the letter that it tried, or nil if none is left.
func (r *retry) applyNext(ctx context.Context) (tried *state.Letter, err error) {
	applied, began := 0, time.Now()
	err = r.projection.Control.OnKeys(ctx, r.keys, func(c *projection.Change) error {
		defer r.pipeline.Reset()
		tried, applied = nil, 0
		letters, err := c.Letters(r.next)
		switch {
		case err != nil:
			return err
		case len(letters) == 0 && r.isCopy: // a replay may still have followed the upstream's verdict
			return c.RestartReplays()
		case len(letters) == 0 || r.holdsOff != nil && r.holdsOff(c, letters[0]):
			return projection.ErrUnchanged
		}
		tried = &letters[0]
		// Other processes wait for the checkpoint meanwhile, and must learn whether that is a stall.
		untrack := r.projection.Reporter.Track(&r.monitor)
		defer untrack()
		r.monitor.At(tried.Position - 1)
		r.monitor.Busy()
		c.Tx.OnStatement = r.monitor.Step
		if err := r.redo(c, *tried); err != nil {
			return err
		}
		applied = r.pipeline.TakeApplied()
		return c.RestartReplays()
	})
	if err == nil {
		r.projection.CountApplied(state.Live, applied, began)
	}
	return tried, err
}

func (r *retry) redo(c *projection.Change, l state.Letter) error {
	p := r.projection
	if !p.Runs(c.Snapshot, state.Live) {
		return errors.New("another version has the live rows: retry from a process at that version")
	}
	e, err := eventlog.At(c.Ctx, c.Tx, l.Position)
	if err != nil {
		return err
	}
	if e == nil {
		return cmp.Or(eventlog.CheckGaps(c.Ctx, c.Tx, l.Position-1, l.Position), errors.New("its event has been pruned, or given up as lost: discard it"))
	}
	e.Decode(p.Env.Registry)
	reached := c.Applied(state.Live).End()
	if l.Keys != nil {
		reached = c.Applied(state.Live).At(keys.Hash(l.Key))
	}
	if err := r.loadVerdicts(c, l, reached); err != nil {
		return err
	}
	switch r.pipeline.Verdicts.On(l) {
	case state.Discarded:
		return markDiscarded(c, l)
	case state.Parked, state.Skipped:
		return errTooEarly
	}
	if err := removeLetter(c, l, reached); err != nil {
		return err
	}
	session := apply.Session{Ctx: c.Ctx, ListenerCtx: c.Ctx, Tx: c.Tx}
	if err := r.pipeline.Redo(session, l, e); err != nil {
		return err
	}
	c.Announce("dead letter retried", "letter", l.ID(), "position", l.Position)
	return r.pipeline.Save(session)
}

// loadVerdicts readies the pipeline for a letter whose key has been delivered up to the position reached.
func (r *retry) loadVerdicts(c *projection.Change, l state.Letter, reached int64) error {
	r.pipeline.SetScope(apply.Scope{Control: &c.Control, LaneState: &state.LaneState{}, Parts: 1, Ceiling: c.Applied(state.Live)})
	r.pipeline.Verdicts.Forget()
	if l.Verdict != state.Parked || len(r.projection.Upstreams) > 0 { // or else the work reaches only the key that it frees
		if err := r.pipeline.LoadParked(c.Ctx, c.Tx); err != nil {
			return err
		}
	}
	if _, err := r.pipeline.LoadDeadLetters(c.Ctx, c.Tx, false, l.Position-1, l.Position, math.MaxInt32); err != nil {
		return err
	}
	notYetDue, err := LateRetries(c.Ctx, c.Tx, r.projection, reached+1)
	for _, record := range notYetDue {
		r.pipeline.Verdicts.Accept(record.AsSkipped())
	}
	return err
}

// removeLetter deletes a letter that is being applied. If it was skipped, its work comes
// out of order, so downstream projections are told at which position that happened.
func removeLetter(c *projection.Change, l state.Letter, reached int64) error {
	p := c.Projection
	if err := c.RemoveLetters(state.Live, state.Filter{ID: l.ID()}); err != nil {
		return err
	}
	if l.Verdict != state.Skipped || l.Stage != p.Name || !p.Plan.Publish {
		return nil
	}
	record := state.Letter{Position: reached, StageKey: l.StageKey, Work: l.Work, Verdict: state.Skipped, Failed: l.Failed}
	record.Skipped = l.Position
	return p.Records.Record(c.Ctx, c.Tx, state.Retried, record)
}

// noteFailure reports a retry that failed, and updates its letter.
func (r *retry) noteFailure(ctx context.Context, l state.Letter, cause error) error {
	l.Attempts, l.Failed, l.Error, l.Stack = l.Attempts+1, time.Now().UTC(), cause.Error(), ""
	failed, isFailure := errors.AsType[*failure.Failure](cause)
	if !isFailure {
		failed = &failure.Failure{Err: cause}
	}
	if failed.Event != nil {
		l.Error, l.Stack = failed.Letter.Error, failed.Letter.Stack
	}
	if failed.Letter.Tenant != "" && l.Tenant != "" && failed.Letter.Tenant != l.Tenant {
		l.Error, l.Stack = tenant.OthersFailure, ""
	}
	r.projection.Reporter.FailedAgain(ctx, l, failed)
	return r.projection.Control.OnKeys(ctx, r.keys, func(c *projection.Change) error {
		pending, err := c.Letters(state.Filter{ID: l.ID(), Pending: true})
		if len(pending) == 0 {
			return err
		}
		return c.RecordLetters(l)
	})
}
