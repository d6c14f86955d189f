// Package testkit tests projections with given/when/then, on the real engine
// and a real database.
//
//	testkit.For[AccountSummary](t, Summaries{}).
//		Given(AccountOpened{Account: "a-1"}).
//		When(MoneyDeposited{Account: "a-1", Amount: 500}).
//		Then(AccountID("a-1"), AccountSummary{ID: "a-1", Balance: 500})
//
// Events need no registration, every step waits for its own effects, and each
// scenario has its own database, so tests may call t.Parallel.
//
// A listener gets one attempt, so a failure shows at once. Projections advance independently: if one reads another's
// model, deliver the event that writes it in an earlier step.
//
// # The replay check
//
// [Scenario.Then] checks every projection of the scenario. That is off after WhenPublished or ThenError, and for a projection
// in which a live-only listener takes the model, or that Verify refuses.
//
// # Missing upstreams
//
// A scenario fails at its end if a listener takes a read model that none of its projections publishes. A type counts as one if the scenario
// never sends it, it has no aggregate id, and it either has a gorm tag, a `proj:"index"` tag or a TableName, or has a field ID while its projection
// listens only for such types. If an event fits that description, list it in [Scenario.Events]. The check skips a scenario that sends such an
// event, and any listener on an interface.
package testkit

import (
	"context"
	"slices"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Scenario is one test of the projections that yield the read model M. Each
// method acts at once and returns the scenario. Use it from the test's own
// goroutine.
type Scenario[M any] struct {
	t        testing.TB
	app      *app
	metadata gormproj.Metadata
	tenant   string

	err      error // why a step failed; nothing is delivered after it
	reported bool  // err was expected by ThenError, or has failed the test
	liveOnly bool  // an event was published, so a replay may rightly differ
	replayed bool  // the replay check has run since the last event

	commanded bool  // the last When was a WhenDo
	appended  []any // the events that its command appended
}

// For begins a scenario that runs the projections and asserts on M. When none
// has a read model, use For[struct{}] and check the side effects after When.
func For[M any](t testing.TB, projections ...gormproj.Projection) *Scenario[M] {
	t.Helper()
	s := &Scenario[M]{t: t, app: &app{t: t, projections: projections}}
	t.Cleanup(func() {
		t.Helper()
		for _, model := range s.app.missingUpstreams() {
			t.Errorf("testkit: a listener takes %s, which no projection of the scenario yields: "+
				"add its projection to For or, if it is an event, list it in Events", model)
		}
	})
	return s.At(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC))
}

// On runs the scenario on db instead of a temporary SQLite file. The database
// must hold no events: see [Postgres] and [SQLite]. Call it before any step.
func (s *Scenario[M]) On(db *gorm.DB) *Scenario[M] {
	s.t.Helper()
	s.mustBeSettingUp("On")
	s.app.db = db
	return s
}

// Inject adds a projection that needs the engine, usually for a
// [gormproj.Repository]. The scenario calls build for every engine that it
// makes, so keep what the test inspects outside it. Call it before any step.
func (s *Scenario[M]) Inject(build func(*gormproj.Engine) gormproj.Projection) *Scenario[M] {
	s.t.Helper()
	s.mustBeSettingUp("Inject")
	s.app.builders = append(s.app.builders, build)
	return s
}

// Events registers event types that would otherwise be named after their Go
// type, or that a listener or a command appends and no listener takes. Call it before any step.
func (s *Scenario[M]) Events(types ...gormproj.EventType) *Scenario[M] {
	s.t.Helper()
	s.mustBeSettingUp("Events")
	s.app.declared = append(s.app.declared, types...)
	return s
}

// At sets the time of the events that follow. The clock stands still, and
// until At is called it shows 2000-01-01 00:00 UTC.
func (s *Scenario[M]) At(now time.Time) *Scenario[M] {
	s.app.now.Store(&now)
	return s
}

