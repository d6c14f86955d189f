package reading_test

import (
	"database/sql"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (p process) wantRefused(event any) {
	p.t.Helper()
	before := p.count("gormproj_outbox")
	testapp.Mentions(p.t, gormproj.Append(p.DB, event), `lockable projection "pages"`, "register that projection here")
	testapp.Equal(p.t, p.count("gormproj_outbox") <= before, true)
}

// notesBy is a lockable projection that hears only Noted.
func notesBy(key string, opts ...gormproj.Option) gormproj.Definition {
	return entity("pages", append(opts, gormproj.Lockable(), gormproj.Key[Noted](key), gormproj.On(func(e Noted, p *Page) { p.Text += e.Note }))...)
}

func TestOnlyALockableProjectionCanFailAnAppend(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		byFirstPage := []gormproj.Option{gormproj.Key[Circulated]("Pages[0]"), gormproj.On(func(Circulated, *Page) {})}
		p := idle(t, d, entity("pages", byFirstPage...))
		p.Append(Circulated{})
		p = idle(t, d, entity("pages", append(byFirstPage, gormproj.Lockable())...))
		testapp.Mentions(t, gormproj.Append(p.DB, Torn{"a"}, Circulated{}), "circulated", `lockable projection "pages"`)
		p.Append(Torn{"b"})
		p.wantEvents(gormproj.EventQuery{}, Circulated{}, Torn{"b"})
		testapp.Equal(t, p.count("gormproj_locks"), 0)
	})
}

func TestAProcessThatWouldTakeNoLockMayAppendOnlyOtherEvents(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		strangers := []process{idle(t, d), idle(t, d, entity.pages())}
		for _, p := range strangers {
			p.Append(Noted{"a", "1"})
		}
		p := idle(t, d, notesBy("Page"))
		for _, p := range append(strangers, idle(t, d, entity.pages())) {
			p.wantRefused(Noted{"a", "?"})
			testapp.Mentions(t, gormproj.Publish(p.DB, Noted{"a", "?"}), "lockable")
			testapp.Mentions(t, gormproj.Import(p.DB, gormproj.Record{ID: "id", Time: day(1), Event: Noted{"a", "?"}}), "lockable")
			p.Append(Torn{"a"})
		}
		p.wantLatest("a", "11")
	})
}

func TestOnlyAHigherVersionMayChangeEventsOrKeys(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old, hearsTorn := idle(t, d, notesBy("Page")), gormproj.On(func(Torn, *Page) {})
		old.Append(Torn{"a"})
		testapp.Mentions(t, idle(t, d).Register(notesBy("Note")), `"pages"`, "noted", "raise its Version")
		testapp.Mentions(t, idle(t, d).Register(notesBy("Page", hearsTorn)), `"pages"`, "torn", "raise its Version")

		idle(t, d, notesBy("Page", hearsTorn, gormproj.Version(2))).canLock().Append(Torn{"a"})
		idle(t, d, notesBy("Page")) // which takes nothing away
		old.wantRefused(Torn{"a"})
		old.Append(Noted{"a", "1"})
		testapp.Mentions(t, old.tryLock("a"), "version 2", "torn") // its models would lack that event
	})
}

func TestAHigherVersionChangesTheKeysOnceLocksAreReleased(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old := idle(t, d, notesBy("Page")).canLock()
		idle(t, d, notesBy("Page", gormproj.Version(2)))
		old.Append(Noted{"a", "1"}) // the keys are the same

		newer := idle(t, d)
		tx := old.begin(sql.LevelDefault)
		old.wantLocked(tx, "a", "1")
		registered := inBackground(func() error { return newer.Register(notesBy("Note", gormproj.Version(3))) })
		old.awaitWaiters(tx, 1)
		testapp.Must(t, gormproj.Append(tx, Noted{"a", "2"}))
		testapp.Must(t, tx.Commit().Error)
		testapp.Must(t, testapp.Receive(t, registered))

		for _, p := range []process{old, idle(t, d, notesBy("Page"))} {
			p.wantRefused(Noted{"a", "?"})
			testapp.Mentions(t, p.tryLock("a"), "version 3")
		}
		newer.canLock().wantLocked(newer.begin(sql.LevelDefault), "2", "2")
	})
}

