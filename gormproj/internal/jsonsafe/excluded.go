package jsonsafe

import (
	"encoding"
	"encoding/json"
	"reflect"
)

// ExcludedData returns the name of a field in v, at any depth, that is tagged "-" and is not zero, or else "".
// Marshal must accept v, which rules out cycles.
func ExcludedData(v reflect.Value) string {
	if !v.IsValid() || marshalsItself(v.Type()) {
		return ""
	}
	switch v.Kind() {
	case reflect.Pointer:
		return ExcludedData(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			if name := ExcludedData(element); name != "" {
				return name
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("json") == "-" && !value.IsZero() {
				return field.Name
			}
			if name := ExcludedData(value); name != "" {
				return name
			}
		}
	}
	return ""
}

func marshalsItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
