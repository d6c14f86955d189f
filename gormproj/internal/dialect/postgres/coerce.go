package postgres

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// These are the names that format_type gives.
const (
	pgVarchar     = "character varying"
	pgChar        = "bpchar"
	pgTimestamp   = "timestamp without time zone"
	pgTimestamptz = "timestamp with time zone"
)

func (coercer) Preserves(c dialect.Column, sample any) bool {
	if c.Sized {
		return false
	}
	switch sample.(type) {
	case string:
		return c.Type == "text" || c.Type == pgVarchar || isCitext(c.Type) || c.Enum
	case json.RawMessage:
		return c.Type == "text" || c.Type == pgVarchar || c.Type == "json" || c.Type == "jsonb" || c.Type == "bytea"
	case int64:
		return c.Type == "bigint" || c.Type == "integer" || c.Type == "smallint" || c.Type == "numeric"
	case float64:
		return c.Type == "double precision" || c.Type == "numeric"
	case bool:
		return c.Type == "boolean"
	case []byte:
		return c.Type == "bytea"
	case time.Time:
		return c.Type == pgTimestamptz || c.Type == pgTimestamp && c.Zone == nil
	}
	return false
}

// isCitext allows for the extension's schema, which is named if it is not on the search path.
func isCitext(name string) bool { return name == "citext" || strings.HasSuffix(name, ".citext") }

var wholeSeconds = regexp.MustCompile(`^([01]\d|2[0-3]):[0-5]\d:[0-5]\d$`)

// Coerce returns the same Go types as pgx does.
func (co coercer) Coerce(c dialect.Column, value driver.Value) (driver.Value, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case bool:
		if c.Type == "boolean" {
			return v, nil
		}
	case time.Time:
		if c.Type == "date" || c.Type == pgTimestamp || c.Type == pgTimestamptz {
			return roundTime(c, v), nil
		}
	}
	text := textOf(value)
	switch c.Type {
	case "text":
		return text, nil
	case pgVarchar, pgChar:
		return fitText(c, text)
	case "bytea", "json":
		return []byte(text), nil
	case "jsonb":
		return formatJSONB(text)
	case "numeric":
		return formatNumeric(c, text)
	case "smallint", "integer", "bigint":
		return unlessMalformed(strconv.ParseInt(text, 10, 64))
	case "real":
		return unlessMalformed(strconv.ParseFloat(text, 32))
	case "double precision":
		return unlessMalformed(strconv.ParseFloat(text, 64))
	case "uuid":
		id, err := uuid.Parse(text)
		return unlessMalformed(id.String(), err)
	}
	switch {
	case strings.HasSuffix(c.Type, "[]"):
		return co.formatArray(c, text)
	case c.Enum, isCitext(c.Type), c.Type == "time without time zone" && wholeSeconds.MatchString(text):
		return text, nil
	}
	return nil, dialect.ErrUnpredictable
}

// unlessMalformed leaves text that Go cannot parse to PostgreSQL, which accepts more spellings.
func unlessMalformed[T any](value T, err error) (driver.Value, error) {
	if err != nil {
		return nil, dialect.ErrUnpredictable
	}
	return value, nil
}

// textOf formats a value as Upsert sends it.
func textOf(value driver.Value) string {
	switch v := value.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	}
	return string(appendScalar(nil, value))
}

// fitText cuts trailing spaces that do not fit, and pads char(n).
func fitText(c dialect.Column, text string) (driver.Value, error) {
	if !c.Sized {
		return text, nil
	}
	excess := utf8.RuneCountInString(text) - c.Size
	switch {
	case excess > len(text)-len(strings.TrimRight(text, " ")):
		return nil, fmt.Errorf("the value is too long for type %s", c.Declared)
	case excess > 0:
		return text[:len(text)-excess], nil
	case c.Type == pgChar:
		return text + strings.Repeat(" ", -excess), nil
	}
	return text, nil
}

var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// roundTime applies the column's precision. PostgreSQL rounds halves away from its epoch.
func roundTime(c dialect.Column, t time.Time) time.Time {
	if !c.Sized {
		return t
	}
	if t.Before(postgresEpoch) {
		t = t.Add(-time.Nanosecond)
	}
	return t.Round(time.Second / time.Duration(math.Pow10(c.Size)))
}

func (co coercer) Evaluate(ctx context.Context, q dialect.Querier, c dialect.Column, value any) (driver.Value, error) {
	expression, isExpression := value.(dialect.Expression)
	if !isExpression {
		expression = dialect.Expression{SQL: "($1::text[])[1]", Args: arrays([]dialect.Column{c}, []any{value})}
	}
	// A cast to a length cuts text that an INSERT would refuse.
	cutByCast := strings.HasPrefix(c.Type, pgVarchar) || strings.HasPrefix(c.Type, pgChar)
	target := c.Declared
	if cutByCast {
		target = c.Type
	}
	var result any
	err := dialect.One(ctx, q, fmt.Sprintf("SELECT CAST((%s) AS %s)", expression.SQL, target), expression.Args, &result)
	if err != nil || !cutByCast {
		return result, err
	}
	fitted, err := co.Coerce(c, result)
	if errors.Is(err, dialect.ErrUnpredictable) {
		return result, nil
	}
	if err != nil {
		return nil, fmt.Errorf("it %w: %w", dialect.ErrRefused, err)
	}
	return fitted, nil
}
