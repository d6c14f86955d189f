package failure_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type Charged struct {
	Card string `proj:"aggregateId"`
}

// gateway is another service, which is down until it is told otherwise.
type gateway struct {
	up    atomic.Bool
	calls chan time.Time
}

func newGateway() *gateway { return &gateway{calls: make(chan time.Time, 1000)} }

func (g *gateway) charges(opts ...gormproj.Option) gormproj.Projection {
	return gormproj.Effects("charges", append(opts, gormproj.OnError(gormproj.Park), gormproj.Listen(func(e Charged) error {
		g.calls <- time.Now()
		if g.up.Load() {
			return nil
		}
		if e.Card == "stolen" {
			return errors.New("declined")
		}
		return fmt.Errorf("charge %q: status 503", e.Card)
	}))...)
}

func TestAutoRetryWaitsLongerEachTimeAcrossProcessesAndRestarts(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		const first, longest = 40 * time.Millisecond, 160 * time.Millisecond
		g := newGateway()
		start := func() *testapp.App {
			return testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1, PollInterval: 10 * time.Millisecond}, g.charges(gormproj.AutoRetry(first, longest)))
		}
		app := start()
		app.Deliver(Charged{"c"}, Charged{"c"})
		previous := testapp.Receive(t, g.calls)
		for i, least := range []time.Duration{first, 2 * first, longest, longest} {
			if i == 2 {
				testapp.Until(t, "the attempt is stored", func() bool {
					letters, err := app.DeadLetters(testapp.Context(t), "charges", gormproj.DeadLetterQuery{})
					return err == nil && letters[0].Attempts >= 3
				})
				app.MustStop()
				app = start()
				start()
			}
			call := testapp.Receive(t, g.calls)
			if waited := call.Sub(previous); waited < least {
				t.Errorf("retry %d came after %s, want at least %s", i+1, waited, least)
			}
			previous = call
		}
		g.up.Store(true)
		testapp.Until(t, "the key is free", func() bool { return app.StatusOf("charges").Parked == 0 })
	})
}

func TestAutoRetryNeedsParkAndSensibleWaits(t *testing.T) {
	app := testapp.New(t, dbtest.SQLite(t).Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Charged]("Charged")}})
	testapp.Mentions(t, app.Register(newGateway().charges(gormproj.AutoRetry(time.Hour, time.Second))), "no shorter")
	testapp.Mentions(t, app.Register(gormproj.Effects("e", gormproj.AutoRetry(time.Second, time.Hour), gormproj.Listen(func(Charged) {}))), "OnError(Park)")
}

func TestLettersAreGroupedFoundAndRetriedByCauseOrKey(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		g, ctx := newGateway(), testapp.Context(t)
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, g.charges())
		app.Deliver(Charged{"a"}, Charged{"stolen"}, Charged{"b"}, Charged{"a"})
		causes, err := app.DeadLetterCauses(ctx, "charges")
		testapp.Must(t, err)
		testapp.Equal(t, []int{len(causes), causes[0].Letters, causes[1].Letters}, []int{2, 2, 1})
		testapp.Mentions(t, errors.New(causes[0].Cause), "autoretry_test.go:", "charge …: status …")
		letters, err := app.DeadLetters(ctx, "charges", gormproj.DeadLetterQuery{Key: "a"})
		testapp.Must(t, err)
		testapp.Equal(t, len(letters), 2)

		g.up.Store(true)
		var seen []gormproj.RetryProgress
		_, err = app.RetryAll(ctx, "charges", gormproj.DeadLetterQuery{Cause: causes[0].Cause}, func(p gormproj.RetryProgress) { seen = append(seen, p) })
		testapp.Must(t, err)
		testapp.Equal(t, seen, []gormproj.RetryProgress{{Total: 2}, {Total: 2, Succeeded: 1}, {Total: 2, Succeeded: 2}})
		testapp.Equal(t, app.StatusOf("charges").Parked, 1)
	})
}

var (
	eagerly     = gormproj.AutoRetry(time.Millisecond, time.Millisecond)
	eagerConfig = gormproj.Config{Attempts: 1, PollInterval: 5 * time.Millisecond}
)

