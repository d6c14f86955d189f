package database

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// bystanderTimeout bounds each exchange with a server that may have stopped answering.
const bystanderTimeout = 5 * time.Second

// Bystander is an idle connection. If it outlives another, the database and the network are not why that was lost.
type Bystander struct {
	ctx  context.Context
	conn dialect.IdleConn // nil if it could not be opened
}

// OpenBystander returns a Bystander, which the caller must close. It must not be called in a transaction.
func (db *DB) OpenBystander(ctx context.Context) *Bystander {
	opening, cancel := context.WithTimeout(ctx, bystanderTimeout)
	defer cancel()
	conn, err := db.Dialect.OpenIdle(opening, db.DB, db.Watchdog)
	if err != nil {
		return &Bystander{}
	}
	return &Bystander{ctx, conn}
}

// Connected reports whether the connection has lasted since it was opened.
func (b *Bystander) Connected() bool {
	if b.conn == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(b.ctx, bystanderTimeout)
	defer cancel()
	return b.conn.Ping(ctx) == nil
}

// Close ends the connection. b may be nil.
func (b *Bystander) Close() {
	if b == nil || b.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(b.ctx, bystanderTimeout)
	defer cancel()
	_ = b.conn.Close(ctx)
}
