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
// engine's goroutines. [Append] still works afterwards, and the engine may be started again.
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
