package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
)

// EraseTenant deletes a tenant's models, with their children. keyed describes their keys. before, unless nil, is first given them, a page at a time.
func EraseTenant(ctx context.Context, tx *database.Tx, s Store, keyed *shape.Shape, name string, before func([]Row) error) error {
	if table, ok := s.(*Table); ok {
		return table.eraseTenant(ctx, tx, name, before)
	}
	return EraseKeys(ctx, tx, s, keyed.KeysOf(name), before)
}

// EraseKeys is EraseTenant for a range of keys, in a store that is no Table.
func EraseKeys(ctx context.Context, tx *database.Tx, s Store, r shape.KeyRange, before func([]Row) error) error {
	if copies, ok := s.(*Copies); ok {
		return copies.eraseKeys(ctx, tx, r, before)
	}
	return s.(*Memory).eraseKeys(ctx, tx, r, before)
}

func (m *Memory) eraseKeys(ctx context.Context, tx *database.Tx, r shape.KeyRange, before func([]Row) error) error {
	for page := range slices.Chunk(slices.DeleteFunc(slices.Collect(m.Keys()), func(key string) bool { return key < r.From || key > r.Through }), pageRows) {
		if before != nil {
			rows, _ := m.Load(ctx, tx, page)
			if err := before(rows); err != nil {
				return err
			}
		}
		if err := ReplaceKeys(ctx, tx, m, page, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) eraseTenant(ctx context.Context, tx *database.Tx, name string, before func([]Row) error) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	ofTenant, err := query.OfTenant(t.shape, name)
	if err != nil {
		return err
	}
	built := t.translator(b)
	condition := built.Where(ofTenant)
	if before != nil {
		if err := t.pagesWhere(ctx, tx, condition, built.Args, before); err != nil {
			return err
		}
	}
	return t.deleteUnreferenced(ctx, tx, b, condition, built.Args)
}

func (c *Copies) eraseKeys(ctx context.Context, tx *database.Tx, r shape.KeyRange, before func([]Row) error) error {
	const inRange = "owner = $1 AND key >= $2 AND key <= $3"
	if before != nil {
		where, from := inRange, r.From
		err := paginate(func(limit int) ([]Row, error) {
			rows, err := c.selectRows(ctx, tx, nil, fmt.Sprintf("WHERE %s ORDER BY key LIMIT %d", where, limit), []any{c.owner, from, r.Through})
			if len(rows) > 0 {
				where, from = "owner = $1 AND key > $2 AND key <= $3", rows[len(rows)-1].Key
			}
			return rows, err
		}, before)
		if err != nil {
			return err
		}
	}
	if err := c.Unsent.addWhere(ctx, tx, inRange, c.owner, r.From, r.Through); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_copies WHERE "+inRange, c.owner, r.From, r.Through)
	return err
}

// FindTenant returns the name of a tenant with models in the store that meets the test, or "". It may read the key of every model.
func FindTenant(ctx context.Context, q dialect.Querier, s Store, keyed *shape.Shape, test func(name string) bool) (found string, err error) {
	offer := func(name string) {
		if test(name) {
			found = name
		}
	}
	switch s := s.(type) {
	case *Table:
		err = s.eachTenant(ctx, q, offer)
	case *Copies:
		err = s.eachTenant(ctx, q, keyed, offer)
	case *Memory:
		seen := map[string]bool{}
		for key := range s.Keys() {
			if name, _ := keyed.SplitKey(key); !seen[name] {
				seen[name] = true
				offer(name)
			}
		}
	}
	return found, err
}

// eachTenant reads each name as a model's field, as the column may spell it otherwise.
func (t *Table) eachTenant(ctx context.Context, q dialect.Querier, fn func(name string)) error {
	b, err := t.binding(ctx, q)
	if err != nil {
		return err
	}
	column := b.columns[t.shape.Tenant]
	var value any
	return dialect.Each(ctx, q, "SELECT DISTINCT "+dialect.Quote(column.Name)+" FROM "+dialect.Quote(b.Name), nil, []any{&value}, func() error {
		model := t.shape.New()
		if t.shape.Tenant.Set(reflect.ValueOf(model).Elem(), value) == nil { // or else it is no tenant's name
			fn(t.shape.TenantOf(model))
		}
		return nil
	})
}

// eachTenant steps from one tenant's range of keys to the next.
func (c *Copies) eachTenant(ctx context.Context, q dialect.Querier, keyed *shape.Shape, fn func(name string)) error {
	for after := ""; ; {
		var key string
		err := dialect.One(ctx, q, "SELECT key FROM gormproj_copies WHERE owner = $1 AND key > $2 ORDER BY key LIMIT 1", []any{c.owner, after}, &key)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		name, _ := keyed.SplitKey(key)
		fn(name)
		after = max(key, keyed.KeysOf(name).Through)
	}
}
