package shape

import (
	"errors"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/hook"
)

// Change is what an event did to a model.
type Change uint8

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

// TellsNewFromOld reports whether they may change a new model otherwise than an existing one. h may be nil.
func (h *Hooks) TellsNewFromOld() bool {
	return h != nil && (h.schema.BeforeCreate || h.schema.BeforeUpdate)
}

// Loaded runs AfterFind on a model that an event is about to change. It fails if the hook reads through tx.
func (h *Hooks) Loaded(tx *gorm.DB, model any) error {
	if !h.schema.AfterFind {
		return nil
	}
	return h.runWithoutReads(tx, model, callbacks.AfterQuery)
}

// Before runs the hooks that precede a write. Unless the model is being deleted, it fails if one of them reads through tx.
func (h *Hooks) Before(tx *gorm.DB, model any, change Change) error {
	if change == Deleted {
		return h.run(tx, model, callbacks.BeforeDelete)
	}
	return h.runWithoutReads(tx, model, [...]func(*gorm.DB){callbacks.BeforeCreate, callbacks.BeforeUpdate}[change])
}

// After runs the hooks that follow a write.
func (h *Hooks) After(tx *gorm.DB, model any, change Change) error {
	return h.run(tx, model, [...]func(*gorm.DB){callbacks.AfterCreate, callbacks.AfterUpdate, callbacks.AfterDelete}[change])
}

// Found runs the hook that follows a read.
func (h *Hooks) Found(tx *gorm.DB, model any) error { return h.run(tx, model, callbacks.AfterQuery) }

var errHookReads = errors.New("it sends a query before the model is stored, and a rebuild could not get the same answer: " +
	"bring the data in with a Lookup or a Join, or move a check to AfterSave")

// runWithoutReads is run for the hooks whose changes are stored. It fails whatever the hook makes of
// its query's result, even a panic, as a dry-run handle gives no row to scan.
func (h *Hooks) runWithoutReads(tx *gorm.DB, model any, callback func(*gorm.DB)) (err error) {
	tx, reads := hook.WatchReads(tx)
	defer func() {
		if reads.Seen() {
			_ = recover()
			err = errHookReads
		}
	}()
	return h.run(tx, model, callback)
}

// run calls one of GORM's own callbacks for the model, on a statement that is set up as GORM would.
func (h *Hooks) run(tx *gorm.DB, model any, callback func(*gorm.DB)) error {
	tx = tx.Model(model)
	s := tx.Statement
	s.Schema, s.Table, s.Dest, s.ReflectValue, s.SkipHooks = h.schema, h.schema.Table, model, reflect.ValueOf(model).Elem(), false
	tx.RowsAffected = 1
	callback(tx)
	return tx.Error
}
