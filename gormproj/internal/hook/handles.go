package hook

import (
	"context"
	"database/sql"
	"errors"

	"gorm.io/gorm"
)

// Install does not reach a handle from db.Connection, or one that was derived earlier. This file adds the hook to
// such a handle's transactions wherever the library sees them begin, and refuses the others.

var errUnhooked = errors.New("this transaction lacks the commit hook, so its events could be delivered out of commit order, or after a rollback: " +
	"on a handle from db.Connection, or one derived before gormproj.New, begin it with gormproj.Transact; " +
	"in place of a *sql.Tx, begin it with GORM and share tx.Statement.ConnPool")

// Session returns a handle like db whose transactions have the hook. It does not change db.
func (p *Pool) Session(db *gorm.DB) *gorm.DB {
	if hooked(db.Statement.ConnPool) {
		return db
	}
	session := db.WithContext(db.Statement.Context) // which copies the Statement
	session.Statement.ConnPool = p.withHook(db.Statement.ConnPool)
	return session
}

const callbackName = "gormproj:hook"

// hookDefaultTransactions adds the hook to the transaction that GORM begins around a write, in which model
// hooks run. Every handle from one gorm.Open has the same callbacks.
func (p *Pool) hookDefaultTransactions(db *gorm.DB) error {
	addHook := func(db *gorm.DB) {
		if !db.SkipDefaultTransaction {
			db.Statement.ConnPool = p.withHook(db.Statement.ConnPool)
		}
	}
	const begin = "gorm:begin_transaction"
	c := db.Callback()
	return errors.Join(
		c.Create().Before(begin).Register(callbackName, addHook),
		c.Update().Before(begin).Register(callbackName, addHook),
		c.Delete().Before(begin).Register(callbackName, addHook))
}

// Within runs write in a transaction that has the hook: db's or, if db has none, one of its own. It fails if db's
// transaction lacks the hook.
func (p *Pool) Within(db *gorm.DB, write func(tx gorm.ConnPool) error) error {
	ctx, pool := db.Statement.Context, db.Statement.ConnPool
	if _, inTransaction := pool.(gorm.TxCommitter); inTransaction {
		found, err := reachesTx(ctx, pool)
		if err != nil {
			return err
		}
		if found {
			return write(pool)
		}
	}
	if err := p.refuseHiddenTransaction(ctx, pool); err != nil {
		return err
	}
	// gorm.io/sharding makes a pool look like a transaction, so only an attempt to begin one can tell.
	tx := p.Session(db).Begin()
	if errors.Is(tx.Error, gorm.ErrInvalidTransaction) || tx.Statement.ConnPool == pool && tx.Error == nil {
		return errUnhooked
	}
	if tx.Error != nil {
		return tx.Error
	}
	defer tx.Rollback() // does nothing after a commit
	if err := write(tx.Statement.ConnPool); err != nil {
		return err
	}
	return tx.Commit().Error
}

// refuseHiddenTransaction fails on a connection where the app has run BEGIN itself, as a commit would end that.
func (p *Pool) refuseHiddenTransaction(ctx context.Context, pool gorm.ConnPool) error {
	conn, isConn := pool.(*sql.Conn)
	inTransaction := p.driver.Load().InTransaction
	if !isConn || inTransaction == nil {
		return nil
	}
	open, err := inTransaction(ctx, conn)
	if open {
		return errUnhooked
	}
	return err
}

// reachesTx reports whether the statements that are sent to tx pass through a Tx.
func reachesTx(ctx context.Context, tx gorm.ConnPool) (found bool, err error) {
	switch tx := tx.(type) {
	case *Tx:
		return true, nil
	case *sql.Tx:
		return false, nil
	case *gorm.PreparedStmtTX:
		return reachesTx(ctx, tx.Tx)
	}
	return probe(ctx, tx)
}

// probe sends a statement through a wrapper, such as another plugin's, as nothing else can tell what that holds.
func probe(ctx context.Context, wrapper gorm.ConnPool) (found bool, err error) {
	_, err = wrapper.ExecContext(context.WithValue(ctx, probeKey{}, &found), probeQuery)
	return found, err
}

// probeQuery goes no further than a Tx, unless GORM has prepared it.
const probeQuery = "SELECT 'gormproj: find the commit hook'"

type probeKey struct{}

// answerProbe does nothing unless ctx is a probe's.
func answerProbe(ctx context.Context) {
	if found, asked := ctx.Value(probeKey{}).(*bool); asked {
		*found = true
	}
}
