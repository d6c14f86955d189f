package failure_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func explode(e Posted, _ *Account) {
	if e.Note == "2" {
		panic("boom")
	}
}

func TestAPanicIsALetterWithItsStack(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, s.accounts(gormproj.Skip, poisoned(), gormproj.On(explode, gormproj.Order(1))))
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
		letter := wantLetters(t, app, name, "2@a")[0]
		mentions(t, letter.Error, "panic: boom")
		mentions(t, letter.Stack, "explode", "causes_test.go")

		testapp.Mentions(t, app.Retry(testapp.Context(t), name, letter.ID), "panic: boom")
		mentions(t, wantLetters(t, app, name, "2@a")[0].Stack, "explode")
		wantTrails(t, app, trails{"a": "13"})
	})
}

func TestAPayloadThatWillNotDecode(t *testing.T) {
	// damaged starts on a log whose second payload is spoilt. It returns a func that mends it.
	damaged := func(t *testing.T, d dbtest.Database, projection gormproj.Definition) (*testapp.App, func()) {
		app := operator(t, d, projection)
		app.Append(post("1", "a"), post("2", "a", "b"), post("3", "a"))
		numbering := start(t, d, gormproj.Effects("numbering", gormproj.Listen(func(Posted) {})))
		numbering.MustSync()
		numbering.MustStop()
		write := func(payload string) {
			testapp.Must(t, app.DB.Exec("UPDATE gormproj_events SET payload = ? WHERE position = 2", payload).Error)
		}
		write(`{"Note":2}`)
		testapp.Must(t, app.Start(testapp.Context(t)))
		return app, func() { write(`{"Note":"2","Accounts":["a","b"]}`) }
	}
	for _, partitions := range []int{1, 3} {
		t.Run(fmt.Sprint("is skipped once in ", partitions, " partitions"), func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				app, mend := damaged(t, d, s.accounts(gormproj.Skip, poisoned(), gormproj.Partitions(partitions)))
				app.MustSync()
				letter := wantLetters(t, app, name, "2@")[0]
				testapp.Mentions(t, app.Retry(testapp.Context(t), name, letter.ID), "Note")
				wantTrails(t, app, trails{"a": "13"})
				mend()
				retry(t, app, name, letter)
				wantTrails(t, app, trails{"a": "132", "b": "2"})
			})
		})
	}
	t.Run("halts under Park as it has no key", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) {
			app, mend := damaged(t, d, entity.accounts(gormproj.Park, poisoned()))
			wantHalt(t, app, "position 2", "Note")
			wantTrails(t, app, trails{"a": "1"})
			mend()
			testapp.Must(t, app.Resume(testapp.Context(t), name))
			app.MustSync()
			wantTrails(t, app, trails{"a": "123", "b": "2"})
		})
	})
}

// constrained makes a table that refuses the note "!" for the key "b".
func constrained(t *testing.T, d dbtest.Database, policy gormproj.Policy) *testapp.App {
	db := d.Open(t)
	exec(t, db, "CREATE TABLE accounts (id text PRIMARY KEY, trail text, CONSTRAINT polite CHECK (id <> 'b' OR trail NOT LIKE '%!%'))")
	return testapp.Start(t, db, gormproj.Config{}, entity.accounts(policy, poisoned()))
}

