package reading_test

import (
	"context"
	"database/sql"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var isolationLevels = []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable}

// tryLock locks the key in a transaction of its own.
func (p process) tryLock(key string) error {
	return gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) error {
		_, _, err := p.pages.Lock(tx, key)
		return err
	})
}

func whileRulesAreNew(err error) bool {
	return err != nil && strings.Contains(err.Error(), "lock rules are new")
}

// canLock waits for the transactions that are older than the lock rules, which other tests on the server may have.
func (p process) canLock() process {
	p.t.Helper()
	testapp.Until(p.t, "older transactions have ended", func() bool { return !whileRulesAreNew(p.tryLock("any")) })
	return p
}

// begin returns a transaction that ends with the test at the latest.
func (p process) begin(level sql.IsolationLevel) *gorm.DB {
	p.t.Helper()
	tx := p.DB.WithContext(p.ctx).Begin(&sql.TxOptions{Isolation: level})
	testapp.Must(p.t, tx.Error)
	p.t.Cleanup(func() { tx.Rollback() })
	return tx
}

func (p process) wantLocked(tx *gorm.DB, key, text string) {
	p.t.Helper()
	page, exists, err := p.pages.Lock(tx, key)
	testapp.Must(p.t, err)
	testapp.Equal(p.t, page, Page{key, text})
	testapp.Equal(p.t, exists, text != "")
}

// awaitWaiters returns once n transactions wait for a lock behind tx. SQLite does not tell.
func (p process) awaitWaiters(tx *gorm.DB, n int) {
	p.t.Helper()
	if p.DB.Name() != "postgres" {
		return
	}
	var holder, waiting int
	testapp.Must(p.t, tx.Raw("SELECT pg_backend_pid()").Scan(&holder).Error)
	testapp.Until(p.t, "others wait for the transaction", func() bool {
		testapp.Must(p.t, p.DB.Raw("SELECT count(*) FROM pg_stat_activity WHERE ? = ANY(pg_blocking_pids(pid))", holder).Scan(&waiting).Error)
		return waiting >= n
	})
}

// appendNextLetter decides on the page, so that it spells the alphabet only if no two decisions overlap.
func (p process) appendNextLetter(tx *gorm.DB) error {
	page, _, err := p.pages.Lock(tx, "a")
	if err != nil {
		return err
	}
	return gormproj.Append(tx, Noted{"a", string(rune('a' + len(page.Text)))})
}

func TestLockedDecisionsSeeEveryEarlierOneAtEveryIsolationLevel(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		const alphabet = "abcdefghijklmnopqrstuvwx"
		code := s.pages(gormproj.Lockable())
		processes := []process{running(t, d, code).canLock(), idle(t, d, code).canLock()}
		var group errgroup.Group
		group.SetLimit(4)
		for i := range len(alphabet) {
			p, opts := processes[i%2], &sql.TxOptions{}
			if d.Name == "postgres" {
				opts.Isolation = isolationLevels[i%3]
			}
			group.Go(func() error { return gormproj.Transact(p.DB.WithContext(p.ctx), p.appendNextLetter, opts) })
		}
		testapp.Must(t, group.Wait())
		processes[0].MustSync()
		testapp.Want(processes[0].App, "a", Page{"a", alphabet})
	})
}

func TestEveryWriterOfALockedKeyWaitsEvenIfTheModelIsAbsent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		code := entity.pages(gormproj.Lockable())
		p, other := running(t, d, code).canLock(), idle(t, d, code)
		for key, write := range map[string]func(key string) error{
			"append":  func(key string) error { return gormproj.Append(other.DB, Noted{key, "2"}) },
			"publish": func(key string) error { return gormproj.Publish(other.DB, Noted{key, "2"}) },
			"import": func(key string) error {
				return gormproj.Import(other.DB, gormproj.Record{ID: "id", Time: day(1), Event: Noted{key, "2"}})
			},
			"fan-out": func(key string) error { return gormproj.Append(other.DB, Circulated{[]string{"z", key, "0"}, "2"}) },
			"last of many": func(key string) error {
				return gormproj.Append(other.DB, append(notes("z", "", 101), Noted{key, "2"})...)
			},
		} {
			tx := p.begin(sql.LevelDefault)
			p.wantLocked(tx, key, "")
			written := inBackground(func() error { return write(key) })
			p.awaitWaiters(tx, 1)
			testapp.Must(t, gormproj.Append(tx, Noted{key, "1"}))
			testapp.Must(t, tx.Commit().Error)
			testapp.Must(t, testapp.Receive(t, written))
			p.MustSync()
			testapp.Want(p.App, key, Page{key, "12"})
		}
	})
}

