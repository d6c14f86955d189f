package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/keys"
)

// errHeld means that a letter cannot be applied yet.
var errHeld = errors.New("it is a dead letter of the upstream too, or the projection has yet to reach the place where that was retried: retry or discard it there, and let this one catch up")

// Retry applies a skipped letter, or all the letters parked under its key, in order and each in a transaction of its own.
// onApplied, unless nil, is called after each.
func Retry(ctx context.Context, p *projection.Projection, l state.Letter, onApplied func()) error {
	r := Of(p, state.Live).newRetry(l, &authority{})
	r.onApplied = onApplied
	return r.run(ctx)
}

// Discard gives up a letter's work for good.
func Discard(ctx context.Context, p *projection.Projection, l state.Letter) error {
	switch {
	case l.Stage != p.Name:
		return fmt.Errorf("%w: it is a copy of a dead letter of %q, and the two must agree: discard it there, or retry it here", errors.ErrUnsupported, p.Env.Titles.Of(l.Stage))
	case l.Role != "":
		return fmt.Errorf("%w: it is the work of a From, a Join, a Collect or a Group, whose model would stay wrong for good: correct the code or the upstream's model, and retry it", errors.ErrUnsupported)
	}
	r := Of(p, state.Live).newRetry(l, &authority{})
	r.next, r.discards = state.Filter{ID: l.ID(), Pending: true}, true
	return r.run(ctx)
}

// retry resolves one skipped letter of a lane, or those that are parked under one key.
type retry struct {
	Lane
	pipeline  *apply.Pipeline
	monitor   failure.Monitor
	authority *authority
	modelKeys []string
	next      state.Filter // selects the letters that are left
	discards  bool
	// holdsOff, if set, may end the retry before a letter. It is asked under the lock.
	holdsOff  func(*projection.Change, state.Letter) bool
	onApplied func()

	// isolator applies the projection's policy where it fails on the state that an upstream's letter makes.
	isolator failure.Isolator
	// recomputed is set once a letter has been a fill's or a tally's.
	recomputed bool
	// replayErr is why the key could not be replayed afterwards.
	replayErr error
}

func (l Lane) newRetry(letter state.Letter, a *authority) *retry {
	env := l.p.Env
	r := &retry{Lane: l, modelKeys: letter.Keys, authority: a, isolator: failure.Isolator{Attempts: env.Attempts, Backoff: env.Backoff}}
	r.next = state.Filter{ID: letter.ID(), Pending: true}
	if letter.Verdict == state.Parked {
		r.next = deadletter.FirstParked(letter.StageKey)
	}
	return r
}

func (r *retry) run(ctx context.Context) error {
	for {
		tried, err := r.resolveNext(ctx)
		if replay, failed := errors.AsType[replayError](err); failed {
			r.replayErr = replay
			continue
		}
		switch {
		case tried == nil:
			return err
		case ctx.Err() == nil && (errors.As(err, new(*failure.Failure)) || r.p.Env.DB.Refused(err)):
			if again := r.applyPolicy(ctx, *tried, err); !again {
				return errors.Join(err, r.noteFailure(ctx, *tried, err))
			}
		case err != nil:
			return err
		default:
			r.isolator.Reset()
			if r.onApplied != nil {
				r.onApplied()
			}
		}
	}
}

// applyPolicy reports whether to try again, perhaps with the projection's own part of the work set aside.
func (r *retry) applyPolicy(ctx context.Context, tried state.Letter, err error) (again bool) {
	failed, ok := errors.AsType[*failure.Failure](err)
	if !ok || tried.Stage == r.p.Name || failed.Letter.Stage != r.p.Name || failed.Letter.Verdict == "" {
		return false
	}
	decision := r.isolator.Decide(failed, failure.Span{Last: tried.Position, Count: 1})
	r.p.Reporter.Decided(&r.monitor, r.name, failed, decision)
	if decision.Action == failure.Halt {
		return false
	}
	return database.Pause(ctx, decision.Delay) == nil
}

