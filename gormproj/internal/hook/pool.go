package hook

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// Pool wraps the app's connection pool, so that each transaction begun on it is a Tx.
type Pool struct {
	gorm.ConnPool
	db    *sql.DB
	open  *atomic.Int32          // counts open transactions; shared by all Pools from one Install
	retry *atomic.Pointer[Retry] // shared by all Pools from one Install
}

// Retry calls begin, and repeats it after a temporary failure.
type Retry func(ctx context.Context, begin func() error) error

// SetRetry makes the app's transactions begin through retry.
func (p *Pool) SetRetry(retry Retry) { p.retry.Store(&retry) }

// Install replaces db's connection pool with a Pool. If db is a session, it does the same to the handle
// that gorm.Open returned.
func Install(db *gorm.DB) (*Pool, error) {
	sqlDB, err := sqlDBOf(db.ConnPool)
	if err != nil {
		return nil, err
	}
	root, err := rootOf(db)
	if err != nil {
		return nil, err
	}
	p := &Pool{ConnPool: sqlDB, db: sqlDB, open: new(atomic.Int32), retry: new(atomic.Pointer[Retry])}
	for _, handle := range []*gorm.DB{db, root} {
		handle.ConnPool = p.withHook(handle.ConnPool)
		handle.Statement.ConnPool = p.withHook(handle.Statement.ConnPool)
	}
	return p, keepSharding(db)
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

func sqlDBOf(pool gorm.ConnPool) (*sql.DB, error) {
	return (&gorm.DB{Config: &gorm.Config{ConnPool: pool}}).DB()
}

// withHook wraps pool in a Pool. It does not wrap a transaction, a pool that has the hook already, or one
// without a *sql.DB.
func (p *Pool) withHook(pool gorm.ConnPool) gorm.ConnPool {
	switch pool := pool.(type) {
	case *Pool, gorm.TxCommitter:
		return pool
	case *gorm.PreparedStmtDB:
		// GORM looks for this type, so it must stay outermost. If it has the hook already, other goroutines
		// may be using it, and assigning to it would be a data race.
		if !hooked(pool) {
			pool.ConnPool = p.withHook(pool.ConnPool)
		}
		return pool
	}
	sqlDB, err := sqlDBOf(pool)
	if err != nil {
		return pool
	}
	return &Pool{ConnPool: pool, db: sqlDB, open: p.open, retry: p.retry}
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
	return &Tx{Tx: inner, ctx: ctx, db: p.db, open: p.open}, nil
}

func (p *Pool) beginWithRetry(ctx context.Context, opts *sql.TxOptions) (tx gorm.Tx, err error) {
	retry := p.retry.Load()
	if retry == nil {
		return p.begin(ctx, opts)
	}
	err = (*retry)(ctx, func() error {
		tx, err = p.begin(ctx, opts)
		return err
	})
	return tx, err
}

func (p *Pool) begin(ctx context.Context, opts *sql.TxOptions) (gorm.Tx, error) {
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
