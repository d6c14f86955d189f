package database

import (
	"context"

	"github.com/projections/projections/gormproj/internal/hook"
)

// Inspect fails if the database is too old, and otherwise configures db and its hook for its driver. Call it
// before any other use of db.
func (db *DB) Inspect(ctx context.Context) error {
	return db.Retry(ctx, func() error {
		setup, err := db.Dialect.Inspect(ctx, db)
		if err != nil {
			return err
		}
		db.Syntax = setup.Syntax
		db.Hook.SetDriver(hook.Driver{RetryBegin: setup.RetryBegin, KeepsFailedCommit: setup.KeepsFailedCommit, InTransaction: setup.InTransaction})
		if setup.Warning != "" {
			db.Logger.WarnContext(ctx, setup.Warning)
		}
		return nil
	})
}
