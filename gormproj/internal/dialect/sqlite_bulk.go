package dialect

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"
)

// statementValues is about where compiling a longer statement costs more than it saves.
const statementValues = 500

func statementRows(width int) int { return max(1, statementValues/width) }

func tuples(width, values int) string {
	tuple := "(?" + strings.Repeat(",?", width-1) + ")"
	return "VALUES " + tuple + strings.Repeat(","+tuple, values/width-1)
}

func (sqlite) Upsert(ctx context.Context, q Querier, t Table, values []any) error {
	for i, value := range values {
		if f, ok := value.(float64); ok && math.IsNaN(f) {
			return fmt.Errorf("NaN in column %s %w on SQLite", t.Columns[i%len(t.Columns)].Name, ErrRefused)
		}
	}
	prepared := map[int]*sql.Stmt{}
	for chunk := range chunks(values, len(t.Columns), statementRows(len(t.Columns))) {
		if prepared[len(chunk)] == nil {
			statement, err := q.PrepareContext(ctx, t.insert(tuples(len(t.Columns), len(chunk))))
			if err != nil {
				return err
			}
			defer func() { _ = statement.Close() }()
			prepared[len(chunk)] = statement
		}
		// The driver starts a goroutine for each call that could be cancelled. The transaction still can be.
		if _, err := prepared[len(chunk)].ExecContext(context.WithoutCancel(ctx), chunk...); err != nil {
			return err
		}
	}
	return nil
}

func (sqlite) Match(columns []Column, values []any) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		for chunk := range chunks(values, len(columns), statementRows(len(columns))) {
			// A bare VALUES list of tuples would not use the index.
			set := "SELECT * FROM (" + tuples(len(columns), len(chunk)) + ")"
			if len(columns) == 1 {
				set = "?" + strings.Repeat(",?", len(chunk)-1)
			}
			if !yield(fmt.Sprintf("(%s) IN (%s)", Names(columns), set), chunk) {
				return
			}
		}
	}
}
