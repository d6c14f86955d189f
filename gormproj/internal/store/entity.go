package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// entity is the table format that stores each field in a column. It writes rows with its own SQL, because
// GORM's writes replace zero values with defaults, and take timestamps from the clock.
type entity struct {
	db    *database.DB
	shape *shape.Shape
}

// Entity returns the store of a GORM entity.
func Entity(db *database.DB, s *shape.Shape) *Table {
	return &Table{db: db, shape: s, format: entity{db, s}}
}

func (e entity) migrate(ctx context.Context, extent dialect.Extent) error {
	return e.db.AutoMigrate(ctx, extent, e.family()...)
}

func (e entity) definition(ctx context.Context) ([]string, error) {
	tables, err := e.db.CreateTableSQL(ctx, e.family()...)
	if err != nil {
		return nil, err
	}
	index, err := keyOrder(e).definition(ctx)
	return append(tables, index...), err
}

// family returns an empty model for each of the entity's tables.
func (e entity) family() (models []any) {
	for s := range e.shape.Family() {
		models = append(models, s.New())
	}
	return models
}

func (e entity) bind(ctx context.Context, q dialect.Querier) (*binding, error) {
	names := make([]string, len(e.shape.Fields))
	for i, f := range e.shape.Fields {
		names[i] = f.Column
	}
	read, err := describe(ctx, q, e.db.Dialect, e.shape, names)
	if err != nil {
		return nil, err
	}
	b := &binding{Table: dialect.Table{Name: e.shape.Table, Key: read[:len(e.shape.KeyFields)]}, read: read, inspected: read, columns: map[*shape.Field]dialect.Column{}}
	for i, f := range e.shape.Fields {
		b.columns[f] = read[i]
		if !f.ReadOnly {
			b.fields, b.Columns = append(b.fields, f), append(b.Columns, read[i])
		}
	}
	b.hasTriggers, err = e.db.Dialect.HasTriggers(ctx, q, b.Name)
	if err != nil {
		return nil, err
	}
	for _, association := range e.shape.Children {
		c := &child{association: association, entity: entity{e.db, association.Shape}}
		c.binding, err = c.bind(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, f := range association.Link {
			c.link = append(c.link, c.columns[f])
		}
		b.children, b.hasTriggers = append(b.children, c), b.hasTriggers || c.hasTriggers
	}
	return b, nil
}

func (e entity) prepare(ctx context.Context, b *binding, extent dialect.Extent) error {
	if extent == dialect.Alter {
		keyOrder(e).add(ctx, b)
	}
	return e.checkReferences(ctx, b)
}

// checkReferences fails if another table has a foreign key into a child's table, as a save deletes and
// reinserts the children that it changes.
func (e entity) checkReferences(ctx context.Context, b *binding) error {
	for _, c := range b.children {
		references, err := e.db.Dialect.References(ctx, e.db, c.Name, false)
		if err != nil {
			return err
		}
		for _, r := range references {
			if !c.owns(r.Table) {
				return fmt.Errorf("table %s has a foreign key into %s, whose rows may be replaced whenever their parent is saved: refer to %s instead", r.Table, c.Name, b.Name)
			}
		}
		if err := c.checkReferences(ctx, c.binding); err != nil {
			return err
		}
	}
	return nil
}

func (entity) hasColumn(*shape.Field) bool { return true }

func (e entity) keyValues(values []any, key string) ([]any, error) {
	model := reflect.New(e.shape.Type).Elem()
	if err := e.shape.Key.Set(model, key); err != nil {
		return nil, err
	}
	return shape.Values(values, e.shape.KeyFields, model)
}

func (entity) rowValues(values []any, b *binding, row Row, evaluate shape.Evaluator) ([]any, error) {
	return b.appendValues(values, reflect.ValueOf(row.Model).Elem(), evaluate)
}

// appendValues appends the value to write for each of the binding's fields.
func (b *binding) appendValues(values []any, model reflect.Value, evaluate shape.Evaluator) ([]any, error) {
	for _, f := range b.fields {
		value, err := f.Write(model, evaluate)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (e entity) keyOf(values []any) string {
	model := reflect.New(e.shape.Type).Elem()
	_ = setFields(model, e.shape.KeyFields, values) // a damaged key then matches no model's
	key, _ := e.shape.Key.Of(model)
	return key
}

func (e entity) decode(_ *binding, values []any) Row {
	model := reflect.New(e.shape.Type).Elem()
	keyCount := len(e.shape.KeyFields)
	keyDamage := setFields(model, e.shape.KeyFields, values)
	key, err := e.shape.Key.Of(model)
	if damage := cmp.Or(keyDamage, err); damage != nil {
		return Row{Key: fmt.Sprint(values[:keyCount]...), Damage: damage}
	}
	row := Row{Key: key, Model: model.Addr().Interface(), Damage: setFields(model, e.shape.Fields[keyCount:], values[keyCount:])}
	if row.Damage == nil {
		row.Damage = e.shape.AfterRead(row.Model)
	}
	return row
}

// setFields reads as many of the fields as it can, and returns the first error.
func setFields(model reflect.Value, fields []*shape.Field, values []any) (first error) {
	defer recoverDamage(&first)
	for i, f := range fields {
		if err := f.Set(model, values[i]); err != nil && first == nil {
			first = err
		}
	}
	return first
}

// recoverDamage must be deferred. It turns a panic into an error, as the app's Scan method may panic on a
// value that was stored by hand.
func recoverDamage(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v", value)
	}
}
