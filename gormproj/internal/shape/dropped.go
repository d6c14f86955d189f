package shape

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
)

// droppedFields returns an error for each field of t that GORM would not store, though no tag says so.
// t is the entity, or the struct that it embeds at parent.
func (b builder) droppedFields(parsed *schema.Schema, t reflect.Type, parent []int, parentPath string) (problems []error) {
	for member := range t.Fields() {
		index, path := slices.Concat(parent, member.Index), parentPath+"."+member.Name
		i := slices.IndexFunc(parsed.Fields, func(f *schema.Field) bool { return hasIndexPrefix(pathOf(f), index) })
		switch {
		case holdsNothing(member) || excluded(member) || b.shadowed(index):
		case !member.IsExported():
			problems = append(problems, fmt.Errorf(`field %s is unexported, so GORM drops it: export it, or tag it gorm:"-"`, path))
		case i >= 0 && len(parsed.Fields[i].StructField.Index) == len(index):
			problems = append(problems, droppedFromColumn(parsed, parsed.Fields[i], path)...)
		case indirect(member.Type).Kind() == reflect.Struct:
			problems = append(problems, b.droppedFields(parsed, indirect(member.Type), index, path)...)
		}
	}
	return problems
}

func holdsNothing(member reflect.StructField) bool {
	return member.Name == "_" || member.Type.Size() == 0
}

// excluded reports whether the field is tagged gorm:"-".
func excluded(member reflect.StructField) bool {
	setting := strings.ToLower(strings.TrimSpace(gormSettings(member)["-"]))
	return setting == "-" || setting == "all"
}

func gormSettings(member reflect.StructField) map[string]string {
	return schema.ParseTagSetting(member.Tag.Get("gorm"), ";")
}

// shadowed reports whether another field overrides the one at index, as a model's own ID does that of gorm.Model.
func (b builder) shadowed(index []int) bool {
	visible, found := b.Type.FieldByName(b.nameOf(index))
	return found && !slices.Equal(visible.Index, index)
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// droppedFromColumn returns an error if another field has taken the field's column, or for each part that its encoding leaves out.
func droppedFromColumn(parsed *schema.Schema, field *schema.Field, path string) []error {
	if field.DBName == "" || !field.Creatable && !field.Updatable {
		return nil
	}
	if owner := parsed.FieldsByDBName[field.DBName]; owner != field {
		return []error{fmt.Errorf(`field %s has the column %s, as does %s, so GORM drops it: tag one with another column or an embeddedPrefix, or with gorm:"-"`,
			path, field.DBName, owner.BindName())}
	}
	switch field.Serializer.(type) {
	case schema.JSONSerializer:
		return jsonsafe.InspectField(field.FieldType, path).Dropped
	case schema.GobSerializer:
		return droppedByGob(field.FieldType, path, map[reflect.Type]bool{})
	}
	if content, isJSON := jsonContent(field.IndirectFieldType); isJSON {
		return jsonsafe.InspectField(content, path).Dropped
	}
	return nil
}

// jsonContent returns T for GORM's datatypes.JSONType[T] and datatypes.JSONSlice[T].
func jsonContent(t reflect.Type) (content reflect.Type, isJSON bool) {
	switch name, _, _ := strings.Cut(t.PkgPath()+"."+t.Name(), "["); name {
	case "gorm.io/datatypes.JSONType":
		return t.Field(0).Type, true
	case "gorm.io/datatypes.JSONSlice":
		return t.Elem(), true
	}
	return nil, false
}

func droppedByGob(t reflect.Type, path string, seen map[reflect.Type]bool) (problems []error) {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return droppedByGob(t.Elem(), path, seen)
	case reflect.Struct:
		for member := range t.Fields() {
			if member.IsExported() {
				problems = append(problems, droppedByGob(member.Type, path+"."+member.Name, seen)...)
			} else if !holdsNothing(member) && !excluded(member) {
				problems = append(problems, fmt.Errorf(`field %s.%s is unexported, so gob drops it: export it, or tag it gorm:"-"`, path, member.Name))
			}
		}
	}
	return problems
}
