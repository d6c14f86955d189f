package schema

import (
	"context"
	"log/slog"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// UnkeyedEvents finds the events without an aggregate id, which the replay of one key must look at.
//
// An index on the log is part of no migration, as building one takes time by the log's length. Without it, reads are only slower.
var UnkeyedEvents = dialect.Index{Name: "gormproj_events_unkeyed", Table: "gormproj_events", On: "(name) WHERE aggregate IS NULL"}

// shortLog is a length at which an index is built within a fraction of a second.
const shortLog = 100_000

// AddIndexIfQuick builds a missing index at once if the log is short, and reports whether the index is there.
func AddIndexIfQuick(ctx context.Context, db *database.DB, index dialect.Index) (present bool, err error) {
	present, err = db.Dialect.HasIndex(ctx, db, index.Name)
	if err != nil || present {
		return present, err
	}
	var head int64
	if err := dialect.One(ctx, db, "SELECT position FROM gormproj_head", nil, &head); err != nil || head > shortLog {
		return false, err
	}
	err = db.Atomically(ctx, func(tx *database.Tx) error {
		if err := db.Dialect.LockSchema(ctx, tx); err != nil {
			return err
		}
		return dialect.Exec(ctx, tx, index.Create(""))
	})
	if err != nil {
		return false, err
	}
	return db.Dialect.HasIndex(ctx, db, index.Name)
}

// AddIndex builds a missing index, however long that takes. It returns once the index is there, or ctx has ended.
func AddIndex(ctx context.Context, db *database.DB, index dialect.Index, logger *slog.Logger) {
	delays := database.Backoff()
	delays.InitialInterval, delays.MaxInterval = time.Second, time.Hour
	for ctx.Err() == nil {
		present, err := db.Dialect.HasIndex(ctx, db, index.Name)
		if present {
			return
		}
		if err == nil {
			err = db.Dialect.BuildIndex(ctx, db.DB, index)
		}
		if err != nil && ctx.Err() == nil {
			logger.Warn("cannot build an index on the log; retrying", "error", err, "sql", index.Create(""))
		}
		_ = database.Pause(ctx, delays.NextBackOff())
	}
}
