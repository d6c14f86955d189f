// Package deep copies, compares and measures values by reflection, including their unexported fields.
package deep

import (
	"reflect"
	"unsafe"
)

// Copy returns a pointer to a copy of what pointer points to.
func Copy(pointer any) any {
	source := reflect.ValueOf(pointer).Elem()
	target := reflect.New(source.Type())
	target.Elem().Set(source)
	if !Flat(source.Type()) {
		copies{}.detach(target.Elem())
	}
	return target.Interface()
}

type address struct {
	pointer unsafe.Pointer
	to      reflect.Type
}

// copies maps each pointer that has been followed to its copy, so that a cycle does not recurse for ever.
type copies map[address]reflect.Value

// detach replaces whatever the addressable v refers to with a copy.
func (c copies) detach(v reflect.Value) {
	if Flat(v.Type()) || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			c.detach(Writable(v.Field(i)))
		}
	case reflect.Pointer:
		at := address{v.UnsafePointer(), v.Type()}
		if _, seen := c[at]; !seen {
			c[at] = reflect.New(v.Type().Elem())
			c[at].Elem().Set(v.Elem())
			c.detach(c[at].Elem())
		}
		v.Set(c[at])
	case reflect.Interface:
		v.Set(c.detached(v.Elem()))
	case reflect.Map:
		fresh := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			fresh.SetMapIndex(key, c.detached(value))
		}
		v.Set(fresh)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	default:
		if !Flat(v.Type().Elem()) {
			for i := range v.Len() {
				c.detach(v.Index(i))
			}
		}
	}
}

func (c copies) detached(v reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	c.detach(fresh)
	return fresh
}

// Writable returns a settable view of an addressable field, even an unexported one.
func Writable(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem() //nolint:gosec // the field's own address and type
}

// Size estimates the bytes held by what pointer points to.
func Size(pointer any) int {
	v := reflect.ValueOf(pointer)
	t := v.Type().Elem()
	l := layoutOf(t)
	if !l.flat {
		return visits{}.referenced(v.Elem()) + int(t.Size())
	}
	size := int(t.Size())
	for _, offset := range l.strings {
		size += len(*(*string)(unsafe.Add(v.UnsafePointer(), offset))) //nolint:gosec // the offset is that of a string in t
	}
	return size
}

type visits map[address]bool

// referenced counts the bytes that v refers to, beyond its own.
func (seen visits) referenced(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Struct:
		for i := range v.NumField() {
			size += seen.referenced(v.Field(i))
		}
	case reflect.Pointer:
		at := address{v.UnsafePointer(), v.Type()}
		if v.IsNil() || Flat(v.Type()) || seen[at] {
			return 0
		}
		seen[at] = true
		fallthrough
	case reflect.Interface:
		if !v.IsNil() {
			size = int(v.Elem().Type().Size()) + seen.referenced(v.Elem())
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			size += int(key.Type().Size()+value.Type().Size()) + seen.referenced(key) + seen.referenced(value)
		}
	case reflect.Slice:
		size = v.Cap() * int(v.Type().Elem().Size())
		fallthrough
	case reflect.Array:
		if v.Type().Elem().Kind() > reflect.Complex128 { // numbers refer to nothing
			for i := range v.Len() {
				size += seen.referenced(v.Index(i))
			}
		}
	}
	return size
}
