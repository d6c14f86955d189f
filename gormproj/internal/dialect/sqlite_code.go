package dialect

import (
	"reflect"
	"strings"
)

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
