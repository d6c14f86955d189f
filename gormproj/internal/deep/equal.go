package deep

import (
	"bytes"
	"encoding"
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
	return comparison{}.compare(a, b)
}

// Alike is Equal for totals. It asks near of each pair of floats. A map's zero entries count as absent, empty
// counts as nil, and values with a text, such as decimals, are compared by that.
func Alike(a, b any, near func(a, b reflect.Value) bool) bool {
	return comparison{near: near}.compare(a, b)
}

// EachFloat is Alike, but leaves out the other numbers, and the strings.
func EachFloat(a, b any, test func(a, b reflect.Value) bool) bool {
	return comparison{near: test, onlyFloats: true}.compare(a, b)
}

func (c comparison) compare(a, b any) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.Kind() == reflect.Pointer && x.Type() == reflect.TypeOf(b) && layoutOf(x.Type().Elem()).flat {
		return c.equal(x.Elem(), y.Elem()) // which has no cycle
	}
	c.followed = map[[2]address]bool{}
	return c.equal(x, y)
}

type comparison struct {
	// followed has the pairs of pointers that have been followed, so that a cycle does not recurse for ever.
	followed map[[2]address]bool
	// near is set for Alike.
	near       func(a, b reflect.Value) bool
	onlyFloats bool
}

func (c comparison) equal(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	loose := c.near != nil
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return loose && c.near(a, b) || a.Float() == b.Float() || math.IsNaN(a.Float()) && math.IsNaN(b.Float())
	case reflect.Pointer:
		pair := [2]address{{a.UnsafePointer(), a.Type()}, {b.UnsafePointer(), b.Type()}}
		if c.followed[pair] {
			return true
		}
		if c.followed != nil {
			c.followed[pair] = true
		}
		return c.equal(a.Elem(), b.Elem())
	case reflect.Interface:
		return c.equal(a.Elem(), b.Elem())
	case reflect.Struct:
		return c.equalParts(a, b, a.NumField(), reflect.Value.Field) || loose && sameText(a, b)
	case reflect.Array:
		return c.equalParts(a, b, a.Len(), reflect.Value.Index)
	case reflect.Slice:
		return (loose || a.IsNil() == b.IsNil()) && a.Len() == b.Len() && c.equalParts(a, b, a.Len(), reflect.Value.Index)
	case reflect.Map:
		if loose {
			return c.equalEntries(a, b) && c.equalEntries(b, a)
		}
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && c.equalEntries(a, b)
	case reflect.Func:
		return a.IsNil() && b.IsNil()
	}
	return c.onlyFloats || a.Equal(b)
}

func (c comparison) equalParts(a, b reflect.Value, count int, part func(reflect.Value, int) reflect.Value) bool {
	for i := range count {
		if !c.equal(part(a, i), part(b, i)) {
			return false
		}
	}
	return true
}

func (c comparison) equalEntries(a, b reflect.Value) bool {
	for key, value := range a.Seq2() {
		other := b.MapIndex(key)
		if !other.IsValid() && c.near != nil {
			other = reflect.Zero(value.Type())
		}
		if !c.equal(value, other) {
			return false
		}
	}
	return true
}

func sameText(a, b reflect.Value) bool {
	text := func(v reflect.Value) []byte {
		pointer := reflect.New(v.Type())
		marshaler, ok := pointer.Interface().(encoding.TextMarshaler)
		if !ok || !v.CanInterface() {
			return nil
		}
		pointer.Elem().Set(v)
		written, _ := marshaler.MarshalText() // a value without a text is like no other
		return written
	}
	written := text(a)
	return written != nil && bytes.Equal(written, text(b))
}
