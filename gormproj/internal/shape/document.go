package shape

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
	"github.com/projections/projections/keys"
)

// OfDocument describes a model that is stored whole: as JSON or, if inMemory, as it is.
// A global model needs no key field. The shape is nil if the problems leave nothing to work with.
func OfDocument(namer schema.Namer, t reflect.Type, inMemory, global bool) (*Shape, []error) {
	if err := checkStruct(t); err != nil {
		return nil, []error{err}
	}
	s := &Shape{Type: t, Table: namer.TableName(t.Name()) + "_json"} // apart from the same model's entity table
	switch tabler := s.New().(type) {
	case schema.Tabler:
		s.Table = tabler.TableName()
	case schema.TablerWithNamer:
		s.Table = tabler.TableName(namer)
	}
	problems := s.addMembers(namer, t, nil, false, inMemory)
	if err := s.findKey(); err != nil && (!global || !errors.Is(err, keys.ErrNoKey)) {
		return nil, append(problems, err)
	}
	if inMemory {
		return s, append(problems, uncopyable(t, t.Name(), map[reflect.Type]bool{})...)
	}
	report := jsonsafe.Inspect(t)
	if report.Omits {
		s.steps = append(s.steps, s.reloadDocument)
	}
	return s, append(problems, report.Damage...)
}

// addMembers adds t's exported fields, and those of the structs that GORM would embed.
func (s *Shape) addMembers(namer schema.Namer, t reflect.Type, parent []int, nullable, inMemory bool) (problems []error) {
	for member := range t.Fields() {
		if !member.IsExported() && !member.Anonymous || member.Tag.Get("json") == "-" && !inMemory {
			continue
		}
		settings := schema.ParseTagSetting(member.Tag.Get("gorm"), ";")
		index := append(slices.Clone(parent), member.Index...)
		name := s.nameOf(index)
		f := newField(name, namer.ColumnName(s.Table, strings.ReplaceAll(name, ".", "")), member.Type, index)
		if _, embedded := settings["EMBEDDED"]; (embedded || member.Anonymous) && f.Class == Opaque && f.base.Kind() == reflect.Struct && f.base != t {
			problems = append(problems, s.addMembers(namer, f.base, index, nullable || f.Nullable, inMemory)...)
			continue
		}
		f.Nullable = f.Nullable || nullable
		if f.Indexed = slices.Contains(strings.Split(member.Tag.Get("proj"), ","), "index"); f.Indexed && f.Class == Opaque {
			problems = append(problems, fmt.Errorf(`field %s.%s: a %s cannot be indexed: remove proj:"index"`, s.Type.Name(), name, f.Type))
		}
		if member.IsExported() {
			s.add(f, autoTime(settings, "AUTOCREATETIME", member.Name == "CreatedAt"), autoTime(settings, "AUTOUPDATETIME", member.Name == "UpdatedAt"))
		}
	}
	return problems
}

// autoTime follows GORM's convention, so that timestamps survive a move between stores.
func autoTime(settings map[string]string, setting string, byName bool) schema.TimeType {
	value, tagged := settings[setting]
	switch value = strings.ToLower(value); {
	case value == "false", !tagged && !byName:
		return 0
	case value == "milli":
		return schema.UnixMillisecond
	case value == "nano":
		return schema.UnixNanosecond
	}
	return schema.UnixSecond
}

func (s *Shape) reloadDocument(model reflect.Value) error {
	document, err := s.Encode(model.Addr().Interface())
	if err != nil {
		return err
	}
	reloaded, err := s.Decode(document)
	if err == nil {
		model.Set(reflect.ValueOf(reloaded).Elem())
	}
	return err
}

// uncopyable names the fields that a copy of the model would share with it.
func uncopyable(t reflect.Type, path string, seen map[reflect.Type]bool) (problems []error) {
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return []error{fmt.Errorf("field %s is a %s, which cannot be copied for readers: keep it outside the model", path, t.Kind())}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return uncopyable(t.Elem(), path, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			problems = append(problems, uncopyable(field.Type, path+"."+field.Name, seen)...)
		}
	}
	return problems
}
