// Package sqlite implements dialect.Dialect for SQLite. It imports no driver, and works with any.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// sqlite has the methods for connections, transactions and the schema. Each other job has a file of its own.
type sqlite struct {
	bulk
	capturer
	coercer
	locks
	outbox
}

type (
	bulk     struct{}
	capturer struct{}
	coercer  struct{}
	locks    struct{}
	outbox   struct{}
)

// New returns the dialect of SQLite.
func New() dialect.Dialect { return sqlite{} }

// oldestVersion is the first that has octet_length.
var oldestVersion = dialect.Version{3, 43}

func (sqlite) Inspect(ctx context.Context, q dialect.Querier) (dialect.Setup, error) {
	var version string
	var timesSort, coarseTimes bool
	second := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	err := dialect.One(ctx, q, "SELECT sqlite_version(), $1 <= $2, $1 = $3",
		[]any{second, second.Add(time.Second / 2), second.Add(time.Microsecond)}, &version, &timesSort, &coarseTimes)
	if err != nil {
		return dialect.Setup{}, fmt.Errorf("read the database's version: %w", err)
	}
	if oldestVersion.NewerThan(version) {
		return dialect.Setup{}, fmt.Errorf("the driver has SQLite %s, and the library needs %d.%d or later: upgrade the driver, or the system's SQLite if it links that",
			version, oldestVersion[0], oldestVersion[1])
	}
	var busyMillis int64
	if err := dialect.One(ctx, q, "PRAGMA busy_timeout", nil, &busyMillis); err != nil {
		return dialect.Setup{}, fmt.Errorf("read the busy timeout: %w", err)
	}

	setup := dialect.Setup{Syntax: new(syntax), KeepsFailedCommit: !rollsBackFailedCommit(q)}
	setup.Syntax.CoarseTimes = coarseTimes
	if !timesSort {
		// The driver writes RFC 3339, in which "00Z" sorts after "00.5Z". Correct that when comparing and
		// not when writing, as the app's own queries use the driver's format.
		setup.Syntax.OrderedTime = func(expression string) string { return "rtrim(" + expression + ", 'Z')" }
	}
	if busyMillis == 0 {
		setup.RetryBegin = func(ctx context.Context, begin func() error) error {
			return retryBusy(ctx, defaultBusyTimeout, lockRetry, begin)
		}
		setup.Warning = "SQLite has no busy timeout, so a write outside an immediate transaction fails while the engine writes: " +
			"add _pragma=busy_timeout(5000) to the DSN, or _busy_timeout=5000 for mattn/go-sqlite3"
	}
	return setup, nil
}

// rollsBackFailedCommit reports whether q's driver is known to end a transaction whose COMMIT has failed.
func rollsBackFailedCommit(q dialect.Querier) bool {
	pool, ok := q.(interface{ Driver() driver.Driver })
	return ok && reflect.Indirect(reflect.ValueOf(pool.Driver())).Type().PkgPath() == "github.com/mattn/go-sqlite3"
}

// CheckPool holds one connection while it asks another, and needs both to see the library's tables.
func (s sqlite) CheckPool(ctx context.Context, db *sql.DB) error {
	if db.Stats().MaxOpenConnections == 1 {
		return nil
	}
	first, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = first.Close() }()
	for _, q := range []dialect.Querier{first, db} {
		columns, err := s.Columns(ctx, q, "gormproj_migrations")
		if err != nil {
			return err
		}
		if len(columns) == 0 {
			return errors.New("each connection has a database of its own, as with SQLite's :memory:, so events would be lost: use a file, or SetMaxOpenConns(1)")
		}
	}
	return nil
}

func (sqlite) OneWriter() bool { return true }

const now = "CAST((julianday('now') - 2440587.5) * 86400000000 AS integer)"

