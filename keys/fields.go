package keys

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils"
)

// A field is a struct field, possibly of an embedded struct. Its Index is the
// full path from the outermost struct.
type field struct {
	reflect.StructField
	column   string
	primary  bool // tagged gorm:"primaryKey"
	embedded bool // its own fields follow it
	ignored  bool // it, or a struct around it, is tagged gorm:"-"
	unstored bool // it, or a struct around it, is tagged json:"-"
}

// fieldsOf lists the fields of t and of the structs it embeds, depth first.
func fieldsOf(t reflect.Type) []field {
	return appendFields(nil, field{}, "", []reflect.Type{t})
}

func appendFields(fields []field, parent field, prefix string, within []reflect.Type) []field {
	for sf := range within[len(within)-1].Fields() {
		tag := schema.ParseTagSetting(sf.Tag.Get("gorm"), ";")
		inner := pointee(sf.Type)
		f := field{
			StructField: sf,
			column:      tag["COLUMN"],
			primary:     utils.CheckTruth(tag["PRIMARYKEY"], tag["PRIMARY_KEY"]),
			embedded:    isComposite(inner) && (sf.Anonymous || sf.IsExported() && tag["EMBEDDED"] != ""),
			ignored:     parent.ignored || tag["-"] == "-" || strings.EqualFold(tag["-"], "all"),
			unstored:    parent.unstored || sf.Tag.Get("json") == "-",
		}
		if f.column == "" {
			f.column = schema.NamingStrategy{}.ColumnName("", sf.Name)
		}
		f.column = prefix + f.column
		f.Index = slices.Concat(parent.Index, sf.Index)
		fields = append(fields, f)
		if f.embedded && !slices.Contains(within, inner) {
			fields = appendFields(fields, f, prefix+tag["EMBEDDEDPREFIX"], append(within, inner))
		}
	}
	return fields
}

// valueFields lists the fields of t that hold its exported data.
func valueFields(t reflect.Type) []field {
	return where(fieldsOf(t), func(f field) bool { return f.IsExported() && !f.embedded })
}

func where(fields []field, keep func(field) bool) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !keep(f) })
}

// shallowest keeps the fields that no other would shadow.
func shallowest(fields []field) []field {
	return where(fields, func(f field) bool {
		return !slices.ContainsFunc(fields, func(g field) bool { return len(g.Index) < len(f.Index) })
	})
}

func names(fields []field) []string {
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = f.Name
	}
	return list
}

// describe formats a key's type for an error message.
func describe(fields []field) string {
	if len(fields) == 1 {
		return fields[0].Type.String()
	}
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = fmt.Sprintf("%s %v", f.Name, f.Type)
	}
	return "struct{" + strings.Join(list, "; ") + "}"
}

func pointee(t reflect.Type) reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// fieldAt is v.FieldByIndex, but a nil embedded pointer gives the invalid Value.
func fieldAt(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		v = reflect.Indirect(v)
		if !v.IsValid() {
			break
		}
		v = v.Field(i)
	}
	return v
}

// setField parses text into the field at index, allocating on the way.
func setField(v reflect.Value, index []int, text string) error {
	for _, i := range index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			if !v.CanSet() {
				return fmt.Errorf("cannot allocate the unexported embedded %v: embed it by value", v.Type())
			}
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	v = allocate(v)
	if err := classOf(v.Type()).parse(text, v); err != nil {
		return fmt.Errorf("decoding a key as %v: %w", v.Type(), err)
	}
	return nil
}
