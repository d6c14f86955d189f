package keys

import (
	"database/sql/driver"
	"reflect"
	"strings"
	"time"

	"github.com/google/uuid"
)

// A class is a family of scalar types that share an encoding.
type class int

const (
	notScalar class = iota
	stringClass
	integerClass
	boolClass
	bytesClass
	uuidClass
	timeClass
	valuerClass
)

var (
	anyType    = reflect.TypeFor[any]()
	boolType   = reflect.TypeFor[bool]()
	byteType   = reflect.TypeFor[byte]()
	errorType  = reflect.TypeFor[error]()
	intType    = reflect.TypeFor[int]()
	stringType = reflect.TypeFor[string]()
	timeType   = reflect.TypeFor[time.Time]()
	uuidType   = reflect.TypeFor[uuid.UUID]()
	valuerType = reflect.TypeFor[driver.Valuer]()
)

// classOf looks at a type's structure before its methods, because a named type inherits only the structure:
// `type OrderID uuid.UUID` must encode as uuid.UUID does.
func classOf(t reflect.Type) class {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return stringClass
	case kind == reflect.Bool:
		return boolClass
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return integerClass
	case kind == reflect.Array && t.ConvertibleTo(uuidType):
		return uuidClass
	case (kind == reflect.Array || kind == reflect.Slice) && t.Elem() == byteType:
		return bytesClass
	case kind == reflect.Struct && t.ConvertibleTo(timeType):
		return timeClass
	case kind == reflect.Struct && reflect.PointerTo(t).Implements(valuerType):
		return valuerClass
	}
	return notScalar
}

// fits reports whether a scalar of type t can be used as a key of type want.
func fits(t, want reflect.Type) bool {
	c := classOf(t)
	switch {
	case c == notScalar || c != classOf(want):
		return false
	case c == valuerClass:
		return t.ConvertibleTo(want)
	case t.Kind() == reflect.Array && want.Kind() == reflect.Array:
		return t.Len() == want.Len()
	}
	return true
}

func isCollection(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && classOf(t) == notScalar
}

func isComposite(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && classOf(t) == notScalar
}

// isNullable reports whether t is a struct like sql.NullString or uuid.NullUUID. Those are treated as
// pointers to their first field.
func isNullable(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.NumField() != 2 || !strings.HasPrefix(t.Name(), "Null") {
		return false
	}
	valid := t.Field(1)
	return valid.Name == "Valid" && valid.Type == boolType && t.Field(0).IsExported()
}

// indirectType strips pointers and nullable wrappers.
func indirectType(t reflect.Type) reflect.Type {
	for {
		switch {
		case t.Kind() == reflect.Pointer:
			t = t.Elem()
		case isNullable(t):
			t = t.Field(0).Type
		default:
			return t
		}
	}
}

// indirect strips pointers, interfaces and nullable wrappers. Nil gives the
// invalid Value.
func indirect(v reflect.Value) reflect.Value {
	for {
		switch kind := v.Kind(); {
		case kind == reflect.Pointer || kind == reflect.Interface:
			v = v.Elem()
		case kind != reflect.Struct || !isNullable(v.Type()):
			return v
		case v.Field(1).Bool():
			v = v.Field(0)
		default:
			return reflect.Value{}
		}
	}
}

// allocate is like indirect, but makes a value that can be set. It replaces each pointer with a new one, as
// the old target may be shared.
func allocate(v reflect.Value) reflect.Value {
	for {
		switch kind := v.Kind(); {
		case kind == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			v = v.Elem()
		case kind == reflect.Struct && isNullable(v.Type()):
			v.Field(1).SetBool(true)
			v = v.Field(0)
		default:
			return v
		}
	}
}

// addressable returns v, or a copy of it whose pointer methods can be called.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// isDate reports whether t is a time whose Value method drops the time of day, like datatypes.Date.
func isDate(t reflect.Type) bool {
	if classOf(t) != timeClass || !reflect.PointerTo(t).Implements(valuerType) {
		return false
	}
	defer func() { _ = recover() }() // Value may panic on the sample
	sample := addressable(reflect.ValueOf(time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)).Convert(t))
	valuer, _ := reflect.TypeAssert[driver.Valuer](sample.Addr())
	value, _ := valuer.Value()
	day, isTime := value.(time.Time)
	return isTime && day.Format(time.TimeOnly) == "00:00:00"
}

// midnightUTC returns the day that the time v has in its own zone.
func midnightUTC(v reflect.Value) time.Time {
	t, _ := reflect.TypeAssert[time.Time](v.Convert(timeType))
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