func TestARefusedRow(t *testing.T) {
	events := []any{post("1", "a", "b"), post("!", "a", "b", "c"), post("3", "a", "b")}
	t.Run("halts", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) {
			app := constrained(t, d, gormproj.Halt)
			app.Append(events...)
			wantHalt(t, app, "position 2", "polite")
			wantTrails(t, app, trails{"a": "1", "b": "1"})
		})
	})
	t.Run("is skipped with no partial write", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) {
			app := constrained(t, d, gormproj.Skip)
			app.Deliver(events...)
			letter := wantLetters(t, app, name, "2@b")[0]
			mentions(t, letter.Error, "polite")
			testapp.Mentions(t, app.Retry(testapp.Context(t), name, letter.ID), "polite")
			wantTrails(t, app, trails{"a": "13", "b": "13"})
		})
	})
	t.Run("parks its own key, in a rebuild too", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) {
			app := constrained(t, d, gormproj.Park)
			app.Deliver(events...)
			wantLetters(t, app, name, "2@b", "3@b")
			rebuild(t, app, name)
			wantLetters(t, app, name, "2@b", "3@b")
			wantTrails(t, app, trails{"a": "1!3", "b": "1", "c": "!"})
		})
	})
	t.Run("is found in a long batch", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) {
			app := constrained(t, d, gormproj.Skip)
			batch := slices.Repeat([]any{post(".", "b")}, 300)
			batch[110], batch[299] = post("!", "b"), post("!", "b")
			app.Deliver(batch...)
			wantLetters(t, app, name, "111@b", "300@b")
			wantTrails(t, app, trails{"b": strings.Repeat(".", 298)})
		})
	})
}

// deferred makes a table whose keys must be owners by the time of the commit. "x" is none.
func deferred(t *testing.T, d dbtest.Database) *gorm.DB {
	if d.Name == "sqlite" {
		d.DSN += "&_foreign_keys=on"
	}
	db := d.Open(t)
	exec(t, db, "CREATE TABLE owners (id text PRIMARY KEY)", "INSERT INTO owners VALUES ('a'), ('b')",
		"CREATE TABLE accounts (id text PRIMARY KEY REFERENCES owners (id) DEFERRABLE INITIALLY DEFERRED, trail text)")
	return db
}

func TestADeferredConstraintIsBlamedOnItsEvent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, deferred(t, d), gormproj.Config{}, entity.accounts(gormproj.Park, poisoned()))
		app.Deliver(post("1", "a"), post("2", "x"), post("3", "a"), post("4", "x"))
		letter := wantLetters(t, app, name, "2@x", "4@x")[0]
		testapp.Mentions(t, app.Retry(testapp.Context(t), name, letter.ID), "constraint")
		wantTrails(t, app, trails{"a": "13"})

		exec(t, app.DB, "INSERT INTO owners VALUES ('x')")
		retry(t, app, name, letter)
		wantTrails(t, app, trails{"a": "13", "x": "24"})
	})
}

func TestADeferredConstraintInAFanOutLosesNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, deferred(t, d), gormproj.Config{}, entity.accounts(gormproj.Park, poisoned()))
		app.Deliver(post("1", "a", "x", "b"), post("2", "a", "x", "b"))
		exec(t, app.DB, "INSERT INTO owners VALUES ('x')")
		retryAll(t, app, name)
		wantTrails(t, app, trails{"a": "12", "b": "12", "x": "12"})
	})
}

type Rang struct{}

func TestARefusedCommitRepeatsNoEarlierEffect(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var rings atomic.Int32
		app := testapp.Start(t, deferred(t, d), gormproj.Config{},
			entity.accounts(gormproj.Skip, poisoned(), gormproj.Listen(func(Rang) { rings.Add(1) })))
		app.Deliver(Rang{}, post("2", "x"), Rang{})
		wantLetters(t, app, name, "2@x")
		testapp.Equal(t, rings.Load(), 2)
	})
}

func TestASQLErrorThatAListenerHidesIsItsFailure(t *testing.T) {
	t.Parallel()
	// Only PostgreSQL spoils a transaction for one failed statement.
	db := dbtest.Postgres(t).Open(t)
	exec(t, db, "CREATE TABLE notes (note text PRIMARY KEY)")
	app := testapp.Start(t, db, gormproj.Config{}, gormproj.Effects("notes", gormproj.OnError(gormproj.Skip),
		gormproj.Listen(func(e Posted, tx *gorm.DB) { tx.Exec("INSERT INTO notes VALUES (?)", e.Note) })))
	app.Deliver(post("1"), post("1"), post("3"))
	letter := wantLetters(t, app, "notes", "2@")[0]
	testapp.Mentions(t, app.Retry(testapp.Context(t), "notes", letter.ID))
	testapp.Equal(t, wantLetters(t, app, "notes", "2@")[0].Attempts, 4)
	var notes []string
	testapp.Must(t, db.Raw("SELECT note FROM notes ORDER BY note").Scan(&notes).Error)
	testapp.Equal(t, notes, []string{"1", "3"})
}

