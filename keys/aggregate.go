package keys

import (
	"reflect"
	"slices"
	"strings"
)

// AggregateIDType returns the type of the ids that [AggregateID] extracts from an event, without
// pointers, or nil if it has none. several reports that one event may hold more than one.
// An id that is spread over the event's fields has the type of an unnamed struct of them.
func AggregateIDType(event reflect.Type) (id reflect.Type, several bool) {
	if _, err := AggregateID(event); err != nil {
		return nil, false
	}
	id = indirectType(ownKeyType(pointee(event)))
	for isCollection(id) {
		id, several = indirectType(id.Elem()), true
	}
	return id, several
}

// ownKeyType takes an event whose own key is known to be valid.
func ownKeyType(event reflect.Type) reflect.Type {
	all := fieldsOf(event)
	tagged := shallowest(where(all, func(f field) bool {
		return slices.Contains(strings.Split(f.Tag.Get("proj"), ","), "aggregateId")
	}))
	if len(tagged) > 0 {
		return tagged[0].Type
	}
	if method, ok := reflect.PointerTo(event).MethodByName("AggregateID"); ok {
		return method.Type.Out(0)
	}
	primary := taggedPrimary(all)
	if len(primary) == 1 {
		return primary[0].Type
	}
	parts := make([]reflect.StructField, len(primary))
	for i, f := range primary {
		parts[i] = reflect.StructField{Name: f.Name, Type: f.Type}
		if !f.IsExported() || slices.Contains(names(primary[:i]), f.Name) {
			return reflect.TypeFor[any]() // no struct can have such fields
		}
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
