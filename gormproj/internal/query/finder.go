package query

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/shape"
)

// Finder is a query spelled as a name, such as FindByOwnerAndBalanceGreaterThanOrderByBalanceDesc.
type Finder struct {
	Verb    string // "Find", "Count" or "Exists"
	Sorts   []Sort
	clauses []clause
}

// clause is the part of a finder's name that tests one field, such as BalanceGreaterThan.
type clause struct {
	field *shape.Field
	keyword
	or bool // it starts a new alternative; And binds tighter
}

type keyword struct {
	word      string
	arguments int
	list      bool // its argument is a slice
	build     func(field string, values []any) Predicate
}

func comparison(op Op) func(string, []any) Predicate {
	return func(field string, values []any) Predicate { return Predicate{Op: op, Field: field, Values: values} }
}

func negated(op Op) func(string, []any) Predicate {
	return func(field string, values []any) Predicate {
		return Predicate{Op: Not, Terms: []Predicate{comparison(op)(field, values)}}
	}
}

func constant(value bool) func(string, []any) Predicate {
	return func(field string, _ []any) Predicate { return comparison(In)(field, []any{value}) }
}

var keywords = []keyword{
	{"GreaterThanEqual", 1, false, comparison(Ge)},
	{"GreaterThan", 1, false, comparison(Gt)},
	{"LessThanEqual", 1, false, comparison(Le)},
	{"LessThan", 1, false, comparison(Lt)},
	{"Between", 2, false, func(field string, values []any) Predicate {
		return Predicate{Terms: []Predicate{comparison(Ge)(field, values[:1]), comparison(Le)(field, values[1:])}}
	}},
	{"StartingWith", 1, false, comparison(Prefix)},
	{"ContainingIgnoreCase", 1, false, comparison(ContainsFold)},
	{"Containing", 1, false, comparison(Contains)},
	{"IsNotNull", 0, false, negated(Null)},
	{"IsNull", 0, false, comparison(Null)},
	{"NotIn", 1, true, negated(In)},
	{"Not", 1, false, negated(In)},
	{"In", 1, true, comparison(In)},
	{"True", 0, false, constant(true)},
	{"False", 0, false, constant(false)},
	{"", 1, false, comparison(In)},
}

// parser reads a name. A field's name may contain a keyword, so it tries the longest fields first and backtracks.
type parser struct {
	fields []*shape.Field
	// failed memoises the suffixes of the name that did not parse, keyed by what was expected and the
	// suffix.
	failed   map[[2]string]bool
	furthest string
}

// ParseFinder reads a finder's name.
func ParseFinder(s *shape.Shape, name string) (*Finder, error) {
	p := parser{fields: slices.Clone(s.Fields), failed: map[[2]string]bool{}}
	slices.SortStableFunc(p.fields, func(a, b *shape.Field) int { return len(nameInFinder(b)) - len(nameInFinder(a)) })
	for _, verb := range []string{"Find", "Count", "Exists"} {
		rest, ok := strings.CutPrefix(name, verb)
		if !ok {
			continue
		}
		f := &Finder{Verb: verb}
		p.furthest = rest
		if strings.HasPrefix(rest, "By") {
			p.furthest = rest[len("By"):]
			ok = p.clauses(f, p.furthest, false)
		} else {
			ok = p.end(f, strings.TrimPrefix(rest, "All"))
		}
		if !ok {
			return nil, fmt.Errorf("cannot read the name from %q on: expected a stored field of %s, an operator, And, Or or OrderBy", p.furthest, s.Type)
		}
		slices.Reverse(f.clauses)
		slices.Reverse(f.Sorts)
		return f, nil
	}
	return nil, errors.New("the name must start with FindBy, CountBy, ExistsBy, FindAll or CountAll")
}

func nameInFinder(f *shape.Field) string { return strings.ReplaceAll(f.Name, ".", "") }