// resolveNext returns the letter that it tried, or nil if none is left.
func (r *retry) resolveNext(ctx context.Context) (tried *state.Letter, err error) {
	applied, began := 0, time.Now()
	err = r.change(ctx, r.modelKeys, func(c *projection.Change) error {
		tried, applied = nil, 0
		letters, err := c.Letters(r.name, r.next)
		switch {
		case err != nil:
			return err
		case len(letters) == 0 || r.holdsOff != nil && r.holdsOff(c, letters[0]):
			return projection.ErrUnchanged
		case !r.p.Runs(c.Snapshot, r.name):
			return r.p.OtherCode("retry")
		}
		tried = &letters[0]
		if r.pipeline == nil {
			r.pipeline = apply.NewPipeline(r.p, r.name, &r.monitor)
		}
		defer r.pipeline.Reset()
		// Other processes wait for the checkpoint meanwhile, and must learn whether that is a stall.
		untrack := r.p.Reporter.Track(&r.monitor)
		defer untrack()
		r.monitor.At(tried.Position - 1)
		r.monitor.Busy()
		if r.within == nil {
			c.Tx.OnStatement = r.monitor.Step
		}
		err = r.resolve(c, *tried)
		applied = r.pipeline.TakeApplied()
		return err
	})
	if err == nil {
		r.p.CountApplied(r.name, applied, began)
	}
	return tried, err
}

// resolve applies or discards a letter, and repairs what that leaves wrong further down the chain.
func (r *retry) resolve(c *projection.Change, l state.Letter) error {
	reached := c.Applied(r.name).End()
	if l.Keys != nil {
		reached = c.Applied(r.name).At(keys.Hash(l.Key))
	}
	w := r.beginWith(c, r.pipeline)
	ruling, err := r.authority.on(c, r.Lane, l, &w.Verdicts)
	switch {
	case err != nil:
		return err
	case ruling.Verdict.Pending() || ruling.Due > reached:
		return errHeld
	}
	for _, own := range r.isolator.Letters() {
		w.Verdicts.Accept(own)
	}
	discards := r.discards || ruling.Verdict == state.Discarded
	e, err := r.eventOf(c, l, discards)
	if err == nil && !discards {
		err = r.renewLookups(c, &l)
	}
	if err != nil {
		return err
	}
	freed, err := r.close(c, l, discards, reached)
	if err != nil {
		return err
	}
	if r.name != state.Live {
		l.Mode = listener.Repeated
	}
	err = w.do(true, reached, func() (err error) {
		if !discards {
			err = w.Redo(l, e)
		}
		if err == nil && freed {
			err = w.Release(l, e)
		}
		if err == nil && ruling.Verdict == state.Late {
			err = w.Override(reached-1, reached) // which has the late work in it already
		}
		return err
	})
	if err != nil {
		return err
	}
	r.recomputed = r.recomputed || l.Role != ""
	switch {
	case freed:
		return r.mendHistory(c, l)
	case ruling.Verdict == state.Late && ruling.Due < reached:
		return r.owe(c, state.Owed{Cause: fmt.Sprintf("it has applied a retry in %q later than that did", r.p.Env.Titles.Of(l.Stage))})
	}
	return nil
}

// eventOf returns the letter's event. Work that needs none gets a stand-in if that has gone.
func (r *retry) eventOf(c *projection.Change, l state.Letter, discards bool) (*eventlog.Event, error) {
	e, err := eventlog.At(c.Ctx, c.Tx, l.Position)
	switch {
	case err != nil:
		return nil, err
	case e != nil:
		e.Decode(r.p.Env.Registry)
		return e, nil
	case discards || l.Role != "":
		return &eventlog.Event{Position: l.Position, Entry: eventlog.Entry{Micros: l.Failed.UnixMicro()}}, nil
	}
	return nil, cmp.Or(eventlog.CheckGaps(c.Ctx, c.Tx, l.Position-1, l.Position), errors.New("its event has been pruned, or given up as lost: discard it"))
}

