package keys

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A record is the value of `{A: x, B: y}`. Unlike expr's map it keeps its order.
type record struct {
	names  []string
	values []any
}

// skipped is the value of a `?.` on nil. Later accesses in the chain pass it on, and endChain turns it into
// nil.
type skipped struct{}

var (
	recordType   = reflect.TypeFor[record]()
	durationType = reflect.TypeFor[time.Duration]()
	floatType    = reflect.TypeFor[float64]()
)

// A member is an exported field or a getter.
type member struct {
	typ   reflect.Type
	index []int // of a field
	read  func(owner reflect.Value) (reflect.Value, error)
}

func memberOf(t reflect.Type, name string) (member, error) {
	if method, ok := reflect.PointerTo(t).MethodByName(name); ok {
		return getter(t, method)
	}
	if t.Kind() == reflect.Struct {
		if f, ok := t.FieldByName(name); ok && f.IsExported() {
			read := func(v reflect.Value) (reflect.Value, error) { return fieldAt(v, f.Index), nil }
			return member{typ: f.Type, index: f.Index, read: read}, nil
		}
	}
	return member{}, fmt.Errorf("%v has no exported field or getter %s", t, name)
}

// getter returns the member that calls method, which is a method of *t. It fails if method is not a getter.
func getter(t reflect.Type, method reflect.Method) (member, error) {
	signature := method.Type
	fallible := signature.NumOut() == 2 && signature.Out(1) == errorType
	if signature.NumIn() != 1 || signature.NumOut() != 1 && !fallible {
		return member{}, fmt.Errorf("%v.%s is not a getter: it must take nothing, and return a value or a value and an error", t, method.Name)
	}
	if t == timeType && method.Name == "Local" {
		return member{}, fmt.Errorf("%v.Local depends on the machine, and a key must be pure: use UTC", t)
	}
	return member{typ: signature.Out(0), read: func(v reflect.Value) (reflect.Value, error) {
		out := method.Func.Call([]reflect.Value{addressable(v).Addr()})
		if fallible && !out[1].IsNil() {
			err, _ := reflect.TypeAssert[error](out[1])
			return reflect.Value{}, fmt.Errorf("%v.%s: %w", t, method.Name, err)
		}
		return out[0], nil
	}}, nil
}

// selector returns the function that evaluates one `owner.Name` or `owner[index]`. name is empty unless the
// property is a string literal.
func selector(name string, optional bool) func(args ...any) (any, error) {
	named := perType(func(t reflect.Type) (member, error) { return memberOf(t, name) })
	return func(args ...any) (any, error) {
		owner, property := reflect.ValueOf(args[0]), args[1]
		for owner.Kind() == reflect.Pointer || owner.Kind() == reflect.Interface {
			owner = owner.Elem()
		}
		switch isNil := !owner.IsValid(); {
		case optional && (isNil || owner.Kind() == reflect.Slice && owner.IsNil()):
			return skipped{}, nil
		case isNil:
			return nil, fmt.Errorf("cannot read %v of nil: use ?. to skip the event", property)
		case owner.Type() == reflect.TypeFor[skipped]():
			return skipped{}, nil
		case name == "" || isIndexed(owner.Type(), name):
			return index(owner, property)
		}
		m, err := named(owner.Type())
		if err != nil {
			return nil, err
		}
		v, err := m.read(owner)
		return unwrap(v), err
	}
}

// isIndexed reports whether `.name` on a t means `["name"]`.
func isIndexed(t reflect.Type, name string) bool {
	if t.Kind() != reflect.Map {
		return t == recordType
	}
	_, isMethod := reflect.PointerTo(t).MethodByName(name)
	return !isMethod
}

// index evaluates `owner[property]`. A missing map entry gives nil. expr would give the zero value, which
// would be taken for a real key.
func index(owner reflect.Value, property any) (any, error) {
	switch at := reflect.ValueOf(property); {
	case !at.IsValid():
		return nil, nil
	case owner.Type() == recordType && at.Kind() == reflect.String:
		r, _ := reflect.TypeAssert[record](owner)
		if i := slices.Index(r.names, at.String()); i >= 0 {
			return r.values[i], nil
		}
		return nil, nil
	case owner.Kind() == reflect.Map && indexes(at.Type(), owner.Type()):
		keyType := owner.Type().Key()
		if at.CanInt() && classOf(keyType) == integerClass && checkRange(at.Int(), keyType) != nil {
			return nil, nil //nolint:nilerr // a key out of range is absent
		}
		return unwrap(owner.MapIndex(at.Convert(keyType))), nil
	case isCollection(owner.Type()) && at.CanInt():
		i := int(at.Int())
		if i < 0 {
			i += owner.Len()
		}
		if i < 0 || i >= owner.Len() {
			return nil, fmt.Errorf("index %d is out of range for a list of %d", at.Int(), owner.Len())
		}
		return owner.Index(i).Interface(), nil
	}
	return nil, fmt.Errorf("cannot index %v with %T", owner.Type(), property)
}

func indexes(property, mapType reflect.Type) bool {
	return property.AssignableTo(mapType.Key()) || fits(property, mapType.Key()) && property.ConvertibleTo(mapType.Key())
}

func unwrap(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	return v.Interface()
}

// plainType is the predeclared type that expr's operators know for t, or t.
func plainType(t reflect.Type) reflect.Type {
	switch c := classOf(t); {
	case t == durationType:
		return t
	case t.Kind() == reflect.Interface:
		return anyType
	case t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64:
		return floatType
	case c == stringClass:
		return stringType
	case c == integerClass:
		return intType
	case c == boolClass:
		return boolType
	case c == uuidClass:
		return uuidType
	case c == timeClass:
		return timeType
	}
	return t
}

// plain converts an operand to its plainType, element by element for a list.
// Without it a named string would never equal a string literal.
func plain(v reflect.Value, depth int) (_ any, err error) {
	v = indirect(v)
	if !v.IsValid() {
		return nil, nil
	}
	switch t := plainType(v.Type()); {
	case t == intType:
		return intOperand(v)
	case t == timeType:
		return utc(v), nil
	case !isCollection(t) || depth > maxNesting:
		return v.Convert(t).Interface(), nil
	case v.Kind() == reflect.Slice && v.IsNil():
		return []any(nil), nil
	}
	list := make([]any, v.Len())
	for i := range list {
		list[i], err = plain(v.Index(i), depth+1)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// asSlice prepares a list for a builtin. Nil is an empty list.
func asSlice(v reflect.Value) (any, error) {
	v = indirect(v)
	switch {
	case !v.IsValid():
		return []any{}, nil
	case !isCollection(v.Type()):
		return nil, fmt.Errorf("%v is not a list", v.Type())
	case v.Kind() == reflect.Array:
		v = addressable(v).Slice(0, v.Len())
	}
	return v.Interface(), nil
}

// flatten replaces expr's builtin, which would split a UUID into its bytes.
func flatten(v reflect.Value, into []any, depth int) []any {
	list := indirect(v)
	if !list.IsValid() || !isCollection(list.Type()) || depth > maxNesting {
		return append(into, unwrap(v))
	}
	for i := range list.Len() {
		into = flatten(list.Index(i), into, depth+1)
	}
	return into
}