func TestLockWaitsForAnAppendAndThenSeesIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := running(t, d, entity.pages(gormproj.Lockable())).canLock()
		tx := p.begin(sql.LevelDefault)
		testapp.Must(t, gormproj.Append(tx, Noted{"a", "a"}))
		decided := inBackground(func() error { return gormproj.Transact(p.DB.WithContext(p.ctx), p.appendNextLetter) })
		p.awaitWaiters(tx, 1)
		testapp.Must(t, tx.Commit().Error)
		testapp.Must(t, testapp.Receive(t, decided))
		p.wantLatest("a", "ab")
	})
}

func TestOtherKeysReadersAndDeliveryDoNotWaitOnPostgres(t *testing.T) {
	p := running(t, onPostgres(t), entity.pages(gormproj.Lockable())).canLock()
	p.Append(Noted{"a", "1"})
	tx := p.begin(sql.LevelDefault)
	p.wantLocked(tx, "a", "1")
	testapp.Must(t, gormproj.Append(tx, Noted{"a", "uncommitted"}))
	p.Deliver(Noted{"b", "x"})
	testapp.Must(t, p.tryLock("b"))
	p.wantLatest("a", "1")
	testapp.Must(t, p.Rebuild(p.ctx, "pages"))
	p.wantLocked(tx, "a", "1uncommitted")
}

func TestALockOnAnOutdatedSnapshotIsASerialisationFailure(t *testing.T) {
	p := running(t, onPostgres(t), entity.pages(gormproj.Lockable())).canLock()
	for _, level := range isolationLevels[1:] {
		tx := p.begin(level)
		exec(t, tx, "SELECT 1")
		p.Append(Noted{"a", "1"})
		p.wantLocked(tx, "b", "")
		_, _, err := p.pages.Lock(tx, "a")
		testapp.Mentions(t, err, "40001")
		testapp.Must(t, tx.Rollback().Error)
	}
}

func TestATransactionsOwnEventsCountUnlessRolledBack(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := running(t, d, s.pages(gormproj.Lockable())).canLock()
		p.Deliver(Noted{"a", "1"})
		tx := p.begin(sql.LevelDefault)
		testapp.Must(t, gormproj.Append(tx, Noted{"a", "2"}))
		p.wantLocked(tx, "a", "12")
		wantError(t, tx.Transaction(func(tx *gorm.DB) error {
			testapp.Must(t, gormproj.Append(tx, Circulated{[]string{"a", "b"}, "x"}))
			p.wantLocked(tx, "a", "12x")
			p.wantLocked(tx, "b", "x")
			return errBang
		}), errBang)
		p.wantLocked(tx, "a", "12")
		p.wantLocked(tx, "b", "")
		testapp.Must(t, gormproj.Append(tx, Torn{"a"}))
		p.wantLocked(tx, "a", "")
		testapp.Must(t, gormproj.Append(tx, Noted{"a", "!"}))
		_, _, err := p.pages.Lock(tx, "a")
		wantError(t, err, errBang)
		testapp.Must(t, tx.Rollback().Error)
		p.wantLatest("a", "1")
	})
}

// interleaved runs a function between two of a transaction's queries.
type interleaved struct {
	gorm.Tx
	queriesBefore int
	between       func()
}

func (i *interleaved) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if i.queriesBefore == 0 {
		i.between()
	}
	i.queriesBefore--
	return i.Tx.QueryContext(ctx, query, args...)
}

