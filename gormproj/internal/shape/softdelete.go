package shape

import (
	"context"
	"database/sql/driver"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// A model or a child is soft-deleted while a field like gorm.DeletedAt is set. It is still stored, and its own
// listeners still get it, so that they can restore it. Every other reader takes it for absent.

// softDeletion says where a struct type, and those that it holds, have such fields. Its zero value has none.
type softDeletion struct {
	flags  []deletionFlag
	nested []softChildren
}

type deletionFlag struct {
	field *Field
	// present is the stored value that, like null, means "not deleted".
	present driver.Value
	// omitted is set if the field is tagged json:"-".
	omitted bool
}

// softChildren is a field that holds a struct, a pointer to one, or a slice of either.
type softChildren struct {
	index []int
	softDeletion
}

var queryClausesType = reflect.TypeFor[schema.QueryClausesInterface]()

// findFlags adds the fields of the last of types, which is embedded at parent. The others contain it.
func (d *softDeletion) findFlags(types []reflect.Type, parent []int) (problems []error) {
	t := types[len(types)-1]
	for member := range t.Fields() {
		index, held := slices.Concat(parent, member.Index), indirect(member.Type)
		if held.Kind() == reflect.Slice {
			held = indirect(held.Elem())
		}
		settings := gormSettings(member)
		embedded := (member.Anonymous || settings["EMBEDDED"] != "") && held == indirect(member.Type)
		switch {
		case !member.IsExported() && !embedded, excluded(member), settings["SERIALIZER"] != "", slices.Contains(types, held):
		case isDeletionFlag(member):
			if err := d.addFlag(member, index); err != nil {
				problems = append(problems, fmt.Errorf("field %s.%s: %w", t.Name(), member.Name, err))
			}
		case held.Kind() != reflect.Struct || reflect.PointerTo(held).Implements(scannerType):
		case embedded:
			problems = append(problems, d.findFlags(append(slices.Clip(types), held), index)...)
		default:
			children := softChildren{index: index}
			problems = append(problems, children.findFlags(append(slices.Clip(types), held), nil)...)
			if children.SoftDeletes() {
				d.nested = append(d.nested, children)
			}
		}
	}
	return problems
}

func isDeletionFlag(member reflect.StructField) bool {
	return member.IsExported() && reflect.PointerTo(indirect(member.Type)).Implements(queryClausesType)
}

// addFlag learns what the field's QueryClauses test. It adds nothing if they select every row.
func (d *softDeletion) addFlag(member reflect.StructField, index []int) error {
	conditions, err := queryConditions(member)
	if err != nil || len(conditions) == 0 {
		return err
	}
	f := newField(member.Name, "", member.Type, index)
	equality, isEquality := conditions[0].(clause.Eq)
	if !isEquality || len(conditions) > 1 || f.Class == Opaque {
		return fmt.Errorf("the QueryClauses of %s hide rows by a condition that only SQL can test: make it one clause.Eq on the field, as gorm.DeletedAt does", f.base)
	}
	// Take the value through the field, to get the form in which it is stored.
	sample := reflect.New(f.base).Elem()
	value, err := driver.DefaultParameterConverter.ConvertValue(equality.Value)
	if text, isText := value.(string); isText && f.Class == Time {
		value, _ = dialect.ParseTime(text)
	}
	if err == nil && value != nil {
		err = f.assign(sample, value)
	}
	if err != nil {
		return fmt.Errorf("its QueryClauses compare it with %v: %w", equality.Value, err)
	}
	if value != nil || member.Type == f.base { // or else nil alone stands for null
		value, err = f.Store(sample)
	}
	d.flags = append(d.flags, deletionFlag{f, value, member.Tag.Get("json") == "-"})
	return err
}

// queryConditions returns what the field would add to the WHERE clause of a GORM query.
func queryConditions(member reflect.StructField) ([]clause.Expression, error) {
	alone := reflect.StructOf([]reflect.StructField{{Name: member.Name, Type: member.Type, Tag: member.Tag}})
	parsed, err := schema.Parse(reflect.New(alone).Interface(), &sync.Map{}, schema.NamingStrategy{})
	if err != nil {
		return nil, err
	}
	statement := &gorm.Statement{DB: &gorm.DB{Config: &gorm.Config{}}, Context: context.Background(), Schema: parsed, Clauses: map[string]clause.Clause{}}
	statement.Statement = statement
	for _, added := range parsed.QueryClauses {
		statement.AddClause(added)
	}
	where, _ := statement.Clauses["WHERE"].Expression.(clause.Where)
	return where.Exprs, nil
}

func (f deletionFlag) setIn(v reflect.Value) bool {
	value, _ := f.field.Get(v) // one that cannot be stored counts as null
	return value != nil && !identical(value, f.present)
}

func (d *softDeletion) deleted(v reflect.Value) bool {
	return slices.ContainsFunc(d.flags, func(f deletionFlag) bool { return f.setIn(v) })
}

// setFlags appends the flags that are set in v and in its children, at any depth.
func (d *softDeletion) setFlags(set []deletionFlag, v reflect.Value) []deletionFlag {
	for _, flag := range d.flags {
		if flag.setIn(v) {
			set = append(set, flag)
		}
	}
	for _, c := range d.nested {
		for child := range structsAt(v, c.index) {
			set = c.setFlags(set, child)
		}
	}
	return set
}

// removeChildren removes the soft-deleted children of v, at any depth.
func (d *softDeletion) removeChildren(v reflect.Value) {
	for _, c := range d.nested {
		removeAt(v, c.index, c.deleted)
		for child := range structsAt(v, c.index) {
			c.removeChildren(child)
		}
	}
}

// removeAt removes those of structsAt for which unwanted is true. A field that has none left becomes zero.
func removeAt(parent reflect.Value, index []int, unwanted func(reflect.Value) bool) {
	field, _ := parent.FieldByIndexErr(index)
	holder := reflect.Indirect(field)
	if holder.Kind() == reflect.Struct && unwanted(holder) {
		field.SetZero()
	}
	if holder.Kind() != reflect.Slice {
		return
	}
	kept := reflect.Zero(holder.Type())
	for _, element := range holder.Seq2() {
		if child := reflect.Indirect(element); !child.IsValid() || !unwanted(child) {
			kept = reflect.Append(kept, element)
		}
	}
	if kept.Len() < holder.Len() {
		holder.Set(kept)
	}
}

// checkKeptInJSON fails if a flag is set that a document would lose.
func (d *softDeletion) checkKeptInJSON(model reflect.Value) error {
	for _, flag := range d.setFlags(nil, model) {
		if flag.omitted {
			return fmt.Errorf(`field %s %w, so what it deletes would stay: remove its tag json:"-"`, flag.field.Name, dialect.ErrRefused)
		}
	}
	return nil
}

// SoftDeletes reports whether a model, or one of its children, can be soft-deleted.
func (d *softDeletion) SoftDeletes() bool { return len(d.flags)+len(d.nested) > 0 }

// SoftDeleted reports whether the model is soft-deleted.
func (d *softDeletion) SoftDeleted(model any) bool { return d.deleted(reflect.ValueOf(model).Elem()) }

// HasSoftDeleted reports whether the model, or one of its children, is soft-deleted.
func (d *softDeletion) HasSoftDeleted(model any) bool {
	return len(d.setFlags(nil, reflect.ValueOf(model).Elem())) > 0
}

// WithoutDeletedChildren returns the model or, if it has soft-deleted children, a copy without them.
func (d *softDeletion) WithoutDeletedChildren(model any) any {
	if len(d.nested) == 0 || !d.HasSoftDeleted(model) {
		return model
	}
	model = deep.Copy(model)
	d.removeChildren(reflect.ValueOf(model).Elem())
	return model
}

// Undeleted is WithoutDeletedChildren, but returns nil if the model is nil or soft-deleted.
func (d *softDeletion) Undeleted(model any) any {
	if model == nil || d.SoftDeleted(model) {
		return nil
	}
	return d.WithoutDeletedChildren(model)
}

// DeletionFlags yields the fields that can soft-delete a model, each with the stored value that, like null, does not.
func (s *Shape) DeletionFlags() iter.Seq2[*Field, driver.Value] {
	return func(yield func(*Field, driver.Value) bool) {
		for _, flag := range s.flags {
			i := slices.IndexFunc(s.Fields, func(f *Field) bool { return slices.Equal(f.index, flag.field.index) })
			if i >= 0 && !yield(s.Fields[i], s.Fields[i].inColumnZone(flag.present)) {
				return
			}
		}
	}
}
