package recovery_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// loss is some deposits of 1 that were deleted from the log.
type loss struct {
	t           *testing.T
	app         *testapp.App
	first, last int
}

// lose deletes the events at the positions from first to last, and keeps a backup.
func lose(t *testing.T, app *testapp.App, first, last int) loss {
	t.Helper()
	for _, err := range app.Events(testapp.Context(t), gormproj.EventQuery{Limit: 1}) { // which numbers the events
		testapp.Must(t, err)
	}
	rows := fmt.Sprintf("FROM gormproj_events WHERE position BETWEEN %d AND %d", first, last)
	exec(t, app.DB, "CREATE TABLE lost AS SELECT * "+rows, "DELETE "+rows)
	return loss{t, app, first, last}
}

// restore and accept are the ways out. Each returns how many deposits stay lost.
func (l loss) restore() int {
	exec(l.t, l.app.DB, "INSERT INTO gormproj_events SELECT * FROM lost")
	return 0
}

func (l loss) accept() int {
	testapp.Must(l.t, l.app.AcceptLoss(testapp.Context(l.t)))
	return l.last - l.first + 1
}

func (l loss) wantNamedBy(err error) {
	l.t.Helper()
	testapp.Mentions(l.t, err, fmt.Sprintf("positions %d to %d", l.first, l.last), "restore", "accept-loss")
}

func (l loss) wantHolds(app *testapp.App, name string) {
	l.t.Helper()
	err := app.Sync(testapp.Context(l.t), name)
	l.wantNamedBy(err)
	testapp.Equal(l.t, errors.Is(err, gormproj.ErrHalted), true)
	status := app.StatusOf(name)
	testapp.Equal(l.t, status.State, gormproj.StateHalted)
	l.wantNamedBy(errors.New(status.Error))
}

func eachWayOut(t *testing.T, test func(t *testing.T, d dbtest.Database, wayOut func(loss) int)) {
	t.Parallel()
	for name, wayOut := range map[string]func(loss) int{"restored": loss.restore, "accepted": loss.accept} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) { test(t, d, wayOut) })
		})
	}
}

func lock(app *testapp.App) (b balance, err error) {
	err = gormproj.Transact(app.DB, func(tx *gorm.DB) (err error) {
		b, _, err = gormproj.NewRepository[balance](app.Engine).Lock(tx, "a")
		return err
	})
	return b, err
}

// lockable returns an app that has not started, once it can lock.
func lockable(t *testing.T, d dbtest.Database) *testapp.App {
	t.Helper()
	app := testapp.New(t, d.Open(t), defaults, balances(gormproj.Lockable()))
	testapp.Until(t, "older transactions have ended", func() bool { return errorOf(lock(app)) == nil })
	return app
}

func errorOf[T any](_ T, err error) error { return err }

func historyError(ctx context.Context, balances *gormproj.Repository[balance]) error {
	for _, err := range balances.History(ctx, "a") {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestANewProjectionIsNotBuiltOverAGap(t *testing.T) {
	eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
		ctx, app := testapp.Context(t), lockable(t, d)
		app.Append(deposits(10)...)
		gap := lose(t, app, 4, 5)
		gap.wantNamedBy(errorOf(lock(app)))
		for range 2 { // the second start resumes the catch-up
			app.MustStop()
			testapp.Must(t, app.Start(ctx))
			gap.wantHolds(app, "balances")
			testapp.Until(t, "it has come to the gap", func() bool { return app.StatusOf("balances").Position == 3 })
			gap.wantNamedBy(errorOf(lock(app)))
		}

		want := balance{"a", 10 - wayOut(gap)}
		locked, err := lock(app)
		testapp.Must(t, err)
		testapp.Equal(t, locked, want)
		app.MustSync()
		testapp.Want(app, "a", want)
		awaitLive(t, app, "balances")
	})
}

