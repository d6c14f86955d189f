// Package shape describes a read-model type: which fields are stored, how each
// is converted, and what a model looks like once it has been saved and loaded.
package shape

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"gorm.io/gorm/schema"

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
	stamps []stamp
	// Settle passes the reloaded fields through their columns, and then takes the steps.
	reloaded atomic.Pointer[[]*Field]
	steps    []func(model reflect.Value) error
	// document is the column of a JSON model whose formatting matters.
	document  atomic.Pointer[column]
	reformats bool
	unbound   atomic.Bool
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