func TestLockHasEachEventOnceWheneverDeliveryOrARebuildCommits(t *testing.T) {
	eachStoreOnPostgres(t, func(t *testing.T, d dbtest.Database, s store) {
		var delivery sync.Mutex
		p := running(t, d, s.pages(gormproj.Lockable(), gormproj.Listen(func(Noted) {
			delivery.Lock()
			defer delivery.Unlock()
		}))).canLock()
		text := ""
		for _, rebuilds := range []bool{false, true} {
			for queries, more := 0, true; more; queries++ {
				delivery.Lock()
				release := sync.OnceFunc(delivery.Unlock)
				t.Cleanup(release)
				p.Append(Noted{"a", "x"})
				text += "x"
				tx := p.begin(sql.LevelReadCommitted)
				more = false
				tx.Statement.ConnPool = &interleaved{tx.Statement.ConnPool.(gorm.Tx), queries, func() {
					more = true
					release()
					p.MustSync()
					if rebuilds {
						testapp.Must(t, p.Rebuild(p.ctx, "pages"))
					}
				}}
				p.wantLocked(tx, "a", text)
				testapp.Must(t, tx.Rollback().Error)
				release()
				p.MustSync()
			}
		}
	})
}

func TestLockOnASnapshotHasEachEventOnceThoughDeliveryHasMovedOn(t *testing.T) {
	eachStoreOnPostgres(t, func(t *testing.T, d dbtest.Database, s store) {
		p := running(t, d, s.pages(gormproj.Lockable())).canLock()
		idle(t, d, s.pages(gormproj.Lockable())) // which records that the older transactions have ended, as a restart forgets that
		p.MustStop()
		p.Append(Noted{"a", "1"})
		tx := p.begin(sql.LevelRepeatableRead)
		exec(t, tx, "SELECT 1") // which has the event in the outbox
		testapp.Must(t, p.Start(p.ctx))
		p.MustSync()
		p.wantLocked(tx, "a", "1")
	})
}

func TestSeveralProjectionsAreLockedAtOnceAndAnAbsentModelIsInitialised(t *testing.T) {
	type Book struct {
		ID    string
		Notes int
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := running(t, d, entity.pages(gormproj.Lockable()), gormproj.JSON[Book]("book", gormproj.Lockable(), gormproj.Global(),
			gormproj.Init(func() Book { return Book{Notes: 100} }), gormproj.On(func(_ Noted, b *Book) { b.Notes++ }))).canLock()
		books := gormproj.NewRepository[Book](p.Engine)
		tx := p.begin(sql.LevelDefault)
		book, exists, err := books.Lock(tx, "book")
		testapp.Must(t, err)
		testapp.Equal(t, []any{book, exists}, []any{Book{"book", 100}, false})
		p.wantLocked(tx, "a", "")

		written := inBackground(func() error { return gormproj.Append(p.DB, Noted{"b", "x"}) })
		p.awaitWaiters(tx, 1)
		testapp.Must(t, gormproj.Append(tx, Noted{"a", "1"}))
		book, exists, err = books.Lock(tx, "book")
		testapp.Must(t, err)
		testapp.Equal(t, []any{book, exists}, []any{Book{"book", 101}, true})
		testapp.Must(t, tx.Commit().Error)
		testapp.Must(t, testapp.Receive(t, written))
	})
}

func TestLockNeedsNoSecondConnectionAndWorksWithPreparedStatements(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		handles := []*gorm.DB{withOneConnection(t, d), d.Open(t, &gorm.Config{PrepareStmt: true})}
		if d.Name == "postgres" { // as behind a pooler
			handles = append(handles, d.With("default_query_exec_mode", "simple_protocol").Open(t))
		}
		for i, db := range handles {
			p := idleOn(t, db, gormproj.Config{Events: events}, entity.pages(gormproj.Lockable())).canLock()
			testapp.Must(t, gormproj.Transact(db.WithContext(p.ctx), p.appendNextLetter))
			p.wantLatest("a", "abc"[:i+1])
		}
	})
}

func TestLockNeedsATransactionALockableProjectionAndAKey(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		testapp.Mentions(t, idle(t, d, entity.pages()).tryLock("a"), `"pages"`, "gormproj.Lockable()")
		p := idle(t, d, entity.pages(gormproj.Lockable()))
		_, _, err := p.pages.Lock(p.DB, "a")
		testapp.Mentions(t, err, "transaction", "gormproj.Transact")
		_, _, err = p.pages.Lock(p.begin(sql.LevelDefault), 7)
		testapp.Mentions(t, err, `"pages"`, "int")
	})
}
