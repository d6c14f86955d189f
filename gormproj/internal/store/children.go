package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// child is the table of a has-one or has-many association. It is read and written for many parents at once.
type child struct {
	entity
	*binding
	association *shape.Child
	link        []dialect.Column
}

func models(rows []Row) []reflect.Value {
	values := make([]reflect.Value, 0, len(rows))
	for _, row := range rows {
		if row.Model != nil {
			values = append(values, reflect.ValueOf(row.Model).Elem())
		}
	}
	return values
}

// loadChildren marks a row as damaged if one of its children cannot be read.
func (b *binding) loadChildren(ctx context.Context, q dialect.Querier, rows []Row) error {
	if len(b.children) == 0 {
		return nil
	}
	var parents []familyMember
	for i, row := range rows {
		if row.Model != nil {
			parents = append(parents, familyMember{reflect.ValueOf(row.Model).Elem(), &rows[i]})
		}
	}
	for _, c := range b.children {
		if err := c.load(ctx, q, parents); err != nil {
			return err
		}
	}
	return nil
}

// familyMember is a model or one of its descendants, with the top-level row that it belongs to.
type familyMember struct {
	model reflect.Value
	row   *Row
}

// siblings are the children of one parent, as they were read.
type siblings struct {
	models []reflect.Value
	damage error
}

func (c *child) load(ctx context.Context, q dialect.Querier, parents []familyMember) (err error) {
	var keys []any
	for _, parent := range parents {
		keys, err = shape.Values(keys, c.association.Parent.KeyFields, parent.model)
		if err != nil {
			return err
		}
	}
	byParent, err := c.selectByParent(ctx, q, keys)
	if err != nil {
		return err
	}
	found := make([]siblings, len(parents))
	var children []familyMember
	for i, parent := range parents {
		found[i] = *cmp.Or(byParent[keyString(keys[i*len(c.link):][:len(c.link)])], &siblings{})
		if len(c.children) == 0 {
			continue
		}
		for _, model := range found[i].models {
			children = append(children, familyMember{model, parent.row})
		}
	}
	for _, grandchild := range c.children {
		if err := grandchild.load(ctx, q, children); err != nil {
			return err
		}
	}
	for i, parent := range parents {
		damage := cmp.Or(found[i].damage, c.association.Put(parent.model, found[i].models))
		if damage != nil && parent.row.Damage == nil {
			parent.row.Damage = fmt.Errorf("in table %s: %w", c.Name, damage)
		}
	}
	return nil
}

func (c *child) selectByParent(ctx context.Context, q dialect.Querier, parentKeys []any) (map[string]*siblings, error) {
	byParent := map[string]*siblings{}
	var link, previousLink []any
	var family *siblings // of the previous row, whose parent the next one usually shares
	err := c.scanMatches(ctx, q, c.read, c.db.Dialect.Match(c.link, parentKeys), func(values []any) (err error) {
		model := reflect.New(c.shape.Type).Elem()
		damage := setFields(model, c.shape.Fields, values)
		link, err = shape.Values(link[:0], c.association.Link, model)
		if err != nil {
			return err
		}
		if family == nil || !slices.EqualFunc(link, previousLink, sameValue) {
			parent := keyString(link)
			family, previousLink = cmp.Or(byParent[parent], &siblings{}), slices.Clone(link)
			byParent[parent] = family
		}
		family.models, family.damage = append(family.models, model), cmp.Or(family.damage, damage)
		return nil
	})
	return byParent, err
}

func sameValue(a, b any) bool { return a != nil && b != nil && shape.Compare(a, b) == 0 }

// keyString turns the values of key columns into a map key.
func keyString(key []any) string { return fmt.Sprintf("%#v", key) }

// linked returns a SQL condition for the children of the parents that meet condition.
func (c *child) linked(parent *binding, condition string) string {
	return fmt.Sprintf("(%s) IN (SELECT %s FROM %s WHERE %s)", dialect.Names(c.link), dialect.Names(parent.Key), dialect.Quote(parent.Name), condition)
}

func (c *child) delete(ctx context.Context, tx *database.Tx, condition string, args []any) error {
	for _, grandchild := range c.children {
		if err := grandchild.delete(ctx, tx, grandchild.linked(c.binding, condition), args); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM "+dialect.Quote(c.Name)+" WHERE "+condition, args...); err != nil {
		return fmt.Errorf("delete from table %s: %w", c.Name, err)
	}
	return nil
}

// childrenOf returns all the children of the parents.
func (c *child) childrenOf(parents []reflect.Value) (children []reflect.Value) {
	for _, parent := range parents {
		children = slices.AppendSeq(children, c.association.Of(parent))
	}
	return children
}

// insert adds children, with their descendants.
func (c *child) insert(ctx context.Context, tx *database.Tx, children []reflect.Value) (err error) {
	var values []any
	evaluate := Evaluator(ctx, tx, tx.DB.Dialect)
	for _, model := range children {
		values, err = c.appendValues(values, model, evaluate)
		if err != nil {
			return err
		}
	}
	// Use a plain INSERT. This parent's old children are already deleted, so a conflict means that another
	// parent's child has the key, and must fail.
	if err := c.db.Dialect.Upsert(ctx, tx, dialect.Table{Name: c.Name, Columns: c.Columns}, values); err != nil {
		return fmt.Errorf("write to table %s: %w", c.Name, err)
	}
	for _, grandchild := range c.children {
		if err := grandchild.insert(ctx, tx, grandchild.childrenOf(children)); err != nil {
			return err
		}
	}
	return nil
}

// owns reports whether table is that of one of c's own children. It ignores quotes and schema names.
func (c *child) owns(table string) bool {
	bare := func(name string) string { return strings.Trim(name[strings.LastIndex(name, ".")+1:], `"`) }
	return slices.ContainsFunc(c.children, func(grandchild *child) bool { return bare(grandchild.Name) == bare(table) })
}
