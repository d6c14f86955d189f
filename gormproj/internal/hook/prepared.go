package hook

import (
	"context"
	"database/sql"
	"strings"
)

// Prepared returns a statement of the pool's that can stand for one of the app's, or nil.
type Prepared func(pool *sql.DB, query string, args []any) *sql.Stmt

// UsePrepared has the app's transactions ask find before each statement.
func (p *Pool) UsePrepared(find Prepared) { p.prepared.Store(&find) }

func (t *Tx) exec(ctx context.Context, query string, args []any) (sql.Result, error) {
	statement := t.findPrepared(ctx, query, args)
	// A driver may leave a prepared statement that gives rows unfinished, which would fail the commit.
	if statement != nil && !strings.Contains(strings.ToUpper(query), "RETURNING") {
		return statement.ExecContext(ctx, args...)
	}
	return t.Tx.ExecContext(ctx, query, args...)
}

func (t *Tx) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	if statement := t.findPrepared(ctx, query, args); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return t.Tx.QueryContext(ctx, query, args...)
}

// findPrepared returns nil if the query must be sent as text.
func (t *Tx) findPrepared(ctx context.Context, query string, args []any) *sql.Stmt {
	s := t.shared.Load()
	if s == nil || s.prepared.Load() == nil || !t.isPlain() {
		return nil
	}
	statement := (*s.prepared.Load())(t.db, query, args)
	if statement == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bound == nil {
		t.bound = map[*sql.Stmt]*sql.Stmt{}
	}
	if t.bound[statement] == nil { // database/sql would keep one for each call, until the transaction ends
		t.bound[statement] = t.Tx.StmtContext(context.WithoutCancel(ctx), statement)
	}
	return t.bound[statement]
}

// isPlain reports whether no plugin lies beneath the hook, which might want to see the text.
func (t *Tx) isPlain() bool {
	switch t.Tx.(type) {
	case *sql.Tx, *connTx:
		return true
	}
	return false
}
