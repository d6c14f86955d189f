package sqlite

import (
	"reflect"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// errorClasses follows SQLite's list of primary result codes. Those left out are Unknown.
var errorClasses = map[int64]dialect.ErrorClass{
	5:  dialect.Transient, // BUSY
	6:  dialect.Transient, // LOCKED
	7:  dialect.Transient, // NOMEM
	8:  dialect.ReadOnly,
	9:  dialect.Transient, // INTERRUPT
	10: dialect.Transient, // IOERR
	11: dialect.Transient, // CORRUPT, which no event is to blame for
	13: dialect.Transient, // FULL
	14: dialect.Transient, // CANTOPEN
	15: dialect.Transient, // PROTOCOL
	17: dialect.Transient, // SCHEMA
	18: dialect.Refused,   // TOOBIG
	19: dialect.Refused,   // CONSTRAINT
	20: dialect.Refused,   // MISMATCH
	26: dialect.Transient, // NOTADB
}

func (sqlite) Classify(err error) dialect.ErrorClass { return errorClasses[resultCode(err)] }

func (sqlite) Doubt(err error) dialect.Doubt {
	const interrupt = 9
	if resultCode(err) == interrupt {
		return dialect.Interrupted
	}
	return dialect.NoDoubt
}

// Disconnected is always false, as SQLite runs in the process.
func (sqlite) Disconnected(error) bool { return false }

// resultCode returns SQLite's primary result code from the first driver error in err's tree, or 0.
// It uses reflection, as importing a driver would link it into every app.
func resultCode(err error) int64 {
	if code, found := driverCode(err); found {
		return code & 0xff // the higher bits are the extended code
	}
	switch e := err.(type) { //nolint:errorlint // this walks the tree
	case interface{ Unwrap() error }:
		return resultCode(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			if code := resultCode(inner); code != 0 {
				return code
			}
		}
	}
	return 0
}

// driverCode reads an error of a SQLite driver, which is a number or a struct with a field named code.
func driverCode(err error) (code int64, found bool) {
	v := reflect.Indirect(reflect.ValueOf(err))
	if !v.IsValid() || !strings.Contains(v.Type().PkgPath(), "sqlite") {
		return 0, false
	}
	if v.Kind() == reflect.Struct {
		v = v.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, "code") })
	}
	switch {
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return int64(v.Uint()), true
	}
	return 0, false
}
