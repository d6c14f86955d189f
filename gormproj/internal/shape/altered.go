package shape

import (
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
)

// AlteredField returns the name of a written field in which a loaded entity differs from the one that was saved, or "".
// It disregards those like UpdatedAt, as no event builds on them.
func (s *Shape) AlteredField(saved, loaded reflect.Value) string {
	for _, f := range s.Fields {
		alwaysSet := slices.ContainsFunc(s.timestamps, func(t autoTimestamp) bool { return t.field == f && t.always })
		if !f.ReadOnly && !alwaysSet && !f.sameIn(saved, loaded) {
			return f.Name
		}
	}
	for _, c := range s.Children {
		was, is := slices.Collect(c.Of(saved)), slices.Collect(c.Of(loaded))
		if len(was) != len(is) {
			return c.Name
		}
		for i := range was {
			if name := c.AlteredField(was[i], is[i]); name != "" {
				return c.Name + "." + name
			}
		}
	}
	return ""
}

// sameIn compares the Go values too, as an encrypted field is written as different bytes each time.
func (f *Field) sameIn(a, b reflect.Value) bool {
	x, errA := f.Get(a)
	y, errB := f.Get(b)
	if errA == nil && errB == nil && identical(x, y) {
		return true
	}
	return f.in(a).IsValid() && f.in(b).IsValid() && deep.Equal(f.in(a).Interface(), f.in(b).Interface())
}
