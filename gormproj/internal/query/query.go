// Package query checks queries on read models, and evaluates them in Go or translates them to SQL, with the
// same results either way.
//
// Unlike SQL's, its logic has only true and false: a comparison with null is false, and Not of that is
// true. Nulls sort first, and strings sort by their bytes.
package query

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Op is an operator. The comparisons are spelled as in SQL.
type Op string

// The operators. The zero Op is an And.
const (
	And    Op = ""
	Or     Op = "OR"
	Not    Op = "NOT"
	In     Op = "IN"
	Lt     Op = "<"
	Le     Op = "<="
	Gt     Op = ">"
	Ge     Op = ">="
	Prefix Op = "PREFIX"
	Null   Op = "IS NULL"

	Contains     Op = "CONTAINS"
	ContainsFold Op = "CONTAINS FOLD"
)

func (op Op) combines() bool { return op == And || op == Or || op == Not }

// matchesText reports whether the operator's value is a part of a string, rather than a value of the field.
func (op Op) matchesText() bool { return op == Prefix || op == Contains || op == ContainsFold }

// Predicate is a condition as the app wrote it. Its zero value is true.
type Predicate struct {
	Op     Op
	Field  string
	Values []any
	Terms  []Predicate
}

// Sort is an order as the app wrote it.
type Sort struct {
	Field      string
	Descending bool
}

// Condition is a Predicate that has been checked against a model: its fields exist, and its values are in
// their stored form.
type Condition struct {
	Op     Op
	Field  *shape.Field
	Values []any // sorted, for In
	Terms  []Condition
	// Collated is that of the Order that a cursor's comparison comes from.
	Collated bool
}

// Order is a Sort that has been checked against a model.
type Order struct {
	Field      *shape.Field
	Descending bool
	// Collated has SQL sort text by its column's collation, as the table's own indexes do, and not by its bytes.
	Collated bool
}

// Query selects models. Its Order always ends with the key fields that may differ, so there are no ties.
type Query struct {
	Where Condition
	Order []Order
	Limit int // 0 for all
}

// Bind checks a predicate and its sorts against a model, and returns them as a Query.
func Bind(s *shape.Shape, where Predicate, sorts []Sort, limit int) (q Query, err error) {
	if limit < 0 {
		return q, fmt.Errorf("the limit %d is negative", limit)
	}
	where, err = simplify(where)
	if err != nil {
		return q, err
	}
	q.Where, err = bind(s, where)
	if err != nil {
		return q, err
	}
	add := func(o Order) {
		if !slices.ContainsFunc(q.Order, func(other Order) bool { return other.Field == o.Field }) {
			q.Order = append(q.Order, o)
		}
	}
	for _, sort := range sorts {
		f, err := field(s, sort.Field, true)
		if err != nil {
			return q, err
		}
		add(Order{Field: f, Descending: sort.Descending})
	}
	for _, f := range s.KeyFields {
		add(Order{Field: f})
	}
	q.Limit = limit
	return q, nil
}

// Within narrows a query on tenanted models to the scope.
func (q Query) Within(s *shape.Shape, scope tenant.Scope) (Query, error) {
	name, err := scope.OneUnlessAll()
	if name == "" {
		return q, err
	}
	ofTenant, err := OfTenant(s, name)
	q.Where = Condition{Terms: []Condition{ofTenant, q.Where}}
	// A cursor that began with the tenant would let no index skip the earlier pages.
	q.Order = slices.DeleteFunc(slices.Clone(q.Order), func(o Order) bool { return o.Field == s.Tenant })
	return q, err
}

// OfTenant returns the condition that a model is the tenant's.
func OfTenant(s *shape.Shape, name string) (Condition, error) {
	value, err := s.TenantValue(name)
	return Condition{Op: In, Field: s.Tenant, Values: []any{value}}, err
}

// AndUndeleted narrows the condition to the models that are not soft-deleted.
func (c Condition) AndUndeleted(s *shape.Shape) Condition {
	for f, present := range s.DeletionFlags() {
		unset := Condition{Op: Null, Field: f}
		if present != nil {
			unset = Condition{Op: Or, Terms: []Condition{unset, {Op: In, Field: f, Values: []any{present}}}}
		}
		c = Condition{Terms: []Condition{c, unset}}
	}
	return c
}

