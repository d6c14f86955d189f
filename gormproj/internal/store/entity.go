package store

import (
	"context"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// entity gives each field a column. It names the columns itself, because GORM's own
// writes put defaults in place of zero values and the clock in place of timestamps.
type entity struct {
	db    *database.DB
	shape *shape.Shape
}

// Entity returns the store of a GORM entity.
func Entity(db *database.DB, s *shape.Shape) *Table {
	return &Table{db: db, shape: s, format: entity{db, s}}
}

func (e entity) migrate(ctx context.Context) error {
	var models []any
	for s := range e.shape.Family() {
		models = append(models, s.New())
	}
	return e.db.Dialect.AutoMigrate(e.db.Gorm(ctx), models...)
}

func (e entity) bind(ctx context.Context, q dialect.Querier) (*binding, error) {
	names := make([]string, len(e.shape.Fields))
	for i, f := range e.shape.Fields {
		names[i] = f.Column
	}
	read, err := describe(ctx, q, e.db.Dialect, e.shape.Table, names)
	if err != nil {
		return nil, err
	}
	b := &binding{Table: dialect.Table{Name: e.shape.Table, Key: read[:len(e.shape.KeyFields)]}, read: read, columns: map[*shape.Field]dialect.Column{}}
	for i, f := range e.shape.Fields {
		if b.columns[f] = read[i]; !f.ReadOnly {
			b.fields, b.Columns = append(b.fields, f), append(b.Columns, read[i])
		}
	}
	for _, association := range e.shape.Children {
		c := &child{association: association, entity: entity{e.db, association.Shape}}
		if c.binding, err = c.bind(ctx, q); err != nil {
			return nil, err
		}
		for _, f := range association.Link {
			c.link = append(c.link, c.columns[f])
		}
		b.children = append(b.children, c)
	}
	return b, nil
}

// prepare refuses foreign keys into a child's table, whose rows are replaced at every save.
func (e entity) prepare(ctx context.Context, b *binding) error {
	for _, c := range b.children {
		references, err := e.db.Dialect.References(ctx, e.db, c.Name, false)
		if err != nil {
			return err
		}
		for _, r := range references {
			if !c.owns(r.Table) {
				return fmt.Errorf("table %s has a foreign key into %s, whose rows are replaced whenever their parent is saved: refer to %s instead", r.Table, c.Name, b.Name)
			}
		}
		if err := c.prepare(ctx, c.binding); err != nil {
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

func (entity) rowValues(values []any, b *binding, row Row) ([]any, error) {
	return shape.Values(values, b.fields, reflect.ValueOf(row.Model).Elem())
}

func (e entity) decode(_ *binding, values []any) (Row, error) {
	model, err := e.model(values)
	if err != nil {
		return Row{}, err
	}
	key, err := e.shape.Key.Of(model)
	return Row{key, model.Addr().Interface()}, err
}

func (e entity) model(values []any) (reflect.Value, error) {
	model := reflect.New(e.shape.Type).Elem()
	for i, f := range e.shape.Fields {
		if err := f.Set(model, values[i]); err != nil {
			return model, err
		}
	}
	return model, nil
}
