package conformance

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var keyA, keyB = dialect.LockKey{Projection: "p", Key: `a "ü"`}, dialect.LockKey{Projection: "p", Key: "b"}

func (s *subject) lockKey(ctx context.Context, tx dialect.Querier, key dialect.LockKey) error {
	var sum int64
	err := s.dialect.LockKey(ctx, tx, key, "SELECT passed + $1 FROM gormproj_log_head", []any{int64(7)}, &sum)
	if err == nil && sum < 7 {
		return fmt.Errorf("the query gave %d", sum)
	}
	return err
}

func (s *subject) enqueueGuarded(ctx context.Context, tx dialect.Querier, id string, stamps []int64, keys ...dialect.LockKey) (stored bool, err error) {
	values := []any{id, "name", nil, appended, int64(7), "trace", "{}", "payload of " + id, nil, int64(1)}
	_, stored, err = s.dialect.Enqueue(ctx, tx, values, dialect.Guard{Keys: keys, Stamps: stamps})
	return stored, err
}

func checksTheStamps(s *subject) {
	try := func(id string, stamps []int64, want bool, keys ...dialect.LockKey) {
		s.Helper()
		stored, err := s.enqueueGuarded(s.ctx, s.db, id, stamps, keys...)
		s.must(err)
		testapp.Equal(s, stored, want)
	}
	try("none", []int64{}, true)
	s.exec(s.db, "INSERT INTO gormproj_lock_rules (projection, version, rules, stamp) VALUES ('p', 1, '{}', 1099511627776), ('q', 1, '{}', 1)")
	try("old", []int64{}, false)
	try("one of two", []int64{1 << 40}, false, keyA)
	try("both", []int64{1, 1 << 40}, true, keyA, keyB)
	s.sequence(dialect.Tip{})
	s.wantLog("none", "both")
}

func waitsForTheSameKey(s *subject) {
	type taker func(context.Context, dialect.Querier, dialect.LockKey) error
	takers := []taker{s.lockKey, func(ctx context.Context, tx dialect.Querier, key dialect.LockKey) error {
		_, err := s.enqueueGuarded(ctx, tx, "id", []int64{}, key)
		return err
	}, func(ctx context.Context, tx dialect.Querier, key dialect.LockKey) error {
		return s.dialect.LockIDs(ctx, tx, []dialect.LockKey{key})
	}}
	for _, hold := range takers {
		holder, end := s.begin()
		s.must(hold(s.ctx, holder, keyA))
		for _, take := range takers {
			testapp.Equal(s, s.blocks(func(ctx context.Context, tx *sql.Tx) error { return take(ctx, tx, keyA) }), true)
			if !s.dialect.OneWriter() {
				s.must(s.atomically(func(tx dialect.Querier) error { return take(s.ctx, tx, keyB) }))
				s.must(s.atomically(func(tx dialect.Querier) error {
					return take(s.ctx, tx, dialect.LockKey{Projection: "q", Key: keyA.Key})
				}))
			}
		}
		end()
		s.must(s.atomically(func(tx dialect.Querier) error { return s.lockKey(s.ctx, tx, keyA) }))
	}
}

func keepsTheRulesWhileAKeyIsLocked(s *subject) {
	lockRules := func(ctx context.Context, tx *sql.Tx) error { return s.dialect.LockRules(ctx, tx, keyA.Projection) }
	holder, end := s.begin()
	s.must(s.lockKey(s.ctx, holder, keyA))
	testapp.Equal(s, s.blocks(lockRules), true)
	end()

	holder, _ = s.begin()
	s.must(lockRules(s.ctx, holder))
	testapp.Equal(s, s.blocks(func(ctx context.Context, tx *sql.Tx) error { return s.lockKey(ctx, tx, keyA) }), true)
}

// onSnapshot returns a transaction that may write, and has read.
func (s *subject) onSnapshot() (tx dialect.Querier, end func()) {
	s.Helper()
	conn, begin := s.conn(), "BEGIN ISOLATION LEVEL REPEATABLE READ"
	if s.dialect.OneWriter() {
		begin = "BEGIN"
	}
	s.exec(conn, begin)
	end = func() { _, _ = conn.ExecContext(context.Background(), "ROLLBACK") }
	s.Cleanup(end)
	selectAll[int](s, conn, readPassed)
	return conn, end
}

