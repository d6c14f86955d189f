package engine

import (
	"context"
	"database/sql"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/store"
)

// Reading reads those of a projection's stored models that its caller may see.
type Reading struct {
	Plan *plan.Plan

	visible visibility
	store   store.Searchable
	querier dialect.Querier
	// gorm makes the handle for hooks.
	gorm func() *gorm.DB
}

// Found runs the model's AfterFind hook, if it has one.
func (r Reading) Found(model any) error {
	if r.Plan.Shape.Hooks == nil {
		return nil
	}
	return r.Plan.Shape.Hooks.Found(r.gorm(), model)
}

// load returns nil if the key has no model.
func (r Reading) load(ctx context.Context, key string) (any, error) {
	if len(r.visible.Queries) > 0 {
		if err := r.checkColumns(ctx); err != nil {
			return nil, err
		}
	}
	rows, err := r.store.Load(ctx, r.restricted(), []string{key})
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return r.visible.undeleted(rows[0].Model), nil
}

// Select returns the models that the query asks for.
func (r Reading) Select(ctx context.Context, wanted query.Query) (rows []store.Row, err error) {
	wanted.Where, err = r.complete(ctx, wanted.Where)
	if err != nil {
		return nil, err
	}
	rows, err = r.store.Select(ctx, r.restricted(), wanted)
	if err != nil || r.visible.Unscoped {
		return rows, err
	}
	for i, row := range rows {
		rows[i].Model = r.Plan.Shape.WithoutDeletedChildren(row.Model)
	}
	return rows, nil
}

// Count counts the models that meet the condition.
func (r Reading) Count(ctx context.Context, where query.Condition) (int64, error) {
	where, err := r.complete(ctx, where)
	if err != nil {
		return 0, err
	}
	return r.store.Count(ctx, r.restricted(), where)
}

// Sum adds the models that meet the condition to sum.
func (r Reading) Sum(ctx context.Context, where query.Condition, sum *query.Sum) error {
	where, err := r.complete(ctx, where)
	if err != nil {
		return err
	}
	return r.store.Sum(ctx, r.restricted(), where, sum)
}

func (r Reading) restricted() dialect.Querier { return store.Restrict(r.querier, r.visible.Queries) }

// complete gives the condition the values that its columns would hold, and has it leave out soft-deleted models.
func (r Reading) complete(ctx context.Context, where query.Condition) (query.Condition, error) {
	if err := r.checkColumns(ctx); err != nil {
		return where, err
	}
	where, err := where.AsWritten(store.Evaluator(ctx, r.querier, r.visible.projection.Env.DB.Dialect))
	if !r.visible.Unscoped {
		where = where.AndUndeleted(r.Plan.Shape)
	}
	return where, err
}

// checkColumns comes before a statement that may use a JSON model's indexed columns.
func (r Reading) checkColumns(ctx context.Context) error {
	p := r.visible.projection
	if len(p.IndexedColumns()) == 0 {
		return nil
	}
	if !p.Running.Load() { // so nothing tells it of other builds
		s, err := p.Records.Read(ctx, r.querier)
		if err != nil {
			return err
		}
		p.TrustColumns(s)
	}
	return p.Table().CheckRestriction(r.visible.Queries)
}

// on calls fn on a pool, a connection or a transaction. session makes the handle for hooks.
func (r Reading) on(ctx context.Context, q dialect.Querier, session func() *gorm.DB, fn func(Reading) error) error {
	r.querier, r.gorm = q, session
	// A hook must not wait for another connection.
	if tx, ok := q.(*database.Tx); ok {
		r.gorm = func() *gorm.DB { return tx.Gorm(ctx, nil) }
	} else if conn := q.(gorm.ConnPool); poolOf(conn) == nil {
		r.gorm = func() *gorm.DB {
			onConn := session()
			onConn.Statement.ConnPool = conn
			return onConn
		}
	}
	// Load the column types, which are needed to convert a query's values.
	if err := store.Bind(ctx, q, r.visible.projection.Env.DB.Dialect, r.Plan.Shape); err != nil {
		return err
	}
	return fn(r)
}

// through is like on, but reads parents and children from one snapshot if it is given a pool.
func (r Reading) through(ctx context.Context, q gorm.ConnPool, session func() *gorm.DB, fn func(Reading) error) error {
	pool := poolOf(q)
	if len(r.Plan.Shape.Children) == 0 || pool == nil {
		return r.on(ctx, q, session, fn)
	}
	return r.visible.projection.Env.DB.Snapshot(ctx, pool, func(conn *sql.Conn) error { return r.on(ctx, conn, session, fn) })
}

// poolOf returns nil for a transaction or a single connection.
func poolOf(q gorm.ConnPool) *sql.DB {
	switch q := q.(type) {
	case gorm.TxCommitter:
		return nil
	case *sql.DB:
		return q
	case gorm.GetDBConnector:
		pool, _ := q.GetDBConn() // or else the reads are not of one moment, as with GORM's Preload
		return pool
	}
	return nil
}
