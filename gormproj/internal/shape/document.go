package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/jsonsafe"
	"github.com/projections/projections/keys"
)

// OfDocument describes a model that is stored as one value: as JSON or, if inMemory, as a Go value. A
// global model needs no key field. It returns every problem found, and a nil shape if one of them is fatal.
func OfDocument(namer schema.Namer, t reflect.Type, inMemory, global bool) (*Shape, []error) {
	if err := checkStruct(t); err != nil {
		return nil, []error{err}
	}
	s := &Shape{Type: t, Table: namer.TableName(t.Name()) + "_json"} // the suffix avoids a clash with the model's entity table
	switch tabler := s.New().(type) {
	case schema.Tabler:
		s.Table = tabler.TableName()
	case schema.TablerWithNamer:
		s.Table = tabler.TableName(namer)
	}
	b := builder{s}
	problems := b.addMembers(namer, t, nil, false, inMemory)
	if err := b.findKey(); err != nil && (!global || !errors.Is(err, keys.ErrNoKey)) {
		return nil, append(problems, err)
	}
	problems = append(problems, s.findFlags([]reflect.Type{t}, nil)...)
	s.documentType = sync.OnceValue(b.findDocumentType)
	s.findLossyFields()
	report := jsonsafe.Inspect(t)
	if inMemory {
		s.keepsExcluded = report.Omits
		return s, append(problems, uncopyable(t, t.Name(), map[reflect.Type]bool{})...)
	}
	s.reformats = report.Reformats
	s.unbound.Store(s.reformats)
	s.steps = b.jsonSteps(report)
	return s, append(problems, report.Damage...)
}

// jsonSteps returns the steps with which Settle encodes and decodes those parts of the model that a JSON
// round trip can change.
func (b builder) jsonSteps(report jsonsafe.Report) (steps []func(reflect.Value) error) {
	if report.Omits && b.SoftDeletes() {
		steps = append(steps, b.checkKeptInJSON)
	}
	_, encodesItself := b.New().(json.Marshaler)
	if report.Omits || report.Reformats && encodesItself {
		return append(steps, b.reloadJSON)
	}
	for _, f := range b.Fields {
		if jsonsafe.Inspect(f.Type).Reformats {
			steps = append(steps, func(model reflect.Value) error { return b.reloadJSON(f.in(model)) })
		}
	}
	return steps
}

// addMembers adds t's exported fields, and those of the structs that GORM would embed.
func (b builder) addMembers(namer schema.Namer, t reflect.Type, parent []int, nullable, inMemory bool) (problems []error) {
	for member := range t.Fields() {
		if !member.IsExported() && !member.Anonymous || member.Tag.Get("json") == "-" && !inMemory {
			continue
		}
		settings := gormSettings(member)
		index := append(slices.Clone(parent), member.Index...)
		name := b.nameOf(index)
		f := newField(name, namer.ColumnName(b.Table, strings.ReplaceAll(name, ".", "")), member.Type, index)
		if _, embedded := settings["EMBEDDED"]; (embedded || member.Anonymous) && f.Class == Opaque && f.base.Kind() == reflect.Struct && f.base != t {
			problems = append(problems, b.addMembers(namer, f.base, index, nullable || f.Nullable, inMemory)...)
			continue
		}
		f.Nullable = f.Nullable || nullable
		f.Indexed = slices.Contains(strings.Split(member.Tag.Get("proj"), ","), "index")
		if f.Indexed && f.Class == Opaque {
			problems = append(problems, fmt.Errorf(`field %s.%s: a %s cannot be indexed: remove proj:"index"`, b.Type.Name(), name, f.Type))
		}
		if member.IsExported() {
			b.add(f, autoTime(settings, "AUTOCREATETIME", member.Name == "CreatedAt"), autoTime(settings, "AUTOUPDATETIME", member.Name == "UpdatedAt"))
		}
	}
	return problems
}

// autoTime follows GORM's convention, so that timestamps survive a move between stores.
func autoTime(settings map[string]string, setting string, byName bool) schema.TimeType {
	value, tagged := settings[setting]
	value = strings.ToLower(value)
	switch {
	case value == "false", !tagged && !byName:
		return 0
	case value == "milli":
		return schema.UnixMillisecond
	case value == "nano":
		return schema.UnixNanosecond
	}
	return schema.UnixSecond
}

// reloadJSON replaces the model, or a part of it, with the result of a JSON round trip.
func (s *Shape) reloadJSON(v reflect.Value) error {
	if !v.IsValid() {
		return nil
	}
	document, err := s.marshal(v.Addr().Interface())
	if err != nil {
		return err
	}
	v.SetZero()
	if err := json.Unmarshal(document, v.Addr().Interface()); err != nil {
		return fmt.Errorf("%s %w, as it could not be read back: %w", s.Type, dialect.ErrRefused, err)
	}
	return nil
}

// marshal encodes value as JSON. If the model is sensitive to formatting, as a json.RawMessage is, the
// result is formatted as the column would return it.
func (s *Shape) marshal(value any) ([]byte, error) {
	document, err := jsonsafe.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", s.Type, dialect.ErrRefused, err)
	}
	if s.keepsExcluded {
		if name := jsonsafe.ExcludedData(reflect.ValueOf(value)); name != "" {
			return nil, fmt.Errorf(`%s %w in a downstream's copy, which is JSON and would lose field %s: export that without the tag json:"-"`, s.Type, dialect.ErrRefused, name)
		}
	}
	column := s.document.Load()
	if !s.reformats || column == nil {
		return document, nil
	}
	// If the result cannot be predicted, keep the document as it is. The database reports any error when it
	// is written.
	coerced, _ := column.coerce(string(document), nil)
	if formatted, ok := coerced.([]byte); ok {
		return formatted, nil
	}
	return document, nil
}

// uncopyable returns an error for each field that cannot be deep-copied.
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
