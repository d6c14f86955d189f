// Package dialect is the interface to all that differs between databases, with helpers for its
// callers and its implementations. Each database has a subpackage, package dialects chooses among
// them, and gormproj/testing/conformance holds the tests that every one must pass.
//
// SQL outside the implementations is the same for every database. It quotes names with double
// quotes, uses savepoints, partial indexes, ON CONFLICT DO NOTHING and NULLS FIRST, and numbers
// its parameters $1, $2, ... in order of first appearance, which is how SQLite counts them.
package dialect

import (
	"context"
	"database/sql"
	"iter"
	"time"

	"gorm.io/gorm"
)

// Dialect is one database's implementation of the operations that differ. Where a database has no
// need of an operation, the method does nothing, so callers never ask which database they have.
//
// A Dialect has no state, and is safe for concurrent use by goroutines and by processes.
// A parameter named tx must be an open transaction. One named q may be a transaction or a pool.
// Errors must wrap the driver's, for Classify.
type Dialect interface {
	Connections
	Transactions
	Outbox
	Locks
	Notifier
	Rows
	Schema
	Coercer
	Capturer
}

// Connections checks the database at startup, and interprets its driver's errors.
type Connections interface {
	// Inspect fails if the database is too old, and otherwise finds out what its driver needs.
	// It writes nothing, and works before the library's tables exist.
	Inspect(ctx context.Context, q Querier) (Setup, error)
	// Syntax returns the default SQL fragments. Inspect returns a version that is adjusted to the driver.
	// Callers must not change either.
	Syntax() *Syntax
	// CheckPool fails unless all of the pool's connections see the same database. The library's tables must exist.
	CheckPool(ctx context.Context, db *sql.DB) error
	// ReachesReadOnlyServer reports whether the connection refuses writes that a new one might
	// accept, as after a failover.
	ReachesReadOnlyServer(ctx context.Context, conn *sql.Conn) (bool, error)
	// Classify finds the driver's error in err's tree, and says what caused it. It returns Unknown for
	// nil and when in doubt: a wrong Transient is retried for ever, and a wrong Refused blames an event.
	Classify(err error) ErrorClass
	// Doubt is like Classify, and says whether the class may be wrong about whose fault the error is.
	Doubt(err error) Doubt
	// OpenIdle opens a connection that does nothing, and so is lost only with the server or the network.
	// watchdog is from Watchdog. It leaves a connection of db's for the caller, or else fails.
	OpenIdle(ctx context.Context, db *sql.DB, watchdog string) (IdleConn, error)
	// Disconnected reports whether err is the driver's own report of a broken connection.
	// Errors from package net need not be recognised.
	Disconnected(err error) bool
}

// IdleConn is the result of OpenIdle. Its Ping fails if the connection has been lost at any time.
type IdleConn interface {
	Ping(ctx context.Context) error
	Close(ctx context.Context) error
}

// Transactions begins transactions.
type Transactions interface {
	// OneWriter reports whether a transaction from Begin blocks every other writer, the app's
	// included, until it ends. Such a database has no row locks. It is the only capability that
	// callers may branch on, as it changes their strategy: they read and compute before Begin,
	// guard their writes by compare-and-set, keep transactions short, and leave gaps between them.
	OneWriter() bool
	// Begin opens a transaction for writing, in which each statement sees all that has committed
	// before it. The library's tables must exist. If ctx ends, the transaction rolls back.
	// After a success the caller must call end, which rolls back unless the transaction has
	// committed, and returns the connection to the pool with its settings unchanged.
	// With eager set, it tries harder for a lock that has no queue, at other writers' expense.
	Begin(ctx context.Context, db *sql.DB, eager bool) (tx *sql.Tx, end func(), err error)
	// RolledBack reports whether the database has ended a transaction from Begin because a statement failed,
	// and would commit each further statement on its own. The caller must then roll back.
	RolledBack(ctx context.Context, tx Querier) bool
	// BeginSnapshot opens a transaction on conn that sees the database as it was at its first read,
	// and takes no write lock. The caller ends it by running ROLLBACK.
	BeginSnapshot(ctx context.Context, conn *sql.Conn) error
	// Watchdog returns a SQL expression. Once a transaction has selected it, the server ends that
	// transaction, and so frees its locks, if the client is silent for the given time.
	// For a database without a server, the expression has no effect.
	Watchdog(silence time.Duration) string
}

