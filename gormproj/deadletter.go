package gormproj

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// DeadLetter is an event that a projection has skipped or parked.
type DeadLetter struct {
	// ID is for [Engine.Retry] and [Engine.Discard].
	ID string
	// Seq orders a projection's letters, for paging.
	Seq int64
	// Key is the encoded key whose work failed, or empty if there is none.
	Key string
	// Tenant is whose work failed, if anyone's.
	Tenant string
	// Parked is set under [Park], and not under [Skip].
	Parked bool
	// Upstream names the upstream projection in which the event failed, if it was not this one. Retry the
	// letter there.
	Upstream string

	// These fields describe the event as it is stored in the log.
	EventName, EventID string
	Position           int64
	Time               time.Time
	Payload, Metadata  json.RawMessage

	// Attempts is 0, and Error empty, for an event that was parked only because an earlier one for its key is.
	Attempts int
	// FailedAt is the time of the last attempt.
	FailedAt time.Time
	Error    string
	// Stack is set if the error was a panic.
	Stack string
}

// DeadLetterQuery selects a page of dead letters. Its zero value selects the first 100.
type DeadLetterQuery struct {
	// After is the Seq of the previous page's last letter.
	After int64
	// Limit is the most letters wanted. It defaults to 100.
	Limit int
	// Key, if set, is the only encoded key wanted. A tenanted one may leave out the tenant.
	Key string
	// Cause, if set, is one that [Engine.DeadLetterCauses] has given.
	Cause string
}

func (q DeadLetterQuery) selection() deadletter.Selection {
	return deadletter.Selection{After: q.After, Key: q.Key, Cause: q.Cause}
}

// DeadLetters returns a projection's dead letters, oldest first. Under [WithTenant] it, and every other call on dead letters,
// knows only that tenant's. Once a tenanted model is registered, they fail with [ErrNoTenant] without that or [AllTenants].
func (e *Engine) DeadLetters(ctx context.Context, name string, q DeadLetterQuery) (letters []DeadLetter, err error) {
	err = e.core().Operate(ctx, "DeadLetters", name, func(p *projection.Projection) error {
		if err := e.core().CheckScope(ctx); err != nil {
			return err
		}
		found, err := deadletter.Select(ctx, p, q.selection(), cmp.Or(max(0, q.Limit), 100))
		for _, l := range found {
			stored, err := eventlog.At(ctx, e.core().DB(), l.Position)
			if err != nil {
				return err
			}
			if stored == nil || tenant.ScopeOf(ctx).Hides(stored.Tenant()) { // another tenant's event may have changed a shared upstream
				stored = &eventlog.Event{}
			}
			letters = append(letters, deadLetterOf(p, l, stored))
		}
		return err
	})
	return letters, err
}

func deadLetterOf(p *projection.Projection, l state.Letter, e *eventlog.Event) DeadLetter {
	d := DeadLetter{
		ID: l.ID(), Seq: l.Seq, Key: l.Key, Tenant: cmp.Or(l.Tenant, e.Tenant()), Parked: l.Verdict == state.Parked,
		EventName: e.Name, EventID: e.ID, Position: l.Position, Time: time.UnixMicro(e.Micros).UTC(),
		Payload: eventlog.AsJSON(e.Payload), Metadata: eventlog.AsJSON(cmp.Or(e.Metadata, "{}")),
		Attempts: l.Attempts, FailedAt: l.Failed, Error: l.Error, Stack: l.Stack,
	}
	if l.Stage != p.Name {
		d.Upstream = p.Env.Titles.Of(l.Stage)
	}
	return d
}

// DeadLetterCause is one reason why events have failed.
type DeadLetterCause struct {
	// Cause is their error, with an ellipsis in place of quoted text and of words that have a digit.
	Cause   string
	Letters int
}

// DeadLetterCauses groups a projection's dead letters by their error, the commonest first.
// Those that only wait behind another have none. The first that an interrupted retry has left under a key has one that says so.
func (e *Engine) DeadLetterCauses(ctx context.Context, name string) (causes []DeadLetterCause, err error) {
	err = e.core().Operate(ctx, "DeadLetterCauses", name, func(p *projection.Projection) error {
		if err := e.core().CheckScope(ctx); err != nil {
			return err
		}
		counts, err := deadletter.CountByCause(ctx, p)
		for cause, letters := range counts {
			causes = append(causes, DeadLetterCause{cause, letters})
		}
		return err
	})
	slices.SortFunc(causes, func(a, b DeadLetterCause) int { return cmp.Or(b.Letters-a.Letters, strings.Compare(a.Cause, b.Cause)) })
	return causes, err
}

// RetryProgress counts the work of [Engine.RetryAll]: one for each parked key, and for each skipped event.
type RetryProgress struct {
	Total, Succeeded, Failed int
}

// RetryAll is [Engine.Retry] for every letter that the query selects, whatever its Limit. One that fails
// again stays a dead letter, is counted, and is no error. Whatever the Cause, it also finishes
// the keys whose retry was interrupted. progress, unless nil, is called first and after each.
func (e *Engine) RetryAll(ctx context.Context, name string, q DeadLetterQuery, progress func(RetryProgress)) (done RetryProgress, err error) {
	applied := 0
	_, err = e.core().RetryAll(ctx, name, q.selection(), func(now engine.RetryProgress) {
		withinKey := now.Applied > applied
		done, applied = RetryProgress{now.Total, now.Succeeded, now.Failed}, now.Applied
		if progress != nil && !withinKey {
			progress(done)
		}
	})
	return done, err
}

// Retry applies a dead letter, exactly once. For a parked one it applies all that are parked
// under its key, in order, which frees the key. It stops at one that fails again, and returns
// that error. The engine need not be started.
//
// Every downstream follows, in whichever process it runs or later starts. Those that are registered here have done so
// when Retry returns, unless they need a rebuild for it and other letters are left: [Engine.Sync] waits for that too.
func (e *Engine) Retry(ctx context.Context, name, id string) error {
	return e.core().OperateRegistered(ctx, "Retry", name, func(p *projection.Projection) error { return e.core().Repairer(p).Resolve(ctx, id, false) })
}

// Discard drops a dead letter permanently: rebuilds skip its work too. The other events parked under its key
// are then retried. If one of those fails, the error says that the letter was discarded all the same.
// The letter of a [Join]'s fill or a [Group]'s tally is refused, as its model would stay wrong.
func (e *Engine) Discard(ctx context.Context, name, id string) error {
	return e.core().OperateRegistered(ctx, "Discard", name, func(p *projection.Projection) error { return e.core().Repairer(p).Resolve(ctx, id, true) })
}
