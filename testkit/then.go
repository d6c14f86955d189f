package testkit

import (
	"errors"
	"reflect"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/projections/projections/gormproj"
)

// Then asserts that the model at key equals want, and prints the fields that differ. Times are compared as
// instants, to the microsecond, and an empty slice or map equals a nil one. A global model's key is its
// projection's name.
//
// Then also replays the log into separate storage, without side effects, and asserts that every model comes
// out the same. That catches a listener that reads the clock or other outside state.
func (s *Scenario[M]) Then(key any, want M) *Scenario[M] {
	s.t.Helper()
	if got, found := s.get(key); !found {
		s.t.Errorf("testkit: %T %+v is absent, want %+v", want, key, want)
	} else if diff := diff(want, got); diff != "" {
		s.t.Errorf("testkit: %T %+v differs (-want +got):\n%s", want, key, diff)
	}
	s.checkReplay()
	return s
}

// ThenAbsent asserts that there is no model at key, and checks a replay as Then does.
func (s *Scenario[M]) ThenAbsent(key any) *Scenario[M] {
	s.t.Helper()
	if got, found := s.get(key); found {
		s.t.Errorf("testkit: %T %+v should be absent, got %+v", got, key, got)
	}
	s.checkReplay()
	return s
}

// ThenError asserts that the last step failed with an error that matches target
// by errors.Is: a listener's own error, say, or [gormproj.ErrHalted] for any halt.
// Then and ThenAbsent may follow, to check what the failure left behind.
//
// It also expects the dead letters of the last step whose error's text contains
// target's. Call it once for each cause; after that the scenario may go on.
// It may also go on after the error of a command.
func (s *Scenario[M]) ThenError(target error) *Scenario[M] {
	s.t.Helper()
	s.catchUp()
	if s.err == nil {
		s.t.Errorf("testkit: got no error, want %v", target)
		return s
	}
	if letters, ok := errors.AsType[deadLetters](s.err); ok {
		switch others := letters.without(target); {
		case len(others) == 0:
			s.err = nil
			return s
		case len(others) < len(letters):
			s.err = others
			return s
		}
	}
	if _, refused := errors.AsType[commandError](s.err); refused && errors.Is(s.err, target) {
		s.err = nil
		return s
	}
	s.reported = true
	if !errors.Is(s.err, target) {
		s.t.Errorf("testkit: got another error\n got: %v\nwant: %v", s.err, target)
	}
	return s
}

// catchUp delivers the Given events of a scenario that has had no When.
func (s *Scenario[M]) catchUp() {
	s.t.Helper()
	if s.err == nil {
		s.step(func() error {
			if err := s.app.catchUp(nil); err != nil {
				return err
			}
			return s.app.checkDeadLetters()
		})
	}
}

func (s *Scenario[M]) get(key any) (model M, found bool) {
	s.t.Helper()
	s.catchUp()
	s.mustHaveStarted()
	model, err := gormproj.NewRepository[M](s.app.engine).Get(s.context(), key)
	if err != nil && !errors.Is(err, gormproj.ErrNotFound) {
		s.t.Fatalf("testkit: %v", err)
	}
	return model, err == nil
}

func (s *Scenario[M]) mustHaveStarted() {
	s.t.Helper()
	s.mustNotHaveFailed()
	if !s.app.running {
		s.t.Fatalf("testkit: there are no models, as the projections did not start: %v", s.err)
	}
}

func (s *Scenario[M]) checkReplay() {
	s.t.Helper()
	if s.replayed || s.liveOnly || s.err != nil {
		return
	}
	s.replayed = true
	projections, err := s.app.engine.Status(s.t.Context())
	if err != nil {
		s.t.Fatalf("testkit: %v", err)
	}
	for _, p := range projections {
		replay, err := s.app.engine.Verify(s.t.Context(), p.Name)
		if errors.Is(err, errors.ErrUnsupported) || replay.LiveOnly {
			continue
		}
		if err != nil {
			s.t.Fatalf("testkit: replay projection %q: %v", p.Name, err)
		}
		if replay.Differing > 0 {
			first := replay.Differences[0]
			s.t.Errorf("testkit: a replay of projection %q changes %d of %d models. A listener must depend only on "+
				"its event and model; for the time, use gormproj.Delivery. Key %s (-live +replayed):\n%s",
				p.Name, replay.Differing, replay.Checked, first.Key, diff(first.Live, first.Replayed))
		}
	}
}

// diff compares two models. It ignores the differences that stores do not keep: time zones, nanoseconds,
// and nil versus empty.
func diff(a, b any) string {
	return cmp.Diff(a, b,
		cmp.Exporter(func(reflect.Type) bool { return true }),
		cmpopts.EquateEmpty(),
		cmp.Comparer(func(a, b time.Time) bool {
			return a.Truncate(time.Microsecond).Equal(b.Truncate(time.Microsecond))
		}),
	)
}
