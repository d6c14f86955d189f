package recovery_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func health(app *testapp.App) string {
	w := httptest.NewRecorder()
	admin.Health(app.Engine).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	return fmt.Sprint(w.Code, " ", strings.TrimSpace(w.Body.String()))
}

func TestAMissingTableIsShownEverywhereAndBlamedOnNoEvent(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), impatient, balances(gormproj.OnError(gormproj.Skip)))
		other := testapp.New(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(1)...)
		exec(t, other.DB, "ALTER TABLE balances RENAME TO elsewhere")
		app.Append(deposits(3)...)
		awaitStall(t, other, "balances", "balances")
		testapp.Equal(t, health(other), `503 {"state":"stalled"}`)
		var out strings.Builder
		cli := admin.CLI{DB: other.DB, Stdout: &out, Stderr: &out, Engine: func() (*gormproj.Engine, error) { return other.Engine, nil }}
		testapp.Equal(t, cli.Run(testapp.Context(t), []string{"status"}), 4)
		testapp.Mentions(t, errors.New(out.String()), "stalled", "table")

		exec(t, other.DB, "ALTER TABLE elsewhere RENAME TO balances")
		awaitLive(t, other, "balances")
		testapp.Want(app, "a", balance{"a", 4})
		testapp.Equal(t, other.StatusOf("balances").Skipped, 0)
	})
}

func TestNoModelOrLetterCommitsWithoutItsCheckpoint(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		refuseNegative := gormproj.Listen(func(e deposited, _ *balance) error {
			if e.Amount < 0 {
				return errors.New("negative")
			}
			return nil
		})
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, balances(refuseNegative, gormproj.OnError(gormproj.Skip)))
		if d.Name == "sqlite" {
			exec(t, app.DB, "CREATE TRIGGER refuse BEFORE UPDATE ON gormproj_checkpoints BEGIN SELECT abs(-9223372036854775807 - 1 + 0 * NEW.part); END")
		} else {
			exec(t, app.DB, "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'overflow' USING ERRCODE = 'ZZ001'; END $$",
				"CREATE TRIGGER refuse BEFORE UPDATE ON gormproj_checkpoints FOR EACH ROW EXECUTE FUNCTION refuse()")
		}
		app.Append(deposited{"a", -1}, deposited{"a", 1})
		testapp.Until(t, "the checkpoint is refused", func() bool { return strings.Contains(app.StatusOf("balances").Error, "overflow") })
		testapp.WantAbsent[balance](app, "a")
		testapp.Equal(t, app.StatusOf("balances").Skipped, 0)

		if d.Name == "sqlite" {
			exec(t, app.DB, "DROP TRIGGER refuse")
		} else {
			exec(t, app.DB, "DROP TRIGGER refuse ON gormproj_checkpoints")
		}
		app.MustSync()
		testapp.Want(app, "a", balance{"a", 1})
		testapp.Equal(t, app.StatusOf("balances").Skipped, 1)
	})
}

// newRole returns a role that may log in, and the database as it would open it. It is dropped when the test ends.
func newRole(t *testing.T, server dbtest.Database, operator *gorm.DB) (role string, d dbtest.Database) {
	t.Helper()
	testapp.Must(t, operator.Raw("SELECT current_schema()").Scan(&role).Error) // a name that no other test has
	exec(t, operator, "CREATE ROLE "+role+" LOGIN PASSWORD 'secret'", "GRANT ALL ON SCHEMA "+role+" TO "+role)
	t.Cleanup(func() { exec(t, operator, "DROP OWNED BY "+role+" CASCADE", "DROP ROLE "+role) })
	return role, server.With("user", role).With("password", "secret")
}

func TestARevokedRightIsShownAndBlamedOnNoEvent(t *testing.T) {
	t.Parallel()
	server := dbtest.Postgres(t)
	operator := server.Open(t)
	role, d := newRole(t, server, operator)
	app := testapp.Start(t, d.Open(t), impatient, balances(gormproj.OnError(gormproj.Skip)))
	other := testapp.New(t, operator, defaults)
	app.Deliver(deposits(1)...)

	exec(t, operator, "REVOKE INSERT, UPDATE ON balances FROM "+role)
	app.Append(deposits(3)...)
	awaitStall(t, other, "balances", "permission denied")
	exec(t, operator, "GRANT INSERT, UPDATE ON balances TO "+role)
	awaitLive(t, other, "balances")
	testapp.Want(app, "a", balance{"a", 4})
}

