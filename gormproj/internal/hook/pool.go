package hook

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// Pool wraps the app's connection pool, or one connection, so that each transaction begun on it is a Tx.
type Pool struct {
	gorm.ConnPool
	db *sql.DB
	*shared
}

// shared is common to a Pool from NewPool and those that it makes.
type shared struct {
	open     atomic.Int32 // counts open transactions
	driver   atomic.Pointer[Driver]
	onWrite  atomic.Pointer[func(context.Context)]
	prepared atomic.Pointer[Prepared]
}

// Driver says what the app's transactions need, to make up for their database driver.
type Driver struct {
	// RetryBegin, unless nil, calls begin, and repeats it after a temporary failure.
	RetryBegin func(ctx context.Context, begin func() error) error
	// KeepsFailedCommit is set if a transaction may still be open after its COMMIT has failed.
	KeepsFailedCommit bool
	// InTransaction, unless nil, reports whether conn has a transaction open, which a second BEGIN would join.
	InTransaction func(ctx context.Context, conn *sql.Conn) (bool, error)
}

// SetDriver applies to the transactions that begin after it.
func (p *Pool) SetDriver(d Driver) { p.driver.Store(&d) }

// NewPool returns the hook for the handles whose primary is db.
func NewPool(db *sql.DB) *Pool {
	p := &Pool{ConnPool: db, db: db, shared: new(shared)}
	p.SetDriver(Driver{})
	return p
}

// Install puts the hook on db. If db is a session, it does the same to the handle that gorm.Open returned. It
// changes nothing, and reports false, if db has the hook already.
func (p *Pool) Install(db *gorm.DB) (changed bool, err error) {
	if hooked(Primary(db)) && hooked(db.Statement.ConnPool) {
		return false, nil
	}
	root, err := rootOf(db)
	if err != nil {
		return false, err
	}
	for _, pool := range []*gorm.ConnPool{&db.ConnPool, &db.Statement.ConnPool, &root.ConnPool, &root.Statement.ConnPool} {
		if DatabaseOf(*pool) == p.db || usesResolver(db) { // see Primary
			p.hookInPlace(pool)
		}
	}
	if db.Callback().Create().Get(callbackName) != nil {
		return true, nil
	}
	return true, errors.Join(p.hookDefaultTransactions(db), keepSharding(db), noteReads(db), p.noteWrites(db))
}

// Primary returns the pool that db was opened with. That is its Config's, unless the same *gorm.Config has since
// been given to another gorm.Open, which overwrites it. Then only the Statement still has it.
func Primary(db *gorm.DB) gorm.ConnPool {
	own := DatabaseOf(db.Statement.ConnPool)
	if own == nil || own == DatabaseOf(db.ConnPool) || usesResolver(db) {
		return db.ConnPool
	}
	return db.Statement.ConnPool
}

// DatabaseOf returns the *sql.DB behind a pool, a connection or a transaction, or nil if a wrapper hides it.
func DatabaseOf(pool gorm.ConnPool) *sql.DB {
	switch pool := pool.(type) {
	case *sql.DB:
		return pool
	case *gorm.PreparedStmtTX:
		return DatabaseOf(pool.Tx)
	case gorm.GetDBConnector:
		db, _ := pool.GetDBConn()
		return db
	case *sql.Tx, *sql.Conn: // which have no method for it, so GORM too reads the field
		if field := reflect.ValueOf(pool).Elem().FieldByName("db"); field.IsValid() && field.Type() == reflect.TypeFor[*sql.DB]() {
			return (*sql.DB)(field.UnsafePointer())
		}
	}
	return nil
}

// hookInPlace changes a *gorm.PreparedStmtDB itself, so that the sessions which share it get the hook too.
func (p *Pool) hookInPlace(pool *gorm.ConnPool) {
	if prepared, ok := (*pool).(*gorm.PreparedStmtDB); ok {
		p.hookInPlace(&prepared.ConnPool)
	} else if !hooked(*pool) {
		*pool = p.withHook(*pool)
	}
}

