package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const appended int64 = 0

func (s *subject) enqueue(tx dialect.Querier, kind int64, ids ...string) (rows []int64) {
	s.Helper()
	for chunk := range slices.Chunk(ids, 100) {
		var values []any
		for _, id := range chunk {
			values = append(values, id, "name", nil, kind, int64(7), "trace", "{}", "payload of "+id, nil, int64(1))
		}
		more, _, err := s.dialect.Enqueue(s.ctx, tx, values, dialect.Guard{})
		s.must(err)
		rows = append(rows, more...)
	}
	return rows
}

func (s *subject) commitEvents(kind int64, ids ...string) {
	s.Helper()
	s.must(s.atomically(func(tx dialect.Querier) error {
		s.enqueue(tx, kind, ids...)
		return nil
	}))
}

func (s *subject) sequence(known dialect.Tip) dialect.Sequenced {
	s.Helper()
	result, err := s.dialect.Sequence(s.ctx, s.db, known, s.atomically)
	s.must(err)
	return result
}

// wantLog fails unless the log has these events at the positions 1, 2, ..., and the outbox has none.
func (s *subject) wantLog(ids ...string) {
	s.Helper()
	testapp.Equal(s, selectAll[string](s, s.db, "SELECT id FROM gormproj_events WHERE payload = 'payload of ' || id ORDER BY position"), ids)
	testapp.Equal(s, selectAll[int](s, s.db, "SELECT max(position) FROM gormproj_events UNION SELECT position FROM gormproj_log_head"), []int{len(ids)})
	testapp.Equal(s, selectAll[int](s, s.db, "SELECT count(*) FROM gormproj_outbox"), []int{0})
}

func manyIDs(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint("event ", i))
	}
	return ids
}

func numbersInOrder(s *subject) {
	s.commitEvents(appended, "c", "a")
	undone, end := s.begin()
	s.enqueue(undone, appended, "rolled back")
	end()
	s.commitEvents(appended, "b")
	s.must(s.dialect.VacuumOutbox(s.ctx, s.db))

	result := s.sequence(dialect.Tip{})
	tip := dialect.Tip{Position: 3, ID: "b", Server: selectAll[string](s, s.db, "SELECT "+s.syntax.Server)[0]}
	testapp.Equal(s, result, dialect.Sequenced{Observation: dialect.Observation{Tip: tip, Continues: true}, Moved: 3})
	testapp.Equal(s, s.sequence(tip), dialect.Sequenced{Observation: result.Observation})

	s.must(s.dialect.VacuumOutbox(s.ctx, s.db))
	s.commitEvents(appended, "d")
	s.sequence(tip)
	s.wantLog("c", "a", "b", "d")
}

func usesNoPositionTwice(s *subject) {
	s.commitEvents(appended, "a", "b")
	tip := s.sequence(dialect.Tip{}).Tip
	s.commitEvents(appended, "c", "deleted", "d")
	deleteMeanwhile := func(fn func(dialect.Querier) error) error {
		s.exec(s.db, "DELETE FROM gormproj_events WHERE id = 'b'")
		return s.atomically(fn)
	}
	s.exec(s.db, "DELETE FROM gormproj_outbox WHERE id = 'deleted'")
	for waiting := true; waiting; {
		result, err := s.dialect.Sequence(s.ctx, s.db, tip, deleteMeanwhile)
		s.must(err)
		waiting = result.Waiting
	}
	testapp.Equal(s, selectAll[string](s, s.db, "SELECT id || position FROM gormproj_events WHERE id <> 'b' ORDER BY position"), []string{"a1", "c3", "d4"})
}

func movesABoundedNumber(s *subject) {
	ids := manyIDs(dialect.SequenceRows + 1)
	s.commitEvents(appended, ids...)
	first := s.sequence(dialect.Tip{})
	second := s.sequence(first.Tip)
	testapp.Equal(s, []int{first.Moved, second.Moved}, []int{dialect.SequenceRows, 1})
	testapp.Equal(s, []bool{first.Waiting, second.Waiting}, []bool{true, false})
	s.wantLog(ids...)
}

func numbersOnceInARace(s *subject) {
	ids := manyIDs(60)
	var racers sync.WaitGroup
	for chunk := range slices.Chunk(ids, 20) {
		s.commitEvents(appended, chunk...)
		for range 2 {
			racers.Go(func() {
				if _, err := s.dialect.Sequence(s.ctx, s.db, dialect.Tip{}, s.atomically); err != nil && !errors.Is(err, dialect.ErrRaced) {
					s.Error(err)
				}
			})
		}
	}
	racers.Wait()
	s.sequence(dialect.Tip{})
	s.wantLog(ids...)
}

func noticesAnotherLog(s *subject) {
	s.commitEvents(appended, "a", "b")
	s.sequence(dialect.Tip{})
	for known, continues := range map[dialect.Tip]bool{
		{Position: 1, ID: "a"}:    true,
		{Position: 2, ID: "lost"}: false,
		{Position: 3, ID: "lost"}: false,
	} {
		testapp.Equal(s, s.sequence(known).Continues, continues)
		seen, err := s.syntax.Observe(s.ctx, s.db, known)
		s.must(err)
		testapp.Equal(s, seen.Continues, continues)
	}
}

func givesCommitOrder(s *subject) {
	commitFirst := func() { s.commitEvents(appended, "first") }
	if s.dialect.OneWriter() { // transactions cannot overlap
		commitFirst()
	}
	slow, end := s.begin()
	rows := s.enqueue(slow, appended, "second", "third")
	s.exec(slow, "SAVEPOINT part")
	rows = append(rows, s.enqueue(slow, appended, "rolled back")...)
	s.exec(slow, "ROLLBACK TO SAVEPOINT part")
	if !s.dialect.OneWriter() {
		commitFirst()
	}
	s.must(s.dialect.Requeue(s.ctx, slow, rows))
	s.must(slow.Commit())
	end()
	s.sequence(dialect.Tip{})
	s.wantLog("first", "second", "third")
}

func carriesNews(s *subject) {
	s.db.SetMaxOpenConns(1) // so Listen must not keep one
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	heads, ended := make(chan int64, 8), make(chan error, 1)
	go func() { ended <- s.dialect.Listen(ctx, s.db, func(head int64) { heads <- head }) }()
	select {
	case err := <-ended: // the database has no notifications
		s.must(err)
		s.must(s.dialect.Notify(s.ctx, s.db, 0))
		return
	case head := <-heads:
		testapp.Equal(s, head, 0)
	}

	s.must(s.dialect.Notify(s.ctx, s.db, 2))
	testapp.Equal(s, testapp.Receive(s, heads), 2)
	s.must(s.dialect.Notify(s.ctx, s.db, 0))
	testapp.Equal(s, testapp.Receive(s, heads), 0)
	cancel()
	testapp.Equal(s, testapp.Receive(s, ended) != nil, true)
}

func recordsDeletions(s *subject) {
	const published = 1
	s.commitEvents(appended, "first", "kept")
	s.commitEvents(published, "pruned")
	s.commitEvents(appended, "last")
	s.sequence(dialect.Tip{})
	s.exec(s.db, "INSERT INTO gormproj_gaps VALUES (1, 1, 1)", "DELETE FROM gormproj_events WHERE id <> 'kept'")
	testapp.Equal(s, selectAll[int](s, s.db, "SELECT last_position FROM gormproj_gaps WHERE first_position = last_position AND missing = 1 ORDER BY 1"), []int{1, 4})
}