var syntax = dialect.Syntax{
	Recompiles:     true,
	MergesUnions:   true,
	CostlyColumns:  true,
	CostlyToCancel: true, // mattn/go-sqlite3 1.14.22 does
	Now:            now,
	Sees:           now, // no other transaction commits beside one that has written
	Server:         "'sqlite'",
	Param:          func(int) string { return "?" }, // SQLite finds numbered parameters by a linear search
	NoWait:         "''",                            // a busy database has its own code
	Typed:          typed,
	Literal:        literal,
	ParseImage:     parseImage,
	FormatImage:    formatImage,
	BytesAsText:    func(value []byte) string { return string(value) },
	Backslash:      "char(92)",
	Find:           func(text, part string) string { return "instr(" + text + ", " + part + ")" },
	Pattern:        glob,
	Matches:        func(column, param string) string { return "CAST(" + column + " AS text) GLOB " + param },
	OrderedText:    orderedText,
	OrderedTime:    func(expression string) string { return expression },
	Microseconds:   microseconds,
}

// microseconds reads a time as any driver writes it. SQLite's own functions round to a millisecond, and know only the offset "+02:00", not " +0200 CEST".
func microseconds(column string) string {
	afterSeconds := "substr(" + column + ", 20)"
	zone := "replace(ltrim(" + afterSeconds + ", '.0123456789 '), ':', '')"
	offset := fmt.Sprintf("CASE WHEN substr(%[1]s, 1, 1) IN ('+', '-') THEN substr(%[1]s, 1, 3) || ':' || substr(%[1]s, 4, 2) ELSE '' END", zone)
	return fmt.Sprintf("(strftime('%%s', substr(%s, 1, 19) || %s) * 1000000 + CAST(CAST('0' || %s AS real) * 1000000 + 0.0001 AS integer))", column, offset, afterSeconds)
}

func (sqlite) Syntax() *dialect.Syntax { return &syntax }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func glob(characters [][]rune) string {
	var pattern strings.Builder
	for _, cases := range characters {
		if len(cases) > 1 || strings.ContainsRune("*?[", cases[0]) {
			pattern.WriteString("[" + string(cases) + "]")
		} else {
			pattern.WriteRune(cases[0])
		}
	}
	return "*" + pattern.String() + "*"
}

// orderedText avoids a cast where it can, as that would keep the column's index from being used.
func orderedText(c dialect.Column, forPrefix bool) string {
	holdsText := strings.Contains(c.Declared, "text") || strings.Contains(c.Declared, "char")
	if holdsText || c.Declared == "uuid" && !forPrefix {
		return dialect.Quote(c.Name)
	}
	return "CAST(" + dialect.Quote(c.Name) + " AS text)"
}

var columnTypes = strings.NewReplacer(
	"{serial}", "integer PRIMARY KEY", "{position}", "integer PRIMARY KEY",
	"{text}", "text", "{bytes}", "blob", "{json}", "text", "{time}", "datetime",
	"{float}", "real", "{clustered}", " WITHOUT ROWID", "{random}", "lower(hex(randomblob(16)))")

func (sqlite) DDL(template string) string { return columnTypes.Replace(template) }

// LockSchema has nothing to do: the write lock already keeps other processes out.
func (sqlite) LockSchema(context.Context, dialect.Querier) error { return nil }

// Watchdog does nothing, as there is no server that could end a transaction.
func (sqlite) Watchdog(time.Duration) string { return "''" }

// RolledBack is true after a write that was interrupted, or that met ON CONFLICT ROLLBACK. SQL has no other way to ask.
func (sqlite) RolledBack(ctx context.Context, tx dialect.Querier) bool {
	return dialect.Exec(context.WithoutCancel(ctx), tx, "BEGIN DEFERRED") == nil
}

func (sqlite) BeginSnapshot(ctx context.Context, conn *sql.Conn) error {
	return dialect.Exec(ctx, conn, "BEGIN DEFERRED")
}

// ReachesReadOnlyServer is always false, as a new connection would open the same file.
func (sqlite) ReachesReadOnlyServer(context.Context, *sql.Conn) (bool, error) { return false, nil }

// OpenIdle opens nothing, as there is no server to lose.
func (sqlite) OpenIdle(context.Context, *sql.DB, string) (dialect.IdleConn, error) {
	return noConn{}, nil
}

type noConn struct{}

func (noConn) Ping(context.Context) error { return nil }

func (noConn) Close(context.Context) error { return nil }

// Notify does nothing, as SQLite has no notifications. Other processes poll.
func (sqlite) Notify(context.Context, dialect.Querier, int64) error { return nil }

func (sqlite) Listen(context.Context, *sql.DB, func(int64)) error { return nil }
