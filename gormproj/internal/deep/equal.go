package deep

import (
	"math"
	"reflect"
)

// Equal is reflect.DeepEqual, except that NaN equals NaN.
func Equal(a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	if t := reflect.TypeOf(a); t != nil && t.Kind() == reflect.Pointer && !layoutOf(t.Elem()).mayHoldNaN {
		return false
	}
	return comparison{}.equal(reflect.ValueOf(a), reflect.ValueOf(b))
}

// comparison holds the pairs of pointers that have been followed, so that a cycle does not recurse for
// ever.
type comparison map[[2]address]bool

func (seen comparison) equal(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return a.Float() == b.Float() || math.IsNaN(a.Float()) && math.IsNaN(b.Float())
	case reflect.Pointer:
		pair := [2]address{{a.UnsafePointer(), a.Type()}, {b.UnsafePointer(), b.Type()}}
		if seen[pair] {
			return true
		}
		seen[pair] = true
		return seen.equal(a.Elem(), b.Elem())
	case reflect.Interface:
		return seen.equal(a.Elem(), b.Elem())
	case reflect.Struct:
		return seen.equalParts(a, b, a.NumField(), reflect.Value.Field)
	case reflect.Array:
		return seen.equalParts(a, b, a.Len(), reflect.Value.Index)
	case reflect.Slice:
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && seen.equalParts(a, b, a.Len(), reflect.Value.Index)
	case reflect.Map:
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && seen.equalEntries(a, b)
	case reflect.Func:
		return a.IsNil() && b.IsNil()
	}
	return a.Equal(b)
}

func (seen comparison) equalParts(a, b reflect.Value, count int, part func(reflect.Value, int) reflect.Value) bool {
	for i := range count {
		if !seen.equal(part(a, i), part(b, i)) {
			return false
		}
	}
	return true
}

func (seen comparison) equalEntries(a, b reflect.Value) bool {
	for key, value := range a.Seq2() {
		if !seen.equal(value, b.MapIndex(key)) {
			return false
		}
	}
	return true
}
