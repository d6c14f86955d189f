package shape

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Evaluator asks the database what a column gives back for a driver.Value or a dialect.Expression.
// It is called only for expressions, and for values that the dialect cannot coerce by itself.
type Evaluator func(c dialect.Column, value any) (driver.Value, error)

// DocumentColumn is the column that holds a model that is stored as JSON.
const DocumentColumn = "_document"

// Bind tells the shape the columns of its table, by name. Until then it takes them to preserve every value.
func (s *Shape) Bind(coercer dialect.Coercer, columns map[string]dialect.Column) {
	if s.entity {
		for _, f := range s.Fields {
			f.column.Store(f.bind(coercer, columns))
		}
	} else if described, exists := columns[DocumentColumn]; exists {
		s.document.Store(&column{Column: described, coercer: coercer})
	}
	s.chooseReloaded()
	s.unbound.Store(false)
}

// Unbound reports whether settling a model depends on columns that Bind has yet to describe.
func (s *Shape) Unbound() bool { return s.unbound.Load() }

// chooseReloaded lists the fields that can come back other than they were.
func (s *Shape) chooseReloaded() {
	reloaded := slices.DeleteFunc(slices.Clone(s.Fields), func(f *Field) bool {
		return f.ReadOnly || f.stable && f.Class != Time && !f.column.Load().alters
	})
	s.reloaded.Store(&reloaded)
}

// column is where a field is stored. The zero column preserves every value.
type column struct {
	dialect.Column
	coercer dialect.Coercer
	// alters is set if some value of the field may come back changed.
	alters bool

	mu        sync.Mutex
	evaluated map[string]driver.Value // recent answers of the Evaluator
}

func (f *Field) bind(coercer dialect.Coercer, columns map[string]dialect.Column) *column {
	described, exists := columns[f.Column]
	if !exists || f.ReadOnly {
		return &column{}
	}
	if f.calendar { // a date is the same in every zone
		described.Zone = nil
	}
	return &column{Column: described, coercer: coercer, alters: !f.canonical && !coercer.Preserves(described, f.sample)}
}

// Most events leave most fields as they were, so a few remembered answers save many queries.
const (
	rememberedValues = 4096
	rememberedBytes  = 256 // of one value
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
	if !isText || len(text) > rememberedBytes {
		return evaluate(c.Column, value)
	}
	if result, found := c.recall(text); found {
		return result, nil
	}
	result, err := evaluate(c.Column, value)
	if err == nil {
		c.remember(text, result)
	}
	return result, err
}

func (c *column) recall(text string) (driver.Value, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	result, found := c.evaluated[text]
	return result, found
}

func (c *column) remember(text string, result driver.Value) {
	if _, mutable := result.([]byte); mutable {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.evaluated == nil || len(c.evaluated) == rememberedValues {
		c.evaluated = map[string]driver.Value{}
	}
	c.evaluated[text] = result
}

// keepsInstant refuses a time that a column without a zone would confuse with another.
func (c *column) keepsInstant(value any) error {
	t, isTime := value.(time.Time)
	if !isTime || c.Zone == nil || c.ReadTime(c.WriteTime(t)).Equal(storedTime(t)) {
		return nil
	}
	return fmt.Errorf("clocks in %s show %s twice, and the column has no zone, so it %w: use timestamptz",
		c.Zone, t.In(c.Zone).Format(time.DateTime), dialect.ErrRefused)
}

// CheckKey refuses a key whose row would come back under another key, or could not be found again.
func (s *Shape) CheckKey(key string, evaluate Evaluator) error {
	reloaded := *s.reloaded.Load()
	if !s.entity || len(reloaded) == 0 || !reloaded[0].Key { // key fields come first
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
