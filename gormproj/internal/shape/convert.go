package shape

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Convert turns a value from a query into the field's stored form, so that the two can be compared. The
// value must be nil, of the field's type, or of a similar type that converts without loss.
func (f *Field) Convert(given any) (driver.Value, error) {
	v := reflect.Indirect(reflect.ValueOf(given))
	if !v.IsValid() {
		return nil, nil
	}
	target := reflect.New(f.base).Elem()
	slot := target
	if v.Type() != f.base && f.valuer && nullWrapper(f.base) {
		slot = target.Field(0)
		target.Field(1).SetBool(true)
	}
	from, to := classOf(v.Type()), classOf(slot.Type())
	if v.Type() != slot.Type() && (to == Opaque || from != to && (from != Int || to != Float)) {
		return nil, fmt.Errorf("the value is a %T, but the field is a %s", given, f.Type)
	}
	slot.Set(v.Convert(slot.Type()))
	if from == Int && (!slot.Convert(v.Type()).Equal(v) || negative(slot) != negative(v)) {
		return nil, fmt.Errorf("%v does not fit in %s", v, slot.Type())
	}
	return f.Store(target)
}

// HasGormValue reports whether the field is written by a GormValue method, which may give SQL.
func (f *Field) HasGormValue() bool { return f.gorm != nil }

// AsWritten takes a result of Convert or Get, and applies the SQL of the field's GormValue, which they leave out.
func (f *Field) AsWritten(value driver.Value, evaluate Evaluator) (driver.Value, error) {
	v, assign := reflect.New(f.base).Elem(), f.assignByKind
	if f.valuer {
		assign = f.assign
	}
	if err := assign(v, value); err != nil {
		return nil, fmt.Errorf("field %s: its GormValue needs a Value that its Scan can read: %w", f.Name, err)
	}
	written, err := f.convertValue(v)
	if _, isExpression := written.(dialect.Expression); isExpression {
		return f.column.Load().coerce(written, evaluate)
	}
	return value, err
}

func negative(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 }

// Compare orders two stored values of one class, with nil first.
func Compare(a, b driver.Value) int {
	if a == nil || b == nil {
		return compareBools(a != nil, b != nil)
	}
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case bool:
		return compareBools(a, b.(bool))
	case time.Time:
		return a.Compare(b.(time.Time))
	default:
		return bytes.Compare(a.([]byte), b.([]byte))
	}
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
