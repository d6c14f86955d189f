package shape

import (
	"bytes"
	"fmt"
	"reflect"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// stamp is an automatic timestamp.
type stamp struct {
	field  *Field
	always bool
	unit   time.Duration // of an integer field
}

// Settle finishes an event's work on a model: it sets the automatic timestamps, and does
// what saving and loading would. So the next event cannot tell whether it was kept in memory.
// It does no I/O but through evaluate.
func (s *Shape) Settle(model any, micros int64, evaluate Evaluator) error {
	if len(*s.reloaded.Load())+len(s.steps)+len(s.stamps)+len(s.Children) == 0 {
		return nil
	}
	return s.settle(reflect.ValueOf(model).Elem(), time.UnixMicro(micros).UTC(), evaluate)
}

func (s *Shape) settle(model reflect.Value, now time.Time, evaluate Evaluator) error {
	for _, stamp := range s.stamps {
		if err := stamp.set(model, now); err != nil {
			return err
		}
	}
	for _, f := range *s.reloaded.Load() {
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

func (s stamp) set(model reflect.Value, now time.Time) error {
	current := s.field.in(model)
	if !current.IsValid() || !s.always && !current.IsZero() {
		return nil
	}
	current.SetZero()
	if s.field.Class == Int {
		return s.field.Set(model, now.UnixNano()/int64(s.unit))
	}
	if err := s.field.column.Load().keepsInstant(now); err != nil {
		return fmt.Errorf("field %s: %w", s.field.Name, err)
	}
	return s.field.Set(model, s.field.writeTime(now))
}

// settle passes the field through its column. What is saved is the field as it came
// back, so a second pass must change nothing, or every load would damage it further.
func (f *Field) settle(model reflect.Value, evaluate Evaluator) error {
	v := f.in(model)
	if !v.IsValid() {
		return nil
	}
	if f.Type == timeType && f.serialized == nil && !f.column.Load().alters {
		t := v.Addr().Interface().(*time.Time)
		*t = storedTime(*t)
		return nil
	}
	if err := f.reload(model, v, evaluate); err != nil {
		return fmt.Errorf("field %s: %w", f.Name, err)
	}
	return nil
}

// maxReloads allows for SQLite's conversion of text to a float, whose last digit may take a few passes to settle.
const maxReloads = 4

func (f *Field) reload(model, v reflect.Value, evaluate Evaluator) error {
	column := f.column.Load()
	var previous any
	for pass := range maxReloads {
		value, err := f.convertField(model)
		if err != nil {
			return fmt.Errorf("it %w: %w", dialect.ErrRefused, err)
		}
		if err := column.keepsInstant(value); err != nil {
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
		// Encryption with a nonce writes other bytes each time, for the same field.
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

// checkFindable refuses a key whose row a later lookup, which uses Get, would miss.
func (f *Field) checkFindable(model reflect.Value, stored any, evaluate Evaluator) error {
	if !f.Key || f.stable {
		return nil
	}
	sought, err := f.Get(model)
	if err != nil {
		return err
	}
	found, err := f.column.Load().coerce(sought, evaluate)
	if err != nil || identical(f.asInstant(found), f.asInstant(stored)) {
		return err
	}
	return fmt.Errorf("it %w: a key must be written as the same value each time, and without SQL that changes it", dialect.ErrRefused)
}

// asInstant hides whether a time came from the driver or from Get.
func (f *Field) asInstant(value any) any {
	if t, isTime := value.(time.Time); isTime {
		return f.column.Load().ReadTime(t)
	}
	return value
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

// forget returns a step that zeroes the field at index.
func forget(index []int) func(reflect.Value) error {
	return func(model reflect.Value) error {
		if v, err := model.FieldByIndexErr(index); err == nil {
			deep.Writable(v).SetZero()
		}
		return nil
	}
}