// The trigger's error has no code that tells whose fault it is.
func TestAnUnknownErrorIsAnEventsOnlyIfOtherRowsAreAccepted(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), impatient, balances(gormproj.OnError(gormproj.Park)))
		refuse := func(condition string) {
			if d.Name == "sqlite" {
				exec(t, app.DB, "DROP TRIGGER IF EXISTS refuse",
					"CREATE TRIGGER refuse BEFORE INSERT ON balances WHEN "+condition+" BEGIN SELECT abs(-9223372036854775807 - 1 + 0 * NEW.total); END")
				return
			}
			exec(t, app.DB, "CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF "+condition+
				" THEN RAISE 'overflow' USING ERRCODE = 'ZZ001'; END IF; RETURN NEW; END $$",
				"CREATE OR REPLACE TRIGGER refuse BEFORE INSERT ON balances FOR EACH ROW EXECUTE FUNCTION refuse()")
		}
		refuse("NEW.id = 'bad'")
		app.Deliver(deposited{"a", 1}, deposited{"bad", 1}, deposited{"a", 1})
		testapp.Want(app, "a", balance{"a", 2})
		testapp.Equal(t, app.StatusOf("balances").Parked, 1)

		refuse("true")
		app.Append(deposited{"b", 1})
		awaitStall(t, app, "balances", "overflow")
		refuse("false")
		awaitLive(t, app, "balances")
		testapp.Want(app, "b", balance{"b", 1})
		testapp.Equal(t, app.StatusOf("balances").Parked, 1)
	})
}

func TestErrorsThatWouldRecurForEverBecomeDeadLetters(t *testing.T) {
	t.Parallel()
	skip := gormproj.OnError(gormproj.Skip)
	wantSkipped := func(t *testing.T, app *testapp.App, middle deposited) {
		t.Helper()
		app.Deliver(deposited{"kim", 1}, middle, deposited{"z", 1})
		testapp.Want(app, "kim", balance{"kim", 1})
		testapp.Want(app, "z", balance{"z", 1})
		testapp.Equal(t, app.StatusOf("balances").Skipped, 1)
	}
	t.Run("keys that the column takes for one", func(t *testing.T) {
		t.Parallel()
		db := dbtest.Postgres(t).Open(t)
		testapp.New(t, db, defaults)
		if db.Exec("CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)").Error != nil {
			t.Skip("this PostgreSQL has no ICU")
		}
		exec(t, db, "CREATE TABLE balances (id text COLLATE anycase PRIMARY KEY, total bigint)")
		wantSkipped(t, testapp.Start(t, db, gormproj.Config{ExternalSchema: true}, balances(skip)), deposited{"Kim", 1})
	})
	t.Run("a statement timeout", func(t *testing.T) {
		t.Parallel()
		slow := gormproj.Listen(func(tx *gorm.DB, e deposited) error {
			if e.Account != "slow" {
				return nil
			}
			return errors.Join(tx.Exec("SET LOCAL statement_timeout = 10").Error, tx.Exec("SELECT pg_sleep(60)").Error)
		})
		wantSkipped(t, testapp.Start(t, dbtest.Postgres(t).Open(t), defaults, balances(skip, slow)), deposited{"slow", 1})
	})
	t.Run("a NUL in the simple protocol", func(t *testing.T) {
		t.Parallel()
		d := dbtest.Postgres(t).With("default_query_exec_mode", "simple_protocol")
		nul := gormproj.Listen(func(tx *gorm.DB, e deposited) error {
			return tx.Exec("SELECT ?", strings.ReplaceAll(e.Account, "NUL", "\x00")).Error
		})
		wantSkipped(t, testapp.Start(t, d.Open(t), defaults, balances(skip, nul)), deposited{"NUL", 1})
	})
}

func TestAHungListenerIsNamedAndStarvesNoOne(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		pool, err := db.DB()
		testapp.Must(t, err)
		pool.SetMaxOpenConns(10)
		release := make(chan struct{})
		hung := gormproj.Effects("hung", gormproj.Partitions(8), gormproj.Listen(func(deposited) { <-release }))
		app := testapp.Start(t, db, gormproj.Config{ListenerTimeout: time.Second}, hung, balances())
		defer close(release)
		for i := range 64 {
			app.Append(deposited{fmt.Sprint(i), 1})
		}
		awaitStall(t, testapp.New(t, d.Open(t), defaults), "hung", "stall_test.go", "has not returned")

		app.Append(deposits(1)...)
		app.MustSync("balances")
		testapp.Must(t, app.Pause(testapp.Context(t), "balances"))
		testapp.Want(app, "a", balance{"a", 1})
	})
}

