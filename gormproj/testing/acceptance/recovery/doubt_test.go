package recovery_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/lib/pq"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// These tests cover errors that an event and the database can both cause.

var park = gormproj.OnError(gormproj.Park)

// logbook is a log that the engine may write while the test reads it.
type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logbook) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}

// stalls returns the entries that report a stall, each with its cause.
func (l *logbook) stalls() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return regexp.MustCompile("msg=stalled.*").FindAllString(l.text.String(), -1)
}

// logging returns cfg with a logbook.
func logging(cfg gormproj.Config) (gormproj.Config, *logbook) {
	log := new(logbook)
	cfg.Logger = slog.New(slog.NewTextHandler(log, nil))
	return cfg, log
}

// onBad is a listener that calls misbehave for the account "bad".
func onBad(misbehave func(tx *gorm.DB) error) gormproj.Option {
	return gormproj.Listen(func(tx *gorm.DB, e deposited, _ *balance) error {
		if e.Account != "bad" {
			return nil
		}
		return misbehave(tx)
	})
}

func wantOnlyBadParked(t *testing.T, app *testapp.App) {
	t.Helper()
	app.Deliver(deposited{"a", 1}, deposited{"bad", 1}, deposited{"a", 1}, deposited{"z", 1})
	testapp.Want(app, "a", balance{"a", 2})
	testapp.Want(app, "z", balance{"z", 1})
	testapp.WantAbsent[balance](app, "bad")
	testapp.Equal(t, app.StatusOf("balances").Parked, 1)
}

func execWithRowsOpen(tx *gorm.DB) error {
	rows, err := tx.Raw("SELECT generate_series(1, 3)").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	return errors.Join(tx.Exec("SELECT 1").Error, rows.Err())
}

// cancelOwnStatement cancels a slow write. On a busy machine the cancellation may come before the statement or
// after it, and then does no harm, so this goes on until the transaction is lost.
func cancelOwnStatement(tx *gorm.DB) error {
	const slow = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000000) INSERT INTO balances SELECT 'never', i FROM n WHERE i = 0"
	for {
		ctx, cancel := context.WithCancel(tx.Statement.Context)
		time.AfterFunc(20*time.Millisecond, cancel)
		err := tx.WithContext(ctx).Exec(slow).Error
		if lost := tx.Exec("SELECT 1").Error; lost != nil {
			return cmp.Or(err, lost)
		}
	}
}

func insertOrRollBack(tx *gorm.DB) error {
	return tx.Exec("INSERT OR ROLLBACK INTO balances VALUES ('x', 1), ('x', 1)").Error
}

func endOwnSession(tx *gorm.DB) error {
	return tx.Exec("SELECT pg_terminate_backend(pg_backend_pid())").Error
}

func hidingTheError(misbehave func(*gorm.DB) error) func(*gorm.DB) error {
	return func(tx *gorm.DB) error {
		_ = misbehave(tx)
		return nil
	}
}

func TestAnEventThatKeepsLosingItsTransactionIsAtFault(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		database  func(testing.TB) dbtest.Database
		misbehave func(*gorm.DB) error
	}{
		"Exec with Rows open":         {dbtest.Postgres, execWithRowsOpen},
		"it cancels its statement":    {dbtest.Postgres, cancelOwnStatement},
		"it cancels, and hides that":  {dbtest.Postgres, hidingTheError(cancelOwnStatement)},
		"it ends its session":         {dbtest.Postgres, endOwnSession},
		"SQLite, it cancels":          {dbtest.SQLite, cancelOwnStatement},
		"SQLite, it cancels, hides":   {dbtest.SQLite, hidingTheError(cancelOwnStatement)},
		"SQLite, INSERT OR ROLLBACK":  {dbtest.SQLite, insertOrRollBack},
		"SQLite, it hides a rollback": {dbtest.SQLite, hidingTheError(insertOrRollBack)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantOnlyBadParked(t, testapp.Start(t, openWithOneConnection(t, c.database(t)), defaults, balances(park, onBad(c.misbehave))))
		})
	}
	t.Run("lib/pq", func(t *testing.T) {
		t.Parallel()
		pool, err := sql.Open("postgres", dbtest.Postgres(t).DSN)
		testapp.Must(t, err)
		t.Cleanup(func() { _ = pool.Close() })
		db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}), &gorm.Config{Logger: logger.Discard})
		testapp.Must(t, err)
		wantOnlyBadParked(t, testapp.Start(t, db, defaults, balances(park, onBad(endOwnSession))))
	})
}