func TestReadsOfAnInMemoryProjectionFailAtAGap(t *testing.T) {
	eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
		ctx, app := testapp.Context(t), testapp.New(t, d.Open(t), defaults, cache())
		app.Append(deposits(10)...)
		gap := lose(t, app, 1, 3)
		testapp.Must(t, app.Start(ctx))
		gap.wantNamedBy(errorOf(gormproj.NewRepository[cached](app.Engine).Get(ctx, "a")))
		gap.wantHolds(app, "cache")
		testapp.Want(app, "a", cached{"a", 10 - wayOut(gap)})
	})
}

func TestOnlyProjectionsThatHaveYetToPassAGapAreHeld(t *testing.T) {
	eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
		var mails atomic.Int64
		ctx, ahead := testapp.Context(t), lockable(t, d)
		behind := testapp.Start(t, d.Open(t), defaults, gormproj.Effects("mail", gormproj.Listen(func(deposited) { mails.Add(1) })))
		testapp.Must(t, behind.Pause(ctx, "mail"))
		testapp.Must(t, ahead.Start(ctx))
		ahead.Deliver(deposits(10)...)
		gap := lose(t, ahead, 6, 6)
		testapp.Must(t, behind.Resume(ctx, "mail"))
		gap.wantHolds(behind, "mail")
		testapp.Until(t, "it has come to the gap", func() bool { return behind.StatusOf("mail").Position == 5 })

		ahead.Deliver(deposits(1)...)
		locked, err := lock(ahead)
		testapp.Must(t, err)
		testapp.Equal(t, locked, balance{"a", 11})
		testapp.Equal(t, ahead.StatusOf("balances").State, gormproj.StateLive)

		lost := wayOut(gap)
		behind.MustSync()
		testapp.Equal(t, int(mails.Load()), 11-lost)
	})
}

func TestADeletedLastEventIsAGapToThoseWhoLackIt(t *testing.T) {
	eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
		ctx, app := testapp.Context(t), lockable(t, d)
		testapp.Must(t, app.Start(ctx))
		app.Deliver(deposits(2)...)
		app.MustStop()
		app.Append(deposits(1)...)
		gap := lose(t, app, 3, 3)
		gap.wantNamedBy(errorOf(gormproj.NewRepository[balance](app.Engine).Latest(ctx, "a")))
		gap.wantNamedBy(errorOf(lock(app)))
		testapp.Must(t, app.Start(ctx))
		gap.wantHolds(app, "balances")

		app.Append(deposits(1)...)
		lost := wayOut(gap)
		app.MustSync()
		testapp.Want(app, "a", balance{"a", 4 - lost})
	})
}

func TestNoKeyIsReplayedOverAGap(t *testing.T) {
	eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
		ctx, app := testapp.Context(t), testapp.Start(t, d.Open(t), defaults, balances())
		repository, later := gormproj.NewRepository[balance](app.Engine), time.Now().Add(time.Hour)
		app.Deliver(deposits(10)...)
		testapp.Must(t, app.RebuildKey(ctx, "balances", "a"))
		gap := lose(t, app, 4, 5)
		gap.wantNamedBy(app.RebuildKey(ctx, "balances", "a"))
		gap.wantNamedBy(historyError(ctx, repository))
		gap.wantNamedBy(errorOf(repository.At(ctx, "a", later)))
		newer := testapp.New(t, d.Open(t), defaults, balances(gormproj.Version(2)))
		gap.wantNamedBy(errorOf(gormproj.NewRepository[balance](newer.Engine).Latest(ctx, "a")))
		testapp.Want(app, "a", balance{"a", 10})

		want := balance{"a", 10 - wayOut(gap)}
		replayed, err := repository.At(ctx, "a", later)
		testapp.Must(t, err)
		testapp.Equal(t, replayed, want)
		testapp.Must(t, app.RebuildKey(ctx, "balances", "a"))
		testapp.Want(app, "a", want)
	})
}