// AsWritten returns the condition with [shape.Field.AsWritten] applied to its values. Only SQL can test the result, as they may no longer be sorted.
func (c Condition) AsWritten(evaluate shape.Evaluator) (_ Condition, err error) {
	if c.Op.matchesText() || c.Within(func(f *shape.Field) bool { return !f.HasGormValue() }) {
		return c, nil
	}
	c.Terms, c.Values = slices.Clone(c.Terms), slices.Clone(c.Values)
	for i, term := range c.Terms {
		c.Terms[i], err = term.AsWritten(evaluate)
		if err != nil {
			return c, err
		}
	}
	for i, value := range c.Values {
		c.Values[i], err = c.Field.AsWritten(value, evaluate)
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

func field(s *shape.Shape, name string, ordered bool) (*shape.Field, error) {
	switch f := s.Field(name); {
	case f == nil:
		var names []string
		for _, f := range s.Fields {
			names = append(names, f.Name)
		}
		return nil, fmt.Errorf("%s has no stored field %.100q; it has %s", s.Type, name, strings.Join(names, ", "))
	case f.Class == shape.Opaque:
		return nil, fmt.Errorf("field %s is a %s, which cannot be compared", name, f.Type)
	case ordered && !f.Ordered:
		return nil, fmt.Errorf("field %s is a %s, which the stores would order differently: only test it for equality", name, f.Type)
	default:
		return f, nil
	}
}

func bind(s *shape.Shape, p Predicate) (c Condition, err error) {
	c.Op = p.Op
	if p.Op.combines() {
		c.Terms = make([]Condition, len(p.Terms))
		for i, term := range p.Terms {
			c.Terms[i], err = bind(s, term)
			if err != nil {
				return c, err
			}
		}
		return c, nil
	}
	c.Field, err = field(s, p.Field, p.Op != In && p.Op != Null)
	if err != nil {
		return c, err
	}
	if p.Op.matchesText() && c.Field.Class != shape.String {
		return c, fmt.Errorf("field %s is a %s, so it has no prefix or substring", p.Field, c.Field.Type)
	}
	null := false
	for _, given := range p.Values {
		value := given
		if !p.Op.matchesText() || reflect.TypeOf(given) != reflect.TypeFor[string]() {
			value, err = c.Field.Convert(given)
		}
		switch err := errors.Join(err, portable(value), checkSubstring(p.Op, value)); {
		case err != nil:
			return c, fmt.Errorf("field %s: %w", p.Field, err)
		case value != nil:
			c.Values = append(c.Values, value)
		case p.Op == In:
			null = true
		default:
			return c, fmt.Errorf("field %s: nil has no order: use IsNull", p.Field)
		}
	}
	slices.SortFunc(c.Values, compare)
	if null {
		return Condition{Op: Or, Terms: []Condition{c, {Op: Null, Field: c.Field}}}, nil
	}
	return c, nil
}

// portable fails for a value that only some stores accept.
func portable(value any) error {
	if s, ok := value.(string); ok && (!utf8.ValidString(s) || strings.ContainsRune(s, 0)) {
		return fmt.Errorf("%.100q is not text: it has a NUL or invalid UTF-8", s)
	}
	if f, ok := value.(float64); ok && math.IsNaN(f) {
		return errors.New("NaN cannot be compared")
	}
	return nil
}

func compare(a, b any) int { return shape.Compare(a, b) }

// Conjuncts splits c at its Ands, into conditions that must all hold.
func (c Condition) Conjuncts() []Condition {
	if c.Op != And {
		return []Condition{c}
	}
	var all []Condition
	for _, term := range c.Terms {
		all = append(all, term.Conjuncts()...)
	}
	return all
}

// Within reports whether every field that c tests passes the check.
func (c Condition) Within(check func(*shape.Field) bool) bool {
	return (c.Field == nil || check(c.Field)) && !slices.ContainsFunc(c.Terms, func(term Condition) bool { return !term.Within(check) })
}

// Spread replaces each slice among the values, other than bytes, with its elements.
func Spread(values []any) (spread []any) {
	for _, value := range values {
		list := reflect.ValueOf(value)
		if list.Kind() != reflect.Slice || list.Type().Elem().Kind() == reflect.Uint8 {
			spread = append(spread, value)
			continue
		}
		for _, element := range list.Seq2() {
			spread = append(spread, element.Interface())
		}
	}
	return spread
}