func refusesAnOldSnapshot(s *subject) {
	for _, id := range []string{"the key's first", "its second"} {
		old, end := s.onSnapshot()
		_, err := s.enqueueGuarded(s.ctx, s.db, id, []int64{}, keyA)
		s.must(err)
		err = s.lockKey(s.ctx, old, keyA)
		if !s.dialect.Contended(errors.Join(errors.New("another"), fmt.Errorf("wrapped: %w", err))) {
			s.Errorf("got %v; want contention", err)
		}
		end()
	}
}

func tellsContentionFromOtherErrors(s *subject) {
	for _, err := range []error{
		nil, errors.New("the app's own"), context.DeadlineExceeded, sql.ErrConnDone,
		dialect.Exec(s.ctx, s.db, "INSERT INTO absent VALUES (1)"),
		dialect.Exec(s.ctx, s.db, "UPDATE gormproj_log_head SET position = NULL"),
	} {
		if s.dialect.Contended(err) {
			s.Errorf("%v counts as contention", err)
		}
	}
}

func listsUnawareTransactions(s *subject) {
	list := func() []string {
		s.Helper()
		ids, err := s.dialect.UnawareTransactions(s.ctx, s.db)
		s.must(err)
		return ids
	}
	if s.dialect.OneWriter() { // a transaction that missed a commit cannot write
		old, _ := s.onSnapshot()
		s.exec(s.db, raisePassed)
		_, err := s.enqueueGuarded(s.ctx, old, "id", []int64{})
		testapp.Equal(s, s.dialect.Contended(err), true)
		testapp.Equal(s, list(), nil)
		return
	}
	appending := func() (dialect.Querier, func()) {
		tx, end := s.begin()
		s.enqueue(tx, appended, "id")
		return tx, end
	}
	for _, open := range []func() (dialect.Querier, func()){appending, s.onSnapshot} {
		// Other tests share the server, so the list has more than this transaction.
		before := list()
		_, end := open()
		first, second := list(), list()
		end()
		after := list()
		testapp.Equal(s, slices.ContainsFunc(first, func(id string) bool {
			return slices.Contains(second, id) && !slices.Contains(before, id) && !slices.Contains(after, id)
		}), true)
	}
}

func tellsWhatATransactionSees(s *subject) {
	tx, end := s.onSnapshot()
	s.must(s.lockKey(s.ctx, tx, keyA))
	now := selectAll[int64](s, s.db, "SELECT "+s.syntax.Now)[0]
	testapp.Equal(s, selectAll[int64](s, tx, "SELECT "+s.syntax.Sees)[0] >= now, s.dialect.OneWriter())
	onSnapshot := "SELECT " + cmp.Or(s.syntax.OnSnapshot, "false")
	testapp.Equal(s, selectAll[bool](s, tx, onSnapshot), []bool{!s.dialect.OneWriter()})
	end()

	usual, _ := s.begin()
	s.must(s.lockKey(s.ctx, usual, keyA))
	now = selectAll[int64](s, s.db, "SELECT "+s.syntax.Now)[0]
	testapp.Equal(s, selectAll[int64](s, usual, "SELECT "+s.syntax.Sees)[0] >= now, true)
	testapp.Equal(s, selectAll[bool](s, usual, onSnapshot), []bool{false})
}

func locksAllIDs(s *subject) {
	tryAll := func(tx dialect.Querier, want bool) {
		s.Helper()
		locked, err := s.dialect.TryLockAllIDs(s.ctx, tx)
		s.must(err)
		testapp.Equal(s, locked, want)
	}
	lockOne := func(ctx context.Context, tx *sql.Tx) error {
		return s.dialect.LockIDs(ctx, tx, []dialect.LockKey{keyA})
	}
	all, end := s.begin()
	tryAll(all, true)
	testapp.Equal(s, s.blocks(lockOne), true)
	end()
	if !s.dialect.OneWriter() {
		one, _ := s.begin()
		s.must(lockOne(s.ctx, one))
		all, _ = s.begin()
		tryAll(all, false)
	}
}
