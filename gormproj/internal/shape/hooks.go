package shape

import (
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/schema"
)

// Change is what an event did to a model.
type Change int8

// The kinds of Change.
const (
	Created Change = iota
	Updated
	Deleted
)

// Hooks calls an entity's GORM hooks, in the order that GORM would.
type Hooks struct{ schema *schema.Schema }

func hooksOf(s *schema.Schema) *Hooks {
	if s.BeforeSave || s.BeforeCreate || s.BeforeUpdate || s.BeforeDelete ||
		s.AfterSave || s.AfterCreate || s.AfterUpdate || s.AfterDelete || s.AfterFind {
		return &Hooks{s}
	}
	return nil
}

// Before runs the hooks that precede a write.
func (h *Hooks) Before(tx *gorm.DB, model any, change Change) error {
	return h.run(tx, model, [...]func(*gorm.DB){callbacks.BeforeCreate, callbacks.BeforeUpdate, callbacks.BeforeDelete}[change])
}

// After runs the hooks that follow a write.
func (h *Hooks) After(tx *gorm.DB, model any, change Change) error {
	return h.run(tx, model, [...]func(*gorm.DB){callbacks.AfterCreate, callbacks.AfterUpdate, callbacks.AfterDelete}[change])
}

// Found runs the hook that follows a read.
func (h *Hooks) Found(tx *gorm.DB, model any) error { return h.run(tx, model, callbacks.AfterQuery) }

// run calls one of GORM's own callbacks for the model, on a statement that is set up as GORM would.
func (h *Hooks) run(tx *gorm.DB, model any, callback func(*gorm.DB)) error {
	tx = tx.Model(model)
	s := tx.Statement
	s.Schema, s.Table, s.Dest, s.ReflectValue, s.SkipHooks = h.schema, h.schema.Table, model, reflect.ValueOf(model).Elem(), false
	tx.RowsAffected = 1
	callback(tx)
	return tx.Error
}
