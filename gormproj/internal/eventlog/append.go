// Package eventlog keeps the events. A command inserts them into an outbox, in its own
// transaction. Only after that has committed are they moved to the log and numbered, so a
// position is never skipped however late its transaction ends.
package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/hook"
)

// Kind says how an event entered the log. The values are stored.
type Kind int8

// The kinds of event.
const (
	Appended  Kind = 0
	Published Kind = 1 // live-only
	Imported  Kind = 2 // never live
)

// Entry is an event as it is stored.
type Entry struct {
	event.Encoded
	ID       string
	Kind     Kind
	Micros   int64
	Trace    string
	Metadata string
}

// Writer puts events into the outbox.
type Writer struct {
	Dialect dialect.Dialect
	// Committed is called once the events' transaction has committed.
	Committed func(ctx context.Context)
}

const (
	entryColumns = 8
	insertRows   = 100
)

// Write stores entries in tx's transaction, or in one of their own if it has none.
func (w *Writer) Write(tx *gorm.DB, entries []Entry) error {
	if len(entries) == 0 || tx.DryRun {
		return nil
	}
	ctx := tx.Statement.Context
	note := &hook.Append{Redraw: w.redraw, Committed: w.Committed}
	if _, inTransaction := tx.Statement.ConnPool.(gorm.TxCommitter); inTransaction {
		return w.insert(ctx, tx.Statement.ConnPool, note, entries)
	}
	err := tx.Transaction(func(tx *gorm.DB) error { return w.insert(ctx, tx.Statement.ConnPool, note, entries) })
	if err == nil && !note.Hooked {
		w.Committed(ctx)
	}
	return err
}

func (w *Writer) insert(ctx context.Context, tx gorm.ConnPool, note *hook.Append, entries []Entry) error {
	ctx = note.Context(ctx)
	for chunk := range slices.Chunk(entries, insertRows) {
		args := make([]any, 0, len(chunk)*entryColumns)
		for _, e := range chunk {
			args = append(args, e.ID, e.Name, e.Aggregate, int64(e.Kind), e.Micros, e.Trace, e.Metadata, e.Payload)
		}
		statement := w.statement(len(chunk))
		var err error
		if w.Dialect.Syntax().Redraw == "" {
			_, err = tx.ExecContext(ctx, statement, args...)
		} else {
			var seq int64
			err = dialect.Each(ctx, tx, statement+" RETURNING seq", args, []any{&seq}, func() error {
				note.Rows = append(note.Rows, seq)
				return nil
			})
		}
		if err != nil {
			return fmt.Errorf("write to the outbox: %w", err)
		}
		ctx = context.WithoutCancel(ctx) // or a caller who commits anyway would store only some
	}
	return nil
}

func (w *Writer) statement(rows int) string {
	var sql strings.Builder
	sql.WriteString("INSERT INTO gormproj_outbox (id, name, aggregate, kind, time_us, trace, metadata, payload) VALUES (")
	for n := range rows * entryColumns {
		if n > 0 && n%entryColumns == 0 {
			sql.WriteString("), (")
		} else if n > 0 {
			sql.WriteString(", ")
		}
		sql.WriteString(w.Dialect.Syntax().Param(n + 1))
	}
	sql.WriteString(")")
	return sql.String()
}

func (w *Writer) redraw(ctx context.Context, tx gorm.ConnPool, rows []int64) error {
	if len(rows) == 0 {
		return nil
	}
	numbers := make([]string, len(rows))
	for i, seq := range rows {
		numbers[i] = strconv.FormatInt(seq, 10)
	}
	if _, err := tx.ExecContext(ctx, w.Dialect.Syntax().Redraw, "{"+strings.Join(numbers, ",")+"}"); err != nil {
		return fmt.Errorf("gormproj: put events in commit order: %w", err)
	}
	return nil
}
