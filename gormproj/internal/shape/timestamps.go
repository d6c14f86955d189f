package shape

import (
	"reflect"
	"slices"
)

// HasTimestamps reports whether the model, or a child, has a field like CreatedAt or UpdatedAt.
func (s *Shape) HasTimestamps() bool {
	return len(s.timestamps) > 0 || slices.ContainsFunc(s.Children, func(c *Child) bool { return c.HasTimestamps() })
}

// CopyTimestamps copies its own such fields from one model to another.
func (s *Shape) CopyTimestamps(from, to any) {
	for _, stamp := range s.timestamps {
		source, target := stamp.field.in(reflect.ValueOf(from).Elem()), stamp.field.in(reflect.ValueOf(to).Elem())
		if source.IsValid() && target.IsValid() {
			target.Set(source)
		}
	}
}
