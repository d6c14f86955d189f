package store

import (
	"cmp"
	"context"
	"fmt"
	"math/big"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Sum implements Searchable. It leaves only integers to the database, as each rounds other sums in its own way.
func (t *Table) Sum(ctx context.Context, q dialect.Querier, where query.Condition, sum *query.Sum) error {
	b, err := t.binding(ctx, q)
	if err != nil {
		return err
	}
	pushed, rest := split(where, t.format)
	if len(rest.Terms) == 0 && sum.Field.Class == shape.Int && t.format.hasColumn(sum.Field) {
		return b.sumIntegers(ctx, q, t.translator(b), pushed, sum)
	}
	var refused error
	err = t.each(ctx, q, b, query.Query{Where: pushed}, func(row Row) bool {
		if rest.Holds(row.Model) {
			refused = sum.Add(row.Model)
		}
		return refused == nil
	})
	return cmp.Or(err, refused)
}

// sumIntegers adds up the values' high and low halves apart, as SQLite fails if a sum passes 64 bits on its way.
func (b *binding) sumIntegers(ctx context.Context, q dialect.Querier, sql query.SQL, where query.Condition, sum *query.Sum) error {
	const half int64 = 1 << 32
	part := func(operator string) string {
		column := dialect.Quote(b.columns[sum.Field].Name)
		return fmt.Sprintf("CAST(coalesce(sum(CAST(%s AS bigint) %s %d), 0) AS bigint)", column, operator, half)
	}
	clauses := "WHERE " + sql.Where(where)
	halves := selection{part("/") + ", " + part("%"), b.Name, clauses, sql.Args}
	var high, low int64
	if err := halves.one(ctx, q, &high, &low); err != nil {
		return err
	}
	total := new(big.Int).Mul(big.NewInt(high), big.NewInt(half))
	sum.Total.SetInt(total.Add(total, big.NewInt(low)))
	return nil
}

// Sum implements Searchable.
func (m *Memory) Sum(_ context.Context, _ dialect.Querier, where query.Condition, sum *query.Sum) error {
	for _, row := range m.candidates(where) {
		if !where.Holds(row.Model) {
			continue
		}
		if err := sum.Add(row.Model); err != nil {
			return err
		}
	}
	return nil
}
