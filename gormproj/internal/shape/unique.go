package shape

import (
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm/schema"
)

// UniqueFields names those of an entity that are in a unique index, unless that has the whole key.
func UniqueFields(namer schema.Namer, entity reflect.Type) (names []string) {
	// ParseIndexes writes to the schema, so it does not get the one that the app shares.
	parsed, err := schema.Parse(reflect.New(entity).Interface(), &sync.Map{}, namer)
	if err != nil {
		return nil // OfEntity reports it
	}
	note := func(fields ...*schema.Field) {
		if slices.ContainsFunc(parsed.PrimaryFields, func(key *schema.Field) bool { return !slices.Contains(fields, key) }) {
			for _, field := range fields {
				names = append(names, field.Name)
			}
		}
	}
	for _, field := range parsed.Fields {
		if field.Unique {
			note(field)
		}
	}
	for _, index := range parsed.ParseIndexes() {
		var fields []*schema.Field
		for _, option := range index.Fields {
			fields = append(fields, option.Field)
		}
		if index.Class == "UNIQUE" {
			note(fields...)
		}
	}
	return names
}