// WithMetadata replaces the metadata of the events that follow.
func (s *Scenario[M]) WithMetadata(md gormproj.Metadata) *Scenario[M] {
	s.metadata = md
	return s
}

// AsTenant runs the steps that follow as the tenant: their events are that tenant's,
// and Then looks among its models. With "" they have no tenant again.
func (s *Scenario[M]) AsTenant(tenant string) *Scenario[M] {
	s.tenant = tenant
	return s
}

// Given appends history that is older than the projections. They see it as a
// replay, so live-only listeners and effects projections do not see it at all.
// It must come before the first When or Then.
//
// Given and When also take rows of the tables that [gormproj.Track] names, and save them with GORM.
// The scenario creates those tables. To delete a row, or to run SQL, use WhenDo.
func (s *Scenario[M]) Given(events ...any) *Scenario[M] {
	s.t.Helper()
	if s.app.running {
		s.t.Fatal("testkit: Given comes after the projections have started: move it before When and Then, or use When")
	}
	return s.step(func() error {
		if err := s.app.ensureEngine(events); err != nil {
			return err
		}
		return s.commit(gormproj.Append, events)
	})
}

// When appends events in one transaction, and waits until every projection has
// applied them live. A failure fails the test unless ThenError comes next, and
// so does an event that [gormproj.Skip] or [gormproj.Park] makes a dead letter.
func (s *Scenario[M]) When(events ...any) *Scenario[M] {
	s.t.Helper()
	return s.step(func() error { return s.deliver(gormproj.Append, events) })
}

// WhenPublished is When for live-only events, as [gormproj.Publish] sends them.
// It turns off the replay check for the rest of the scenario.
func (s *Scenario[M]) WhenPublished(events ...any) *Scenario[M] {
	s.t.Helper()
	s.liveOnly = true
	return s.step(func() error { return s.deliver(gormproj.Publish, events) })
}

// writer is gormproj.Append or gormproj.Publish.
type writer func(tx *gorm.DB, events ...any) error

func (s *Scenario[M]) deliver(write writer, events []any) error {
	s.t.Helper()
	s.commanded = false
	if err := s.app.catchUp(events); err != nil {
		return err
	}
	if err := s.commit(write, events); err != nil {
		return err
	}
	return s.app.sync()
}

func (s *Scenario[M]) commit(write writer, events []any) error {
	s.replayed = false
	s.app.sent = append(s.app.sent, slices.DeleteFunc(slices.Clone(events), s.app.isRow)...)
	return s.app.store(s.session(), write, events)
}

// session returns the database, with the scenario's metadata and tenant.
func (s *Scenario[M]) session() *gorm.DB { return s.app.db.WithContext(s.context()) }

func (s *Scenario[M]) context() context.Context {
	ctx := gormproj.WithMetadata(s.t.Context(), s.metadata)
	if s.tenant == "" {
		return ctx
	}
	return gormproj.WithTenant(ctx, s.tenant)
}

// step runs do, and keeps its error for ThenError. If the scenario continues or ends without a ThenError,
// the error fails the test.
func (s *Scenario[M]) step(do func() error) *Scenario[M] {
	s.t.Helper()
	s.mustNotHaveFailed()
	if s.err != nil {
		s.t.Fatal("testkit: no event can follow ThenError: begin another scenario")
	}
	s.err = do()
	if s.err != nil {
		s.t.Cleanup(func() {
			s.t.Helper()
			if s.err != nil && !s.reported {
				s.reported = true
				s.t.Errorf("testkit: %v", s.err)
			}
		})
	}
	return s
}

func (s *Scenario[M]) mustNotHaveFailed() {
	s.t.Helper()
	if s.err != nil && !s.reported {
		s.reported = true
		s.t.Fatalf("testkit: %v", s.err)
	}
}

func (s *Scenario[M]) mustBeSettingUp(method string) {
	s.t.Helper()
	if s.app.engine != nil {
		s.t.Fatalf("testkit: %s comes too late: move it before Given, When and Then", method)
	}
}