// rootOf returns the handle that gorm.Open made. A session keeps no
// reference to it, but GORM passes it to the condition of a callback.
func rootOf(db *gorm.DB) (root *gorm.DB, err error) {
	never := func(opened *gorm.DB) bool {
		root = opened
		return false
	}
	err = db.Callback().Raw().Match(never).Register("gormproj:root", func(*gorm.DB) {})
	return root, err
}

// withHook wraps pool in a Pool. It does not wrap a transaction, a pool that has the hook already, or one
// without a *sql.DB.
func (p *Pool) withHook(pool gorm.ConnPool) gorm.ConnPool {
	switch pool := pool.(type) {
	case *Pool, gorm.TxCommitter:
		return pool
	case *gorm.PreparedStmtDB:
		if hooked(pool) {
			return pool
		}
		// GORM looks for this type, so it must stay outermost. Other goroutines may be using the original.
		prepared := *pool
		prepared.ConnPool = p.withHook(pool.ConnPool)
		return &prepared
	}
	sqlDB := DatabaseOf(pool)
	if sqlDB == nil {
		return pool
	}
	return &Pool{ConnPool: pool, db: sqlDB, shared: p.shared}
}

func hooked(pool gorm.ConnPool) bool {
	if prepared, ok := pool.(*gorm.PreparedStmtDB); ok {
		return hooked(prepared.ConnPool)
	}
	_, ok := pool.(*Pool)
	return ok
}

// GetDBConn keeps gorm.DB.DB working.
func (p *Pool) GetDBConn() (*sql.DB, error) { return p.db, nil }

// Active reports whether one of the app's transactions is open, or is waiting to begin.
func (p *Pool) Active() bool { return p.open.Load() > 0 }

// BeginTx implements gorm.ConnPoolBeginner.
func (p *Pool) BeginTx(ctx context.Context, opts *sql.TxOptions) (gorm.ConnPool, error) {
	p.open.Add(1)
	inner, err := p.beginWithRetry(ctx, opts)
	if err != nil {
		p.open.Add(-1)
		return nil, err
	}
	tx := &Tx{Tx: inner, ctx: ctx, db: p.db, open: &p.open}
	p.MayWrite(tx)
	return tx, nil
}

func (p *Pool) beginWithRetry(ctx context.Context, opts *sql.TxOptions) (tx gorm.Tx, err error) {
	retry := p.driver.Load().RetryBegin
	if retry == nil {
		return p.begin(ctx, opts)
	}
	err = retry(ctx, func() error {
		tx, err = p.begin(ctx, opts)
		return err
	})
	return tx, err
}

func (p *Pool) begin(ctx context.Context, opts *sql.TxOptions) (gorm.Tx, error) {
	if p.driver.Load().KeepsFailedCommit {
		switch pool := p.ConnPool.(type) {
		case *sql.DB:
			return beginOnOwnConn(ctx, pool, opts)
		case *sql.Conn:
			return beginOnConn(ctx, pool, opts)
		}
	}
	switch beginner := p.ConnPool.(type) {
	case gorm.TxBeginner:
		return beginner.BeginTx(ctx, opts)
	case gorm.ConnPoolBeginner:
		pool, err := beginner.BeginTx(ctx, opts)
		if tx, ok := pool.(gorm.Tx); ok || err != nil {
			return tx, err
		}
	}
	return nil, gorm.ErrInvalidTransaction
}

// The methods below are those that dbresolver looks for on a pool that it configures.

// SetMaxOpenConns passes on to the app's pool.
func (p *Pool) SetMaxOpenConns(n int) { p.db.SetMaxOpenConns(n) }

// SetMaxIdleConns passes on to the app's pool.
func (p *Pool) SetMaxIdleConns(n int) { p.db.SetMaxIdleConns(n) }

// SetConnMaxLifetime passes on to the app's pool.
func (p *Pool) SetConnMaxLifetime(d time.Duration) { p.db.SetConnMaxLifetime(d) }

// SetConnMaxIdleTime passes on to the app's pool.
func (p *Pool) SetConnMaxIdleTime(d time.Duration) { p.db.SetConnMaxIdleTime(d) }
