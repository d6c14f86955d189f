// Package shape describes a read-model type: which fields are stored, and how each is converted to and from
// its column.
//
// A database may round, pad or reformat a value. To settle a model is to make those changes in memory, so
// that a cached model equals one that was saved and loaded. See Shape.Settle.
package shape

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils"

	"github.com/projections/projections/keys"
)

// Shape describes one read-model type. It is safe for concurrent use. Its methods take models as pointers
// to Type.
type Shape struct {
	Type  reflect.Type
	Table string
	identity
	// Fields starts with KeyFields.
	Fields   []*Field
	Children []*Child
	// Hooks is nil unless the model has GORM hooks.
	Hooks *Hooks

	entity bool
	// tracked is set if the table is the app's own.
	tracked *tracked
	softDeletion
	timestamps         []autoTimestamp
	respectsTimestamps bool
	// Settle converts each of the lossy fields to its column's value and back, and then runs the steps.
	lossy atomic.Pointer[[]*Field]
	steps []func(model reflect.Value) error
	// document is the JSON column of a model that is stored as a document. It is used only if reformats is
	// set, which means that the model can tell how its JSON was formatted.
	document  atomic.Pointer[column]
	reformats bool
	unbound   atomic.Bool
	// keepsExcluded is set if the models are in memory, and may have data in a field that JSON leaves out.
	keepsExcluded bool
	// documentType is the GormType of a model that is no entity.
	documentType func() reflect.Type
}

// Field returns the field with the given Go name, or nil.
func (s *Shape) Field(name string) *Field {
	if i := slices.IndexFunc(s.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// JSONPath returns the names that lead to a field in the model's JSON, by its tags, or nil if JSON leaves it out.
func (s *Shape) JSONPath(f *Field) (path []string) {
	for depth := range f.index {
		member := s.Type.FieldByIndex(f.index[:depth+1])
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		switch {
		case member.Tag.Get("json") == "-":
			return nil
		case name != "":
			path = append(path, name)
		case !member.Anonymous || depth == len(f.index)-1:
			path = append(path, member.Name)
		}
	}
	return path
}

// IsTracked reports whether the table is the app's own.
func (s *Shape) IsTracked() bool { return s.tracked != nil }

// PrimaryKey returns the fields of an entity's or a tracked table's, in its order. A tracked table's need not have the tenant.
func (s *Shape) PrimaryKey() []*Field {
	if s.tracked != nil {
		return s.tracked.key
	}
	return slices.SortedFunc(slices.Values(s.KeyFields), func(a, b *Field) int { return slices.Compare(a.index, b.index) })
}

// New returns a zero model.
func (s *Shape) New() any { return reflect.New(s.Type).Interface() }

// builder fills in a Shape at startup.
type builder struct{ *Shape }

// add appends a field, and registers it as an automatic timestamp if onCreate or onUpdate is set.
func (b builder) add(f *Field, onCreate, onUpdate schema.TimeType) {
	b.Fields = append(b.Fields, f)
	if f.ReadOnly {
		return
	}
	if precision := max(onCreate, onUpdate); precision > 0 && (f.Class == Time || f.Class == Int) {
		unit := map[schema.TimeType]time.Duration{schema.UnixMillisecond: time.Millisecond, schema.UnixNanosecond: time.Nanosecond}[precision]
		if unit == 0 {
			unit = time.Second
		}
		b.timestamps = append(b.timestamps, autoTimestamp{f, onUpdate > 0, unit})
	}
}

// findKey finds the key, and moves its fields to the front.
func (b builder) findKey() (err error) {
	b.Key, err = keys.SpaceOf(b.Type)
	if err != nil {
		return err
	}
	for _, key := range b.Key.Fields() {
		i := slices.IndexFunc(b.Fields, func(f *Field) bool { return slices.Equal(f.index, key.Index) })
		if i < 0 || b.Fields[i].ReadOnly {
			return fmt.Errorf("key field %s.%s is not stored: remove the tag that excludes it", b.Type.Name(), key.Name)
		}
		b.Fields[i].Key = true
		b.KeyFields = append(b.KeyFields, b.Fields[i])
	}
	b.OwnKey = b.Key.Remainder()
	if b.OwnKey != b.Key {
		b.Tenant = b.KeyFields[0]
		b.Tenant.Indexed = true
	}
	b.Fields = append(slices.Clone(b.KeyFields), slices.DeleteFunc(b.Fields, func(f *Field) bool { return f.Key })...)
	return b.checkTenantInKey()
}

// checkTenantInKey keeps two tenants' models from sharing a row. A tracked table's rows are the app's to keep apart.
func (b builder) checkTenantInKey() error {
	if b.Tenant == nil || b.OwnKey == nil || b.tracked != nil {
		return nil
	}
	tenant := b.Key.Fields()[0]
	if tag := gormSettings(tenant); utils.CheckTruth(tag["PRIMARYKEY"], tag["PRIMARY_KEY"]) {
		return nil
	}
	return fmt.Errorf(`the tenant %v.%s must be part of the primary key: tag it, and the other key fields, gorm:"primaryKey"`, b.Type, tenant.Name)
}

func (s *Shape) clearComputed(model reflect.Value) {
	for _, f := range s.Fields {
		if v := f.in(model); f.ReadOnly && v.IsValid() {
			v.SetZero()
		}
	}
	for _, c := range s.Children {
		for child := range c.Of(model) {
			c.clearComputed(child)
		}
	}
}

// ForgetComputed clears the fields of a loaded model that the database computes. A model
// kept in memory lacks them, and listeners must not be able to tell the two apart.
func (s *Shape) ForgetComputed(model any) {
	if s.entity {
		s.clearComputed(reflect.ValueOf(model).Elem())
	}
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
