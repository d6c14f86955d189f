package hook

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

// A trigger may log a row in any of the app's transactions, and nothing shows the client whether one has.

// OnWrite has fn called after each commit of the app's that has appended no event.
func (p *Pool) OnWrite(fn func(context.Context)) { p.onWrite.Store(&fn) }

// MayWrite makes the transaction's commit count as one of the app's.
func (p *Pool) MayWrite(tx *Tx) { tx.shared.Store(p.shared) }

func (s *shared) wrote(ctx context.Context) {
	if fn := s.onWrite.Load(); fn != nil && ctx.Value(primaryKey{}) == nil { // the engine's own migrations have that
		(*fn)(ctx)
	}
}

// noteWrites is for the statements that are a transaction by themselves.
func (p *Pool) noteWrites(db *gorm.DB) error {
	alone := func(db *gorm.DB) {
		if _, inTransaction := db.Statement.ConnPool.(gorm.TxCommitter); !inTransaction && db.Error == nil && !db.DryRun {
			p.wrote(db.Statement.Context)
		}
	}
	unlessWrapped := func(db *gorm.DB) {
		if db.SkipDefaultTransaction {
			alone(db)
		}
	}
	const name = "gormproj:writes"
	c := db.Callback()
	return errors.Join(
		c.Create().Register(name, unlessWrapped), c.Update().Register(name, unlessWrapped), c.Delete().Register(name, unlessWrapped), c.Raw().Register(name, alone))
}
