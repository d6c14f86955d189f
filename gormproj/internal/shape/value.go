package shape

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/jsonsafe"
)

// Get returns the field's value in the form in which it is written and compared. model must be addressable.
// If the field's GormValue gives SQL, Get ignores that method.
func (f *Field) Get(model reflect.Value) (value driver.Value, err error) {
	if f.serialized != nil {
		value, err = f.serialize(model)
		value = f.inColumnZone(value)
	} else {
		value, err = f.Store(f.in(model))
	}
	if err != nil {
		return nil, fmt.Errorf("field %s %w: %w", f.Name, dialect.ErrRefused, err)
	}
	return value, nil
}

// Write is like Get, but has the database evaluate any SQL that GormValue gives.
func (f *Field) Write(model reflect.Value, evaluate Evaluator) (driver.Value, error) {
	if f.gorm == nil {
		return f.Get(model)
	}
	value, err := f.convertField(model)
	if err != nil {
		return nil, fmt.Errorf("field %s %w: %w", f.Name, dialect.ErrRefused, err)
	}
	if _, isExpression := value.(dialect.Expression); isExpression {
		return f.column.Load().coerce(value, evaluate)
	}
	return f.inColumnZone(value), nil
}

// Store is like Get, but takes an addressable value of the field's type instead of a model.
func (f *Field) Store(v reflect.Value) (driver.Value, error) {
	value, err := f.convertValue(v)
	if _, isExpression := value.(dialect.Expression); isExpression {
		value, err = f.ownValue(reflect.Indirect(v))
	}
	return f.inColumnZone(value), err
}

// convertField returns what GORM would send for the field: a driver.Value or a dialect.Expression.
func (f *Field) convertField(model reflect.Value) (any, error) {
	if f.serialized != nil {
		return f.serialize(model)
	}
	return f.convertValue(f.in(model))
}

func (f *Field) serialize(model reflect.Value) (driver.Value, error) {
	valuer, _ := f.serialized.ValueOf(context.Background(), model)
	value, err := driver.DefaultParameterConverter.ConvertValue(valuer)
	if f.SerializesToJSON() {
		if document, _ := value.(string); jsonsafe.Replaced([]byte(document)) {
			return nil, jsonsafe.ErrNotUTF8
		}
	}
	return value, err
}

func (f *Field) convertValue(v reflect.Value) (any, error) {
	v = reflect.Indirect(v)
	switch {
	case !v.IsValid():
		return nil, nil
	case f.gorm != nil:
		return gormValue(f.gorm, v.Addr().Interface().(gorm.Valuer))
	}
	return f.ownValue(v)
}

// gormValue calls GormValue. It returns a dialect.Expression unless the SQL is just a parameter or NULL.
func gormValue(db *gorm.DB, valuer gorm.Valuer) (any, error) {
	ctx := context.Background()
	session := db.Session(&gorm.Session{NewDB: true, Context: ctx}) // GormValue fails by adding an error to it
	statement := &gorm.Statement{DB: session, Context: ctx}
	valuer.GormValue(ctx, session).Build(statement)
	switch built := strings.TrimSpace(statement.SQL.String()); {
	case session.Error != nil:
		return nil, session.Error
	case strings.EqualFold(built, "NULL"):
		return nil, nil
	case len(statement.Vars) == 1 && (built == "?" || built == dialect.Params(1, 1)):
		return driver.DefaultParameterConverter.ConvertValue(statement.Vars[0])
	default:
		return dialect.Expression{SQL: built, Args: statement.Vars}, nil
	}
}

// ownValue converts v by its Value method, or else by its kind.
func (f *Field) ownValue(v reflect.Value) (driver.Value, error) {
	if f.valuer {
		value, err := v.Addr().Interface().(driver.Valuer).Value()
		if err != nil {
			return nil, err
		}
		return driver.DefaultParameterConverter.ConvertValue(value)
	}
	switch f.kind {
	case String:
		return v.String(), nil
	case Bool:
		return v.Bool(), nil
	case Float:
		return v.Float(), nil
	case Time:
		return v.Convert(timeType).Interface(), nil
	case Bytes:
		if v.IsNil() {
			return nil, nil
		}
		return v.Bytes(), nil
	case Opaque:
		return nil, errors.New("its GormValue gives SQL, which cannot be used here: give it a Value method too")
	}
	if v.CanInt() {
		return v.Int(), nil
	}
	if n := v.Uint(); n <= math.MaxInt64 {
		return int64(n), nil
	}
	return nil, fmt.Errorf("%d is beyond a signed 64-bit integer", v.Uint())
}

// inColumnZone applies writeTime to a time, and leaves any other value alone.
func (f *Field) inColumnZone(value any) any {
	if t, isTime := value.(time.Time); isTime {
		return f.writeTime(t)
	}
	return value
}

func (f *Field) writeTime(t time.Time) time.Time {
	if f.dateOnly {
		return dialect.Date(t)
	}
	return f.column.Load().WriteTime(t)
}

// storedTime returns t as it is stored: in UTC, to the microsecond.
func storedTime(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// Set puts a value from the database, or from Get, into a field of model that is still zero.
func (f *Field) Set(model reflect.Value, value driver.Value) (err error) {
	if value == nil {
		return nil
	}
	value = f.column.Load().undoDriverGuess(value, f.Class)
	if text, isText := value.(string); isText && f.Class == Time {
		if t, parsed := dialect.ParseTime(text); parsed {
			value = t
		}
	}
	if t, isTime := value.(time.Time); isTime {
		value = f.readTime(t)
	}
	if f.serialized != nil {
		err = f.deserialize(model, value)
	} else {
		err = f.assign(allocPointer(allocField(model, f.index)), value)
	}
	if err != nil {
		return fmt.Errorf("read column %s into field %s: %w", f.Column, f.Name, err)
	}
	return nil
}

func (f *Field) readTime(t time.Time) time.Time {
	if f.dateOnly && dialect.IsMidnight(t) {
		return dialect.Date(t)
	}
	return f.column.Load().ReadTime(t)
}

func (f *Field) deserialize(model reflect.Value, value driver.Value) error {
	scanner := f.serialized.NewValuePool.Get()
	defer f.serialized.NewValuePool.Put(scanner)
	if err := scanner.(sql.Scanner).Scan(value); err != nil {
		return err
	}
	return f.serialized.Set(context.Background(), model, scanner)
}

func (f *Field) assign(v reflect.Value, value driver.Value) error {
	if f.scanner {
		return v.Addr().Interface().(sql.Scanner).Scan(value)
	}
	return f.assignByKind(v, value)
}

func (f *Field) assignByKind(v reflect.Value, value driver.Value) error {
	switch f.kind {
	case String:
		return convert(value, v.SetString)
	case Bool:
		return convert(value, v.SetBool)
	case Float:
		return convert(value, v.SetFloat)
	case Bytes:
		return convert(value, v.SetBytes)
	case Time:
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
