// Package dialect is the one place where PostgreSQL and SQLite differ.
//
// SQL elsewhere is common to both. It numbers its parameters $1, $2, ... in order of
// first appearance, which is how SQLite counts them.
package dialect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"gorm.io/gorm"
)

// Querier runs statements, in a transaction or not.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// Pool is a Querier that limits its use of connections. Each runs its query within Borrow.
type Pool interface {
	Querier
	// Borrow waits for the right to use one connection, which lasts until use returns.
	Borrow(ctx context.Context, use func(Querier) error) error
}

// Syntax holds the fragments of SQL that differ.
type Syntax struct {
	// Now is the database's clock, in microseconds since 1970.
	Now string
	// Server is text that changes when the database restarts, or another server takes its place.
	Server string
	// ReadOnly, if any, is a query that tells whether its connection refuses writes.
	ReadOnly string
	// Lock and TryLock follow a SELECT to lock its rows; TryLock leaves out rows that are taken.
	Lock, TryLock string
	// Bytewise follows a text expression to order it as Go orders strings.
	Bytewise string
	// OrderedTime, if any, wraps a time expression so that it orders as the instant does.
	OrderedTime func(expression string) string
	// Param spells the nth parameter, where each is used once and there may be very many.
	Param func(n int) string
	// BeginRead opens a transaction that sees one snapshot and blocks no writer.
	BeginRead string
	// LockSchema, if any, keeps other processes' DDL out until the transaction ends.
	LockSchema string
	// Redraw, if any, sends the outbox rows in the array $1 to the back of the queue.
	Redraw string
	// Vacuum, if any, reclaims the space of rows that have left the outbox.
	Vacuum string
	// Notify, if any, makes the processes that Listen look at the database.
	Notify string
	// Types turns the placeholders in DDL into column types.
	Types *strings.Replacer
	// OneWriter is set when a writing transaction shuts out every other.
	OneWriter bool
}

// Dialect is a database's way of doing things. It is safe for concurrent use.
type Dialect interface {
	Syntax() *Syntax
	// Inspect refuses a database that is too old, and finds out what its driver needs.
	Inspect(ctx context.Context, q Querier) (Setup, error)
	// Tuning is DDL that follows the creation of the library's tables.
	Tuning() []string
	// Watchdog is a SQL expression that makes the server end the transaction, and so
	// free its locks, once the client has been silent for the given time.
	Watchdog(silence time.Duration) string

	// Begin opens a transaction for writing. end rolls it back, unless it has committed, and frees its connection.
	Begin(ctx context.Context, db *sql.DB) (tx *sql.Tx, end func(), err error)
	// Sequence moves the oldest committed outbox rows to the end of the log, and observes the
	// log afterwards. atomically runs its argument in a transaction. It may fail with ErrRaced.
	Sequence(ctx context.Context, q Querier, known Tip, atomically func(func(Querier) error) error) (Sequenced, error)
	// Listen calls wake with a hint of the log's head, or with 0 for other news, whenever
	// a process has some. It returns nil at once if the database cannot tell.
	Listen(ctx context.Context, db *sql.DB, wake func(head int64)) error

	// Upsert writes rows, given as one value after another. No key may come twice.
	Upsert(ctx context.Context, q Querier, t Table, values []any) error
	// Match yields conditions that between them select the rows whose columns equal one
	// of the tuples, given as one value after another. No other parameter may precede them.
	Match(columns []Column, values []any) iter.Seq2[string, []any]

	Coercer
	// Columns describes a table's columns by name. It is empty if there is no such table.
	Columns(ctx context.Context, q Querier, table string) (map[string]Column, error)
	// References lists the foreign keys into a table. With freeze, no row can start to
	// refer to the table until the transaction ends.
	References(ctx context.Context, q Querier, table string, freeze bool) ([]Reference, error)
	// AutoMigrate runs GORM's migrator, safely beside other processes that do the same. It runs no
	// DDL for a table that is up to date, and keeps the app's indexes, triggers and views.
	AutoMigrate(db *gorm.DB, models ...any) error

	// Blame says whose fault an error from the driver is.
	Blame(err error) Fault
}

// Sequenced is the outcome of one Sequence call.
type Sequenced struct {
	Observation
	Moved int // rows taken from the outbox
}

// ErrRaced means that another process was numbering the same events. Try again at once.
var ErrRaced = errors.New("another process numbered the events")

// sequenceRows is the most rows that one Sequence call moves.
const sequenceRows = 5000

// Table is the target of an Upsert.
type Table struct {
	Name    string
	Columns []Column
	Key     []Column // the first of Columns; empty for a plain insert
	// RewriteKey makes an update write the key too, which matters where a column has LooseEquality.
	RewriteKey bool
}

// Reference is a foreign key.
type Reference struct {
	Table    string // quoted
	From, To []Column
}

// Of returns the dialect of db.
func Of(db *gorm.DB) (Dialect, error) {
	switch name := db.Name(); name {
	case "postgres":
		return postgres{}, nil
	case "sqlite":
		return sqlite{}, nil
	default:
		return nil, fmt.Errorf("the GORM dialect %q is not supported: use postgres or sqlite", name)
	}
}
