package store

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/query"
)

// Searchable is a Store that the app can query.
type Searchable interface {
	Store
	// Select returns the models that the query asks for.
	Select(ctx context.Context, q dialect.Querier, wanted query.Query) ([]Row, error)
	// Count counts the models that meet the condition.
	Count(ctx context.Context, q dialect.Querier, where query.Condition) (int64, error)
	// Sum adds the models that meet the condition to sum.
	Sum(ctx context.Context, q dialect.Querier, where query.Condition, sum *query.Sum) error
	// Sorts reports whether the store can give a page in the query's order without reading every model.
	Sorts(wanted query.Query) bool
}

// Sorts implements Searchable.
func (t *Table) Sorts(wanted query.Query) bool {
	return !slices.ContainsFunc(wanted.Order, func(o query.Order) bool { return !t.format.hasColumn(o.Field) })
}

func (t *Table) translator(b *binding) query.SQL {
	return query.SQL{Syntax: t.db.Syntax, Columns: b.columns, AppsOwn: t.shape.IsTracked()}
}

// split divides a condition into the part that SQL can evaluate, and the part that must be evaluated on
// decoded models.
func split(where query.Condition, f format) (pushed, rest query.Condition) {
	for _, c := range where.Conjuncts() {
		if c.Within(f.hasColumn) {
			pushed.Terms = append(pushed.Terms, c)
		} else {
			rest.Terms = append(rest.Terms, c)
		}
	}
	return pushed, rest
}

// Select implements Searchable.
func (t *Table) Select(ctx context.Context, q dialect.Querier, wanted query.Query) ([]Row, error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return nil, err
	}
	pushed, rest := split(wanted.Where, t.format)
	sorted := t.Sorts(wanted)
	inDatabase := query.Query{Where: pushed}
	if sorted {
		inDatabase.Order = wanted.Order
	}
	if sorted && len(rest.Terms) == 0 {
		inDatabase.Limit = wanted.Limit
	}
	best := query.Best[Row]{Query: query.Query{Where: rest, Order: wanted.Order, Limit: wanted.Limit}}
	var rows []Row
	err = t.each(ctx, q, b, inDatabase, func(row Row) (more bool) {
		if !sorted {
			best.Offer(row, row.Model)
		} else if rest.Holds(row.Model) {
			rows = append(rows, row)
		}
		return wanted.Limit == 0 || len(rows) < wanted.Limit
	})
	if err != nil {
		return nil, err
	} else if !sorted {
		rows = best.Items()
	}
	if err := b.loadChildren(ctx, q, rows); err != nil {
		return nil, err
	}
	return b.readable(rows)
}

// each calls fn for each result until it returns false. It uses one statement, so the rows are a consistent
// snapshot.
func (t *Table) each(ctx context.Context, q dialect.Querier, b *binding, wanted query.Query, fn func(Row) (more bool)) error {
	sql := t.translator(b)
	clauses := sql.Clauses(wanted)
	err := scan(ctx, q, b.Name, b.read, clauses, sql.Args, func(values []any) error {
		row := t.format.decode(b, values)
		if row.Damage != nil {
			return b.unreadable(row)
		}
		if !fn(row) {
			return errStopScan
		}
		return nil
	})
	if errors.Is(err, errStopScan) {
		return nil
	}
	return err
}

var errStopScan = errors.New("enough rows")

// Count implements Searchable.
func (t *Table) Count(ctx context.Context, q dialect.Querier, where query.Condition) (count int64, err error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return 0, err
	}
	pushed, rest := split(where, t.format)
	if len(rest.Terms) == 0 {
		sql := t.translator(b)
		clauses := "WHERE " + sql.Where(pushed)
		err = selection{"count(*)", b.Name, clauses, sql.Args}.one(ctx, q, &count)
		return count, err
	}
	err = t.each(ctx, q, b, query.Query{Where: pushed}, func(row Row) bool {
		if rest.Holds(row.Model) {
			count++
		}
		return true
	})
	return count, err
}

// Sorts implements Searchable.
func (*Memory) Sorts(query.Query) bool { return false }

// Select implements Searchable.
func (m *Memory) Select(_ context.Context, _ dialect.Querier, wanted query.Query) ([]Row, error) {
	best := query.Best[Row]{Query: wanted}
	for _, row := range m.candidates(wanted.Where) {
		best.Offer(row, row.Model)
	}
	return copyModels(best.Items()), nil
}

// Count implements Searchable.
func (m *Memory) Count(_ context.Context, _ dialect.Querier, where query.Condition) (count int64, err error) {
	for _, row := range m.candidates(where) {
		if where.Holds(row.Model) {
			count++
		}
	}
	return count, nil
}

// candidates returns a consistent snapshot of the rows that may meet the condition. It narrows them by the
// most selective index that applies.
func (m *Memory) candidates(where query.Condition) (rows []Row) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var narrowest []map[string]struct{}
	fewest := len(m.models)
	for _, c := range where.Conjuncts() {
		index, indexed := m.indexes[c.Field]
		if !indexed || c.Op != query.In {
			continue
		}
		sets, count := []map[string]struct{}{}, 0
		for i, value := range c.Values {
			if i == 0 || hashable(value) != hashable(c.Values[i-1]) {
				sets, count = append(sets, index[hashable(value)]), count+len(index[hashable(value)])
			}
		}
		if count < fewest {
			narrowest, fewest = sets, count
		}
	}
	rows = make([]Row, 0, fewest)
	if narrowest == nil {
		for key, model := range m.models {
			rows = append(rows, Row{Key: key, Model: model})
		}
	}
	for _, set := range narrowest {
		for key := range set {
			rows = append(rows, Row{Key: key, Model: m.models[key]})
		}
	}
	return rows
}
