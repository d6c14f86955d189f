package shape

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// autoTimestamp is a field like CreatedAt or, if always is set, like UpdatedAt.
type autoTimestamp struct {
	field  *Field
	always bool
	unit   time.Duration // of an integer field
}

// Settle must be called after each event has been applied to a model. It sets the automatic timestamps to
// micros, and changes the model as saving and loading it would. The next event then sees the same model
// whether it was cached or loaded. Settle does no I/O except through evaluate.
func (s *Shape) Settle(model any, micros int64, evaluate Evaluator) error {
	if len(*s.lossy.Load())+len(s.steps)+len(s.timestamps)+len(s.Children) == 0 {
		return nil
	}
	return s.settle(reflect.ValueOf(model).Elem(), new(time.UnixMicro(micros).UTC()), evaluate)
}

// SettleValues is Settle without the timestamps, for a model that may turn out not to have changed.
func (s *Shape) SettleValues(model any, evaluate Evaluator) error {
	return s.settle(reflect.ValueOf(model).Elem(), nil, evaluate)
}

// Rounds reports whether a column may round a number.
func (s *Shape) Rounds() bool {
	return slices.ContainsFunc(*s.lossy.Load(), func(f *Field) bool {
		c := f.column.Load()
		return c != nil && c.Sized && f.base.Kind() != reflect.String
	})
}

// settle leaves the timestamps alone if now is nil.
func (s *Shape) settle(model reflect.Value, now *time.Time, evaluate Evaluator) error {
	for _, timestamp := range s.timestamps {
		if err := timestamp.set(model, now, timestamp.always && !s.respectsTimestamps); err != nil {
			return err
		}
	}
	for _, f := range *s.lossy.Load() {
		if err := f.settle(model, evaluate); err != nil {
			return err
		}
	}
	for _, step := range s.steps {
		if err := step(model); err != nil {
			return err
		}
	}
	for _, child := range s.Children {
		if err := child.settle(model, now, evaluate); err != nil {
			return err
		}
	}
	return nil
}

func (s autoTimestamp) set(model reflect.Value, now *time.Time, overwrite bool) error {
	current := s.field.in(model)
	if now == nil || !current.IsValid() || !overwrite && !current.IsZero() {
		return nil
	}
	current.SetZero()
	if s.field.Class == Int {
		return s.field.Set(model, now.UnixNano()/int64(s.unit))
	}
	if err := s.field.column.Load().checkUnambiguousTime(*now); err != nil {
		return fmt.Errorf("field %s: %w", s.field.Name, err)
	}
	return s.field.Set(model, s.field.writeTime(*now))
}

// settle replaces the field with what its column would return for it. That result is what gets saved, so a
// second round trip must not change it again.
func (f *Field) settle(model reflect.Value, evaluate Evaluator) error {
	v := f.in(model)
	if !v.IsValid() {
		return nil
	}
	if f.Type == timeType && f.serialized == nil && !f.column.Load().alters {
		t := v.Addr().Interface().(*time.Time)
		*t = dialect.Column{Exact: f.column.Load().Exact}.ReadTime(*t)
		return nil
	}
	if err := f.reload(model, v, evaluate); err != nil {
		return fmt.Errorf("field %s: %w", f.Name, err)
	}
	return nil
}

// maxReloads bounds the round trips of one field. More than two are allowed for floats, as SQLite's
// conversion from text can change the last digit a few times before it is stable.
const maxReloads = 4

// reload repeats the round trip of v, the field's value in model, until it stops changing. It fails if it
// does not stop.
func (f *Field) reload(model, v reflect.Value, evaluate Evaluator) error {
	column := f.column.Load()
	var previous any
	for pass := range maxReloads {
		value, err := f.convertField(model)
		if err != nil {
			return fmt.Errorf("it %w: %w", dialect.ErrRefused, err)
		}
		if err := column.checkUnambiguousTime(value); err != nil {
			return err
		}
		written := f.inColumnZone(value)
		if pass > 0 && identical(written, previous) {
			return nil
		}
		stored, err := column.coerce(written, evaluate)
		if err != nil {
			return err
		}
		if f.stable && f.Class != Time && identical(written, stored) {
			return nil
		}
		if err := f.checkFindable(model, stored, evaluate); err != nil {
			return err
		}
		var before any
		if pass > 0 {
			before = v.Interface()
		}
		v.SetZero()
		if err := f.Set(model, stored); err != nil {
			return fmt.Errorf("it %w, as it could not be read back: %w", dialect.ErrRefused, err)
		}
		// Compare the Go values too: an encrypted field is written as different bytes each time.
		if pass > 0 && deep.Equal(before, v.Interface()) {
			return nil
		}
		if _, isFloat := stored.(float64); pass > 0 && !isFloat {
			break
		}
		previous = written
	}
	return fmt.Errorf("it %w, as it changes each time that it is saved and loaded: %s needs a Scan method that reads back what it writes", dialect.ErrRefused, f.base)
}

// checkFindable fails for a key field whose stored value differs from the one that a lookup would search
// for.
func (f *Field) checkFindable(model reflect.Value, stored any, evaluate Evaluator) error {
	if !f.Key || f.stable {
		return nil
	}
	sought, err := f.Get(model)
	if err != nil {
		return err
	}
	column := f.column.Load()
	found, err := column.coerce(sought, evaluate)
	if err != nil || identical(column.asInstant(found), column.asInstant(stored)) {
		return err
	}
	return fmt.Errorf("it %w: a key must be written as the same value each time, and without SQL that changes it", dialect.ErrRefused)
}

// identical compares two values, each a driver.Value or a dialect.Expression.
func identical(a, b any) bool {
	switch a := a.(type) {
	case []byte:
		b, ok := b.([]byte)
		return ok && bytes.Equal(a, b)
	case time.Time:
		b, ok := b.(time.Time)
		return ok && a.Equal(b)
	case dialect.Expression:
		return reflect.DeepEqual(a, b)
	}
	return a == b
}

// zeroStep returns a step that zeroes the field at index.
func zeroStep(index []int) func(reflect.Value) error {
	return func(model reflect.Value) error {
		if v, err := model.FieldByIndexErr(index); err == nil {
			deep.Writable(v).SetZero()
		}
		return nil
	}
}
