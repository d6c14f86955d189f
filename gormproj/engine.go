package gormproj

import (
	"context"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/engine"
)

// Engine runs projections on one database. It is safe for concurrent use.
type Engine engine.Engine

func (e *Engine) core() *engine.Engine { return (*engine.Engine)(e) }

// New creates or upgrades the library's tables, and installs the commit hook on db. Call it
// before db is in use elsewhere. From then on [Append] works, with or without [Engine.Start].
// If db has several engines, Append uses the Config of the newest.
//
// It refuses other databases than PostgreSQL 13 and SQLite 3.43, or later. If a later release upgrades the tables, the
// engine notices within about a second, stops its projections, and returns the reason from every call.
//
// # Handles and plugins
//
// db is the handle from gorm.Open or a session of it, and New hooks both. Each gorm.Open needs its own New, even if several
// share a gorm.Config. These plugins may be added before or after it:
//
//   - dbresolver: the engine and repositories use only the database given to gorm.Open, which must be the primary.
//     The app's statements are routed as usual. A source that it appends on must be that same database.
//   - gorm.io/sharding: sharded writes and Append share a transaction, but neither the library's tables nor the models'
//     can be sharded. This is tested with a stand-in that wraps the pool as the plugin does.
//
// # Connections
//
// The engine uses at most half of the pool, or two connections if that is more, and never more than 16. Of 16, its
// transactions take at most 14 and one projection 11, so that a hung listener cannot starve the others. Pools of three or more
// are divided likewise. Repository reads and migrations are not counted. Outside the pool, one connection waits for
// notifications, and another is open while a failure is being confirmed. An idle one that refuses writes, as to a demoted primary, is dropped.
//
// A pool of one works, but on PostgreSQL a running listener holds it. Commands then wait, and the listener must use its own
// *gorm.DB or context.
//
// # SQLite
//
// ":memory:" needs a pool of one, as each connection would get its own database. Without a busy timeout, as in
// modernc.org/sqlite by default, New logs a warning and makes the app's transactions wait up to 5 s to begin.
// Start refuses a table with times if the driver's format drops microseconds.
func New(db *gorm.DB, cfg Config) (*Engine, error) {
	config, err := cfg.internal()
	if err != nil {
		return nil, err
	}
	e, err := engine.New(db, config)
	return (*Engine)(e), err
}

// Register validates projections and adds them. Call it before Start. If there are mistakes, it reports them
// all and adds nothing. Register an upstream before its downstreams, or in the same call.
func (e *Engine) Register(projections ...Projection) error {
	return e.core().Register(define(projections))
}

// Start migrates the models' tables and sets the projections running. It does not wait for
// them to catch up, and ctx bounds only the call. Events committed after it returns are live.
func (e *Engine) Start(ctx context.Context) error { return e.core().Start(ctx) }

// Stop cancels the listeners' contexts, commits or rolls back the open transactions, and waits for the
// engine's goroutines. A cancelled listener does not count as failed. [Append] still works afterwards, and the engine may be started again.
// Even if it was never started, the process then no longer counts as having its [Lockable] projections.
func (e *Engine) Stop(ctx context.Context) error { return e.core().Stop(ctx) }

// Sync returns once the named projections and their downstreams have applied everything that
// was committed before the call, in whichever process. Without names it waits for all that are
// registered. It fails at once, with [ErrHalted] or [ErrPaused], if one of them will not get there.
// If there are ingesters among them, it first waits until those have read their streams to the end.
//
// It also waits for the rebuilds that a repair or this process's code has started.
// Dead letters do not fail it. While no process runs a projection that is behind, it waits until ctx ends.
func (e *Engine) Sync(ctx context.Context, names ...string) error { return e.core().Sync(ctx, names) }
