package shape

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Evaluator asks the database what a column would return after a driver.Value or a dialect.Expression was
// written to it. It is called only for expressions, and for values whose conversion the dialect cannot
// predict.
type Evaluator func(c dialect.Column, value any) (driver.Value, error)

// DocumentColumn is the column that holds a model that is stored as JSON.
const DocumentColumn = "_document"

// Bind gives the shape its table's columns, by name. Until then, the shape assumes that every column stores
// values unchanged.
func (s *Shape) Bind(coercer dialect.Coercer, columns map[string]dialect.Column) {
	if s.tracked != nil { // its values come from the columns
		return
	}
	if s.entity {
		for _, f := range s.Fields {
			f.column.Store(columnOf(f, coercer, columns))
		}
	} else if described, exists := columns[DocumentColumn]; exists {
		s.document.Store(&column{Column: described, coercer: coercer})
	}
	s.findLossyFields()
	s.unbound.Store(false)
}

// Unbound reports whether Settle needs column types that Bind has not supplied yet.
func (s *Shape) Unbound() bool { return s.unbound.Load() }

// findLossyFields lists the fields whose value may change when it is saved and loaded.
func (s *Shape) findLossyFields() {
	lossy := slices.DeleteFunc(slices.Clone(s.Fields), func(f *Field) bool {
		return f.ReadOnly || f.asJSON || f.stable && f.Class != Time && !f.column.Load().alters
	})
	s.lossy.Store(&lossy)
}

// column is the database column of a field. The zero value stands for one that stores every value
// unchanged.
type column struct {
	dialect.Column
	coercer dialect.Coercer
	// alters is set if the column may change some value of the field's type.
	alters bool

	mu        sync.Mutex
	evaluated map[string]driver.Value // recent answers of the Evaluator
}

func columnOf(f *Field, coercer dialect.Coercer, columns map[string]dialect.Column) *column {
	described, exists := columns[f.Column]
	if !exists || f.ReadOnly {
		return &column{}
	}
	if f.dateOnly { // a date is the same in every zone
		described.Zone = nil
	}
	c := &column{Column: described, coercer: coercer}
	preserves := coercer.Preserves(described, f.sample) || f.canonical && c.givesBackZero(f)
	c.alters = !preserves
	return c
}

// givesBackZero reports whether the field can read its zero value from the column. A UUID cannot if the column pads it.
func (c *column) givesBackZero(f *Field) bool {
	v := reflect.New(f.base).Elem()
	written, err := f.ownValue(v)
	if err != nil {
		return false
	}
	stored, err := c.coercer.Coerce(c.Column, written)
	return err == nil && (stored == nil || f.assign(v, stored) == nil)
}

// Most events leave most fields unchanged, so a small cache of the Evaluator's results saves many queries.
const (
	maxCachedResults    = 4096
	maxCachedValueBytes = 256 // of one value
)

// coerce returns what the column gives back for a driver.Value or a dialect.Expression.
// Without an Evaluator it may return dialect.ErrUnpredictable.
func (c *column) coerce(value any, evaluate Evaluator) (driver.Value, error) {
	if _, isExpression := value.(dialect.Expression); !isExpression {
		if c.coercer == nil {
			return value, nil
		}
		coerced, err := c.coercer.Coerce(c.Column, value)
		if err == nil {
			return coerced, nil
		}
		if !errors.Is(err, dialect.ErrUnpredictable) {
			return nil, fmt.Errorf("it %w: %w", dialect.ErrRefused, err)
		}
	}
	if evaluate == nil || c.coercer == nil {
		return nil, dialect.ErrUnpredictable
	}
	text, isText := value.(string)
	if !isText || len(text) > maxCachedValueBytes {
		return evaluate(c.Column, value)
	}
	if result, found := c.cachedResult(text); found {
		return result, nil
	}
	result, err := evaluate(c.Column, value)
	if err == nil {
		c.cacheResult(text, result)
	}
	return result, err
}

func (c *column) cachedResult(text string) (driver.Value, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	result, found := c.evaluated[text]
	return result, found
}

func (c *column) cacheResult(text string, result driver.Value) {
	if _, mutable := result.([]byte); mutable {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.evaluated == nil || len(c.evaluated) == maxCachedResults {
		c.evaluated = map[string]driver.Value{}
	}
	c.evaluated[text] = result
}

// undoDriverGuess returns the value that the column holds, where a driver has read it as another.
func (c *column) undoDriverGuess(value driver.Value, wanted Class) driver.Value {
	switch v := value.(type) {
	case []byte:
		if v == nil { // an empty blob, as NULL is an untyped nil
			return []byte{}
		}
	case time.Time:
		if wanted == Time {
			return value
		}
		// A driver that takes text for a time does so only if this gives the text back.
		kind := strings.ToLower(c.Type)
		if !strings.Contains(kind, "date") && !strings.Contains(kind, "time") && kind != "" {
			return v.Format(time.RFC3339Nano)
		}
	}
	return value
}

// asInstant normalises a time, so that one from the driver can be compared with one from Field.Get.
func (c *column) asInstant(value any) any {
	if t, isTime := value.(time.Time); isTime {
		return c.ReadTime(t)
	}
	return value
}

// checkUnambiguousTime fails for a time that a column without a zone would read back as another instant, as
// in the hour that repeats when daylight saving ends.
func (c *column) checkUnambiguousTime(value any) error {
	t, isTime := value.(time.Time)
	if !isTime || c.Zone == nil || c.ReadTime(c.WriteTime(t)).Equal(storedTime(t)) {
		return nil
	}
	return fmt.Errorf("clocks in %s show %s twice, and the column has no zone, so it %w: use timestamptz",
		c.Zone, t.In(c.Zone).Format(time.DateTime), dialect.ErrRefused)
}

// CheckKey fails if the key columns would change the key, as by padding or rounding it, so that its row
// could not be found again.
func (s *Shape) CheckKey(key string, evaluate Evaluator) error {
	lossy := *s.lossy.Load()
	if !s.entity || len(lossy) == 0 || !lossy[0].Key { // key fields come first
		return nil
	}
	model := reflect.New(s.Type).Elem()
	if err := s.Key.Set(model, key); err != nil {
		return err
	}
	for _, f := range s.KeyFields {
		if err := f.settle(model, evaluate); err != nil {
			return err
		}
	}
	stored, err := s.Key.Of(model)
	if err == nil && stored != key {
		return fmt.Errorf("the key %q %w, as table %s would give it back as %q: spell it that way", key, dialect.ErrRefused, s.Table, stored)
	}
	return err
}
