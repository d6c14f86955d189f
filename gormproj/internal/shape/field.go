package shape

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Class is the type of a field's value as a database sees it.
type Class int

// The classes. A value of each is nil, or a string, int64, float64, bool, time.Time or []byte.
const (
	Opaque Class = iota // not comparable: a collection, a nested struct, a serialized value
	String
	Int
	Float
	Bool
	Time
	Bytes
)

// Field is one stored field of a model.
type Field struct {
	Name     string
	Column   string
	Type     reflect.Type
	Class    Class
	Ordered  bool // all stores sort its values in the same order
	Nullable bool
	Key      bool
	Indexed  bool // tagged proj:"index"
	ReadOnly bool // computed by the database

	index []int
	base  reflect.Type // Type without its pointer
	kind  Class        // the class of base, ignoring any Value method

	// These say which of Value, Scan, GormValue and a serializer are used.
	valuer, scanner bool
	gorm            *gorm.DB // to pass to GormValue
	serialized      *schema.Field

	// stable is set if the field survives a round trip through any column that preserves values of sample's
	// type.
	stable bool
	sample any
	// canonical is set if the field survives a round trip through every column that it can be read from,
	// as a UUID does.
	canonical bool
	// dateOnly is set if the type is a date: its Value drops the time of day.
	dateOnly bool
	// asJSON is set in a tracked row if the field could not be read back from what it writes. Records then have it as JSON.
	asJSON bool
	column atomic.Pointer[column]
}

var (
	timeType       = reflect.TypeFor[time.Time]()
	uuidType       = reflect.TypeFor[[16]byte]()
	valuerType     = reflect.TypeFor[driver.Valuer]()
	gormValuerType = reflect.TypeFor[gorm.Valuer]()
	scannerType    = reflect.TypeFor[sql.Scanner]()
)

var samples = map[Class]any{String: "", Int: int64(0), Float: 0.0, Bool: false, Time: time.Time{}, Bytes: []byte{}}

func newField(name, columnName string, t reflect.Type, index []int) *Field {
	f := &Field{Name: name, Column: columnName, Type: t, index: index, base: t, Ordered: true, stable: true}
	f.column.Store(&column{})
	if t.Kind() == reflect.Pointer {
		f.base, f.Nullable = t.Elem(), true
	}
	f.kind = classOf(f.base)
	f.valuer = reflect.PointerTo(f.base).Implements(valuerType) && reflect.PointerTo(f.base).Implements(scannerType)
	f.scanner = f.valuer
	switch {
	case !f.valuer:
		f.Class = f.kind
		f.Nullable = f.Nullable || f.Class == Bytes
	case nullWrapper(f.base):
		f.Class, f.Nullable = classOf(f.base.Field(0).Type), true
	default:
		f.classifyByValue()
	}
	f.dateOnly = f.valuer && f.Class == Time && f.dropsTimeOfDay()
	return f
}

// classifyByValue classifies a type that has a Value or GormValue method, by calling that on its zero
// value.
func (f *Field) classifyByValue() {
	defer func() { _ = recover() }() // the method may panic on a zero value
	// Such a type may be a number written as text, which each store would order differently.
	f.Ordered = f.base.Kind() != reflect.Struct
	f.Nullable = f.Nullable || f.base.Kind() != reflect.Array
	if f.kind == Time {
		f.Class = Time
	}
	if value, err := f.convertValue(reflect.New(f.base).Elem()); err == nil && value != nil {
		if class := classOf(reflect.TypeOf(value)); class != Opaque {
			f.Class = class
		}
	}
}

func (f *Field) dropsTimeOfDay() bool {
	defer func() { _ = recover() }() // the type's methods may panic on the sample
	v := reflect.New(f.base).Elem()
	if f.assign(v, time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)) != nil {
		return false
	}
	value, _ := f.convertValue(v)
	t, isTime := value.(time.Time)
	return isTime && !t.IsZero() && dialect.IsMidnight(t)
}

// nullWrapper reports whether t is a struct like sql.NullString: a value, and a field named Valid.
func nullWrapper(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid" && classOf(t.Field(0).Type) != Opaque
}

func classOf(t reflect.Type) Class {
	switch v := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return String
	case t.Kind() == reflect.Bool:
		return Bool
	case v.CanInt(), v.CanUint():
		return Int
	case v.CanFloat():
		return Float
	case t.Kind() == reflect.Struct && t.ConvertibleTo(timeType):
		return Time
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return Bytes
	}
	return Opaque
}

// SerializesToJSON reports whether the field has GORM's JSON serializer.
func (f *Field) SerializesToJSON() bool {
	if f.serialized == nil {
		return false
	}
	_, isJSON := f.serialized.Serializer.(schema.JSONSerializer)
	return isJSON
}

// Base returns the field's type without its pointer.
func (f *Field) Base() reflect.Type { return f.base }

// Plain is Base, but for a type like sql.NullString it returns that of the value.
func (f *Field) Plain() reflect.Type {
	if f.valuer && nullWrapper(f.base) {
		return f.base.Field(0).Type
	}
	return f.base
}

// Of returns the field of model, or what it points to. That is invalid if a pointer on the way is nil.
func (f *Field) Of(model reflect.Value) reflect.Value { return reflect.Indirect(f.in(model)) }

// in returns the field of model, which is invalid if an embedded pointer on the way is nil.
func (f *Field) in(model reflect.Value) reflect.Value {
	v, _ := model.FieldByIndexErr(f.index)
	return v
}

// allocField returns the field at index, and allocates any nil embedded pointers on the way.
func allocField(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		v = allocPointer(v).Field(i)
	}
	return v
}

// allocPointer dereferences v if it is a pointer, and first allocates it if it is nil.
func allocPointer(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return v.Elem()
}
