package schema

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// The fence keeps processes at format 1 out, once a feature that they would break is in use. Such a process
// reads gormproj_migrations only when it starts, so triggers refuse the writes of one that is running.
const (
	fenced       = "EXISTS (SELECT 1 FROM gormproj_migrations WHERE oldest > 1)"
	fenceMessage = "this process is at format 1, and the database now uses Lockable, joins or tenants, which need format 2: upgrade gormproj"
)

// oldAppends would take no locks, and might lack a tenant. The error is transient because a
// listener may append, and its event should then be left to a newer process.
var oldAppends = dialect.Veto{
	Name: "gormproj_outbox_fence", Table: "gormproj_outbox", Write: "INSERT",
	Row: "NEW.format IS NULL", If: fenced, Message: fenceMessage, Transient: true,
}

// oldControl would drop from a projection's state the fields that format 1 lacks.
var oldControl = dialect.Veto{
	Name: "gormproj_projections_fence", Table: "gormproj_projections", Write: "UPDATE OF state",
	Row: `NEW.state NOT LIKE '{"format":%'`, If: fenced, Message: fenceMessage,
}

// Fence shuts processes at format 1 out for good. It writes only the first time, and never to tables at format 1.
func Fence(ctx context.Context, db *database.DB) error {
	if db.Format < 2 {
		return nil
	}
	err := db.Retry(ctx, func() error {
		var done bool
		if err := dialect.One(ctx, db, "SELECT "+fenced, nil, &done); err != nil || done {
			return err
		}
		return db.Atomically(ctx, func(tx *database.Tx) error {
			return dialect.Exec(ctx, tx, "UPDATE gormproj_migrations SET oldest = 2 WHERE format = 2")
		})
	})
	if err != nil {
		return fmt.Errorf("shut out processes at format 1: %w", err)
	}
	return nil
}
