package conformance

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func acceptsAUsualSetUp(s *subject) {
	setup, err := s.dialect.Inspect(s.ctx, s.db)
	s.must(err)
	testapp.Equal(s, setup.Warning, "")
	testapp.Equal(s, setup.RetryBegin == nil, true)
	s.must(s.dialect.CheckPool(s.ctx, s.db))
	s.db.SetMaxOpenConns(1) // the check must not wait for a second connection
	s.must(s.dialect.CheckPool(s.ctx, s.db))
}

func tellsTheTimeAndTheServer(s *subject) {
	syntax := s.dialect.Syntax()
	now := time.UnixMicro(selectAll[int64](s, s.db, "SELECT "+syntax.Now)[0])
	if time.Since(now).Abs() > time.Minute {
		s.Errorf("the database's clock shows %v", now)
	}
	server := selectAll[string](s, s.conn(), "SELECT "+syntax.Server)
	testapp.Equal(s, server[0] != "", true)
	testapp.Equal(s, selectAll[string](s, s.conn(), "SELECT "+syntax.Server), server)
}

func findsText(s *subject) {
	syntax := s.dialect.Syntax()
	for needle, want := range map[string]int64{"'A'": 4, "'%'": 0, syntax.Backslash: 3} {
		testapp.Equal(s, selectAll[int64](s, s.db, "SELECT "+syntax.Find("'éa' || "+syntax.Backslash+" || 'A'", needle)), []int64{want})
	}
}

func ordersAsGoDoes(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (n bigint, word varchar(9), moment {time})")
	words := []string{"B", "Z", "a", "a b", "ab", "é"}
	moment := func(n int) time.Time { return time.Date(2020, 1, 1, 0, 0, 0, n*5e8, time.UTC) }
	insert := fmt.Sprintf("INSERT INTO samples VALUES (%s, %s, %s)", s.syntax.Param(1), s.syntax.Param(2), s.syntax.Param(3))
	for n, word := range slices.Backward(words) {
		_, err := s.db.ExecContext(s.ctx, insert, n, word, moment(n))
		s.must(err)
	}
	for _, forPrefix := range []bool{false, true} {
		order := s.syntax.OrderedText(s.columns("samples", "word")[0], forPrefix)
		testapp.Equal(s, selectAll[string](s, s.db, "SELECT word FROM samples ORDER BY "+order), words)
	}
	ordered := s.syntax.OrderedTime("moment")
	query := fmt.Sprintf("SELECT n FROM samples WHERE %[1]s > %[2]s ORDER BY %[1]s", ordered, s.syntax.OrderedTime(s.syntax.Param(1)))
	testapp.Equal(s, selectAll[int](s, s.db, query, moment(2)), []int{3, 4, 5})
}

func readsTimesInAnyZone(s *subject) {
	if s.syntax.Microseconds == nil {
		return
	}
	s.exec(s.db, "CREATE TABLE samples (moment {time})")
	moment := time.Date(2020, 1, 1, 23, 59, 59, 999_999_900, time.UTC)
	for _, written := range []any{
		moment, moment.In(time.FixedZone("", -9000)), "2020-01-02 01:59:59.999999 +0200 CEST m=+0.5", "2020-01-01T23:59:59.9999995Z", "2020-01-01 23:59:59.999999",
	} {
		_, err := s.db.ExecContext(s.ctx, "INSERT INTO samples VALUES ("+s.syntax.Param(1)+")", written)
		s.must(err)
	}
	s.exec(s.db, "INSERT INTO samples VALUES ('1969-12-31'), ('2020-01-01 02:00:00+02:00')")
	testapp.Equal(s, selectAll[int64](s, s.db, "SELECT DISTINCT "+s.syntax.Microseconds("moment")+" FROM samples ORDER BY 1"),
		[]int64{-24 * time.Hour.Microseconds(), moment.Truncate(24 * time.Hour).UnixMicro(), moment.UnixMicro()})
}

func classifiesErrors(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (n bigint NOT NULL PRIMARY KEY CHECK (n > 0))", "INSERT INTO samples VALUES (1)")
	for statement, want := range map[string]dialect.ErrorClass{
		"INSERT INTO samples VALUES (1)":    dialect.Refused,
		"INSERT INTO samples VALUES (0)":    dialect.Refused,
		"INSERT INTO samples VALUES (NULL)": dialect.Refused,
		"INSERT INTO absent VALUES (1)":     dialect.Unknown,
	} {
		err := dialect.Exec(s.ctx, s.db, statement)
		wrapped := errors.Join(errors.New("another"), fmt.Errorf("wrapped: %w", err))
		if got := s.dialect.Classify(wrapped); err == nil || got != want || s.dialect.Disconnected(wrapped) {
			s.Errorf("%s: %v has class %d, want %d and a sound connection", statement, err, got, want)
		}
	}
	for _, err := range []error{nil, errors.New("the app's own")} {
		testapp.Equal(s, s.dialect.Classify(err), dialect.Unknown)
		testapp.Equal(s, s.dialect.Disconnected(err), false)
	}
}

