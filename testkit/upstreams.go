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
// Event types are inferred from listeners, so such a model looks like an event that this test does not
// send. It is recognised by its fields and tags. If the events that were sent look like models too, the
// check is skipped.
func (a *app) missingUpstreams() []reflect.Type {
	sent := goTypes(gormproj.InferEvents(nil, nil, a.sent...))
	if len(sent) == 0 || slices.ContainsFunc(sent, mayBeModel) {
		return nil
	}
	takenForEvents := goTypes(gormproj.InferEvents(nil, a.all))
	declared := goTypes(a.declared)

	var missing []reflect.Type
	for _, p := range a.all {
		listenedTo := goTypes(gormproj.InferEvents(nil, []gormproj.Projection{p}))
		takesOnlyModels := !slices.ContainsFunc(listenedTo, func(t reflect.Type) bool { return !mayBeModel(t) })
		for _, t := range listenedTo {
			if !slices.Contains(takenForEvents, t) || slices.Contains(declared, t) || slices.Contains(missing, t) {
				continue
			}
			if takesOnlyModels || mayBeModel(t) && describesStorage(t) {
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

// mayBeModel reports whether t looks like a read model: it has an ID field or storage tags, and no
// aggregate id.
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
