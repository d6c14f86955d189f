package database

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/hook"
)

const (
	// A statement is prepared once it has run this often, so that those with values in their text are not.
	usesToPrepare = 4
	maxStatements = 256
	maxArguments  = 64
)

// statements keeps frequent statements prepared. It is safe for concurrent use.
type statements struct {
	db *sql.DB

	mu       sync.Mutex
	uses     map[string]int
	prepared map[string]*sql.Stmt // nil while one is being prepared, or if it cannot be
}

func newStatements(db *sql.DB) *statements {
	return &statements{db: db, uses: map[string]int{}, prepared: map[string]*sql.Stmt{}}
}

// find returns nil if the query is not prepared.
func (s *statements) find(query string, args []any) *sql.Stmt {
	if len(args) > maxArguments || strings.Contains(query, ";") {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if statement, known := s.prepared[query]; known || len(s.prepared) == maxStatements {
		return statement
	}
	if len(s.uses) > 4*maxStatements {
		clear(s.uses)
	}
	s.uses[query]++
	if s.uses[query] == usesToPrepare {
		s.prepared[query] = nil
		go s.prepare(query) // the caller may hold the pool's only connection
	}
	return nil
}

func (s *statements) prepare(query string) {
	statement, _ := s.db.PrepareContext(context.Background(), query) //nolint:sqlclosecheck // it lasts as long as the pool
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepared[query] = statement
}

// Reusing returns a q that reuses prepared statements, if the driver would compile each one every time.
func (db *DB) Reusing(q gorm.ConnPool) gorm.ConnPool {
	if !db.Syntax.Recompiles {
		return q
	}
	switch q := q.(type) {
	case *sql.DB:
		if q == db.DB {
			return reusing{q, db.statements, nil}
		}
	case *hook.Tx:
		if pool, _ := q.GetDBConn(); pool == db.DB {
			return reusing{q, db.statements, q}
		}
	}
	return q
}

type reusing struct {
	gorm.ConnPool
	statements *statements
	tx         *hook.Tx // nil on the pool
}

func (r reusing) find(ctx context.Context, query string, args []any) *sql.Stmt {
	statement := r.statements.find(query, args)
	if statement == nil || r.tx == nil {
		return statement
	}
	return r.tx.StmtContext(ctx, statement)
}

func (r reusing) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	// A driver may leave a statement that gives rows unfinished, and the connection would then keep its snapshot.
	if verb, _, _ := strings.Cut(query, " "); !slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, verb) || strings.Contains(query, "RETURNING") {
		return r.ConnPool.ExecContext(ctx, query, args...)
	}
	if statement := r.find(ctx, query, args); statement != nil { //nolint:sqlclosecheck // the pool or the transaction closes it
		return statement.ExecContext(ctx, args...)
	}
	return r.ConnPool.ExecContext(ctx, query, args...)
}

func (r reusing) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := r.find(ctx, query, args); statement != nil { //nolint:sqlclosecheck // the pool or the transaction closes it
		return statement.QueryContext(ctx, args...)
	}
	return r.ConnPool.QueryContext(ctx, query, args...)
}