func TestANewVersionWaitsAtAGapAndThenGoesOnByItself(t *testing.T) {
	eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
		old := testapp.Start(t, d.Open(t), defaults, balances())
		old.Deliver(deposits(10)...)
		old.MustStop()
		gap := lose(t, old, 4, 5)
		app := testapp.Start(t, d.Open(t), defaults, balances(gormproj.Version(2)))
		gap.wantNamedBy(app.Sync(testapp.Context(t)))
		gap.wantNamedBy(errors.New(app.StatusOf("balances").Rebuild.Error))

		lost := wayOut(gap)
		app.MustSync()
		testapp.Want(app, "a", balance{"a", 10 - lost})
		testapp.Equal(t, app.StatusOf("balances").Version, 2)
	})
}

func TestAParkedEventThatWasDeletedCanBeRetriedOnceRestored(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var cured atomic.Bool
		ctx, app := testapp.Context(t), testapp.Start(t, d.Open(t), defaults, balances(gormproj.OnError(gormproj.Park), gormproj.Listen(func(deposited, *balance) error {
			if cured.Load() {
				return nil
			}
			return errors.New("not yet")
		})))
		app.Deliver(deposits(2)...)
		letters, err := app.DeadLetters(ctx, "balances", gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		cured.Store(true)
		gap := lose(t, app, 1, 1)
		gap.wantNamedBy(app.Retry(ctx, "balances", letters[0].ID))
		gap.restore()
		testapp.Must(t, app.Retry(ctx, "balances", letters[0].ID))
		testapp.Want(app, "a", balance{"a", 2})
	})
}

// As after a partial restore, only the counts tell.
func TestALossThatNoTriggerSawIsFoundByEveryWholeReplay(t *testing.T) {
	reset := gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })
	for name, replay := range map[string]func(context.Context, *testapp.App) error{
		"rebuild":  func(ctx context.Context, app *testapp.App) error { return app.Rebuild(ctx, "balances") },
		"in place": func(ctx context.Context, app *testapp.App) error { return app.Rebuild(ctx, "balances") },
		"verify":   func(ctx context.Context, app *testapp.App) error { return errorOf(app.Verify(ctx, "balances")) },
		"first catch-up": func(ctx context.Context, app *testapp.App) error {
			return errors.Join(app.Stop(ctx), app.Start(ctx), app.Sync(ctx, "cache"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachWayOut(t, func(t *testing.T, d dbtest.Database, wayOut func(loss) int) {
				code := balances()
				if name == "in place" {
					code = balances(reset)
				}
				ctx, app := testapp.Context(t), testapp.Start(t, d.Open(t), defaults, code, cache())
				app.Deliver(deposits(10)...)
				exec(t, app.DB, "DROP TRIGGER gormproj_events_deleted"+map[string]string{"postgres": " ON gormproj_events"}[d.Name])
				gap := lose(t, app, 4, 5)
				gap.wantNamedBy(replay(ctx, app))
				wayOut(gap)
				testapp.Must(t, replay(ctx, app))
			})
		})
	}
}

func TestOneTenantCannotAcceptALoss(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		err := testapp.New(t, d.Open(t), defaults).AcceptLoss(gormproj.WithTenant(t.Context(), "acme"))
		testapp.Mentions(t, err, "AllTenants")
	})
}

func TestATruncatedLogIsAGapWhateverTheSessionsSearchPath(t *testing.T) {
	t.Parallel()
	for _, statement := range []string{"TRUNCATE", "DELETE FROM"} {
		d := dbtest.Postgres(t)
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(3)...)
		var schema string
		testapp.Must(t, app.DB.Raw("SELECT current_schema()").Scan(&schema).Error)
		exec(t, d.With("search_path", "pg_catalog").Open(t), statement+" "+schema+".gormproj_events")
		loss{t, app, 1, 3}.wantNamedBy(historyError(testapp.Context(t), gormproj.NewRepository[balance](app.Engine)))
	}
}
