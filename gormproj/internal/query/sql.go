package query

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// SQL translates queries for one table. Column names come only from Columns, and values go only into Args,
// so the app's input never becomes SQL text.
type SQL struct {
	Syntax  *dialect.Syntax
	Columns map[*shape.Field]dialect.Column
	Args    []any
}

func (s *SQL) param(value any) string {
	s.Args = append(s.Args, value)
	return s.Syntax.Param(len(s.Args))
}

// ordered returns an expression for the field's column that sorts as its values do in Go.
func (s *SQL) ordered(f *shape.Field, prefix bool) string {
	column := s.Columns[f]
	switch {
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
			params[i] = s.param(value)
		}
		return fmt.Sprintf("%s IN (%s)", dialect.Quote(s.Columns[c.Field].Name), strings.Join(params, ", "))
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
	return fmt.Sprintf("%s %s %s", s.compared(c.Field, c.Collated), c.Op, s.orderedTime(c.Field, s.param(c.Values[0])))
}

// orderedTime makes an expression compare as an instant, if the field is a time.
func (s *SQL) orderedTime(f *shape.Field, expression string) string {
	if f.Class != shape.Time {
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
