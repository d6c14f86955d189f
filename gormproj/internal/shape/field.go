package shape

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"time"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/jsonsafe"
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
	Ordered  bool // every store orders its values alike
	Nullable bool
	Key      bool
	Indexed  bool // tagged proj:"index"
	ReadOnly bool // computed by the database

	index      []int
	base       reflect.Type // Type without its pointer
	valuer     bool
	serialized *schema.Field
}

var (
	timeType    = reflect.TypeFor[time.Time]()
	valuerType  = reflect.TypeFor[driver.Valuer]()
	scannerType = reflect.TypeFor[sql.Scanner]()
)

func newField(name, column string, t reflect.Type, index []int) *Field {
	f := &Field{Name: name, Column: column, Type: t, index: index, base: t, Ordered: true}
	if t.Kind() == reflect.Pointer {
		f.base, f.Nullable = t.Elem(), true
	}
	f.valuer = reflect.PointerTo(f.base).Implements(valuerType) && reflect.PointerTo(f.base).Implements(scannerType)
	switch {
	case !f.valuer:
		f.Class = classOf(f.base)
		f.Nullable = f.Nullable || f.Class == Bytes
	case nullWrapper(f.base):
		f.Class, f.Nullable = classOf(f.base.Field(0).Type), true
	default:
		// Such a type may be a number written as text, which each store would order differently.
		f.Ordered, f.Nullable = f.base.Kind() != reflect.Struct, f.Nullable || f.base.Kind() != reflect.Array
		if value, err := zeroValue(f.base); err == nil && value != nil {
			f.Class = classOf(reflect.TypeOf(value))
		}
	}
	return f
}

func zeroValue(valuer reflect.Type) (value driver.Value, err error) {
	defer func() { _ = recover() }() // the type need not expect its zero value
	return reflect.New(valuer).Interface().(driver.Valuer).Value()
}

// nullWrapper recognises sql.NullString and its kin.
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

// in returns the field of model, which is invalid if an embedded pointer on the way is nil.
func (f *Field) in(model reflect.Value) reflect.Value {
	v, _ := model.FieldByIndexErr(f.index)
	return v
}

// reach returns the field at index, filling embedded pointers on the way.
func reach(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		v = filled(v).Field(i)
	}
	return v
}

func filled(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return v.Elem()
}

// Get returns the field's value in the addressable model, as it is stored.
func (f *Field) Get(model reflect.Value) (value driver.Value, err error) {
	if f.serialized != nil {
		value, err = f.serialize(model)
	} else {
		value, err = f.Store(f.in(model))
	}
	if err != nil {
		return nil, fmt.Errorf("field %s %w: %w", f.Name, dialect.ErrRefused, err)
	}
	return value, nil
}

func (f *Field) serialize(model reflect.Value) (driver.Value, error) {
	valuer, _ := f.serialized.ValueOf(context.Background(), model)
	value, err := driver.DefaultParameterConverter.ConvertValue(valuer)
	if _, isJSON := f.serialized.Serializer.(schema.JSONSerializer); isJSON {
		if document, _ := value.(string); jsonsafe.Replaced([]byte(document)) {
			return nil, jsonsafe.ErrNotUTF8
		}
	}
	return value, err
}

// Store converts v, an addressable value of the field's type, to its stored form.
func (f *Field) Store(v reflect.Value) (driver.Value, error) {
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil, nil
	}
	if f.valuer {
		value, err := v.Addr().Interface().(driver.Valuer).Value()
		if err == nil {
			value, err = driver.DefaultParameterConverter.ConvertValue(value)
		}
		if t, ok := value.(time.Time); ok {
			value = storedTime(t)
		}
		return value, err
	}
	switch f.Class {
	case String:
		return v.String(), nil
	case Bool:
		return v.Bool(), nil
	case Float:
		return v.Float(), nil
	case Time:
		return storedTime(v.Convert(timeType).Interface().(time.Time)), nil
	case Bytes:
		if v.IsNil() {
			return nil, nil
		}
		return v.Bytes(), nil
	}
	if v.CanInt() {
		return v.Int(), nil
	}
	if n := v.Uint(); n <= math.MaxInt64 {
		return int64(n), nil
	}
	return nil, fmt.Errorf("%d is beyond a signed 64-bit integer", v.Uint())
}

// storedTime is what PostgreSQL keeps, in the zone in which SQLite's text sorts.
func storedTime(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// Set puts a value from the database into a field of model that is still zero.
func (f *Field) Set(model reflect.Value, value driver.Value) (err error) {
	if value == nil {
		return nil
	}
	if t, ok := value.(time.Time); ok {
		value = storedTime(t)
	}
	if f.serialized != nil {
		scanner := f.serialized.NewValuePool.Get()
		defer f.serialized.NewValuePool.Put(scanner)
		if err = scanner.(sql.Scanner).Scan(value); err == nil {
			err = f.serialized.Set(context.Background(), model, scanner)
		}
	} else {
		err = f.assign(filled(reach(model, f.index)), value)
	}
	if err != nil {
		return fmt.Errorf("read column %s into field %s: %w", f.Column, f.Name, err)
	}
	return nil
}

func (f *Field) assign(v reflect.Value, value driver.Value) error {
	switch {
	case f.valuer:
		return v.Addr().Interface().(sql.Scanner).Scan(value)
	case f.Class == String:
		return convert(value, v.SetString)
	case f.Class == Bool:
		return convert(value, v.SetBool)
	case f.Class == Float:
		return convert(value, v.SetFloat)
	case f.Class == Bytes:
		return convert(value, v.SetBytes)
	case f.Class == Time:
		return convert(value, func(t time.Time) { v.Set(reflect.ValueOf(t).Convert(f.base)) })
	}
	var n int64
	if err := convert(value, func(read int64) { n = read }); err != nil {
		return err
	}
	switch {
	case v.CanInt() && !v.OverflowInt(n):
		v.SetInt(n)
	case v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	default:
		return fmt.Errorf("%d does not fit in %s", n, f.base)
	}
	return nil
}

// convert applies database/sql's own conversions.
func convert[T any](value driver.Value, set func(T)) error {
	if same, ok := value.(T); ok {
		set(same)
		return nil
	}
	var converted sql.Null[T]
	err := converted.Scan(value)
	set(converted.V)
	return err
}
