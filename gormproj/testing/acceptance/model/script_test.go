package model_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/testing/testapp"
)

// script is what every kind of history has.
type script struct {
	t *testing.T
	dice
	steps []string
}

// step records what is about to happen, for the report of a failure.
func (s *script) step(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

func (s *script) must(err error) {
	s.t.Helper()
	testapp.Must(s.t, err)
}

// context ends when a call has hung.
func (s *script) context() context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), *patience)
	s.t.Cleanup(cancel)
	return ctx
}

// equal allows for the order in which floats are summed.
func (s *script) equal(got, want any, format string, args ...any) {
	s.t.Helper()
	options := cmp.Options{cmpopts.EquateApprox(1e-9, 0), cmpopts.EquateEmpty()}
	if difference := cmp.Diff(want, got, options); difference != "" {
		s.t.Fatalf("%s, -want +got:\n%s", fmt.Sprintf(format, args...), difference)
	}
}

// await waits until there is no complaint.
func (s *script) await(complaint func() string) {
	s.t.Helper()
	ctx, last := s.context(), ""
	testapp.Until(s.t, "there is no complaint", func() bool {
		last = complaint()
		return last == "" || ctx.Err() != nil
	})
	if last != "" {
		s.t.Fatalf("still %s", last)
	}
}

// dump returns each row's columns as text.
func (s *script) dump(db *gorm.DB, table string) (texts []string) {
	rows, err := db.Table(table).Rows()
	s.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	s.must(err)
	for rows.Next() {
		cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		s.must(rows.Scan(targets...))
		var text strings.Builder
		for i, cell := range cells {
			fmt.Fprintf(&text, "%s: %s; ", columns[i], cell.String)
		}
		texts = append(texts, text.String())
	}
	s.must(rows.Err())
	return texts
}
