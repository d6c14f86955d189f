package shape

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm/schema"
)

// IsEntity reports whether each field is stored in a column.
func (s *Shape) IsEntity() bool { return s.entity }

// GormType returns the type to show to GORM's scopes and plugins, which often look for a field in its schema.
// It is Type, unless GORM cannot parse that. Then it is a struct with those fields that a column could hold.
func (s *Shape) GormType() reflect.Type {
	if s.entity {
		return s.Type
	}
	return s.documentType()
}

func (b builder) findDocumentType() reflect.Type {
	if !slices.ContainsFunc(b.Fields, b.isBareCollection) { // GORM logs each type that it cannot parse
		if _, err := schema.Parse(b.New(), &sync.Map{}, schema.NamingStrategy{}); err == nil {
			return b.Type
		}
	}
	var members []reflect.StructField
	taken := map[string]bool{}
	for _, f := range b.Fields {
		name := strings.ReplaceAll(f.Name, ".", "")
		if f.Class != Opaque && !taken[name] {
			members, taken[name] = append(members, reflect.StructField{Name: name, Type: f.Type, Tag: b.Type.FieldByIndex(f.index).Tag}), true
		}
	}
	// Models with the same fields must not share a type, as GORM would give them one schema.
	owner := reflect.StructField{Name: "GormprojModel", Type: reflect.ArrayOf(0, b.Type), Tag: `gorm:"-"`}
	return reflect.StructOf(append(members, owner))
}

// isBareCollection reports whether the field is a map, or a slice of scalars, that nothing tells GORM how to store.
func (b builder) isBareCollection(f *Field) bool {
	collection := f.base.Kind() == reflect.Map || f.base.Kind() == reflect.Slice && indirect(f.base.Elem()).Kind() != reflect.Struct
	return collection && f.Class == Opaque && f.base.NumMethod() == 0 && b.Type.FieldByIndex(f.index).Tag.Get("gorm") == ""
}