// metronome returns a projection whose key never heals, and a wait for many of AutoRetry's rounds.
// Its event is a Charged.
func metronome(t *testing.T) (p gormproj.Projection, manyRounds func()) {
	t.Helper()
	g := newGateway()
	return g.charges(gormproj.AutoRetry(10*time.Millisecond, 10*time.Millisecond)), func() {
		for range len(g.calls) + 10 {
			testapp.Receive(t, g.calls)
		}
	}
}

func TestAutoRetryDeliversNothingToAPausedDownstream(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		ctx, bug, heard := testapp.Context(t), poisoned("1@a"), &audience{}
		clock, manyRounds := metronome(t)
		app := testapp.Start(t, d.Open(t), eagerConfig, clock,
			entity.accounts(gormproj.Park, bug, gormproj.PublishState(), eagerly), gormproj.Effects("audience", gormproj.Listen(heard.hear)))
		app.Deliver(post("1", "a"), Charged{"c"})
		testapp.Must(t, app.Pause(ctx, "audience"))
		manyRounds() // for an attempt that had begun
		bug.heal()
		manyRounds()
		heard.want(t, "")

		testapp.Must(t, app.Resume(ctx, "audience"))
		testapp.Until(t, "the key is free", func() bool { return app.StatusOf("audience").Parked == 0 })
		heard.want(t, "1")
	})
}

func TestARetriedStateThatFailsDownstreamMeetsThePolicyThere(t *testing.T) {
	for how, opts := range map[string][]gormproj.Option{
		"AutoRetry": {gormproj.OnError(gormproj.Park), eagerly}, "Park": {gormproj.OnError(gormproj.Park)}, "Halt": nil,
	} {
		t.Run(how, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				ctx, bug, outage := testapp.Context(t), poisoned("1@a", "1@b"), poisoned("1@a")
				mail := gormproj.Effects("mail", append(opts, gormproj.Listen(func(a Account) error { return outage.check(a.Trail, a.ID) }))...)
				app := testapp.Start(t, d.Open(t), eagerConfig, entity.accounts(gormproj.Park, bug, gormproj.PublishState()), mail)
				app.Deliver(post("1", "a"), post("1", "b"))
				bug.heal()
				err := app.Retry(ctx, name, letters(t, app, name)[0].ID)
				wantLetters(t, app, name, "2@b")
				failed := wantLetters(t, app, "mail", "1@a", "2@b")[0]
				if how == "Halt" { // which cannot stop before an event that it has passed, and so keeps its copy
					testapp.Mentions(t, err, `downstream "mail"`, "poisoned")
					testapp.Equal(t, failed.Upstream, name)
					wantError(t, app.Discard(ctx, "mail", failed.ID), errors.ErrUnsupported)
				} else {
					testapp.Must(t, err)
					testapp.Equal(t, failed.Upstream, "")
				}

				outage.heal()
				if how != "AutoRetry" {
					done, err := app.RetryAll(ctx, "mail", gormproj.DeadLetterQuery{}, nil)
					testapp.Must(t, err)
					testapp.Equal(t, done, gormproj.RetryProgress{Total: 1, Succeeded: 1})
				}
				testapp.Until(t, "the key is free", func() bool { return app.StatusOf("mail").Parked == 1 })
				wantLetters(t, app, "mail", "2@b") // which the upstream still holds
			})
		})
	}
}

func TestAutoRetryHeedsAPauseBetweenTheLettersOfAKey(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const parked = 200
		bug, applied := poisoned("1@a"), make(chan struct{}, parked)
		clock, manyRounds := metronome(t)
		app := testapp.Start(t, d.Open(t), eagerConfig, clock, entity(name, byAccount, eagerly, gormproj.OnError(gormproj.Park), gormproj.Listen(func(e Posted, a *Account) error {
			if err := bug.fold(e, a); err != nil {
				return err
			}
			applied <- struct{}{}
			return nil
		})))
		app.Deliver(append(slices.Repeat([]any{post("1", "a")}, parked), Charged{"c"})...)
		bug.heal()
		testapp.Receive(t, applied)
		testapp.Must(t, app.Pause(testapp.Context(t), name))
		left := app.StatusOf(name).Parked
		manyRounds()
		testapp.Equal(t, app.StatusOf(name).Parked, left)
	})
}
