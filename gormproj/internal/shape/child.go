package shape

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Child is a has-one or has-many association. Its rows are saved and deleted with the parent.
type Child struct {
	*Shape
	Name   string
	Parent *Shape
	// Link lists the child's foreign-key fields, one for each of the parent's KeyFields.
	Link []*Field

	index []int
}

func (b builder) childOf(db *gorm.DB, relation *schema.Relationship, ancestors []reflect.Type) (*Child, []error) {
	refuse := func(format string, args ...any) (*Child, []error) { return nil, []error{fmt.Errorf(format, args...)} }
	switch {
	case relation.Type != schema.HasOne && relation.Type != schema.HasMany:
		return refuse(`a %s association points to rows that this model does not own: store their keys, and tag the field gorm:"->;-:migration" to preload it in your own queries`,
			strings.ReplaceAll(string(relation.Type), "_", "-"))
	case relation.Polymorphic != nil:
		return refuse("a polymorphic association shares its table with other owners: give the children a table of their own")
	case slices.Contains(ancestors, relation.FieldSchema.ModelType):
		return refuse("the association is recursive: make each node a model, with its parent's key as a field")
	}
	shape, problems := ofSchema(db, relation.FieldSchema, ancestors)
	if shape == nil {
		return nil, problems
	}
	c := &Child{Shape: shape, Name: relation.Name, index: pathOf(relation.Field), Parent: b.Shape}
	for _, key := range b.KeyFields {
		for _, reference := range relation.References {
			i := slices.IndexFunc(shape.Fields, func(f *Field) bool { return f.Column == reference.ForeignKey.DBName })
			if reference.PrimaryKey.DBName == key.Column && i >= 0 {
				c.Link = append(c.Link, shape.Fields[i])
			}
		}
	}
	if len(c.Link) != len(b.KeyFields) || len(c.Link) != len(relation.References) {
		return refuse("the children must refer to the parent's whole primary key: correct the foreignKey and references tags")
	}
	for _, key := range shape.KeyFields {
		column := relation.FieldSchema.FieldsByDBName[key.Column]
		if !slices.Contains(c.Link, key) && (column.AutoIncrement || column.HasDefaultValue && column.DefaultValueInterface == nil) {
			problems = append(problems, fmt.Errorf(`the database generates the key %s.%s, which a replay could not repeat: set it in the listener, and tag it gorm:"primaryKey;autoIncrement:false" without a default`, shape.Type.Name(), key.Name))
		}
	}
	if b.Tenant != nil {
		problems = append(problems, c.checkKeyedBy(0)...)
	}
	if shape.Hooks != nil {
		problems = append(problems, errors.New("a child's GORM hooks would not be called: move them to the parent"))
	}
	return c, problems
}

// checkKeyedBy requires the keys of the children, at any depth, to include the part of the parent's key that is the tenant.
func (c *Child) checkKeyedBy(part int) (problems []error) {
	own := slices.Index(c.KeyFields, c.Link[part])
	if own < 0 {
		return []error{fmt.Errorf(`two tenants' children could have the same key: tag %s.%s gorm:"primaryKey"`, c.Type.Name(), c.Link[part].Name)}
	}
	for _, grandchild := range c.Children {
		problems = append(problems, grandchild.checkKeyedBy(own)...)
	}
	return problems
}

// Of yields the parent's children as addressable values. A has-one field that is a zero struct counts as
// absent.
func (c *Child) Of(parent reflect.Value) iter.Seq[reflect.Value] { return structsAt(parent, c.index) }

// structsAt yields the structs that the parent's field holds: one, or a slice of them.
func structsAt(parent reflect.Value, index []int) iter.Seq[reflect.Value] {
	return func(yield func(reflect.Value) bool) {
		holder, _ := parent.FieldByIndexErr(index)
		if !holder.IsValid() || holder.IsZero() {
			return
		}
		holder = reflect.Indirect(holder)
		if holder.Kind() == reflect.Struct {
			yield(holder)
			return
		}
		for i := range holder.Len() {
			if child := reflect.Indirect(holder.Index(i)); child.IsValid() && !yield(child) {
				return
			}
		}
	}
}

// Put sets the parent's association to the children, which must be addressable, sorted by key.
func (c *Child) Put(parent reflect.Value, children []reflect.Value) error {
	if len(children) == 0 {
		return zeroStep(c.index)(parent)
	}
	type keyed struct {
		key   []any
		child reflect.Value
	}
	sorted := make([]keyed, len(children))
	keys := make([]any, len(children)*len(c.KeyFields))
	for i, child := range children {
		key, err := Values(keys[i*len(c.KeyFields):][:0], c.KeyFields, child)
		if err != nil {
			return err
		}
		sorted[i] = keyed{key, child}
	}
	compare := func(a, b keyed) int {
		return slices.CompareFunc(a.key, b.key, func(x, y any) int { return Compare(x, y) })
	}
	slices.SortFunc(sorted, compare)
	holder := allocPointer(allocField(parent, c.index))
	if holder.Kind() == reflect.Struct {
		holder.Set(sorted[0].child)
		return nil
	}
	list := reflect.MakeSlice(holder.Type(), len(sorted), len(sorted))
	for i, entry := range sorted {
		if i > 0 && compare(sorted[i-1], entry) == 0 {
			return fmt.Errorf("two of %s have the key %v, so they %w", c.Name, entry.key, dialect.ErrRefused)
		}
		allocPointer(list.Index(i)).Set(entry.child)
	}
	holder.Set(list)
	return nil
}

// CompareKeys orders two children as Put does.
func (c *Child) CompareKeys(a, b reflect.Value) (int, error) {
	for _, f := range c.KeyFields {
		x, errA := f.Get(a)
		y, errB := f.Get(b)
		if err := errors.Join(errA, errB); err != nil {
			return 0, err
		}
		if order := Compare(x, y); order != 0 {
			return order, nil
		}
	}
	return 0, nil
}

func (c *Child) settle(parent reflect.Value, now *time.Time, evaluate Evaluator) error {
	link, err := Values(nil, c.Parent.KeyFields, parent)
	if err != nil {
		return err
	}
	children := slices.Collect(c.Of(parent))
	for _, child := range children {
		for i, f := range c.Link {
			allocField(child, f.index).SetZero()
			if err := f.Set(child, link[i]); err != nil {
				return err
			}
		}
		if err := c.Shape.settle(child, now, evaluate); err != nil {
			return err
		}
	}
	return c.Put(parent, children)
}

// Family yields the shape and then those of its children, at any depth.
func (s *Shape) Family() iter.Seq[*Shape] {
	family := []*Shape{s}
	for _, c := range s.Children {
		family = slices.AppendSeq(family, c.Family())
	}
	return slices.Values(family)
}
