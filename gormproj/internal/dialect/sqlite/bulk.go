package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// statementValues limits the values in one statement. Beyond about this many, compiling the longer
// statement costs more than it saves.
const statementValues = 500

func statementRows(width int) int { return max(1, statementValues/width) }

func tuples(width, values int) string {
	tuple := "(?" + strings.Repeat(",?", width-1) + ")"
	return "VALUES " + tuple + strings.Repeat(","+tuple, values/width-1)
}

func (bulk) Upsert(ctx context.Context, q dialect.Querier, t dialect.Table, values []any) error {
	for i, value := range values {
		if f, ok := value.(float64); ok && math.IsNaN(f) {
			return fmt.Errorf("NaN in column %s %w on SQLite", t.Columns[i%len(t.Columns)].Name, dialect.ErrRefused)
		}
	}
	if width := len(t.Columns); len(values) == width { // q may keep so frequent a statement prepared
		_, err := q.ExecContext(context.WithoutCancel(ctx), t.Insert(tuples(width, width)), values...)
		return err
	}
	prepared := map[int]*sql.Stmt{}
	for chunk := range dialect.Chunks(values, len(t.Columns), statementRows(len(t.Columns))) {
		if prepared[len(chunk)] == nil {
			statement, err := q.PrepareContext(ctx, t.Insert(tuples(len(t.Columns), len(chunk))))
			if err != nil {
				return err
			}
			defer func() { _ = statement.Close() }()
			prepared[len(chunk)] = statement
		}
		// The driver starts a goroutine for each call with a cancellable context, which is slow.
		// Cancelling ctx still ends the transaction.
		if _, err := prepared[len(chunk)].ExecContext(context.WithoutCancel(ctx), chunk...); err != nil {
			return err
		}
	}
	return nil
}

func (bulk) CheckUpsert(ctx context.Context, q dialect.Querier, t dialect.Table) error {
	return t.ExplainInsert(ctx, q)
}

// UsingIndexes has nothing to add: without statistics, SQLite assumes that a table is large.
func (bulk) UsingIndexes(_ context.Context, _ dialect.Querier, read func() error) error {
	return read()
}

func (bulk) Match(columns []dialect.Column, values []any) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		for chunk := range dialect.Chunks(values, len(columns), statementRows(len(columns))) {
			// A bare VALUES list of tuples would not use the index.
			set := "SELECT * FROM (" + tuples(len(columns), len(chunk)) + ")"
			if len(columns) == 1 {
				set = "?" + strings.Repeat(",?", len(chunk)-1)
			}
			if !yield(fmt.Sprintf("(%s) IN (%s)", dialect.Names(columns), set), chunk) {
				return
			}
		}
	}
}
