package rebuild_test

import (
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const secret = "Ada Lovelace"

func erase(r *gormproj.Record) error {
	if e, ok := r.Event.(Named); ok {
		e.Owner = "erased"
		r.Event = e
	}
	delete(r.Metadata, "user")
	return nil
}

// traces lists the tables that hold the secret.
func traces(t *testing.T, db *gorm.DB) (found []string) {
	t.Helper()
	tables, err := db.Migrator().GetTables()
	testapp.Must(t, err)
	for _, table := range tables {
		if strings.Contains(testapp.Contents(t, db, table), secret) {
			found = append(found, table)
		}
	}
	return found
}

func redact(t *testing.T, app *testapp.App, want int) {
	t.Helper()
	if traces(t, app.DB) == nil {
		t.Fatal("the secret was never stored")
	}
	n, err := app.Redact(testapp.Context(t), "a", erase)
	testapp.Must(t, err)
	testapp.Equal(t, n, want)
}

func TestRebuildKeyReplacesOneModelAndRunsNoSideEffect(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c, effects := times(1), &tally{}
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(s, flash, listen[Deposited](effects)))
		app.Append(Deposited{"a", 1}, Deposited{"b", 2})
		testapp.Must(t, gormproj.Publish(app.DB, Flashed{"stale", 3}))
		app.MustSync()
		c.factor.Store(2)
		testapp.Must(t, app.RebuildKey(testapp.Context(t), accounts, "a"))
		testapp.Must(t, app.RebuildKey(testapp.Context(t), accounts, "stale"))
		testapp.Equal(t, rows(t, app), []Account{account("a", 2), account("b", 2)})
		effects.want(t, 2, 1)
	})
}

func TestRebuildKeyLeavesOtherKeysInStepDownAChain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity, gormproj.PublishState()), mirror())
		testapp.Must(t, gormproj.Publish(app.DB, Deposited{"b", 10}))
		app.Deliver(Deposited{"a", 1})
		testapp.Must(t, app.RebuildKey(testapp.Context(t), accounts, "a"))
		app.Deliver(Deposited{"b", 1})
		testapp.Want(app, "b", account("b", 10, 1))
		testapp.Want(app, "b", Mirror{ID: "b", Balance: 11, States: 2})
	})
}

func TestRedactionLeavesNoTraceDownAChain(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(s, gormproj.PublishState()), mirror())
		ctx := gormproj.WithMetadata(testapp.Context(t), gormproj.Metadata{"user": secret})
		testapp.Must(t, gormproj.Append(app.DB.WithContext(ctx), Named{"a", secret}, Deposited{"a", 1}))
		testapp.Must(t, gormproj.Publish(app.DB.WithContext(ctx), Named{"a", secret}))
		app.Deliver(Named{"b", "Bob"})
		redact(t, app, 3)
		testapp.Equal(t, traces(t, app.DB), nil)
		rebuild(t, app)
		testapp.Equal(t, traces(t, app.DB), nil)
		testapp.Want(app, "a", Mirror{"a", "erased", 1, 2})
		testapp.Want(app, "b", Mirror{"b", "Bob", 0, 1})
	})
}

func TestRedactionReachesDeadLettersAndHalts(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]gormproj.Policy{"halt": gormproj.Halt, "skip": gormproj.Skip, "park": gormproj.Park} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity, gormproj.PublishState()),
					mirror(gormproj.OnError(policy), gormproj.Listen(func(a Account, _ *Mirror) error {
						if a.Owner == secret {
							return fmt.Errorf("no room for %s", a.Owner)
						}
						return nil
					})))
				app.Append(Named{"a", secret}, Deposited{"a", 1})
				testapp.Until(t, "both have gone as far as they can", func() bool {
					s := app.StatusOf("mirror")
					return app.StatusOf(accounts).Position == 2 && (s.Position == 2 || s.State == gormproj.StateHalted)
				})
				redact(t, app, 2)
				letters, err := app.DeadLetters(testapp.Context(t), "mirror", gormproj.DeadLetterQuery{})
				testapp.Must(t, err)
				if shown := fmt.Sprint(app.StatusOf("mirror")); strings.Contains(shown, secret) {
					t.Errorf("the status shows the secret: %s", shown)
				}
				for _, l := range letters {
					if shown := l.Error + string(l.Payload); strings.Contains(shown, secret) {
						t.Errorf("a letter shows the secret: %s", shown)
					}
				}
				testapp.Equal(t, traces(t, app.DB), nil)
				rebuild(t, app)
				app.MustSync()
				testapp.Want(app, "a", Mirror{"a", "erased", 1, 2})
			})
		})
	}
}

func TestRedactionReachesARebuildThatHasPassedTheEvent(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c := times(1)
		app := testapp.Start(t, d.Open(t), patient, c.define(s))
		app.Deliver(Named{"a", secret}, Deposited{"b", 1})
		c.barrier.Store(2)
		done := background(func() error { return app.Rebuild(testapp.Context(t), accounts) })
		awaitProgress(t, app, 1)
		redact(t, app, 1)
		testapp.Equal(t, traces(t, app.DB), nil)
		c.barrier.Store(0)
		testapp.Must(t, testapp.Receive(t, done))
		testapp.Equal(t, rows(t, app)[0].Owner, "erased")
		testapp.Equal(t, traces(t, app.DB), nil)
	})
}

func TestFailedRedactionChangesNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity))
		app.Deliver(Named{"a", secret}, Deposited{"a", 1})
		_, err := app.Redact(testapp.Context(t), "a", func(r *gormproj.Record) error {
			if _, last := r.Event.(Deposited); last {
				return errBarrier
			}
			return erase(r)
		})
		testapp.Mentions(t, err, errBarrier.Error())
		rebuild(t, app)
		testapp.Equal(t, rows(t, app)[0].Owner, secret)
	})
}
