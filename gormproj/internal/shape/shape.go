// Package shape describes a read-model type: which fields are stored, how each
// is converted, and what a model looks like once it has been saved and loaded.
package shape

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/keys"
)

// Shape is safe for concurrent use. Models are passed as pointers to Type.
type Shape struct {
	Type  reflect.Type
	Table string
	// Key is nil only for a global model without a key field.
	Key *keys.Space
	// Fields starts with KeyFields.
	Fields, KeyFields []*Field
	Children          []*Child
	// Hooks is nil unless the model has GORM hooks.
	Hooks *Hooks

	entity bool
	// steps make a model equal to its saved and reloaded self.
	steps  []func(model reflect.Value) error
	stamps []stamp
}

// stamp is an automatic timestamp.
type stamp struct {
	field  *Field
	always bool
	unit   time.Duration // of an integer field
}

// Field returns the field with the given Go name, or nil.
func (s *Shape) Field(name string) *Field {
	if i := slices.IndexFunc(s.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// New returns a zero model.
func (s *Shape) New() any { return reflect.New(s.Type).Interface() }

// Settle finishes an event's work on a model: it sets the automatic timestamps, and does
// what saving and loading would. So the next event cannot tell whether it was kept in memory.
func (s *Shape) Settle(model any, micros int64) error {
	if len(s.steps)+len(s.stamps)+len(s.Children) == 0 {
		return nil
	}
	return s.settle(reflect.ValueOf(model).Elem(), time.UnixMicro(micros))
}

func (s *Shape) settle(model reflect.Value, now time.Time) error {
	for _, stamp := range s.stamps {
		if current := stamp.field.in(model); !current.IsValid() || !stamp.always && !current.IsZero() {
			continue
		}
		var value any = now
		if stamp.field.Class == Int {
			value = now.UnixNano() / int64(stamp.unit)
		}
		stamp.field.in(model).SetZero()
		if err := stamp.field.Set(model, value); err != nil {
			return err
		}
	}
	for _, step := range s.steps {
		if err := step(model); err != nil {
			return err
		}
	}
	for _, child := range s.Children {
		if err := child.settle(model, now); err != nil {
			return err
		}
	}
	return nil
}

// add takes in a field, with the timestamps that GORM's conventions give it.
func (s *Shape) add(f *Field, onCreate, onUpdate schema.TimeType) {
	s.Fields = append(s.Fields, f)
	if f.ReadOnly {
		return
	}
	if precision := max(onCreate, onUpdate); precision > 0 && (f.Class == Time || f.Class == Int) {
		unit := map[schema.TimeType]time.Duration{schema.UnixMillisecond: time.Millisecond, schema.UnixNanosecond: time.Nanosecond}[precision]
		if unit == 0 {
			unit = time.Second
		}
		s.stamps = append(s.stamps, stamp{f, onUpdate > 0, unit})
	}
	if f.Class == Time && f.serialized == nil {
		s.steps = append(s.steps, f.reload)
	}
}

// reload passes the field through its stored form.
func (f *Field) reload(model reflect.Value) error {
	v := f.in(model)
	if !v.IsValid() {
		return nil
	}
	if t, plain := v.Addr().Interface().(*time.Time); plain && f.serialized == nil {
		*t = storedTime(*t)
		return nil
	}
	value, err := f.Get(model)
	if err != nil {
		return err
	}
	v.SetZero()
	return f.Set(model, value)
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

// findKey finds the key, and moves its fields to the front.
func (s *Shape) findKey() (err error) {
	if s.Key, err = keys.SpaceOf(s.Type); err != nil {
		return err
	}
	for _, key := range s.Key.Fields() {
		i := slices.IndexFunc(s.Fields, func(f *Field) bool { return slices.Equal(f.index, key.Index) })
		if i < 0 || s.Fields[i].ReadOnly {
			return fmt.Errorf("key field %s.%s is not stored: remove the tag that excludes it", s.Type.Name(), key.Name)
		}
		s.Fields[i].Key = true
		s.KeyFields = append(s.KeyFields, s.Fields[i])
	}
	s.Fields = append(slices.Clone(s.KeyFields), slices.DeleteFunc(s.Fields, func(f *Field) bool { return f.Key })...)
	return nil
}

func (s *Shape) forgetComputed(model reflect.Value) {
	for _, f := range s.Fields {
		if v := f.in(model); f.ReadOnly && v.IsValid() {
			v.SetZero()
		}
	}
	for _, c := range s.Children {
		for child := range c.Of(model) {
			c.forgetComputed(child)
		}
	}
}

// ForgetComputed clears the fields of a loaded model that the database computes. A model
// kept in memory lacks them, and listeners must not be able to tell the two apart.
func (s *Shape) ForgetComputed(model any) {
	if s.entity {
		s.forgetComputed(reflect.ValueOf(model).Elem())
	}
}

// HasStringKey is a quick test that the model's key is one string, equal to key.
func (s *Shape) HasStringKey(model any, key string) bool {
	if len(s.KeyFields) != 1 {
		return false
	}
	v := s.KeyFields[0].in(reflect.ValueOf(model).Elem())
	return v.Kind() == reflect.String && v.String() == key
}

// Values appends the stored form of the given fields of model.
func Values(values []any, fields []*Field, model reflect.Value) ([]any, error) {
	for _, f := range fields {
		value, err := f.Get(model)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func checkStruct(t reflect.Type) error {
	if t.Kind() != reflect.Struct {
		return errors.New("the read model must be a struct type, not " + t.String())
	}
	return nil
}
