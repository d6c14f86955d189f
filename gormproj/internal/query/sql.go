package query

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// SQL translates queries for one table. Column names come only from Columns, and values go only into Args,
// so the app's input never becomes SQL text.
type SQL struct {
	Syntax  *dialect.Syntax
	Columns map[*shape.Field]dialect.Column
	// AppsOwn is set for a table that the app writes, and so with times in any zone.
	AppsOwn bool
	Args    []any
}

func (s *SQL) param(value any) string {
	s.Args = append(s.Args, value)
	return s.Syntax.Param(len(s.Args))
}

// inMicroseconds reports whether the field is a time that must be compared as a number.
func (s *SQL) inMicroseconds(f *shape.Field) bool {
	return f.Class == shape.Time && s.AppsOwn && s.Syntax.Microseconds != nil
}

// equated returns an expression for the field's column that is equal where its values are.
func (s *SQL) equated(f *shape.Field) string {
	column := dialect.Quote(s.Columns[f].Name)
	if s.inMicroseconds(f) {
		return s.Syntax.Microseconds(column)
	}
	return column
}

// value returns a parameter to compare with that.
func (s *SQL) value(f *shape.Field, value any) string {
	if t, isTime := value.(time.Time); isTime && s.inMicroseconds(f) {
		return s.param(t.UnixMicro())
	}
	return s.param(value)
}

// ordered returns an expression for the field's column that sorts as its values do in Go.
func (s *SQL) ordered(f *shape.Field, prefix bool) string {
	column := s.Columns[f]
	switch {
	case s.inMicroseconds(f):
		return s.equated(f)
	case f.Class == shape.Time:
		return s.Syntax.OrderedTime(dialect.Quote(column.Name))
	case f.Class == shape.String && f.Ordered:
		return s.Syntax.OrderedText(column, prefix)
	}
	return dialect.Quote(column.Name)
}

// compared is ordered, unless text is to follow its column's collation.
func (s *SQL) compared(f *shape.Field, collated bool) string {
	if collated && f.Class == shape.String {
		return dialect.Quote(s.Columns[f].Name)
	}
	return s.ordered(f, false)
}

// Where returns the SQL for a condition, and appends its values to Args.
func (s *SQL) Where(c Condition) string {
	switch c.Op {
	case And:
		return s.join(c.Terms, " AND ", "true")
	case Or:
		return s.join(c.Terms, " OR ", "false")
	case Not:
		return "((" + s.Where(c.Terms[0]) + ") IS NOT TRUE)"
	case Null:
		return dialect.Quote(s.Columns[c.Field].Name) + " IS NULL"
	case In:
		if len(c.Values) == 0 {
			return "false"
		}
		params := make([]string, len(c.Values))
		for i, value := range c.Values {
			params[i] = s.value(c.Field, value)
		}
		return fmt.Sprintf("%s IN (%s)", s.equated(c.Field), strings.Join(params, ", "))
	case Prefix: // a range needs no escaping, and can use an index
		column, prefix := s.ordered(c.Field, true), c.Values[0].(string)
		from := column + " >= " + s.param(prefix)
		if end := successor(prefix); end != "" {
			return "(" + from + " AND " + column + " < " + s.param(end) + ")"
		}
		return from
	case Contains, ContainsFold:
		pattern := s.Syntax.Pattern(spellings(c.Op, c.Values[0].(string)))
		return s.Syntax.Matches(dialect.Quote(s.Columns[c.Field].Name), s.param(pattern))
	}
	return fmt.Sprintf("%s %s %s", s.compared(c.Field, c.Collated), c.Op, s.orderedTime(c.Field, s.value(c.Field, c.Values[0])))
}

// orderedTime makes an expression compare as an instant, if the field is a time.
func (s *SQL) orderedTime(f *shape.Field, expression string) string {
	if f.Class != shape.Time || s.inMicroseconds(f) {
		return expression
	}
	return s.Syntax.OrderedTime(expression)
}

// join combines terms as a balanced tree, as databases limit the depth of an expression.
func (s *SQL) join(terms []Condition, operator, empty string) string {
	switch half := len(terms) / 2; len(terms) {
	case 0:
		return empty
	case 1:
		return s.Where(terms[0])
	default:
		return "(" + s.join(terms[:half], operator, empty) + operator + s.join(terms[half:], operator, empty) + ")"
	}
}

// successor returns the smallest string that sorts after every string with the prefix, or "" if there is
// none.
func successor(prefix string) string {
	for prefix != "" {
		last, width := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-width]
		for last++; last <= utf8.MaxRune; last++ {
			if utf8.ValidRune(last) {
				return prefix + string(last)
			}
		}
	}
	return ""
}

// Clauses returns the query's WHERE, ORDER BY and LIMIT clauses.
func (s *SQL) Clauses(q Query) string {
	clauses := "WHERE " + s.Where(q.Where)
	separator := " ORDER BY "
	for _, o := range q.Order {
		direction, nulls := "", " NULLS FIRST"
		if o.Descending {
			direction, nulls = " DESC", " NULLS LAST"
		}
		if !o.Field.Nullable || o.Field.Key { // without NULLS FIRST or LAST, a default index can serve the order
			nulls = ""
		}
		clauses, separator = clauses+separator+s.compared(o.Field, o.Collated)+direction+nulls, ", "
	}
	if q.Limit > 0 {
		clauses += fmt.Sprint(" LIMIT ", q.Limit)
	}
	return clauses
}