func TestARebuildSetsAsideAnEventThatKeepsLosingAConnection(t *testing.T) {
	t.Parallel()
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), defaults, balances(park, gormproj.Listen(func(_ context.Context, e deposited, _ *balance) error {
		if e.Account == "bad" {
			return driver.ErrBadConn
		}
		return nil
	})))
	wantOnlyBadParked(t, app)
	testapp.Must(t, app.Rebuild(testapp.Context(t), "balances"))
	testapp.Want(app, "a", balance{"a", 2})
	testapp.Equal(t, app.StatusOf("balances").Parked, 1)
}

// onSave makes PostgreSQL run a statement before it saves a balance that meets the condition.
func onSave(t *testing.T, db *gorm.DB, condition, statement string) {
	t.Helper()
	exec(t, db, fmt.Sprintf("CREATE OR REPLACE FUNCTION on_save() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF %s THEN %s; END IF; RETURN NEW; END $$", condition, statement),
		"CREATE OR REPLACE TRIGGER on_save BEFORE INSERT ON balances FOR EACH ROW EXECUTE FUNCTION on_save()")
}

func TestAnAmbiguousErrorIsAnEventsOnlyIfOtherRowsAreAccepted(t *testing.T) {
	t.Parallel()
	for code, statement := range map[string]string{
		"57P01": "PERFORM pg_terminate_backend(pg_backend_pid())",
		"54000": "RAISE 'voll' USING ERRCODE = '54000'",
		"57014": "RAISE 'zu langsam' USING ERRCODE = '57014'",
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			d := dbtest.Postgres(t)
			app, operator := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, balances(park)), d.Open(t)
			onSave(t, operator, "NEW.id = 'bad'", statement)
			wantOnlyBadParked(t, app)

			exec(t, operator, "CREATE SEQUENCE saves")
			onSave(t, operator, "nextval('saves') <= 12", statement)
			app.Deliver(deposited{"b", 1})
			testapp.Want(app, "b", balance{"b", 1})
			testapp.Equal(t, app.StatusOf("balances").Parked, 1)
		})
	}
}

func TestARowThatIsTooLargeForAnIndexIsAtFault(t *testing.T) {
	t.Parallel()
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), defaults, balances(park))
	var long strings.Builder
	for range 200 {
		long.WriteString(rand.Text())
	}
	exec(t, app.DB, "CREATE INDEX ON balances ((CASE id WHEN 'bad' THEN '"+long.String()+"' END))")
	wantOnlyBadParked(t, app)
}

func TestOutagesThatAlwaysMeetOneEventAreNotItsFault(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	operator, name := d.Open(t), rand.Text()
	var outages atomic.Int32
	testapp.Start(t, d.With("application_name", name).Open(t), gormproj.Config{Attempts: 1}, balances(park, onBad(func(tx *gorm.DB) error {
		if outages.Add(1) > 6 {
			return nil
		}
		return errors.Join(tx.Exec("SELECT 1").Error,
			operator.Exec("SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name = ?", name).Error,
			tx.Exec("SELECT pg_sleep(60)").Error)
	})))
	writer := testapp.New(t, operator, defaults, balances())
	writer.Deliver(deposited{"bad", 1})
	testapp.Want(writer, "bad", balance{"bad", 1})
}

func TestAWaitForAnotherSessionIsNoEventsFault(t *testing.T) {
	t.Parallel()
	update := onBad(func(tx *gorm.DB) error { return tx.Exec("UPDATE balances SET total = total WHERE id = 'bad'").Error })
	for name, c := range map[string]struct {
		statementTimeout string
		listenerTimeout  time.Duration
		options          []gormproj.Option
	}{
		"the engine's statement": {statementTimeout: "300ms"},
		"a listener's statement": {statementTimeout: "300ms", options: []gormproj.Option{update}},
		"a listener's deadline":  {statementTimeout: "0", listenerTimeout: 300 * time.Millisecond, options: []gormproj.Option{update}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dbtest.Postgres(t)
			writer := testapp.Start(t, d.Open(t), defaults, balances())
			writer.Deliver(deposited{"a", 1}, deposited{"bad", 1})
			writer.MustStop()
			cfg, log := logging(gormproj.Config{Attempts: 1, ListenerTimeout: c.listenerTimeout})
			testapp.Start(t, d.With("statement_timeout", c.statementTimeout).Open(t), cfg, balances(c.options...))

			holder := writer.DB.Begin()
			defer holder.Rollback()
			exec(t, holder, "SELECT FROM balances WHERE id = 'bad' FOR UPDATE")
			writer.Append(deposited{"bad", 1})
			testapp.Until(t, "the lock is named, or the event blamed", func() bool { return log.count("55P03") >= 2 || log.count("event failed") > 0 })
			holder.Rollback()
			writer.MustSync()
			testapp.Want(writer, "bad", balance{"bad", 2})
		})
	}
}

