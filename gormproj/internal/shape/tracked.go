package shape

import (
	"cmp"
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
	// asJSON has the fields that records keep in that way, with those that are no columns, but that AfterFind may set.
	asJSON []*Field
}

// OfTracked is OfEntity for a table that is tracked. db must send nothing.
func OfTracked(db *gorm.DB, t reflect.Type) (*Shape, []error) {
	parsed, err := parse(db, t)
	if err != nil {
		return nil, []error{err}
	}
	s := &Shape{Type: parsed.ModelType, Table: parsed.Table, entity: true, tracked: &tracked{db: db}}
	b := builder{s}
	var problems []error
	var primary []*Field
	for _, name := range parsed.DBNames {
		if column := parsed.FieldsByDBName[name]; column.Readable {
			f, err := b.addTrackedColumn(db, column)
			if problems = append(problems, err); column.PrimaryKey {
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
		problems = append(problems, b.keepOtherFields(parsed, t, nil)...)
	}
	problems = append(problems, s.findFlags([]reflect.Type{t}, nil)...)
	s.nested = nil
	s.findLossyFields()
	return s, problems
}

func (b builder) addTrackedColumn(db *gorm.DB, column *schema.Field) (*Field, error) {
	f := b.fieldOf(column)
	f.column.Load().Exact = true
	b.Fields = append(b.Fields, f)
	if slices.Contains([]string{"time", "date", "datetime", "timestamp"}, strings.ToLower(string(column.DataType))) {
		b.tracked.dated = append(b.tracked.dated, f)
	}
	if column.Serializer != nil {
		f.useSerializer(column)
		return f, nil
	}
	if f.useMethods(db); f.kind == Opaque && !f.scanner {
		return f, fmt.Errorf(`field %s.%s: a column cannot give %s: implement sql.Scanner, or track a smaller struct without it`, b.Type.Name(), f.Name, f.Type)
	}
	if f.readsWhatItWrites() {
		return f, nil
	}
	return f, b.keepAsJSON(f)
}

// readsWhatItWrites reports whether the field has methods for both or for neither, and needs no SQL.
func (f *Field) readsWhatItWrites() (does bool) {
	if f.gorm == nil {
		return f.valuer == f.scanner
	}
	defer func() { _ = recover() }() // the method may panic on a zero value
	value, err := f.convertValue(reflect.New(f.base).Elem())
	_, isSQL := value.(dialect.Expression)
	return f.scanner && err == nil && value != nil && !isSQL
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
		case member.IsExported():
			problems = append(problems, b.keepAsJSON(newField(b.nameOf(index), "", member.Type, index)))
		default:
			problems = append(problems, fmt.Errorf("what AfterFind puts in the field %s.%s could not be kept: export it, or track a smaller struct without the hook", b.Type.Name(), member.Name))
		}
	}
	return problems
}

// PrimaryKey returns those of a tracked table's KeyFields that are in its own key, which the tenant need not be.
func (s *Shape) PrimaryKey() []*Field { return s.tracked.key }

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
	if f.Class == Time || slices.Contains(s.tracked.dated, f) {
		value = asTime(value, f.Class == Time)
	}
	if text, isText := value.(string); isText {
		value = strings.Clone(text) // or else it would keep the whole payload in memory
	}
	return f.Set(model, value)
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

// appendJSON does nothing if t is nil.
func (t *tracked) appendJSON(record []byte, model reflect.Value) ([]byte, error) {
	if t == nil {
		return record, nil
	}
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
