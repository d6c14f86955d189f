package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FieldChange is one part in which two states of a model differ. A value is null where there was or is none.
type FieldChange struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

// changesBetween compares two models, either of which may be nil, by their JSON.
func changesBetween(before, after any) []FieldChange {
	return differences([]FieldChange{}, "", JSON(before), JSON(after))
}

// differences appends the parts in which two JSON values differ. It goes into objects and arrays.
func differences(found []FieldChange, path string, before, after json.RawMessage) []FieldChange {
	if bytes.Equal(before, after) {
		return found
	}
	old, oldNames := partsOf(before)
	current, names := partsOf(after)
	if current == nil || old == nil && path != "" {
		return append(found, FieldChange{path, before, after})
	}
	for _, name := range append(names, slices.DeleteFunc(oldNames, func(name string) bool { return current[name] != nil })...) {
		found = differences(found, strings.TrimPrefix(path+name, "."), old[name], current[name])
	}
	return found
}

// partsOf returns an object's members or an array's elements, with their names in order. It returns nil for any other value.
func partsOf(value json.RawMessage) (parts map[string]json.RawMessage, names []string) {
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if json.Unmarshal(value, &members) != nil && json.Unmarshal(value, &elements) != nil || members == nil && elements == nil {
		return nil, nil
	}
	parts = map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		parts["."+name], names = members[name], append(names, "."+name)
	}
	for i, element := range elements {
		name := fmt.Sprintf("[%d]", i)
		parts[name], names = element, append(names, name)
	}
	return parts, names
}
