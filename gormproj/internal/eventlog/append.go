// Package eventlog stores and reads events.
//
// A command inserts its events into an outbox table, in its own transaction. After that has committed, they
// are moved to the log and given consecutive positions. A reader therefore never misses an event whose
// transaction committed late. The head is the log's last position.
package eventlog

import (
	"context"
	"fmt"
	"slices"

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
	Published Kind = 1 // delivered live, never replayed, and pruned later
	Imported  Kind = 2 // copied from elsewhere, and never delivered as live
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

// insertRows is the most events that one statement inserts.
const insertRows = 100

// Write stores entries in tx's transaction, or in one of their own if it has none.
func (w *Writer) Write(tx *gorm.DB, entries []Entry) error {
	if len(entries) == 0 || tx.DryRun {
		return nil
	}
	ctx := tx.Statement.Context
	appendInfo := &hook.Append{Requeue: w.requeue, Committed: w.Committed}
	if _, inTransaction := tx.Statement.ConnPool.(gorm.TxCommitter); inTransaction {
		return w.insert(ctx, tx.Statement.ConnPool, appendInfo, entries)
	}
	err := tx.Transaction(func(tx *gorm.DB) error { return w.insert(ctx, tx.Statement.ConnPool, appendInfo, entries) })
	if err == nil && !appendInfo.Hooked {
		w.Committed(ctx)
	}
	return err
}

func (w *Writer) insert(ctx context.Context, tx gorm.ConnPool, appendInfo *hook.Append, entries []Entry) error {
	ctx = appendInfo.Context(ctx)
	for chunk := range slices.Chunk(entries, insertRows) {
		args := make([]any, 0, len(chunk)*dialect.EventWidth)
		for _, e := range chunk {
			args = append(args, e.ID, e.Name, e.Aggregate, int64(e.Kind), e.Micros, e.Trace, e.Metadata, e.Payload)
		}
		rows, err := w.Dialect.Enqueue(ctx, tx, args)
		appendInfo.Rows = append(appendInfo.Rows, rows...)
		if err != nil {
			return fmt.Errorf("write to the outbox: %w", err)
		}
		// Once a chunk is inserted, ignore cancellation. A caller that committed anyway would store only
		// some of the events.
		ctx = context.WithoutCancel(ctx)
	}
	return nil
}

func (w *Writer) requeue(ctx context.Context, tx gorm.ConnPool, rows []int64) error {
	if err := w.Dialect.Requeue(ctx, tx, rows); err != nil {
		return fmt.Errorf("gormproj: put events in commit order: %w", err)
	}
	return nil
}
