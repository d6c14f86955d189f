package deep

import (
	"reflect"
	"slices"
	"sync"
	"time"
)

// layout is what can be known of a type's values without walking them.
type layout struct {
	// flat is set if plain assignment makes an independent copy. strings then has the offsets of all its strings.
	flat    bool
	strings []uintptr
	// mayHoldNaN is unset only for a flat type without floats.
	mayHoldNaN bool
}

var layouts sync.Map // reflect.Type → *layout

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{flat: true}
	l.add(t, 0)
	layouts.Store(t, l)
	return l
}

// add notes a part of the type t at the offset.
func (l *layout) add(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.String:
		l.strings = append(l.strings, offset)
	case reflect.Float32, reflect.Float64:
		l.mayHoldNaN = true
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if t != reflect.TypeFor[*time.Location]() {
			l.flat, l.mayHoldNaN = false, true
		}
	case reflect.Array:
		count := t.Len()
		if len(layoutOf(t.Elem()).strings) == 0 {
			count = min(count, 1) // the others would add nothing
		}
		for i := range count {
			l.add(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			l.add(field.Type, offset+field.Offset)
		}
	}
}

// Flat reports whether plain assignment makes an independent copy of a t.
func Flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array, reflect.Struct, reflect.Pointer:
		return layoutOf(t).flat
	case reflect.Slice, reflect.Map, reflect.Interface:
		return false
	}
	return true
}

// Holds reports whether a t may have a part of one of the kinds.
func Holds(t reflect.Type, kinds ...reflect.Kind) bool {
	seen := map[reflect.Type]bool{}
	var holds func(reflect.Type) bool
	holds = func(t reflect.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Interface:
			return true
		case reflect.Struct:
			return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return holds(f.Type) })
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			return slices.Contains(kinds, t.Kind()) || holds(t.Elem())
		}
		return slices.Contains(kinds, t.Kind())
	}
	return holds(t)
}
