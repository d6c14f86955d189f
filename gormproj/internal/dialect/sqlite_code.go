package dialect

import (
	"reflect"
	"strings"
)

// resultCode reads the driver's error by reflection, as importing it would need cgo.
func resultCode(err error) int64 {
	if v := reflect.Indirect(reflect.ValueOf(err)); v.Kind() == reflect.Struct && strings.Contains(v.Type().PkgPath(), "sqlite") {
		if code := v.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, "code") }); code.CanInt() {
			return code.Int() & 0xff
		}
	}
	switch e := err.(type) { //nolint:errorlint // this walks the chain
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
