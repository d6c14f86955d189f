package shape

import (
	"reflect"
	"slices"
)

// HasTimestamps reports whether the model, or a child, has a field like CreatedAt or UpdatedAt.
func (s *Shape) HasTimestamps() bool {
	return len(s.timestamps) > 0 || slices.ContainsFunc(s.Children, func(c *Child) bool { return c.HasTimestamps() })
}

// InheritTimestamps copies its own such fields from a former model to one that was made afresh, unless that has set them.
func (s *Shape) InheritTimestamps(former, fresh any) {
	for _, stamp := range s.timestamps {
		stamp.inherit(former, fresh)
	}
}

// InheritCreation does so only for those like CreatedAt.
func (s *Shape) InheritCreation(former, fresh any) {
	for _, stamp := range s.timestamps {
		if !stamp.always {
			stamp.inherit(former, fresh)
		}
	}
}

func (t autoTimestamp) inherit(former, fresh any) {
	source, target := t.field.in(reflect.ValueOf(former).Elem()), t.field.in(reflect.ValueOf(fresh).Elem())
	if source.IsValid() && target.IsValid() && target.IsZero() {
		target.Set(source)
	}
}

// LeaveTimestamps is for models that must not show which changes they have been through. Settle then sets no timestamp.
func (s *Shape) LeaveTimestamps() {
	s.timestamps = nil
	for _, child := range s.Children {
		child.LeaveTimestamps()
	}
}

// RespectTimestamps is for models that are always made afresh. Settle then sets only the timestamps that are zero, as GORM's Create does.
func (s *Shape) RespectTimestamps() {
	s.respectsTimestamps = true
	for _, child := range s.Children {
		child.RespectTimestamps()
	}
}