func TestAnOutageDoesNotMakeAWaitForALockAnEventsFault(t *testing.T) {
	t.Parallel()
	update := func(tx *gorm.DB) error { return tx.Exec("UPDATE balances SET total = total WHERE id = 'bad'").Error }
	for name, update := range map[string]func(*gorm.DB) error{
		"the listener hides the error": hidingTheError(update),
		"it keeps only the text": func(tx *gorm.DB) error {
			if err := update(tx); err != nil {
				return errors.New(err.Error())
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dbtest.Postgres(t)
			writer := testapp.Start(t, d.Open(t), defaults, balances())
			writer.Deliver(deposited{"a", 1}, deposited{"bad", 1})
			writer.MustStop()
			cfg, log := logging(gormproj.Config{Attempts: 1})
			var calls atomic.Int32
			testapp.Start(t, d.Open(t), cfg, balances(onBad(func(tx *gorm.DB) error {
				if calls.Add(1) <= 2 {
					return endOwnSession(tx)
				}
				return update(tx)
			})))

			holder := writer.DB.Begin()
			defer holder.Rollback()
			exec(t, holder, "SELECT FROM balances WHERE id = 'bad' FOR UPDATE")
			writer.Append(deposited{"bad", 1})
			testapp.Until(t, "the event waits for the lock, or is blamed", func() bool { return calls.Load() > 3 || log.count("halting") > 0 })
			holder.Rollback()
			writer.MustSync()
			testapp.Want(writer, "bad", balance{"bad", 2})
		})
	}
}

// Behind a pooler, an idle transaction for each worker that an outage has met could leave no connection for any.
func TestOneLostConnectionIsRetriedWithoutASecondTransaction(t *testing.T) {
	t.Parallel()
	name := rand.Text()
	var calls atomic.Int32
	app := testapp.Start(t, dbtest.Postgres(t).With("application_name", name).Open(t), defaults, balances(gormproj.Listen(func(tx *gorm.DB, _ deposited, b *balance) error {
		if calls.Add(1) == 1 {
			return endOwnSession(tx)
		}
		return tx.Raw("SELECT count(*) FROM pg_stat_activity WHERE application_name = ? AND query LIKE 'BEGIN; SELECT%'", name).Scan(&b.Total).Error
	})))
	app.Deliver(deposited{"a", 0})
	testapp.Want(app, "a", balance{"a", 0})
}

// The server's own errors cannot be had in a test: it would need a translation, or billions of transactions.
func TestPassingTroubleIsKnownInAnyLanguage(t *testing.T) {
	t.Parallel()
	for _, trouble := range []*pgconn.PgError{
		{Code: "0A000", Routine: "RevalidateCachedQuery", Message: "gecachter Plan darf den Ergebnistyp nicht ändern"},
		{Code: "54000", Routine: "GetNewMultiXactId", Message: "Grenzwert für Multixact-»Members« überschritten"},
	} {
		t.Run(trouble.Code, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			app := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{Attempts: 1}, balances(onBad(func(*gorm.DB) error {
				if calls.Add(1) > 5 {
					return nil
				}
				return trouble
			})))
			app.Deliver(deposited{"bad", 1})
			testapp.Want(app, "bad", balance{"bad", 1})
		})
	}
}

func TestAListenersStalePreparedStatementIsPassingTrouble(t *testing.T) {
	t.Parallel()
	db := openWithOneConnection(t, dbtest.Postgres(t))
	exec(t, db, "CREATE TABLE rates (n int)")
	cfg, log := logging(gormproj.Config{Attempts: 1})
	app := testapp.Start(t, db, cfg, balances(onBad(func(tx *gorm.DB) error {
		return tx.Raw("SELECT * FROM rates WHERE n = ?", 1).Scan(&[]map[string]any{}).Error
	})))
	app.Deliver(deposited{"bad", 1})
	exec(t, db, "ALTER TABLE rates ADD COLUMN m int")
	app.Deliver(deposited{"bad", 1})
	testapp.Want(app, "bad", balance{"bad", 2})
	testapp.Equal(t, log.count("0A000"), 1)
}

func openWithOneConnection(t *testing.T, d dbtest.Database) *gorm.DB {
	t.Helper()
	db := d.Open(t)
	pool, err := db.DB()
	testapp.Must(t, err)
	pool.SetMaxOpenConns(1)
	return db
}