// Outbox moves events from the app's transactions to the log. A transaction inserts them into the outbox
// table, and after its commit Sequence gives them positions.
type Outbox interface {
	// Enqueue inserts at least one event into the outbox, in one statement and in order. values
	// holds the EventColumns of one event after another. rows has their seq, if a sequence gives that.
	// stored is false if the guard kept the events out.
	Enqueue(ctx context.Context, tx Querier, values []any, guard Guard) (rows []int64, stored bool, err error)
	// Requeue puts rows that tx enqueued behind those of every transaction that has committed
	// since, and keeps their order. It ignores rows that a savepoint has rolled back.
	Requeue(ctx context.Context, tx Querier, rows []int64) error
	// Sequence atomically moves up to SequenceRows of the oldest committed outbox rows to the end
	// of the log, at consecutive positions after its head, and observes the log afterwards. However many
	// processes call it at once, each event gets one position; a call that loses such a race may fail with ErrRaced.
	// q must not be a transaction. atomically runs its argument in one from Begin.
	Sequence(ctx context.Context, q Querier, known Tip, atomically func(func(Querier) error) error) (Sequenced, error)
	// VacuumOutbox reclaims the space of rows that have left the outbox, without blocking Enqueue.
	// q must not be a transaction.
	VacuumOutbox(ctx context.Context, q Querier) error
}

// Notifier tells other processes of changes before their next poll. Notifications may be lost.
type Notifier interface {
	// Notify makes every Listen on this log call wake with head.
	Notify(ctx context.Context, q Querier, head int64) error
	// Listen calls wake with 0 once it is listening, and after each Notify. The calls come from the caller's goroutine. It holds
	// none of db's connections while it waits, and returns an error when ctx ends or its connection
	// breaks. It returns nil at once if the database or its driver has no notifications.
	Listen(ctx context.Context, db *sql.DB, wake func(head int64)) error
}

// Rows writes and finds rows in bulk. Each values parameter is a flat list of driver.Values, row after row,
// of any length.
type Rows interface {
	// Upsert inserts rows, and updates those whose key exists. No key may come twice.
	// It may use several statements, so it is atomic only in a transaction.
	Upsert(ctx context.Context, q Querier, t Table, values []any) error
	// CheckUpsert fails if Upsert could not work on the table, as when its key has no unique index. It writes nothing.
	CheckUpsert(ctx context.Context, q Querier, t Table) error
	// UsingIndexes calls read, whose queries in tx then use indexes even on a table that is nearly empty. Otherwise a
	// plan that scans it may be kept while it grows.
	UsingIndexes(ctx context.Context, tx Querier, read func() error) error
	// Match yields conditions, with their arguments, that between them select the rows whose columns
	// equal one of the tuples in values. No other parameter may precede a condition in its statement.
	Match(columns []Column, values []any) iter.Seq2[string, []any]
}

// Schema creates and describes tables.
type Schema interface {
	// DDL replaces these placeholders in a statement. The result is part of the stored format.
	//
	//	{serial}     a 64-bit primary key that the database assigns, in rising order
	//	{position}   a 64-bit primary key
	//	{text}       text that is compared and ordered by its bytes
	//	{bytes}, {json}, {time}, {float}
	//	{random}     an expression for text that no other database will draw
	//	{clustered}  follows CREATE TABLE (...), for a table that is read by its primary key
	DDL(template string) string
	// SchemaSteps returns what this database needs beside the statements that all share. Those
	// for format 0, an empty database, run last. Those for the upgrade from another format run first.
	SchemaSteps(from int) []string
	// RecordDeletions returns the statements that create triggers. However a session deletes an event whose kind is
	// not 1 from gormproj_events, they add the row (position, position, 1) to gormproj_gaps, unless it is there.
	RecordDeletions() []string
	// Refuse returns statements that fail with the message if the condition holds. The message must have no quotes and no percent sign.
	Refuse(condition, message string) []string
	// Locate returns the schema in which a table is found, or "", and the one in which a new table is created.
	Locate(ctx context.Context, q Querier, table string) (found, current string, err error)
	// LockSchema waits until no other transaction that has called it is open. It may do nothing if
	// a transaction that writes already blocks all others.
	LockSchema(ctx context.Context, tx Querier) error
	// Columns describes a table's columns by name. The result is empty if there is no such table.
	Columns(ctx context.Context, q Querier, table string) (map[string]Column, error)
	// Collates reports whether a new text column has Collate, unless it names a collation.
	Collates(ctx context.Context, q Querier) (bool, error)
	// References lists the foreign keys into a table. With freeze, q must be a transaction from
	// Begin, and no other can make a row refer to the table until it ends.
	References(ctx context.Context, q Querier, table string, freeze bool) ([]Reference, error)
	// HasIndex reports whether the table has an index of that name which queries can use.
	HasIndex(ctx context.Context, q Querier, table, name string) (bool, error)
	// HasTriggers reports whether the app has put a trigger on the table.
	HasTriggers(ctx context.Context, q Querier, table string) (bool, error)
	// AutoMigrate runs GORM's migrator, safely beside other processes that do the same. It runs no
	// DDL for a table that is up to date, and keeps the app's indexes, triggers and views.
	AutoMigrate(db *gorm.DB, extent Extent, models ...any) error
	// Migrator returns the one with which AutoMigrate creates tables.
	Migrator(db *gorm.DB) gorm.Migrator
}

