package query

import (
	"reflect"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/shape"
)

// stored returns a field's value. One that could not be stored counts as null.
func stored(f *shape.Field, model any) any {
	value, _ := f.Get(reflect.ValueOf(model).Elem())
	return value
}

// Holds reports whether the model meets the condition.
func (c Condition) Holds(model any) bool {
	switch c.Op {
	case And:
		return !slices.ContainsFunc(c.Terms, func(term Condition) bool { return !term.Holds(model) })
	case Or:
		return slices.ContainsFunc(c.Terms, func(term Condition) bool { return term.Holds(model) })
	case Not:
		return !c.Terms[0].Holds(model)
	}
	value := stored(c.Field, model)
	switch {
	case value == nil || c.Op == Null:
		return value == nil && c.Op == Null
	case c.Op == In:
		_, found := slices.BinarySearchFunc(c.Values, value, compare)
		return found
	case c.Op == Prefix:
		return strings.HasPrefix(value.(string), c.Values[0].(string))
	case c.Op == Contains:
		return strings.Contains(value.(string), c.Values[0].(string))
	case c.Op == ContainsFold:
		return strings.Contains(foldCase(value.(string)), foldCase(c.Values[0].(string)))
	}
	order := compare(value, c.Values[0])
	return order < 0 && (c.Op == Lt || c.Op == Le) || order > 0 && (c.Op == Gt || c.Op == Ge) || order == 0 && (c.Op == Le || c.Op == Ge)
}

// Place returns the model's sort key: its value for each field in q.Order.
func (q Query) Place(model any) []any {
	place := make([]any, len(q.Order))
	for i, o := range q.Order {
		place[i] = stored(o.Field, model)
	}
	return place
}

// Best collects the first Limit items in a query's order. It holds about twice that many at most.
type Best[T any] struct {
	Query
	kept []sortable[T]
}

type sortable[T any] struct {
	place []any
	item  T
}

// Offer adds an item if its model meets the query's condition.
func (b *Best[T]) Offer(item T, model any) {
	if !b.Where.Holds(model) {
		return
	}
	b.kept = append(b.kept, sortable[T]{b.Place(model), item})
	if b.Limit > 0 && len(b.kept)/2 > b.Limit {
		b.trim()
	}
}

func (b *Best[T]) trim() {
	slices.SortFunc(b.kept, func(x, y sortable[T]) int {
		for i, o := range b.Order {
			if order := compare(x.place[i], y.place[i]); order != 0 && o.Descending {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return 0
	})
	if b.Limit > 0 {
		b.kept = b.kept[:min(b.Limit, len(b.kept))]
	}
}

// Items returns the result, in order.
func (b *Best[T]) Items() []T {
	b.trim()
	items := make([]T, len(b.kept))
	for i, p := range b.kept {
		items[i] = p.item
	}
	return items
}
