package shape

import "reflect"

// HasTimestamps reports whether the model has a field like CreatedAt or UpdatedAt.
func (s *Shape) HasTimestamps() bool { return len(s.timestamps) > 0 }

// CopyTimestamps copies those fields from one model to another.
func (s *Shape) CopyTimestamps(from, to any) {
	for _, stamp := range s.timestamps {
		source, target := stamp.field.in(reflect.ValueOf(from).Elem()), stamp.field.in(reflect.ValueOf(to).Elem())
		if source.IsValid() && target.IsValid() {
			target.Set(source)
		}
	}
}
