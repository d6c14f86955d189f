package keys

import (
	"reflect"
	"slices"
)

// AggregateIDType returns the type of the ids that [AggregateID] extracts from an event, without
// pointers, or nil if it has none. several reports that one event may hold more than one.
// An id that is spread over the event's fields has the type of an unnamed struct of them.
func AggregateIDType(event reflect.Type) (id reflect.Type, several bool) {
	if _, err := AggregateID(event); err != nil {
		return nil, false
	}
	fields, method, _ := ownKeySource(pointee(event)) // AggregateID has checked it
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
	return id, several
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