func TestKeysFromAFunctionChangeWithEveryVersion(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		code := func(version int) gormproj.Definition {
			return entity.pages(gormproj.Lockable(), gormproj.Version(version), gormproj.KeyFunc(func(e Noted) string { return e.Page }))
		}
		old := idle(t, d, code(1))
		idle(t, d, code(1))
		old.Append(Noted{"a", "1"})
		idle(t, d, code(2))
		old.wantRefused(Noted{"a", "?"})
	})
}

func TestAHigherVersionTurnsLockingOffForGood(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old := idle(t, d, entity.pages(gormproj.Lockable())).canLock()
		newer := idle(t, d, entity.pages(gormproj.Version(2)))
		testapp.Equal(t, newer.count("gormproj_locks"), 0)
		restarted := idle(t, d, entity.pages(gormproj.Lockable()))
		newer.Append(Noted{"a", "1"})
		for _, p := range []process{old, restarted} {
			p.Append(Noted{"a", "2"})
			testapp.Mentions(t, p.tryLock("a"), "removed")
		}

		again := idle(t, d, entity.pages(gormproj.Version(2), gormproj.Lockable())).canLock()
		newer.wantRefused(Noted{"a", "?"})
		again.wantLocked(again.begin(sql.LevelDefault), "a", "122")
	})
}

func TestRetireTurnsLockingOff(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		old, stranger := running(t, d, s.pages(gormproj.Lockable())).canLock(), idle(t, d)
		testapp.Mentions(t, old.Retire(old.ctx, "pages"), "still runs it")
		old.MustStop()
		stranger.wantRefused(Noted{"a", "?"})
		testapp.Must(t, stranger.Retire(stranger.ctx, "pages"))
		stranger.Append(Noted{"a", "1"})
		testapp.Mentions(t, old.tryLock("a"), "removed")
		wantError(t, stranger.Retire(stranger.ctx, "pages"), gormproj.ErrNotFound)
	})
}

// Register gives up waiting after some seconds, so this test has all the cases.
func TestLockFailsUntilOlderTransactionsHaveEndedAndAreSeen(t *testing.T) {
	d := onPostgres(t)
	stranger := idle(t, d)
	older := stranger.begin(sql.LevelDefault)
	testapp.Must(t, gormproj.Append(older, Noted{"a", "a"}))
	p := idle(t, d, entity.pages(gormproj.Lockable()))
	testapp.Mentions(t, p.tryLock("a"), "transactions that began before them")

	// This snapshot has the rules, but not the event that took no lock.
	attempts := 0
	testapp.Must(t, gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) error {
		attempts++
		if attempts == 1 {
			exec(t, tx, "SELECT 1")
			testapp.Must(t, older.Commit().Error)
			p.canLock()
		}
		return p.appendNextLetter(tx)
	}, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
	testapp.Equal(t, attempts, 2)
	p.wantLatest("a", "ab")
}

func TestRegisterWaitsForASnapshotThatLacksTheRules(t *testing.T) {
	d := onPostgres(t)
	stranger, p := idle(t, d), idle(t, d)
	older := stranger.begin(sql.LevelRepeatableRead)
	exec(t, older, "SELECT 1")
	registered := inBackground(func() error { return p.Register(entity.pages(gormproj.Lockable())) })
	testapp.Until(t, "the rules are stored", func() bool { return stranger.count("gormproj_lock_rules") == 1 })
	testapp.Must(t, gormproj.Append(older, Noted{"a", "1"}))
	testapp.Must(t, older.Commit().Error)
	testapp.Must(t, testapp.Receive(t, registered))
	p.canLock().wantLocked(p.begin(sql.LevelDefault), "a", "1")
}

func TestMistakesWithLockableAreStartupErrors(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d)
		testapp.Mentions(t, p.Register(entity.pages(gormproj.Lockable(), gormproj.OnError(gormproj.Skip))), `"pages"`, "OnError(Skip)", "Park or Halt")
		testapp.Mentions(t, p.Register(gormproj.Effects("mail", gormproj.Lockable(), gormproj.Listen(func(Noted) {}))), `"mail"`, "no model")
		p.Append(Noted{"a", "1"})
	})
}
