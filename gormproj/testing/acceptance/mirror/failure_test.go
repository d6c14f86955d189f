package mirror_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAWriteThatKeepsFailingIsAStallUntilItWorks(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := noteIndex(t)
		app := testapp.Start(t, d.Open(t), impatient, notes("entity"), x.mirror())
		var attempts atomic.Int64
		began := time.Now()
		x.onWrite(func(context.Context, []Note) error {
			switch attempts.Add(1) {
			case 1:
				panic("a bug")
			case 2:
				runtime.Goexit()
			}
			return errDown
		})
		appendAs(t, app, "acme", Saved{"a", "one"}, Saved{"b", "one"})
		appendAs(t, app, "globex", Saved{"a", "one"})
		testapp.Until(t, "all are owed", func() bool { return app.StatusOf("index").Unsent == 3 })
		awaitStall(t, app, errDown.Error(), "main_test.go")
		// The waits double from a few milliseconds up to a second, and each of the three may be tried in between.
		if n, took := attempts.Load(), time.Since(began); n > 3*(10+2*int64(took.Seconds())) {
			t.Errorf("%d attempts in %s", n, took)
		}
		statuses, err := app.Status(gormproj.WithTenant(testapp.Context(t), "acme"))
		testapp.Must(t, err)
		testapp.Equal(t, statuses[1].Unsent, 2)

		x.heal()
		app.MustSync()
		x.want(Note{"acme", "a", "one"}, Note{"acme", "b", "one"}, Note{"globex", "a", "one"})
		testapp.Until(t, "it is live", func() bool { s := app.StatusOf("index"); return s.State == gormproj.StateLive && s.Error == "" })
	})
}

func TestAWriteThatHangsIsCancelledAndTriedAgain(t *testing.T) {
	d := onSQLite(t)
	x, hasty := docIndex(t), config
	hasty.ListenerTimeout = 100 * time.Millisecond
	hasty.Attempts = 100 // a busy machine may time the upstream out too
	app := testapp.Start(t, d.Open(t), hasty, docs("entity"), x.mirror())
	x.onWrite(func(ctx context.Context, _ []Doc) error {
		x.heal()
		<-ctx.Done()
		return ctx.Err()
	})
	app.Deliver(Saved{"a", "one"})
	x.want(Doc{"a", "one"})
}

func TestStopCancelsAWriteAndLeavesItsKeysOwed(t *testing.T) {
	d := onSQLite(t)
	x, entered := docIndex(t), make(chan struct{})
	app := start(t, d, docs("entity"), x.mirror())
	x.onWrite(func(ctx context.Context, _ []Doc) error {
		x.heal()
		close(entered)
		<-ctx.Done()
		return ctx.Err()
	})
	app.Append(Saved{"a", "one"})
	testapp.Receive(t, entered)
	app.MustStop()
	testapp.Equal(t, app.StatusOf("index").Unsent, 1)
	testapp.Must(t, app.Start(testapp.Context(t)))
	app.MustSync()
	x.wantSent([]Doc{{"a", "one"}})
}

func refuseBad(_ context.Context, put []Doc) error {
	if slices.ContainsFunc(put, func(d Doc) bool { return d.Text == "bad" }) {
		return errors.New("a bad document")
	}
	return nil
}

func TestADocumentThatIsAlwaysRefusedHoldsUpNoOther(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	x.onWrite(refuseBad)
	app := testapp.Start(t, d.Open(t), impatient, docs("entity"), x.mirror())
	events, all := numbered(8, "one")
	app.Append(append(events, Saved{all[3].ID, "bad"})...)
	testapp.Until(t, "only that is owed", func() bool { s := app.StatusOf("index"); return s.Lag == 0 && s.Unsent == 1 })
	x.want(slices.Delete(slices.Clone(all), 3, 4)...)
	awaitStall(t, app, "a bad document")
	app.Deliver(Saved(all[3]))
	x.want(all...)
}

// A back-off for each of the hundreds of writes that fail would outlast the test's context.
func TestManyRefusedDocumentsHoldUpNoOther(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	x.onWrite(refuseBad)
	app := start(t, d, docs("entity"), x.mirror())
	events, all := numbered(1000, "one")
	for i := 10; i < len(all); i += 20 {
		events[i] = Saved{all[i].ID, "bad"}
	}
	app.Append(events...)
	testapp.Until(t, "only those are owed", func() bool { s := app.StatusOf("index"); return s.Lag == 0 && s.Unsent == 50 && x.has(all[999]) })
}

func TestPauseReturnsWhenNoWriteIsRunning(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		ctx, x := testapp.Context(t), docIndex(t)
		app := start(t, d, docs("entity"), x.mirror())
		operator := testapp.New(t, d.Open(t), config) // which does not know that it is a mirror
		held, release := x.holdNext()
		app.Append(Saved{"a", "one"})
		testapp.Receive(t, held)
		paused := make(chan error, 2)
		for _, caller := range []*testapp.App{app, operator} {
			go func() {
				err := caller.Pause(ctx, "index")
				if err == nil && !x.has(Doc{"a", "one"}) {
					err = errors.New("it has returned during a write")
				}
				paused <- err
			}()
		}
		testapp.Until(t, "it is paused", func() bool { return app.StatusOf("index").State == gormproj.StatePaused })
		app.Append(Saved{"a", "two"})
		testapp.Until(t, "the upstream has moved on", func() bool { return app.StatusOf("docs").Lag == 0 })
		release()
		testapp.Must(t, errors.Join(testapp.Receive(t, paused), testapp.Receive(t, paused)))
		testapp.Equal(t, errors.Is(app.Sync(ctx), gormproj.ErrPaused), true)
		x.wantSent([]Doc{{"a", "one"}})

		testapp.Must(t, operator.Resume(ctx, "index"))
		testapp.Must(t, operator.Sync(ctx, "index"))
		x.wantSent([]Doc{{"a", "two"}})
	})
}

func TestTheRowsOfAHaltedUpstreamAreStillSent(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var fixed atomic.Bool
		ctx, x := testapp.Context(t), docIndex(t)
		app := start(t, d, picky(s, &fixed), x.mirror())
		app.Append(Saved{"a", "one"}, Saved{"b", "bad"}, Saved{"c", "one"})
		testapp.Equal(t, errors.Is(app.Sync(ctx), gormproj.ErrHalted), true)
		testapp.Until(t, "what came before is sent", func() bool { return x.has(Doc{"a", "one"}) })
		x.want(Doc{"a", "one"})

		fixed.Store(true)
		testapp.Must(t, app.Resume(ctx, "docs"))
		app.MustSync()
		x.wantSent([]Doc{{"a", "one"}, {"b", "bad"}, {"c", "one"}})
	})
}

func TestARefusedDocumentHoldsUpNoOtherBesideOneThatKeepsChanging(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, docs("entity"), x.mirror())
	var refusals atomic.Int64
	x.onWrite(func(ctx context.Context, put []Doc) error {
		refusal := refuseBad(ctx, put)
		if refusal != nil {
			refusal = errors.Join(refusal, changeMeanwhile(ctx, app, Saved{"a", strconv.FormatInt(refusals.Add(1), 10)}))
		}
		return refusal
	})
	app.Append(Saved{"a", "busy"}, Saved{"b", "bad"}, Saved{"c", "one"})
	testapp.Until(t, "its neighbour is sent", func() bool { return x.has(Doc{"c", "one"}) || refusals.Load() > 10 })
	testapp.Equal(t, x.has(Doc{"c", "one"}), true)
}