func doubtsOnlyWhatEitherSideCanCause(s *subject) {
	for _, err := range []error{nil, errors.New("the app's own"), dialect.Exec(s.ctx, s.db, "UPDATE gormproj_log_head SET position = NULL")} {
		testapp.Equal(s, s.dialect.Doubt(err), dialect.NoDoubt)
	}
	if !s.dialect.OneWriter() { // it has a server to lose
		testapp.Equal(s, s.dialect.Doubt(fmt.Errorf("wrapped: %w", driver.ErrBadConn)), dialect.Interrupted)
	}
}

func opensAnIdleConnection(s *subject) {
	s.db.SetMaxOpenConns(2)
	idle, err := s.dialect.OpenIdle(s.ctx, s.db, s.dialect.Watchdog(time.Minute))
	s.must(err)
	s.exec(s.db, raisePassed)
	s.must(idle.Ping(s.ctx))
	s.must(idle.Close(s.ctx))
	testapp.Equal(s, s.db.Stats().InUse, 0)
}

func tellsAnOpenTransaction(s *subject) {
	tx, end := s.begin()
	s.exec(tx, raisePassed, "SAVEPOINT before")
	testapp.Equal(s, dialect.Exec(s.ctx, tx, "UPDATE gormproj_log_head SET position = NULL") != nil, true)
	testapp.Equal(s, s.dialect.RolledBack(s.ctx, tx), false)
	s.exec(tx, "ROLLBACK TO SAVEPOINT before")
	testapp.Equal(s, selectAll[int](s, tx, readPassed), []int{1})
	end()
	testapp.Equal(s, selectAll[int](s, s.db, readPassed), []int{0})
}

func findsReadOnlyConnections(s *subject) {
	conn := s.conn()
	check := func() {
		readOnly, err := s.dialect.ReachesReadOnlyServer(s.ctx, conn)
		s.must(err)
		err = dialect.Exec(s.ctx, conn, "UPDATE gormproj_log_head SET passed = 1")
		testapp.Equal(s, readOnly, s.dialect.Classify(err) == dialect.ReadOnly)
	}
	check()
	// A snapshot may refuse writes in the way that a standby does.
	s.must(s.dialect.BeginSnapshot(s.ctx, conn))
	check()
	s.exec(conn, "ROLLBACK")
}

const (
	readPassed  = "SELECT passed FROM gormproj_log_head"
	raisePassed = "UPDATE gormproj_log_head SET passed = passed + 1"
)

func commitsOrRollsBack(s *subject) {
	s.db.SetMaxOpenConns(1) // so end must give the connection back
	tx, end := s.begin()
	s.exec(tx, raisePassed)
	end()
	testapp.Equal(s, selectAll[int](s, s.db, readPassed), []int{0})

	tx, end = s.begin()
	s.exec(tx, raisePassed)
	s.must(tx.Commit())
	end()
	testapp.Equal(s, selectAll[int](s, s.db, readPassed), []int{1})

	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	tx, end, err := s.dialect.Begin(ctx, s.db, false)
	s.must(err)
	s.exec(tx, raisePassed)
	cancel()
	testapp.Until(s, "the rollback", func() bool { return dialect.Exec(s.ctx, tx, "SELECT 1") != nil })
	end()
	testapp.Equal(s, selectAll[int](s, s.db, readPassed), []int{1})
}

func tellsWhatBlocksAWriter(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (n bigint PRIMARY KEY)", "INSERT INTO samples VALUES (1), (2)")
	holder, _ := s.begin()
	testapp.Equal(s, selectAll[int](s, holder, "SELECT n FROM samples WHERE n = 1"+s.syntax.Lock), []int{1})
	if s.dialect.OneWriter() {
		testapp.Equal(s, s.blocks(func(context.Context, *sql.Tx) error { return nil }), true)
		return
	}
	other, _ := s.begin()
	testapp.Equal(s, selectAll[int](s, other, "SELECT n FROM samples"+s.syntax.TryLock), []int{2})
	s.exec(s.db, raisePassed)
	testapp.Equal(s, selectAll[int](s, holder, readPassed), []int{1})
}

func hidesLaterCommits(s *subject) {
	conn := s.conn()
	s.must(s.dialect.BeginSnapshot(s.ctx, conn))
	testapp.Equal(s, selectAll[int](s, conn, readPassed), []int{0})
	s.exec(s.db, raisePassed)
	testapp.Equal(s, selectAll[int](s, conn, readPassed), []int{0})
	s.exec(conn, "ROLLBACK")
	testapp.Equal(s, selectAll[int](s, conn, readPassed), []int{1})
}

func freesASilentClientsLocks(s *subject) {
	silent, _ := s.begin()
	s.exec(silent, raisePassed, "SELECT "+s.dialect.Watchdog(50*time.Millisecond))
	if s.dialect.OneWriter() { // it has no server, and the expression must do no harm
		s.must(silent.Commit())
	} else {
		s.exec(s.db, raisePassed) // this waits for the row's lock
		err := dialect.Exec(s.ctx, silent, raisePassed)
		if s.dialect.Classify(err) != dialect.Transient && !s.dialect.Disconnected(err) && !errors.As(err, new(*net.OpError)) {
			s.Errorf("the ended transaction gave %v, want an error that is worth a retry", err)
		}
	}
	testapp.Equal(s, selectAll[int](s, s.db, readPassed), []int{1})
}
