package book

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Heartbeat is how often a process says that it still runs. It is presumed dead after three.
// Presence only tells a backlog from live events; no lock depends on it.
const Heartbeat = 3 * time.Second

const lease = 3 * Heartbeat

// Peers describes the other processes that have run a projection.
type Peers struct {
	Running bool
	// Position is the last head that any process knew of, this one included.
	Position int64
}

// FindPeers looks for processes other than the given one.
func FindPeers(ctx context.Context, db *database.DB, q dialect.Querier, process, projection string) (p Peers, err error) {
	err = dialect.One(ctx, q, "SELECT coalesce(max(expires_us) FILTER (WHERE process <> $1), 0) > "+db.Syntax.Now+`,
		coalesce(max(position), 0) FROM gormproj_processes WHERE projection = $2`, []any{process, projection}, &p.Running, &p.Position)
	return p, err
}

// Arrive records that the process runs the projection, and forgets those that are long gone.
func Arrive(ctx context.Context, tx *database.Tx, process, projection string, head int64) error {
	now := tx.DB.Syntax.Now
	// A process that was frozen for a while finds its row still there.
	if _, err := tx.ExecContext(ctx, "DELETE FROM gormproj_processes WHERE projection = $1 AND (process = $2 OR expires_us + $3 < "+now+")",
		projection, process, time.Hour.Microseconds()); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO gormproj_processes (process, projection, position, expires_us) VALUES ($1, $2, $3, $4 + "+now+")",
		process, projection, head, lease.Microseconds())
	return err
}

// Beat renews the process's presence for all its projections. One that was
// cancelled may still reach the server after Leave, and then does nothing.
func Beat(ctx context.Context, db *database.DB, process string, head int64) error {
	_, err := db.ExecContext(ctx, "UPDATE gormproj_processes SET position = $1, expires_us = $2 + "+db.Syntax.Now+" WHERE process = $3 AND expires_us > 0",
		head, lease.Microseconds(), process)
	return err
}

// Leave ends the process's presence.
func Leave(ctx context.Context, db *database.DB, process string, head int64) error {
	_, err := db.ExecContext(ctx, "UPDATE gormproj_processes SET position = $1, expires_us = 0 WHERE process = $2", head, process)
	return err
}
