package sqlite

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

	"github.com/projections/projections/gormproj/internal/dialect"
)

// affinity is the storage class that a SQLite column prefers: https://sqlite.org/datatype3.html.
type affinity int

const (
	numericAffinity affinity = iota // INTEGER stores values in the same way
	textAffinity
	blobAffinity
	realAffinity
)

func affinityOf(c dialect.Column) affinity {
	has := func(part string) bool { return strings.Contains(c.Declared, part) }
	switch {
	case has("int"):
		return numericAffinity
	case has("char"), has("clob"), has("text"):
		return textAffinity
	case has("blob"), c.Declared == "":
		return blobAffinity
	case has("real"), has("floa"), has("doub"): //nolint:misspell // SQLite looks for just these letters
		return realAffinity
	}
	return numericAffinity
}

// typed gives a parameter the column's affinity, where a cast changes its value only as the column would.
func typed(param string, value any, c dialect.Column) string {
	var isNumber, isBlob bool
	switch value := value.(type) {
	case int64, float64, bool:
		isNumber = true
	case string:
		isNumber = sqliteNumber.MatchString(value)
	case []byte, json.RawMessage:
		isBlob = true
	}
	switch affinity := affinityOf(c); {
	case affinity == textAffinity && !isBlob:
		return "CAST(" + param + " AS text)"
	case affinity == realAffinity && isNumber:
		return "CAST(" + param + " AS real)"
	case affinity == numericAffinity && isNumber:
		return "CAST(" + param + " AS numeric)"
	}
	return param
}

// readAsTime reports whether the driver parses the column's values as times.
func readAsTime(c dialect.Column) bool {
	return c.Declared == "datetime" || c.Declared == "timestamp" || c.Declared == "date"
}

func (coercer) Preserves(c dialect.Column, sample any) bool {
	_, isTime := sample.(time.Time)
	if isTime || readAsTime(c) {
		return isTime && readAsTime(c) && c.Dates == dialect.NoDates
	}
	affinity := affinityOf(c)
	switch sample.(type) {
	case string:
		return affinity == textAffinity || affinity == blobAffinity
	case int64:
		return (affinity == numericAffinity || affinity == blobAffinity) && c.Declared != "boolean"
	case float64, bool:
		return affinity != textAffinity
	case []byte, json.RawMessage:
		return true
	}
	return false
}

var sqliteNumber = regexp.MustCompile(`^[\s\v]*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[\s\v]*$`)

// Coerce leaves conversions between text and floats to SQLite, as their last digit depends on its version.
func (co coercer) Coerce(c dialect.Column, value driver.Value) (driver.Value, error) {
	affinity := affinityOf(c)
	switch v := value.(type) {
	case bool:
		if v {
			return co.Coerce(c, int64(1))
		}
		return co.Coerce(c, int64(0))
	case time.Time:
		if readAsTime(c) {
			return v, nil
		}
		return nil, dialect.ErrUnpredictable // each driver spells it differently
	case int64:
		return coerceInteger(c, v)
	case float64:
		return coerceFloat(c, v)
	case string:
		if affinity == textAffinity || affinity == blobAffinity {
			return v, nil
		}
		return coerceText(c, v)
	}
	return value, nil
}

var errNotATime = errors.New("the driver reads the column as a time, and the value is none")

func coerceInteger(c dialect.Column, n int64) (driver.Value, error) {
	switch affinity := affinityOf(c); {
	case readAsTime(c):
		return nil, errNotATime
	case affinity == textAffinity:
		return strconv.FormatInt(n, 10), nil
	case affinity == realAffinity:
		return float64(n), nil
	case c.Declared == "boolean":
		return n > 0, nil
	}
	return n, nil
}

func coerceFloat(c dialect.Column, f float64) (driver.Value, error) {
	switch affinity := affinityOf(c); {
	case math.IsNaN(f):
		return nil, errors.New("SQLite has no NaN")
	case affinity == textAffinity:
		return nil, dialect.ErrUnpredictable
	case affinity == numericAffinity && f == math.Trunc(f) && math.Abs(f) < 1<<63:
		return coerceInteger(c, int64(f))
	}
	return f, nil
}

// coerceText is for a column that prefers numbers.
func coerceText(c dialect.Column, text string) (driver.Value, error) {
	if readAsTime(c) {
		t, ok := dialect.ParseTime(text)
		if !ok {
			return nil, errNotATime
		}
		return t, nil
	}
	if !sqliteNumber.MatchString(text) {
		return text, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return nil, dialect.ErrUnpredictable
	}
	return coerceInteger(c, n)
}

func (co coercer) Evaluate(ctx context.Context, q dialect.Querier, c dialect.Column, value any) (driver.Value, error) {
	for {
		text, isText := value.(string)
		expression, isExpression := value.(dialect.Expression)
		if !isExpression {
			expression = castFor(value)
		}
		if err := dialect.One(ctx, q, "SELECT "+expression.SQL, expression.Args, &value); err != nil {
			return nil, err
		}
		// An expression's result may itself need a cast, so the loop runs at most twice.
		coerced, err := co.Coerce(c, value)
		if err == nil && isText {
			err = checkDigits(c, text, coerced)
		}
		if err == nil {
			return coerced, nil
		}
		if !isExpression || !errors.Is(err, dialect.ErrUnpredictable) {
			return nil, fmt.Errorf("it %w: %w", dialect.ErrRefused, err)
		}
	}
}

// castFor converts a value that Coerce could not: text to a float, and a float or a time to text.
func castFor(value driver.Value) dialect.Expression {
	if _, isText := value.(string); isText {
		return dialect.Expression{SQL: "CAST(? AS real)", Args: []any{value}}
	}
	return dialect.Expression{SQL: "CAST(? AS text)", Args: []any{value}}
}
