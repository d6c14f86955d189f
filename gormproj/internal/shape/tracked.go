package shape

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/jsonsafe"
)

// tracked is the part of a Shape that is for one of the app's own tables. The library only
// reads such rows, so they have no children, no automatic timestamps, and no hook but AfterFind.
type tracked struct {
	// db is for that hook, which afterFind has if there is one.
	db        *gorm.DB
	afterFind *Hooks
	// key has the fields of the primary key, and dated those whose columns GORM declares as times.
	key, dated []*Field
	// columns has GORM's account of each field.
	columns map[*Field]*schema.Field

	// A record must give the row back as it was read, even if its fields' methods would not.

	// bare has a twin without methods for each field that has some, and whose kind is not Opaque.
	bare map[*Field]*Field
	// others has the fields of such a kind that are no columns, but that AfterFind may set. They are bare too.
	others []*Field
	// asJSON has the Opaque fields that are no columns, or that cannot be written.
	asJSON []*Field
}

// OfTracked is OfEntity for a table that is tracked. db must send nothing.
func OfTracked(db *gorm.DB, t reflect.Type) (*Shape, []error) {
	parsed, err := parse(db, t)
	if err != nil {
		return nil, []error{err}
	}
	s := &Shape{Type: parsed.ModelType, Table: parsed.Table, entity: true, tracked: &tracked{db: db, columns: map[*Field]*schema.Field{}, bare: map[*Field]*Field{}}}
	b := builder{s}
	var problems []error
	var primary []*Field
	for _, name := range parsed.DBNames {
		if column := parsed.FieldsByDBName[name]; column.Readable {
			f, err := b.addTrackedColumn(db, column)
			problems = append(problems, err)
			if column.PrimaryKey {
				primary = append(primary, f)
			}
		}
	}
	if err := b.findKey(); err != nil {
		return nil, append(problems, err)
	}
	s.tracked.key = slices.DeleteFunc(slices.Clone(s.KeyFields), func(f *Field) bool { return f == s.Tenant && !slices.Contains(primary, f) })
	if s.Tenant != nil && !s.Tenant.IsPlainKey() {
		problems = append(problems, fmt.Errorf("the tenant %s.%s is a %s: use a string, an integer or a UUID", t.Name(), s.Tenant.Name, s.Tenant.Type))
	}
	if parsed.AfterFind {
		s.tracked.afterFind = &Hooks{parsed}
		problems = append(append(problems, checkHooksHideNothing(parsed)), b.keepOtherFields(parsed, t, nil)...)
	}
	problems = append(problems, s.findFlags([]reflect.Type{t}, nil)...)
	s.nested = nil
	s.findLossyFields()
	s.lossy.Store(new(slices.DeleteFunc(*s.lossy.Load(), func(f *Field) bool { return s.tracked.bare[f] != nil })))
	return s, problems
}

// checkHooksHideNothing refuses the hooks with which apps encrypt, as the library may not run the one for writing.
func checkHooksHideNothing(parsed *schema.Schema) error {
	if !parsed.BeforeSave && !parsed.BeforeCreate && !parsed.BeforeUpdate {
		return nil
	}
	return fmt.Errorf("%s has AfterFind and a hook for writing, so it may decrypt, and views would store what it gives in plain text: "+
		"track a struct with the same TableName and at most one of them, or encrypt in a serializer", parsed.Name)
}

func (b builder) addTrackedColumn(db *gorm.DB, column *schema.Field) (*Field, error) {
	f := b.fieldOf(column)
	f.column.Load().Exact = true
	b.Fields, b.tracked.columns[f] = append(b.Fields, f), column
	if slices.Contains([]string{"time", "date", "datetime", "timestamp"}, strings.ToLower(string(column.DataType))) {
		b.tracked.dated = append(b.tracked.dated, f)
	}
	if column.Serializer != nil {
		f.useSerializer(column)
	} else {
		f.useMethods(db)
	}
	switch {
	case f.kind != Opaque:
		if f.serialized != nil || f.scanner || f.valuer || f.gorm != nil {
			b.tracked.bare[f] = f.withoutMethods()
		}
	case f.serialized != nil:
	case !f.scanner:
		return f, fmt.Errorf(`field %s.%s: a column cannot give %s: implement sql.Scanner, or track a smaller struct without it`, b.Type.Name(), f.Name, f.Type)
	case !f.canBeWritten():
		return f, b.keepAsJSON(f)
	}
	return f, nil
}