// Syntax holds the fragments that callers put into their own SQL. They use each one unconditionally.
type Syntax struct {
	// Recompiles is set if the drivers compile a statement each time that it runs, unless it was prepared.
	Recompiles bool
	// MergesUnions is set if ORDER BY after UNION ALL merges parts that an index has in order, and does not sort them.
	MergesUnions bool
	// CostlyColumns is set if a long result is read faster with its columns joined by char(0) into one text.
	CostlyColumns bool
	// CostlyToCancel is set if a driver may start a goroutine for each row that it reads under a context that can be cancelled.
	CostlyToCancel bool
	// CancelLingers is set if the cancellation of a statement that succeeds may fail the connection's next one.
	CancelLingers bool
	// CoarseTimes is set if the driver writes a time without its microseconds.
	CoarseTimes bool
	// Now is an expression for the database's clock, in microseconds since 1970.
	Now string
	// Sees is an expression for a time on that clock. The next statement of a transaction that has written sees all that committed before it.
	Sees string
	// OnSnapshot is the condition that a transaction does not see what others commit. It is empty if a writer always does.
	OnSnapshot string
	// Server is an expression for text that changes when the database restarts, or another server takes its place.
	Server string
	// Lock, TryLock and Share follow a SELECT to lock its rows. TryLock leaves out the rows that another
	// transaction has locked, and Share only keeps others from changing them. All are empty if the database has one writer.
	Lock, TryLock, Share string
	// Impatient, unless empty, is a statement after which a transaction soon gives up waiting for a lock, with a
	// transient error. DDL needs it where its wait would hold up every statement that came after it.
	Impatient string
	// Untimed, unless empty, is a statement after which a transaction's statements may take as long as they need.
	Untimed string
	// NoWait is an expression. Once a transaction has selected it, a wait for a row's or a table's lock fails
	// at once, with a transient error.
	NoWait string
	// Param returns the nth parameter of a statement that uses each once, in order, and may have very many.
	Param func(n int) string
	// Typed makes a parameter compare as the column would that held its value.
	Typed func(param string, value any, c Column) string
	// Literal returns an expression for a text.
	Literal func(text string) string
	// ParseImage reads a row's payload, and FormatImage writes one that gives the same values.
	ParseImage  func(payload string) (Image, error)
	FormatImage func(Image) string
	// BytesAsText returns the text that RowSQL makes of a binary key.
	BytesAsText func([]byte) string
	// Backslash is an expression for that character.
	Backslash string
	// Find returns an expression for the first place of part in text, counted in characters from 1, or 0.
	Find func(text, part string) string
	// Pattern returns a value for Matches. It stands for any text that contains one character from each
	// list, in a row. A list of several characters has only letters.
	Pattern func(characters [][]rune) string
	// Matches returns the condition that a column's text fits the pattern in a parameter, whatever its collation.
	Matches func(column, param string) string
	// OrderedText returns an expression for the column that compares as Go's strings do. With
	// forPrefix it can be compared with any text, and otherwise only with values of the column's type.
	OrderedText func(c Column, forPrefix bool) string
	// OrderedTime wraps a time column or parameter so that it compares as the instant does.
	OrderedTime func(expression string) string
	// Microseconds is set if a time column keeps the zone that it was written in. It gives such a column's instant as a number, which no index serves.
	Microseconds func(column string) string
}

// Setup is what a database needs, given the driver and the settings that the app chose.
type Setup struct {
	Syntax *Syntax
	// RetryBegin, unless nil, must wrap the beginning of the app's transactions. Without it
	// they would fail, instead of waiting, while the engine writes.
	RetryBegin func(ctx context.Context, begin func() error) error
	// KeepsFailedCommit is set if a transaction may still be open after its COMMIT has failed.
	KeepsFailedCommit bool
	// InTransaction reports whether conn has a transaction open. It is nil if a second BEGIN would fail by itself.
	InTransaction func(ctx context.Context, conn *sql.Conn) (bool, error)
	// Warning, unless empty, names a setting that the app should change.
	Warning string
}

// Table is the target of an Upsert.
type Table struct {
	Name    string
	Columns []Column
	Key     []Column // a prefix of Columns; empty for a plain insert
	// RewriteKey makes an update write the key too, which matters where a column has LooseEquality.
	RewriteKey bool
}

// Reference is a foreign key.
type Reference struct {
	Table    string // the referring table, quoted
	From, To []Column
}
