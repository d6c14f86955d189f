package database

import "context"

// Inspect refuses a database that is too old, and fits Syntax to its driver. Call it before any other use.
func (db *DB) Inspect(ctx context.Context) error {
	return db.Persist(ctx, func() error {
		syntax, err := db.Dialect.Inspect(ctx, db)
		if err == nil {
			db.Syntax = syntax
		}
		return err
	})
}
