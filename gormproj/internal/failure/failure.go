package failure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Failure is an error that an event is to blame for.
type Failure struct {
	Err error
	// Event is nil if it is not yet known which.
	Event *eventlog.Event
	// Letter is the dead letter that the work becomes. If it has no Verdict, the projection halts instead.
	Letter state.Letter
	// Others are the letters of further work of the event that has failed in the same way.
	Others []state.Letter
	// Curable is set if later work may make up for this. Unstorable is set if it has failed only as its model was saved.
	Curable    *fold.Error
	Unstorable bool
	// Sought is the position up to which the log has no cure.
	Sought int64
	// Final is set if another attempt would be pointless.
	Final bool
	// Certain is set if the event would have failed without its neighbours too.
	Certain bool
	// TimedOut is set if the listeners took too long. The event is then to blame even for a lost transaction.
	TimedOut bool
	// Doubt is set if the database may be to blame instead, and Confirmed if other work has shown that it is not.
	Doubt     dialect.Doubt
	Confirmed bool
}

func (f *Failure) Error() string {
	if f.Event == nil {
		return f.Err.Error()
	}
	key := ""
	if f.Letter.Keys != nil {
		key = fmt.Sprintf(", key %q", f.Letter.Key)
	}
	return fmt.Sprintf("event %s at position %d%s: %v", f.Event.Name, f.Event.Position, key, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

// AppError implements database.AppError.
func (*Failure) AppError() {}

// Protect runs the app's code outside a fold, such as a reset hook. Its error or panic becomes a Failure.
func Protect(fn func() error) error {
	if err := fold.ProtectFromGoexit(fn); err != nil {
		return &Failure{Err: err}
	}
	return nil
}

// Blame makes a Failure of some work in the chain of own, with the dead letter that the policy asks for.
func Blame(own *plan.Plan, work fold.Work, err error) error {
	if engines, ok := errors.AsType[blameless](err); ok {
		return engines.error
	}
	f := &Failure{
		Err: err, Event: work.Message.Event, Letter: letterFor(work),
		TimedOut: errors.As(err, new(overrun)) || errors.Is(err, context.DeadlineExceeded),
	}
	if _, ok := subjectOf(work); ok {
		f.Curable = &fold.Error{Work: work, Err: err}
	}
	f.Letter.Error = err.Error()
	if panicked, ok := errors.AsType[fold.Panic](err); ok {
		f.Letter.Stack = panicked.Stack
	}
	if work.Plan != own {
		f.Err = fmt.Errorf("in upstream %q: %w", work.Plan.Title, err)
	}
	return f
}

// BlameAny makes a Failure for which no event is known yet, unless the error is Blameless.
func BlameAny(err error) error {
	if engines, ok := errors.AsType[blameless](err); ok {
		return engines.error
	}
	return &Failure{Err: err}
}

// letterFor applies the policy: Skip sets aside all of the message's keys, and Park the one that failed.
func letterFor(work fold.Work) state.Letter {
	m := work.Message
	keyed := 0 <= work.Target && work.Target < len(m.Targets)
	var verdict state.Verdict
	switch {
	case work.Plan.Policy == plan.Skip && (keyed || m.Route.Role == ""): // no retry could put a member in its collections
		verdict = state.Skipped
	case work.Plan.Policy == plan.Park && keyed:
		verdict = state.Parked
		m.Targets, m.Lead = m.Targets[work.Target:work.Target+1], m.Lead && work.Target == 0
	}
	letter, err := newLetter(work.Plan, &m, verdict)
	if err != nil { // work that cannot be stored could never be retried
		letter.Verdict = ""
	}
	if keyed {
		letter.Key = work.Message.Targets[work.Target].Key
	}
	return letter
}

// newLetter describes all of a message's work.
func newLetter(stage *plan.Plan, m *fold.Message, verdict state.Verdict) (l state.Letter, err error) {
	l = state.Letter{Position: m.Event.Position, Verdict: verdict, Failed: time.Now().UTC()}
	l.Stage, l.Keys, l.Lead, l.Mode, l.Tenant = stage.Name, m.Keys(), m.Lead, m.Mode, m.Tenant(stage)
	if len(m.Targets) > 0 {
		l.Key, l.Mode = m.Targets[0].Key, m.Targets[0].Mode
	}
	if verdict == "" {
		return l, nil
	}
	if m.Origin != nil {
		l.Path, l.Source, l.Deleted, l.Role = m.Path(), m.Origin.Source.Name, m.Origin.Deleted, string(m.Route.Role)
	}
	if stage.OnlyGroups() { // a retry makes the model afresh
		return l, nil
	}
	input, err := inputOf(m)
	l.Input = input.Encode()
	return l, err
}
