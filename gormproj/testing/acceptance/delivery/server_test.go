package delivery_test

import (
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// restartSequences leaves them as a move by logical replication does.
func restartSequences(t *testing.T, db *gorm.DB) {
	t.Helper()
	testapp.Must(t, db.Exec(`SELECT setval(oid, 1, false) FROM pg_class
		WHERE relkind = 'S' AND relnamespace = current_schema()::regnamespace`).Error)
}

func TestParkedEventsKeepTheirOrderWhenSequencesAreRestarted(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	a := testapp.Start(t, dbtest.Postgres(t).Open(t), defaults, journal(gormproj.OnError(gormproj.Park), gormproj.Listen(func(noted, *trail) error {
		if mended.Load() {
			return nil
		}
		return errBoom
	})))
	retry := func() {
		mended.Store(true)
		defer mended.Store(false)
		letters, err := a.DeadLetters(t.Context(), "journal", gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		testapp.Must(t, a.Retry(testapp.Context(t), "journal", letters[0].ID))
	}
	a.Deliver(note(1))
	retry() // which frees the first number
	a.Deliver(note(2), note(3))
	restartSequences(t, a.DB)
	a.Deliver(note(4))
	a.Deliver(note(5))
	retry()
	wantTrail(a, "1 2 3 4 5")
}

func TestARestartedSequenceIsNoticedAfterItsFirstNumber(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	busy := testapp.Start(t, d.Open(t), importing, journal())
	busy.Deliver(note(1), note(2), note(3))
	busy.MustStop()
	idle := testapp.New(t, d.Open(t), importing)
	busy.Append(note(4))
	restartSequences(t, busy.DB)
	testapp.Must(t, busy.DB.Exec("SELECT nextval(pg_get_serial_sequence('gormproj_outbox', 'seq'))").Error)
	idle.Append(note(5))
	wantTrail(testapp.Start(t, d.Open(t), importing, journal()), "1 2 3 4 5")
}

func TestWaitingEventsKeepTheirOrderWhenSequencesAreRestarted(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	idle, busy := testapp.New(t, d.Open(t), importing), testapp.New(t, d.Open(t), importing)
	busy.Append(note(1), note(2))
	restartSequences(t, busy.DB)
	idle.Append(note(3))
	busy.Append(note(4))
	restartSequences(t, busy.DB)
	busy.Append(note(5), note(6))
	restartSequences(t, busy.DB)
	db := d.Open(t)
	_, err := gormproj.New(db, importing)
	testapp.Must(t, err)
	testapp.Must(t, gormproj.Append(db, note(7)))
	wantTrail(testapp.Start(t, db, importing, journal()), "1 2 3 4 5 6 7")
}

// A real queue takes 8 GiB to fill before PostgreSQL 17, so a function in the test's schema gives its error.
func TestAFullNotificationQueueFailsNothing(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	db := d.With("search_path", schemaOf(t, d)+",pg_catalog").Open(t)
	testapp.Must(t, db.Exec(`CREATE FUNCTION pg_notify(text, text) RETURNS void LANGUAGE plpgsql AS
		$$ BEGIN RAISE 'too many notifications in the NOTIFY queue' USING ERRCODE = '54000'; END $$`).Error)
	a := testapp.Start(t, db, importing, journal())
	a.Append(note(1))
	wantTrail(a, "1")
	testapp.Must(t, a.Rebuild(testapp.Context(t), "journal"))

	testapp.New(t, db, importing).Append(note(2))
	awaitTrail(t, db, "1 2")
}