// close removes a letter, and keeps what replays must know of it. It reports whether that frees a parked key.
func (r *retry) close(c *projection.Change, l state.Letter, discards bool, reached int64) (freed bool, err error) {
	gone := state.Filter{ID: l.ID()}
	stage := r.p.Plan.Chain.Named(l.Stage)
	if stage != nil && stage.OnlyGroups() && l.Verdict == state.Parked {
		gone = state.Filter{Key: &l.StageKey, Verdict: state.Parked} // the model is made afresh, and releases before format 3 parked each tally
	}
	if err := c.RemoveLetters(r.name, gone); err != nil {
		return false, err
	}
	kept := state.Letter{Position: l.Position, StageKey: l.StageKey, Work: l.Work, Failed: l.Failed}
	switch {
	case discards:
		kept.Verdict, kept.Attempts, kept.Error, kept.Stack = state.Discarded, l.Attempts, l.Error, l.Stack
	case l.Verdict == state.Skipped:
		kept.Verdict, kept.Due = state.Late, reached
	}
	tellsCutover := r.name == state.Rebuild && c.Lanes[r.name].Removal != 0 && l.Path != "" // which keys the work has now
	if (r.name == state.Live || tellsCutover) && l.Stage == r.p.Name && (discards || kept.Verdict == state.Late && r.p.Plan.Chained()) {
		err = c.RecordLetters(r.name, kept)
	}
	r.announceClosed(c, l, kept.Verdict)
	if err != nil || l.Verdict != state.Parked {
		return false, err
	}
	left, err := c.Letters(r.name, deadletter.FirstParked(l.StageKey))
	return len(left) == 0, err
}

func (r *retry) announceClosed(c *projection.Change, l state.Letter, became state.Verdict) {
	if r.name != state.Live {
		return
	}
	outcome, whose := "dead letter retried", l.Tenant
	if became == state.Discarded {
		outcome = "dead letter discarded"
	}
	c.Announce(outcome, "letter", l.ID(), "position", l.Position)
	if stage := r.p.Plan.Chain.Named(l.Stage); stage != nil && stage.Shape != nil {
		whose = stage.TenantOfKey(l.Key)
	}
	r.announce(c, state.Repair{Kind: state.Resolved, Stage: l.Stage, Key: l.Key, Keys: l.Keys, Position: l.Position, Was: l.Verdict, Became: became}, whose)
}

// mendHistory follows a key's last parked letter. Whatever has seen the key's states late, or not at all, is replayed.
func (r *retry) mendHistory(c *projection.Change, l state.Letter) error {
	stages := r.p.Plan.Chain
	origin := stages.Named(l.Stage)
	if origin == nil {
		return nil
	}
	// A fill may fail only on a state that its upstream has since left, and so in every replay.
	if r.replayErr != nil && r.recomputed {
		r.p.Logger.Warn(historyLost, "letter", l.ID(), "error", r.replayErr)
		return nil
	}
	byKey, whole := stages.Replays(origin, origin.ImpactOfRetry())
	if len(byKey) > 0 {
		obstacle, err := r.obstacle(c, &l.Key)
		if err != nil {
			return err
		}
		// Reading the whole log for each key would make RetryAll quadratic.
		whole = r.replayErr != nil || obstacle != "" || slices.ContainsFunc(byKey, func(stage *plan.Plan) bool { return !stage.Chain.Indexed() })
	}
	if whole {
		return r.owe(c, state.Owed{
			Cause:    fmt.Sprintf("a dead letter of %q was resolved after later events had been applied", origin.Title),
			Optional: r.recomputed && stages.DerivedFrom(origin),
		})
	}
	stale := refold{Lane: r.Lane, keys: plan.KeySet{}}
	for _, stage := range byKey {
		stale.keys.Add(stage, l.Key)
	}
	return stale.commit(c)
}

// noteFailure reports a retry that failed, and updates its letter.
func (r *retry) noteFailure(ctx context.Context, l state.Letter, cause error) error {
	l.Attempts, l.Failed, l.Error, l.Stack, l.Due = l.Attempts+1, time.Now().UTC(), cause.Error(), "", 0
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
	r.p.Reporter.FailedAgain(ctx, l, failed)
	return r.change(ctx, r.modelKeys, func(c *projection.Change) error {
		pending, err := c.Letters(r.name, state.Filter{ID: l.ID(), Pending: true})
		if len(pending) == 0 {
			return err
		}
		return c.RecordLetters(r.name, l)
	})
}