func TestAWaitForALockIsShown(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	app := testapp.Start(t, d.Open(t), impatient, balances())
	tx := d.Open(t).Begin()
	defer tx.Rollback()
	exec(t, tx, "LOCK TABLE balances")
	app.Append(deposits(1)...)
	awaitStall(t, testapp.New(t, d.Open(t), defaults), "balances", "lock")
	tx.Rollback()
	awaitLive(t, app, "balances")
}

func TestADownstreamNamesTheUpstreamThatHoldsItBack(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		var broken atomic.Bool
		bug := gormproj.Listen(func(deposited, *balance) error {
			if broken.Load() {
				return errors.New("a bug")
			}
			return nil
		})
		app := testapp.Start(t, d.Open(t), defaults, balances(gormproj.PublishState(), bug), peaks())
		other := testapp.New(t, d.Open(t), defaults)
		testapp.Must(t, app.Pause(ctx, "balances"))
		app.Append(deposits(1)...)
		awaitStall(t, other, "peaks", "paused", `"balances"`)
		testapp.Equal(t, health(app), `200 {"state":"paused"}`)

		broken.Store(true)
		testapp.Must(t, app.Resume(ctx, "balances"))
		awaitStall(t, other, "peaks", "halted", `"balances"`)

		broken.Store(false)
		testapp.Must(t, app.Resume(ctx, "balances"))
		awaitLive(t, other, "peaks")
	})
}

func TestReadOnlySessionsAreShownAndDropped(t *testing.T) {
	t.Parallel()
	server := dbtest.Postgres(t)
	operator := server.Open(t)
	role, d := newRole(t, server, operator) // which keeps the setting from other tests
	app := testapp.Start(t, d.Open(t), impatient, balances())
	writer := testapp.New(t, operator, defaults, balances())

	exec(t, operator, "ALTER ROLE "+role+" SET default_transaction_read_only = on",
		"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '"+role+"'")
	writer.Append(deposits(1)...)
	testapp.Until(t, "the cause is shown", func() bool {
		statuses, err := app.Status(testapp.Context(t))
		return err == nil && statuses[0].State == "stalled" && strings.Contains(statuses[0].Error, "read-only")
	})
	exec(t, operator, "ALTER ROLE "+role+" RESET default_transaction_read_only")
	awaitLive(t, app, "balances")
	testapp.Want(app, "a", balance{"a", 1})
}

func TestManyProjectionsKeepToTheEnginesShareOfThePool(t *testing.T) {
	t.Parallel()
	db := dbtest.Postgres(t).Open(t)
	pool, err := db.DB()
	testapp.Must(t, err)
	pool.SetMaxIdleConns(200) // so that the number open is the most that were ever in use
	var all []gormproj.Projection
	var heard atomic.Int64
	for i := range 100 {
		all = append(all, gormproj.Effects(fmt.Sprint("effect-", i), gormproj.Listen(func(deposited) { heard.Add(1) })))
	}
	app := testapp.Start(t, db, defaults, all...)
	for range 3 {
		app.Deliver(deposits(1)...)
	}
	testapp.Equal(t, heard.Load(), 300)
	if open := pool.Stats().OpenConnections; open > 16+2 { // the app's own, and one to set up notifications
		t.Errorf("%d connections were in use at once", open)
	}
}

func TestManyCallsOfRebuildKeepToTheEnginesShareOfThePool(t *testing.T) {
	t.Parallel()
	db := dbtest.Postgres(t).Open(t)
	pool, err := db.DB()
	testapp.Must(t, err)
	pool.SetMaxIdleConns(200) // so that the number open is the most that were ever in use
	app := testapp.Start(t, db, defaults, balances())
	app.Deliver(deposits(1)...)
	ctx := testapp.Context(t)
	var calls errgroup.Group
	for range 30 {
		calls.Go(func() error { return app.Rebuild(ctx, "balances") })
	}
	testapp.Must(t, calls.Wait())
	if open := pool.Stats().OpenConnections; open > 16+3 { // the app's own, one to set up notifications, and one to migrate
		t.Errorf("%d connections were in use at once", open)
	}
}