// withoutMethods returns a field that reads and writes the same place by its kind, under a name of its own.
func (f *Field) withoutMethods() *Field {
	bare := &Field{Name: f.Name, Column: "bare:" + cmp.Or(f.Column, f.Name), Type: f.Type, Class: f.kind, index: f.index, base: f.base, kind: f.kind}
	bare.column.Store(&column{Column: dialect.Column{Exact: true}})
	return bare
}

// canBeWritten reports whether the field has a method for that, and needs no SQL.
func (f *Field) canBeWritten() (can bool) {
	if f.gorm == nil {
		return f.valuer
	}
	defer func() { _ = recover() }() // the method may panic on a zero value
	value, err := f.convertValue(reflect.New(f.base).Elem())
	_, isSQL := value.(dialect.Expression)
	return err == nil && value != nil && !isSQL
}

func (b builder) keepAsJSON(f *Field) error {
	f.asJSON, b.tracked.asJSON = true, append(b.tracked.asJSON, f)
	if damage := jsonsafe.Inspect(f.Type).Damage; len(damage) > 0 {
		return fmt.Errorf("field %s.%s would be kept as JSON, but %w; or track a smaller struct without it", b.Type.Name(), f.Name, damage[0])
	}
	return nil
}

// keepOtherFields is for those of t, at parent, that are neither columns nor associations.
func (b builder) keepOtherFields(parsed *schema.Schema, t reflect.Type, parent []int) (problems []error) {
	for member := range indirect(t).Fields() {
		index := slices.Concat(parent, member.Index)
		at := slices.IndexFunc(b.Fields, func(f *Field) bool { return hasIndexPrefix(f.index, index) })
		switch {
		case at >= 0 && len(b.Fields[at].index) > len(index):
			problems = append(problems, b.keepOtherFields(parsed, member.Type, index)...)
		case at >= 0 || parsed.Relationships.Relations[member.Name] != nil || member.Type.Size() == 0:
		case member.IsExported() && classOf(indirect(member.Type)) != Opaque:
			b.tracked.others = append(b.tracked.others, newField(b.nameOf(index), "", member.Type, index).withoutMethods())
		case member.IsExported():
			problems = append(problems, b.keepAsJSON(newField(b.nameOf(index), "", member.Type, index)))
		default:
			problems = append(problems, fmt.Errorf("what AfterFind puts in the field %s.%s could not be kept: export it, or track a smaller struct without the hook", b.Type.Name(), member.Name))
		}
	}
	return problems
}

// IsPlainKey reports whether the database spells the field's value as an encoded key does.
func (f *Field) IsPlainKey() bool {
	plain := !f.scanner && !f.valuer && f.gorm == nil && f.serialized == nil && (f.kind == String || f.kind == Int)
	return plain || f.base == reflect.TypeFor[uuid.UUID]()
}

// SetCell is Set for a value from the log. It does what SQLite's drivers do for a column that is declared as a time.
func (s *Shape) SetCell(model reflect.Value, f *Field, value driver.Value) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("read column %s into field %s: panic: %v", f.Column, f.Name, panicked)
		}
	}()
	if value == nil {
		return s.tracked.setNull(model, f)
	}
	if f.Class == Time || slices.Contains(s.tracked.dated, f) {
		value = asTime(value, f.Class == Time)
	}
	if text, isText := value.(string); isText {
		value = strings.Clone(text) // or else it would keep the whole payload in memory
	}
	return f.Set(model, value)
}

// setNull leaves NULL to GORM, which shows it to a serializer, and may allocate an embedded struct for it.
func (t *tracked) setNull(model reflect.Value, f *Field) (err error) {
	if f.serialized != nil {
		err = f.deserialize(model, nil)
	} else {
		err = t.columns[f].Set(context.Background(), model, reflect.New(reflect.PointerTo(f.base)).Interface())
	}
	if err != nil {
		return fmt.Errorf("read column %s into field %s: %w", f.Column, f.Name, err)
	}
	return nil
}

