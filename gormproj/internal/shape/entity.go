package shape

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
)

// OfEntity describes a GORM entity, under db's naming strategy. It returns every problem found, and a nil
// shape if one of them is fatal.
func OfEntity(db *gorm.DB, t reflect.Type) (*Shape, []error) {
	parsed, err := parse(db, t)
	if err != nil {
		return nil, []error{err}
	}
	s, problems := ofSchema(db, parsed, nil)
	if s != nil {
		problems = append(problems, s.findFlags([]reflect.Type{t}, nil)...)
	}
	return s, problems
}

func parse(db *gorm.DB, t reflect.Type) (*schema.Schema, error) {
	if err := checkStruct(t); err != nil {
		return nil, err
	}
	statement := &gorm.Statement{DB: db}
	if err := statement.Parse(reflect.New(t).Interface()); err != nil {
		return nil, fmt.Errorf("GORM cannot store %s: %w", t, err)
	}
	return statement.Schema, nil
}

// ofSchema describes a parsed entity. ancestors are the types that contain it, and are used to detect
// recursion.
func ofSchema(db *gorm.DB, parsed *schema.Schema, ancestors []reflect.Type) (*Shape, []error) {
	s := &Shape{Type: parsed.ModelType, Table: parsed.Table, Hooks: hooksOf(parsed), entity: true}
	b := builder{s}
	var problems []error
	var kept [][]int
	for _, name := range parsed.DBNames {
		column := parsed.FieldsByDBName[name]
		if !column.Readable && !column.Creatable && !column.Updatable {
			continue
		}
		f, err := b.addColumn(db, column)
		if err != nil {
			problems = append(problems, err)
		} else if !f.ReadOnly {
			kept = append(kept, f.index)
		}
	}
	if err := b.findKey(); err != nil {
		return nil, append(problems, err)
	}
	for _, field := range parsed.Fields {
		relation := parsed.Relationships.Relations[field.Name]
		if relation == nil || relation.Field != field || !field.Creatable && !field.Updatable {
			continue
		}
		child, wrong := b.childOf(db, relation, append(slices.Clip(ancestors), s.Type))
		for _, err := range wrong {
			problems = append(problems, fmt.Errorf("field %s.%s: %w", s.Type.Name(), field.Name, err))
		}
		if child != nil {
			s.Children, kept = append(s.Children, child), append(kept, child.index)
		}
	}
	problems = append(problems, b.droppedFields(parsed, s.Type, nil, s.Type.Name())...)
	b.zeroUnstored(kept, s.Type, nil)
	s.findLossyFields()
	s.unbound.Store(true)
	return s, problems
}

// pathOf returns the field's index path as package reflect expects it. GORM marks embedded pointers with
// negative indexes.
func pathOf(field *schema.Field) []int {
	index := slices.Clone(field.StructField.Index)
	for i, n := range index {
		if n < 0 {
			index[i] = -n - 1
		}
	}
	return index
}

func (b builder) fieldOf(column *schema.Field) *Field {
	f := newField(column.Name, column.DBName, column.FieldType, pathOf(column))
	f.Name = b.nameOf(f.index)
	f.Nullable = f.Nullable || !slices.Equal(f.index, column.StructField.Index)
	return f
}

func (b builder) addColumn(db *gorm.DB, column *schema.Field) (*Field, error) {
	f := b.fieldOf(column)
	f.ReadOnly = !column.Creatable && !column.Updatable
	if column.Serializer != nil {
		f.useSerializer(column)
	} else if !f.useMethods(db) {
		return nil, fmt.Errorf(`field %s.%s: a column cannot hold %s: implement driver.Valuer and sql.Scanner, or tag it gorm:"serializer:json"`, b.Type.Name(), f.Name, f.Type)
	}
	b.add(f, column.AutoCreateTime, column.AutoUpdateTime)
	return f, nil
}

func (f *Field) useSerializer(column *schema.Field) {
	f.serialized, f.Class, f.stable, f.dateOnly = column, Opaque, false, false
	if !f.SerializesToJSON() {
		return
	}
	report := jsonsafe.Inspect(f.Type)
	f.stable = len(report.Damage) == 0 && !report.Omits && !report.Reformats
	f.sample = ""
	if f.stable && f.kind != Int && f.kind != Float { // a column with numeric affinity would convert a JSON number
		f.sample = json.RawMessage{}
	}
}

// useMethods records which of Value, GormValue and Scan the field's type has. Like GORM, it uses each one
// even if the others are missing. It reports whether the field can be both written and read.
func (f *Field) useMethods(db *gorm.DB) bool {
	paired := f.valuer
	f.valuer = paired || f.Type.Implements(valuerType)
	f.scanner = reflect.PointerTo(f.base).Implements(scannerType)
	if f.Type.Implements(gormValuerType) {
		f.gorm = db
	}
	writesItself := f.valuer || f.gorm != nil
	if f.kind == Opaque && (!writesItself || !f.scanner) {
		return false
	}
	if writesItself && !paired {
		f.classifyByValue()
		f.dateOnly = f.Class == Time && f.dropsTimeOfDay()
	}
	if writesItself || f.scanner {
		f.canonical = paired && f.gorm == nil && f.base.Kind() == reflect.Array && f.base.ConvertibleTo(uuidType)
		f.stable = f.canonical
		return true
	}
	// A pointer to nil bytes comes back as a nil pointer.
	f.stable, f.sample = f.kind != Bytes || f.Type == f.base, samples[f.kind]
	return true
}

// nameOf spells the path to a field as Go code would, leaving out anonymous structs.
func (b builder) nameOf(index []int) string {
	var names []string
	for depth := range index {
		if field := b.Type.FieldByIndex(index[:depth+1]); !field.Anonymous || depth == len(index)-1 {
			names = append(names, field.Name)
		}
	}
	return strings.Join(names, ".")
}

// zeroUnstored adds steps that zero every field outside kept, as those are lost when the model is saved and
// loaded.
func (b builder) zeroUnstored(kept [][]int, t reflect.Type, parent []int) {
	t = indirect(t)
	for i := range t.NumField() {
		index := append(slices.Clone(parent), i)
		at := slices.IndexFunc(kept, func(k []int) bool { return hasIndexPrefix(k, index) })
		if at < 0 {
			b.steps = append(b.steps, zeroStep(index))
		} else if len(kept[at]) > len(index) {
			b.zeroUnstored(kept, t.Field(i).Type, index)
			if t.Field(i).Type.Kind() == reflect.Pointer {
				b.steps = append(b.steps, b.zeroIfAllNull(index))
			}
		}
	}
}

// zeroIfAllNull returns a step that sets the embedded pointer at index to nil if all its columns are NULL
// and it has no children. Such a row loads as a nil pointer.
func (b builder) zeroIfAllNull(index []int) func(reflect.Value) error {
	return func(model reflect.Value) error {
		for _, f := range b.Fields {
			if !f.ReadOnly && hasIndexPrefix(f.index, index) {
				if value, err := f.convertField(model); value != nil || err != nil {
					return err
				}
			}
		}
		for _, c := range b.Children {
			if hasIndexPrefix(c.index, index) && len(slices.Collect(c.Of(model))) > 0 {
				return nil
			}
		}
		return zeroStep(index)(model)
	}
}

// hasIndexPrefix reports whether index leads to the field at prefix, or into it.
func hasIndexPrefix(index, prefix []int) bool {
	return len(index) >= len(prefix) && slices.Equal(index[:len(prefix)], prefix)
}
