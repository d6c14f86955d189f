package keys

import (
	"fmt"
	"reflect"
	"slices"
)

// A shape is the static type of an expression: the list of types that it may yield, other than nil. expr's
// own checker keeps one type for each node, so it cannot describe `A ?? B` or `{A: x}`, and it treats `[A,
// B]` as a list of B's type.
type shape []variant

// A variant is one of the possible types in a shape: a Go type, a list or a record.
type variant struct {
	typ    reflect.Type
	elem   shape    // of a listType
	names  []string // of a recordType
	fields []shape
}

// builtList marks a list that the expression built. No value has this type.
type builtList []any

var listType = reflect.TypeFor[builtList]()

func shapeOf(t reflect.Type) shape { return shape{{typ: t}} }

func listOf(elem shape) shape { return shape{{typ: listType, elem: elem}} }

func (v variant) unknown() bool { return indirectType(v.typ).Kind() == reflect.Interface }

func (v variant) String() string {
	switch v.typ {
	case listType:
		return "a list"
	case recordType:
		return "a {...} literal"
	}
	return v.typ.String()
}

// size counts variants, nested ones included.
func (s shape) size() int {
	n := len(s)
	for _, v := range s {
		n += v.elem.size()
		for _, f := range v.fields {
			n += f.size()
		}
	}
	return n
}

// elements returns the shape of the elements of a collection.
func (s shape) elements() (shape, error) {
	var elem shape
	for _, v := range s {
		switch t := indirectType(v.typ); {
		case t == listType:
			elem = append(elem, v.elem...)
		case v.unknown():
			elem = append(elem, variant{typ: anyType})
		case isCollection(t):
			elem = append(elem, variant{typ: t.Elem()})
		default:
			return nil, fmt.Errorf("%v is not a list", v)
		}
	}
	return elem, nil
}

// leaves returns the shape of the elements that flatten yields for s.
func (s shape) leaves(depth int) shape {
	var leaves shape
	for _, v := range s {
		if elem, err := (shape{v}).elements(); err == nil && !v.unknown() && depth <= maxNesting {
			leaves = append(leaves, elem.leaves(depth+1)...)
		} else {
			leaves = append(leaves, v)
		}
	}
	return leaves
}

// plain returns the shape of a value of shape s after the function plain has converted it.
func (s shape) plain(depth int) shape {
	var out shape
	for _, v := range s {
		switch t := indirectType(v.typ); {
		case t == recordType:
			out = append(out, v)
		case isCollection(t) && depth <= maxNesting:
			elem, _ := shape{v}.elements() // it is a collection
			out = append(out, listOf(elem.plain(depth+1))...)
		default:
			out = append(out, variant{typ: plainType(t)})
		}
	}
	return out
}

// goType reduces s to one Go type for expr's checker. It is any if the variants differ.
func (s shape) goType() reflect.Type {
	common := anyType
	for i, v := range s {
		t := v.typ
		if t == listType {
			t = reflect.SliceOf(v.elem.goType())
		}
		if i > 0 && t != common {
			return anyType
		}
		common = t
	}
	return common
}

// check fails if some variant cannot give keys for target.
func (s shape) check(target *Space) (err error) {
	for _, v := range s {
		switch v.typ {
		case listType:
			err = v.elem.check(target)
		case recordType:
			err = v.checkRecord(target)
		default:
			_, err = target.collector(v.typ, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v variant) checkRecord(target *Space) error {
	order, err := target.match(v.names)
	if err != nil {
		return err
	}
	for i, from := range order {
		for _, part := range v.fields[from] {
			if part.typ == listType || part.typ == recordType {
				return fmt.Errorf("field %s is %v, not a scalar", v.names[from], part)
			}
			if _, err := partEncoder(part.typ, target.partType(i)); err != nil {
				return fmt.Errorf("field %s: %w", v.names[from], err)
			}
		}
	}
	return nil
}

// member returns the shape of `v.name` or, if name is empty, of v indexed by a value of type property.
func (v variant) member(name string, property reflect.Type) (shape, error) {
	owner := v.typ
	for owner.Kind() == reflect.Pointer {
		owner = owner.Elem()
	}
	switch {
	case owner.Kind() == reflect.Interface:
		method, ok := owner.MethodByName(name)
		if !ok {
			return shapeOf(anyType), nil
		}
		if method.Type.NumIn() > 0 || method.Type.NumOut() == 0 {
			return nil, fmt.Errorf("%v.%s is not a getter: it must take nothing and return a value", owner, name)
		}
		return shapeOf(method.Type.Out(0)), nil
	case owner == recordType && slices.Contains(v.names, name):
		return v.fields[slices.Index(v.names, name)], nil
	case owner == recordType && name == "" && (property == stringType || property == anyType):
		return slices.Concat(v.fields...), nil
	case name != "" && (owner == recordType || owner == listType):
		return nil, fmt.Errorf("%v has no field %s", v, name)
	case name != "" && !isIndexed(owner, name):
		m, err := memberOf(owner, name)
		return shapeOf(m.typ), err
	case owner.Kind() == reflect.Map && (property == anyType || indexes(property, owner)):
		return shapeOf(owner.Elem()), nil
	case isCollection(owner) && (property == intType || property == anyType):
		return shape{v}.elements()
	}
	return nil, fmt.Errorf("cannot index %v with %v", v, property)
}