func asTime(value driver.Value, evenNumbers bool) driver.Value {
	const millisecondsFrom = 1e12
	if text, isText := value.(string); isText {
		if t, parsed := dialect.ParseTime(text); parsed {
			return t
		}
	}
	switch n, isNumber := value.(int64); {
	case !isNumber || !evenNumbers:
		return value
	case max(n, -n) > millisecondsFrom:
		return time.UnixMilli(n)
	default:
		return time.Unix(n, 0)
	}
}

// SameField reports whether two models have the same value in a field.
func (*Shape) SameField(f *Field, a, b any) bool {
	one, other := f.in(reflect.ValueOf(a).Elem()), f.in(reflect.ValueOf(b).Elem())
	return one.IsValid() == other.IsValid() && (!one.IsValid() || deep.Equal(one.Interface(), other.Interface()))
}

// AfterRead runs a tracked row's AfterFind hook. It does nothing for any other model.
func (s *Shape) AfterRead(model any) (err error) {
	if s.tracked == nil || s.tracked.afterFind == nil {
		return nil
	}
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("AfterFind: panic: %v", panicked)
		}
	}()
	if err := s.tracked.afterFind.Loaded(s.tracked.db, model); err != nil {
		return fmt.Errorf("AfterFind: %w", err)
	}
	return nil
}

// appendRow is appendRecord for a tracked row.
func (s *Shape) appendRow(record []byte, model reflect.Value) ([]byte, error) {
	for _, fields := range [][]*Field{s.Fields, s.tracked.others} {
		for _, f := range fields {
			if f.asJSON {
				continue
			}
			keeper, value, err := s.tracked.recordValue(model, f)
			if err != nil {
				return nil, err
			}
			record = keeper.appendValue(record, value)
			if value == nil && len(f.index) > 1 && f.in(model).IsValid() {
				record = appendEntry(record, f.Column, tagNull, "")
			}
		}
	}
	return s.tracked.appendJSON(record, model)
}

// recordValue returns what a record has for the field, and the field that reads it back.
// It prefers what the field's own methods write, as they may encrypt.
func (t *tracked) recordValue(model reflect.Value, f *Field) (keeper *Field, value driver.Value, err error) {
	if bare := t.bare[f]; bare != nil {
		if written, faithful := f.writeFaithfully(model); faithful {
			return f, written, nil
		}
		f = bare
	}
	value, err = f.recordValue(model, nil)
	return f, value, err
}

// writeFaithfully returns what the field's methods write, if they read that back as the value that it has.
func (f *Field) writeFaithfully(model reflect.Value) (value driver.Value, faithful bool) {
	defer func() { _ = recover() }() // the app may never call the methods on this value
	if f.serialized == nil && (!f.scanner || !f.valuer && f.gorm == nil) {
		return nil, false
	}
	value, err := f.Write(model, nil)
	reread := reflect.New(model.Type()).Elem()
	return value, err == nil && f.Set(reread, value) == nil && deep.Equal(allocField(reread, f.index).Interface(), f.in(model).Interface())
}

// bareField returns the one with the name that a record has, or nil. t may be nil.
func (t *tracked) bareField(name string) *Field {
	if t == nil {
		return nil
	}
	for _, f := range t.bare {
		if f.Column == name {
			return f
		}
	}
	if i := slices.IndexFunc(t.others, func(f *Field) bool { return f.Column == name }); i >= 0 {
		return t.others[i]
	}
	return nil
}

func (t *tracked) appendJSON(record []byte, model reflect.Value) ([]byte, error) {
	for _, f := range t.asJSON {
		v := f.in(model)
		if !v.IsValid() || v.IsZero() {
			continue
		}
		encoded, err := jsonsafe.Marshal(v.Addr().Interface())
		if err != nil {
			return nil, fmt.Errorf("field %s %w: %w", f.Name, dialect.ErrRefused, err)
		}
		record = appendEntry(record, cmp.Or(f.Column, f.Name), tagJSON, encoded)
	}
	return record, nil
}

// readJSON ignores an unknown name.
func (t *tracked) readJSON(name string, data []byte, model reflect.Value) error {
	if t == nil {
		return nil
	}
	i := slices.IndexFunc(t.asJSON, func(f *Field) bool { return cmp.Or(f.Column, f.Name) == name })
	if i < 0 {
		return nil
	}
	return json.Unmarshal(data, allocField(model, t.asJSON[i].index).Addr().Interface())
}