type Device struct {
	ID    string `gorm:"primaryKey;type:uuid"`
	Trail string
}

func TestAKeyThatTheColumnCannotHold(t *testing.T) {
	t.Parallel()
	const good = "00000000-0000-0000-0000-000000000001"
	for policy, want := range map[gormproj.Policy]string{gormproj.Skip: "13", gormproj.Park: "123"} {
		app := start(t, dbtest.Postgres(t), gormproj.Entity[Device]("devices", byAccount, gormproj.OnError(policy),
			gormproj.On(func(e Posted, d *Device) { d.Trail += e.Note })))
		app.Deliver(post("1", good))
		app.Deliver(post("2", good, "bad"), post("3", good))
		wantLetters(t, app, "devices", "2@bad")
		testapp.Want(app, good, Device{good, want})
	}
}

func TestAHangingListenerMeetsItsDeadline(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{ListenerTimeout: 20 * time.Millisecond},
			s.accounts(gormproj.Park, poisoned(), gormproj.Listen(func(ctx context.Context, e Posted, _ *Account) error {
				if e.Note != "2" {
					return nil
				}
				<-ctx.Done()
				return ctx.Err()
			})))
		app.Deliver(post("1", "a"), post("2", "b"), post("3", "a"))
		letter := wantLetters(t, app, name, "2@b")[0]
		mentions(t, letter.Error, "deadline exceeded")
		wantError(t, app.Retry(testapp.Context(t), name, letter.ID), context.DeadlineExceeded)
		testapp.Equal(t, wantLetters(t, app, name, "2@b")[0].Attempts, 4)
		wantTrails(t, app, trails{"a": "13"})
	})
}

func TestAListenersQueryMeetsItsDeadline(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
		app := testapp.Start(t, d.Open(t), gormproj.Config{ListenerTimeout: 50 * time.Millisecond, Attempts: 2},
			entity.accounts(gormproj.Skip, poisoned(), gormproj.Listen(func(e Posted, tx *gorm.DB) error {
				if e.Note != "2" {
					return nil
				}
				return tx.Exec(endless).Error
			})))
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
		letter := wantLetters(t, app, name, "2@a")[0]
		testapp.Mentions(t, app.Retry(testapp.Context(t), name, letter.ID))
		testapp.Equal(t, wantLetters(t, app, name, "2@a")[0].Attempts, 3)
		wantTrails(t, app, trails{"a": "13"})
	})
}

func TestAColumnAddedWhileRunningIsBlamedOnNoEvent(t *testing.T) {
	for _, prepare := range []bool{false, true} {
		t.Run(fmt.Sprint("PrepareStmt ", prepare), func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				db := d.Open(t, &gorm.Config{PrepareStmt: prepare})
				// The listener's SELECT * has a plan that the new column makes stale.
				app := testapp.Start(t, db, gormproj.Config{Attempts: 1}, entity.accounts(gormproj.Skip, poisoned(),
					gormproj.Listen(func(_ Posted, tx *gorm.DB) error { return tx.Find(&[]Account{}, "id = ?", "a").Error })))
				migrator := d.Open(t)
				for i := range 4 {
					app.Deliver(post(fmt.Sprint(i), "a"))
					exec(t, migrator, fmt.Sprintf("ALTER TABLE accounts ADD COLUMN extra%d text", i))
				}
				wantLetters(t, app, name)
				wantTrails(t, app, trails{"a": "0123"})
			})
		})
	}
}
