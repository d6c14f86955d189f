package reading_test

import (
	"database/sql"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// ruleChanges end the lock rules of notesBy("Page"), from another process.
var ruleChanges = map[string]func(process) error{
	"other keys":   func(p process) error { return p.Register(notesBy("Note", gormproj.Version(2))) },
	"not lockable": func(p process) error { return p.Register(entity.pages(gormproj.Version(2))) },
	"retired":      func(p process) error { return p.Retire(p.ctx, "pages") },
}

func eachRuleChange(t *testing.T, test func(t *testing.T, old process, change func() error)) {
	t.Parallel()
	for name, change := range ruleChanges {
		t.Run(name, func(t *testing.T) {
			d := onPostgres(t)
			old, newer := idle(t, d, notesBy("Page")).canLock(), idle(t, d)
			test(t, old, func() error { return change(newer) })
		})
	}
}

// isWaiting reports whether the session waits for a lock.
func (p process) isWaiting(session int) (waits bool) {
	p.t.Helper()
	testapp.Must(p.t, p.DB.Raw("SELECT cardinality(pg_blocking_pids(?)) > 0", session).Scan(&waits).Error)
	return waits
}

func TestALockQueuesBehindAChangeOfTheRulesAndThenFails(t *testing.T) {
	eachRuleChange(t, func(t *testing.T, old process, change func() error) {
		first := old.begin(sql.LevelDefault)
		old.wantLocked(first, "a", "")
		changed := inBackground(change)
		old.awaitWaiters(first, 1)

		second := old.begin(sql.LevelReadCommitted)
		var session int
		testapp.Must(t, second.Raw("SELECT pg_backend_pid()").Scan(&session).Error)
		locked := inBackground(func() error {
			defer second.Rollback()
			_, _, err := old.pages.Lock(second, "b")
			return err
		})
		testapp.Until(t, "the second Lock waits or returns", func() bool { return len(locked) > 0 || old.isWaiting(session) })
		if len(locked) > 0 {
			t.Fatalf("a Lock went ahead of the change that was waiting, with the error %v", <-locked)
		}

		old.wantLocked(first, "c", "") // a transaction that the change waits for does not queue behind it
		testapp.Must(t, first.Commit().Error)
		testapp.Mentions(t, testapp.Receive(t, locked), "lock rules")
		testapp.Must(t, testapp.Receive(t, changed))
	})
}

func TestALockOnASnapshotThatHasFormerRulesIsASerialisationFailure(t *testing.T) {
	eachRuleChange(t, func(t *testing.T, old process, change func() error) {
		storedRules := func() (stamps string) {
			testapp.Must(t, old.DB.Raw("SELECT coalesce(sum(stamp), 0) FROM gormproj_lock_rules").Scan(&stamps).Error)
			return stamps
		}
		before := storedRules()
		var snapshots []*gorm.DB
		for _, level := range isolationLevels[1:] {
			tx := old.begin(level)
			exec(t, tx, "SELECT 1")
			snapshots = append(snapshots, tx)
		}
		changed := inBackground(change)
		testapp.Until(t, "the rules have changed", func() bool { return storedRules() != before })
		for _, tx := range snapshots {
			_, _, err := old.pages.Lock(tx, "a")
			testapp.Mentions(t, err, "40001")
			testapp.Must(t, tx.Rollback().Error)
		}
		testapp.Must(t, testapp.Receive(t, changed))
		testapp.Mentions(t, old.tryLock("a"), "lock rules")
	})
}

func TestAChangeOfTheRulesWaitsForNoOtherProjectionOrInstallation(t *testing.T) {
	type Book struct{ ID string }
	d := onPostgres(t)
	books := gormproj.JSON[Book]("books", gormproj.Lockable(), gormproj.On(func(Torn, *Book) {}))
	p := idle(t, d, notesBy("Page"), books).canLock()
	elsewhere := idle(t, dbtest.Postgres(t), notesBy("Page")).canLock()
	testapp.Until(t, "a book is locked", func() bool {
		tx := p.begin(sql.LevelDefault)
		_, _, err := gormproj.NewRepository[Book](p.Engine).Lock(tx, "a")
		if err != nil {
			tx.Rollback()
		}
		return err == nil
	})
	elsewhere.wantLocked(elsewhere.begin(sql.LevelDefault), "a", "")

	testapp.Must(t, p.Retire(p.ctx, "pages"))
}

func TestOverlappingLocksMakeNoMultixact(t *testing.T) {
	p := idle(t, onPostgres(t), entity.pages(gormproj.Lockable())).canLock()
	multixacts := func() (n int) {
		testapp.Must(t, p.DB.Raw("SELECT mxid_age('1')").Scan(&n).Error)
		return n
	}
	for range 50 { // the count is the server's, which other tests share
		before := multixacts()
		first, second := p.begin(sql.LevelReadCommitted), p.begin(sql.LevelRepeatableRead)
		p.wantLocked(first, "a", "")
		p.wantLocked(second, "b", "")
		testapp.Must(t, gormproj.Append(first, Torn{"a"}))
		testapp.Must(t, first.Commit().Error)
		testapp.Must(t, second.Commit().Error)
		if multixacts() == before {
			return
		}
	}
	t.Fatal("every pair of overlapping locks made a multixact")
}
