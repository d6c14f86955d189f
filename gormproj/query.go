package gormproj

import (
	"context"

	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Query selects models. It gives the same rows from every store. Its zero value selects all, by key.
//
// Values are sent as bound parameters. A predicate may be built in a loop: nested terms of one kind are flattened, and on one field an
// Or of Eq becomes an In. A query may then have 30,000 values, 5,000 comparisons and 100 levels, and 200,000 predicates as written.
// SQLite plans comparisons in quadratic time, and cannot be interrupted meanwhile, so prefer [Field.In].
//
// Where the process tests and sorts, it decodes every document that the indexed terms of an And leave; an Or with one unindexed term
// narrows nothing. Each page then reads them all again, and [Repository.All] holds its whole result.
//
// On a PostgreSQL with a linguistic collation, an entity with a string key gets the index idx_<table>_gormproj_order, for pages in key
// order, one tenant at a time. If a table without it has over 100,000 rows, Start only logs the statement. Drop it before the key gets a type that is not
// text. An ordinary index on text serves only Eq and In there, but a JSON table's columns have the right collation already.
type Query struct {
	Where Predicate
	// OrderBy takes nulls as least, and sorts strings by their bytes. The key breaks ties.
	OrderBy []Sort
	// Limit is the most models wanted, or 0 for all.
	Limit int
	// After is the Next of a [Page] with the same order.
	After string
}

// bind checks the query, and confines it to the context's tenant if the models have one.
func (q Query) bind(ctx context.Context, model *shape.Shape) (query.Query, error) {
	bound, err := q.bindForAll(model)
	if err == nil && model.Tenant != nil {
		bound, err = bound.Within(model, tenant.ScopeOf(ctx))
	}
	if err != nil || q.After == "" {
		return bound, err
	}
	return bound.Resume(q.After)
}

// bindForAll is bind without a tenant or a cursor.
func (q Query) bindForAll(model *shape.Shape) (query.Query, error) {
	sorts := make([]query.Sort, len(q.OrderBy))
	for i, sort := range q.OrderBy {
		sorts[i] = sort.s
	}
	return query.Bind(model, q.Where.p, sorts, q.Limit)
}

// Page is one page of a query's result.
type Page[M any] struct {
	Items []M
	// Next is the After for the following page, or empty if there is none. It is safe in a
	// URL, and holds the last item's key and sort values, not encrypted.
	Next string
}

// Predicate is a condition on a model. Its zero value is true. A comparison
// with null is false, and [Not] selects exactly the other models.
type Predicate struct{ p query.Predicate }

// Sort is one step of an order.
type Sort struct{ s query.Sort }

// Field is a model's field, by its Go name: "Balance", or "Address.City" within a struct tagged
// gorm:"embedded". Its methods take values of the field's type, or of one that converts without loss.
// Collections, children and serialized fields cannot be compared, and a struct Valuer such as a decimal only for equality and null.
type Field string

func (f Field) test(op query.Op, values ...any) Predicate {
	return Predicate{query.Predicate{Op: op, Field: string(f), Values: values}}
}

// Eq tests for equality. With nil it is [Field.IsNull].
func (f Field) Eq(value any) Predicate { return f.test(query.In, value) }

// Ne is the complement of [Field.Eq], so it includes nulls.
func (f Field) Ne(value any) Predicate { return Not(f.Eq(value)) }

// Lt tests for less than.
func (f Field) Lt(value any) Predicate { return f.test(query.Lt, value) }

// Le tests for less than or equal.
func (f Field) Le(value any) Predicate { return f.test(query.Le, value) }

// Gt tests for greater than.
func (f Field) Gt(value any) Predicate { return f.test(query.Gt, value) }

// Ge tests for greater than or equal.
func (f Field) Ge(value any) Predicate { return f.test(query.Ge, value) }

// In tests for equality with any of the values. A slice among them stands for its elements, unless it is bytes.
func (f Field) In(values ...any) Predicate { return f.test(query.In, query.Spread(values)...) }

// HasPrefix tests how a string starts. No character is special, and case counts.
func (f Field) HasPrefix(prefix string) Predicate { return f.test(query.Prefix, prefix) }

// Contains tests for a substring of up to 1,000 characters. No character is special, and case counts.
// No ordinary index serves it, so on a large table narrow the query with another term.
func (f Field) Contains(text string) Predicate { return f.test(query.Contains, text) }

// ContainsFold is [Field.Contains] without regard to case, which it understands as [strings.EqualFold] does:
// å finds Å, but a does not, and ss does not find ß.
func (f Field) ContainsFold(text string) Predicate { return f.test(query.ContainsFold, text) }

// IsNull tests for a nil pointer, or an invalid sql.NullString or the like.
func (f Field) IsNull() Predicate { return f.test(query.Null) }

// Asc sorts in ascending order.
func (f Field) Asc() Sort { return Sort{query.Sort{Field: string(f)}} }

// Desc sorts in descending order.
func (f Field) Desc() Sort { return Sort{query.Sort{Field: string(f), Descending: true}} }

// And holds if all the terms do.
func And(terms ...Predicate) Predicate { return combine(query.And, terms) }

// Or holds if any of the terms does. Its [Field.Eq] terms on one field
// cost what one [Field.In] does, also if they were added one at a time.
func Or(terms ...Predicate) Predicate { return combine(query.Or, terms) }

// Not holds if the term does not.
func Not(term Predicate) Predicate { return combine(query.Not, []Predicate{term}) }

func combine(op query.Op, terms []Predicate) Predicate {
	combined := query.Predicate{Op: op}
	for _, term := range terms {
		combined.Terms = append(combined.Terms, term.p)
	}
	return Predicate{combined}
}
