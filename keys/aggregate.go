package keys

import (
	"reflect"
	"slices"
)

// AggregateID returns the Extractor of an event's own key, as [Resolve] finds it, encoded by its own type.
// It wraps [ErrNoKey] if there is none.
//
// id is the key's type without pointers: an unnamed struct, if the key is spread over
// the event's fields. several reports that one event may hold more than one.
func AggregateID(event reflect.Type) (extract Extractor, id reflect.Type, several bool, err error) {
	extract, _, err = Resolve(event, nil, nil, nil)
	if err != nil {
		return nil, nil, false, err
	}
	fields, method, _ := ownKeySource(pointee(event)) // Resolve has checked it
	switch {
	case method != nil:
		id = method.Type.Out(0)
	case len(fields) == 1:
		id = fields[0].Type
	default:
		id = structOf(fields)
	}
	id = indirectType(id)
	for isCollection(id) {
		id, several = indirectType(id.Elem()), true
	}
	return extract, id, several, nil
}

// structOf returns the type of an unnamed struct of the fields, or any if no struct can have them.
func structOf(fields []field) reflect.Type {
	parts := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		if !f.IsExported() || slices.Contains(names(fields[:i]), f.Name) {
			return reflect.TypeFor[any]()
		}
		parts[i] = reflect.StructField{Name: f.Name, Type: f.Type}
	}
	return reflect.StructOf(parts)
}

// PartNames returns the field names of a composite key, in the
// order that [Encode] gives its parts. It returns nil for a key of one part.
func PartNames(key reflect.Type) []string {
	key = indirectType(key)
	if !isComposite(key) {
		return nil
	}
	parts := names(valueFields(key))
	if len(parts) < 2 {
		return nil
	}
	return parts
}

// AggregateFields returns the indexes of the fields that hold an event's own key, or reports that a method gives it.
func AggregateFields(event reflect.Type) (indexes [][]int, byMethod bool) {
	fields, method, _ := ownKeySource(pointee(event)) // AggregateID reports the mistakes
	for _, f := range fields {
		indexes = append(indexes, f.Index)
	}
	return indexes, method != nil
}
