package store

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// restricted is a Querier through which a Table reads only some rows.
type restricted struct {
	dialect.Querier
	queries map[string]dialect.Expression
}

// Restrict returns a Querier through which a Table reads the results of the queries, in place of the tables that they are listed under.
func Restrict(q dialect.Querier, queries map[string]dialect.Expression) dialect.Querier {
	if len(queries) == 0 {
		return q
	}
	return restricted{q, queries}
}

// selection is a SELECT from one table.
type selection struct {
	columns, table, clauses string
	args                    []any
}

// each runs the selection, and calls row for each result after scanning it into targets.
func (s selection) each(ctx context.Context, q dialect.Querier, targets []any, row func() error) error {
	from, name := dialect.Quote(s.table), s.table
	through, _ := q.(restricted)
	if visible, found := through.queries[s.table]; found {
		from, name = "("+visible.SQL+"\n) AS visible", s.table+" under the GORM handle's conditions, which can use only its columns"
		s.columns = quotedName.ReplaceAllString(s.columns, "visible.$0") // or else SQLite takes a missing column's name for a string
		s.clauses, s.args = renumber(s.clauses, len(visible.Args)), slices.Concat(visible.Args, s.args)
	}
	if err := dialect.Each(ctx, q, fmt.Sprintf("SELECT %s FROM %s %s", s.columns, from, s.clauses), s.args, targets, row); err != nil {
		return fmt.Errorf("read table %s: %w", name, err)
	}
	return nil
}

// one runs a selection of aggregates, and scans its only row into targets.
func (s selection) one(ctx context.Context, q dialect.Querier, targets ...any) error {
	return s.each(ctx, q, targets, func() error { return nil })
}

var (
	quotedName  = regexp.MustCompile(`(?:"[^"]*")+`)
	nameOrParam = regexp.MustCompile(`"[^"]*"|\$\d+`)
)

// renumber makes room for other parameters before those of the library's own SQL, which has no string that looks like one.
func renumber(sql string, others int) string {
	return nameOrParam.ReplaceAllStringFunc(sql, func(token string) string {
		if token[0] == '"' {
			return token
		}
		n, _ := strconv.Atoi(token[1:])
		return dialect.Params(n+others, 1)
	})
}

// Candidate is the name under which Admit gives a query the one row to test.
const Candidate = "gormproj_candidate"

// Admit reports whether the queries would give the model if it were stored, and removes the children that
// they would not give. They are listed as for Restrict, but select from Candidate.
func (t *Table) Admit(ctx context.Context, q dialect.Querier, queries map[string]dialect.Expression, row Row) (bool, error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return false, err
	}
	a := admission{q: q, dialect: t.db.Dialect, syntax: t.db.Syntax, queries: queries}
	values, err := t.format.rowValues(nil, b, row, Evaluator(ctx, q, t.db.Dialect))
	if err != nil {
		return false, err
	}
	return a.admit(ctx, b, values, reflect.ValueOf(row.Model).Elem())
}

type admission struct {
	q       dialect.Querier
	dialect dialect.Dialect
	syntax  *dialect.Syntax
	queries map[string]dialect.Expression
}

// admit takes a model or a child, with the values of its row.
func (a admission) admit(ctx context.Context, b *binding, values []any, model reflect.Value) (bool, error) {
	if admitted, err := a.admitRow(ctx, b, values); !admitted {
		return false, err
	}
	for _, c := range b.children {
		if err := a.admitChildren(ctx, c, model); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (a admission) admitChildren(ctx context.Context, c *child, parent reflect.Value) error {
	var kept []reflect.Value
	for model := range c.association.Of(parent) {
		values, err := c.appendValues(nil, model, Evaluator(ctx, a.q, a.dialect))
		if err != nil {
			return err
		}
		admitted, err := a.admit(ctx, c.binding, values, model)
		if err != nil {
			return err
		}
		if admitted {
			kept = append(kept, model)
		}
	}
	return c.association.Put(parent, kept)
}

// admitRow runs the table's query with the values as its Candidate.
func (a admission) admitRow(ctx context.Context, b *binding, values []any) (admitted bool, err error) {
	visible, found := a.queries[b.Name]
	if !found {
		return true, nil
	}
	row := dialect.List(len(values), func(i int) string {
		return a.syntax.Typed(a.syntax.Param(len(visible.Args)+i+1), values[i], b.Columns[i])
	})
	// RECURSIVE lets the query come first, as its parameters must.
	statement := fmt.Sprintf("WITH RECURSIVE gormproj_visible AS (%s\n), %s (%s) AS (SELECT %s) SELECT EXISTS (SELECT 1 FROM gormproj_visible)",
		visible.SQL, Candidate, dialect.Names(b.Columns), row)
	if err := dialect.One(ctx, a.q, statement, slices.Concat(visible.Args, values), &admitted); err != nil {
		return false, fmt.Errorf("test the GORM handle's conditions, which can use only the written columns of table %s: %w", b.Name, err)
	}
	return admitted, nil
}