// each calls then for every field whose name is a prefix of text, until a call parses the rest of the name.
func (p *parser) each(expected, text string, then func(f *shape.Field, rest string) bool) bool {
	if p.failed[[2]string{expected, text}] {
		return false
	}
	if len(text) < len(p.furthest) {
		p.furthest = text
	}
	for _, f := range p.fields {
		if rest, ok := strings.CutPrefix(text, nameInFinder(f)); ok && then(f, rest) {
			return true
		}
	}
	p.failed[[2]string{expected, text}] = true
	return false
}

// clauses parses text as the rest of the name. It and sorts append to f as the recursion unwinds, so in
// reverse order.
func (p *parser) clauses(f *Finder, text string, or bool) bool {
	return p.each("test", text, func(field *shape.Field, text string) bool {
		for _, k := range keywords {
			rest, ok := strings.CutPrefix(text, k.word)
			if ok && (p.end(f, rest) ||
				strings.HasPrefix(rest, "And") && p.clauses(f, rest[len("And"):], false) ||
				strings.HasPrefix(rest, "Or") && p.clauses(f, rest[len("Or"):], true)) {
				f.clauses = append(f.clauses, clause{field, k, or})
				return true
			}
		}
		return false
	})
}

func (p *parser) end(f *Finder, text string) bool {
	rest, ordered := strings.CutPrefix(text, "OrderBy")
	return text == "" || ordered && f.Verb == "Find" && p.sorts(f, rest)
}

func (p *parser) sorts(f *Finder, text string) bool {
	return p.each("sort", text, func(field *shape.Field, text string) bool {
		for _, direction := range []string{"Desc", "Asc", ""} {
			if rest, ok := strings.CutPrefix(text, direction); ok && (rest == "" || p.sorts(f, rest)) {
				f.Sorts = append(f.Sorts, Sort{field.Name, direction == "Desc"})
				return true
			}
		}
		return false
	})
}

// Check fails unless the finder can be called with arguments of the given types.
func (f *Finder) Check(s *shape.Shape, types []reflect.Type) error {
	var samples []reflect.Value
	for _, t := range f.clauses {
		for range t.arguments {
			if len(samples) == len(types) {
				return fmt.Errorf("it lacks a parameter for %s%s", t.field.Name, t.word)
			}
			given := types[len(samples)]
			if t.list && given.Kind() != reflect.Slice {
				return fmt.Errorf("its parameter for %s%s must be a slice, not %s", t.field.Name, t.word, given)
			}
			samples = append(samples, sample(given, t.list))
		}
	}
	if len(samples) < len(types) {
		return fmt.Errorf("its name calls for %d parameters after the context, not %d", len(samples), len(types))
	}
	_, err := Bind(s, f.Where(samples), f.Sorts, 0)
	return err
}

// sample returns a value of the type that is not nil.
func sample(t reflect.Type, list bool) reflect.Value {
	switch {
	case list:
		return reflect.Append(reflect.Zero(t), sample(t.Elem(), false))
	case t.Kind() == reflect.Pointer:
		return reflect.New(t.Elem())
	case t.Kind() == reflect.Slice:
		return reflect.MakeSlice(t, 0, 0)
	}
	return reflect.Zero(t)
}

// Where returns the finder's predicate for arguments that Check has accepted.
func (f *Finder) Where(arguments []reflect.Value) Predicate {
	alternatives := []Predicate{{}}
	for _, t := range f.clauses {
		var values []any
		for _, argument := range arguments[:t.arguments] {
			if !t.list {
				values = append(values, argument.Interface())
				continue
			}
			for _, element := range argument.Seq2() { // Spread would treat a []uint8 as one value
				values = append(values, element.Interface())
			}
		}
		arguments = arguments[t.arguments:]
		if t.or {
			alternatives = append(alternatives, Predicate{})
		}
		last := &alternatives[len(alternatives)-1]
		last.Terms = append(last.Terms, t.build(t.field.Name, values))
	}
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	return Predicate{Op: Or, Terms: alternatives}
}
