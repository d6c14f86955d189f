package testkit

import (
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// WhenDo runs a command with [gormproj.Transact], and then waits as When does. An error
// of the command fails the test unless ThenError comes next; the scenario may then go on.
//
// An event type that the command appends and no listener takes must be listed in Events.
func (s *Scenario[M]) WhenDo(command func(tx *gorm.DB) error) *Scenario[M] {
	s.t.Helper()
	return s.step(func() error {
		s.t.Helper()
		s.commanded, s.appended = true, nil
		if err := s.app.catchUp(nil); err != nil {
			return err
		}
		_, before, err := s.eventsAfter(0)
		if err != nil {
			return err
		}
		s.replayed = false
		if err := gormproj.Transact(s.session(), command); err != nil {
			return commandError{err}
		}
		s.appended, _, err = s.eventsAfter(before)
		if err != nil {
			return err
		}
		s.app.sent = append(s.app.sent, s.appended...)
		return s.app.sync()
	})
}

// commandError is the error of a command, which has been rolled back.
type commandError struct{ err error }

func (e commandError) Error() string { return "the command failed: " + e.err.Error() }

func (e commandError) Unwrap() error { return e.err }

// eventsAfter returns the events that no listener appended, and the position of the last of all.
func (s *Scenario[M]) eventsAfter(position int64) (events []any, last int64, _ error) {
	for entry, err := range s.app.engine.Events(gormproj.AllTenants(s.t.Context()), gormproj.EventQuery{After: position}) {
		if err != nil {
			return nil, 0, err
		}
		last = entry.Position
		if _, caused := entry.Metadata[gormproj.CauseKey]; !caused && !s.app.isRow(entry.Event) {
			events = append(events, entry.Event)
		}
	}
	return events, last, nil
}

// ThenEvents asserts that the command of the last WhenDo appended or imported exactly these events, in this order.
// It compares them as Then compares models. Published events, and those that listeners appended, are left out.
func (s *Scenario[M]) ThenEvents(events ...any) *Scenario[M] {
	s.t.Helper()
	s.mustNotHaveFailed()
	if !s.commanded {
		s.t.Fatal("testkit: ThenEvents must follow WhenDo")
	}
	want := make([]any, len(events))
	for i, e := range events {
		if value := reflect.Indirect(reflect.ValueOf(e)); value.IsValid() {
			want[i] = value.Interface()
		}
	}
	if diff := diff(want, s.appended); diff != "" {
		s.t.Errorf("testkit: the command's events differ (-want +got):\n%s", diff)
	}
	return s
}

// Repository returns the repository of R, which may be the model of any of the scenario's projections. It starts
// them, so it must come after any Given. Call it where it is used, such as in a command: a When
// that brings a new event type replaces the engine.
func Repository[R, M any](s *Scenario[M]) *gormproj.Repository[R] {
	s.t.Helper()
	if !s.app.running {
		s.catchUp()
		s.mustHaveStarted()
	}
	return gormproj.NewRepository[R](s.app.engine)
}
