package testkit

import (
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
)

// missingUpstreams returns the read models that a listener takes and no projection of the scenario yields.
//
// Events register themselves, so such a model passes for an event that this test happens not to
// send. Only its form tells them apart, and not even that in an app whose events look like models.
func (a *app) missingUpstreams() []reflect.Type {
	sent := goTypes(gormproj.InferEvents(nil, nil, a.sent...))
	if len(sent) == 0 || slices.ContainsFunc(sent, mayBeModel) {
		return nil
	}
	takenForEvents := goTypes(gormproj.InferEvents(nil, a.all))
	declared := goTypes(a.declared)

	var missing []reflect.Type
	for _, p := range a.all {
		heard := goTypes(gormproj.InferEvents(nil, []gormproj.Projection{p}))
		hearsOnlyModels := !slices.ContainsFunc(heard, func(t reflect.Type) bool { return !mayBeModel(t) })
		for _, t := range heard {
			if !slices.Contains(takenForEvents, t) || slices.Contains(declared, t) || slices.Contains(missing, t) {
				continue
			}
			if hearsOnlyModels || mayBeModel(t) && describesStorage(t) {
				missing = append(missing, t)
			}
		}
	}
	return missing
}

func goTypes(events []gormproj.EventType) []reflect.Type {
	types := make([]reflect.Type, len(events))
	for i, e := range events {
		types[i] = e.GoType()
	}
	return types
}

// mayBeModel reports whether t has a read model's marks, and lacks an event's aggregate id.
func mayBeModel(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	if _, found := reflect.PointerTo(t).MethodByName("AggregateID"); found || hasTag(t, "proj", "aggregateId") {
		return false
	}
	_, hasID := t.FieldByName("ID")
	return hasID || describesStorage(t)
}

// describesStorage reports whether the struct t says how it is to be stored.
func describesStorage(t reflect.Type) bool {
	return hasTag(t, "gorm", "") || hasTag(t, "proj", "index") || reflect.PointerTo(t).Implements(reflect.TypeFor[schema.Tabler]())
}

func hasTag(t reflect.Type, key, part string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
		value, found := f.Tag.Lookup(key)
		return found && strings.Contains(value, part)
	})
}
