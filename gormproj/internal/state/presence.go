package state

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Heartbeat is how often a process says that it still runs. It is presumed dead after three.
// No lock depends on that, and so no guarantee of delivery.
const Heartbeat = 3 * time.Second

const lease = 3 * Heartbeat

// Peers describes the other processes that run a projection.
type Peers struct {
	Running bool
	// Position is the last head that any process knew of, this one and dead ones included.
	Position int64
	// Stalls are their reasons for making no progress, sorted and without repeats.
	Stalls []string
	// AtWork is set if one is in a long transaction that is not stalled, so that those who wait for it are not either.
	AtWork bool

	versions []string
}

// Run reports whether one of the peers has the code of the version.
func (p Peers) Run(v Version) bool { return slices.Contains(p.versions, v.encode()) }

func (v Version) encode() string {
	encoded, _ := json.Marshal(v) //nolint:errchkjson // strings and integers always encode
	return string(encoded)
}

func (r inDatabase) Peers(ctx context.Context, q dialect.Querier, process string) (Peers, error) {
	var peers Peers
	var alive bool
	var position int64
	var version, stall string
	err := dialect.Each(ctx, q, "SELECT process <> $1 AND expires_us > "+r.db.Syntax.Now+", position, version, stall FROM gormproj_heartbeats WHERE projection = $2",
		[]any{process, r.name}, []any{&alive, &position, &version, &stall}, func() error {
			peers.Position = max(peers.Position, position)
			if alive {
				peers.Running, peers.versions = true, append(peers.versions, version)
			}
			if alive && stall == AtWork {
				peers.AtWork = true
			} else if alive && stall != "" {
				peers.Stalls = append(peers.Stalls, stall)
			}
			return nil
		})
	slices.Sort(peers.Stalls)
	peers.Stalls = slices.Compact(peers.Stalls)
	return peers, err
}

// Arrive also forgets the processes that are long gone.
func (r inDatabase) Arrive(ctx context.Context, tx *database.Tx, process string, version Version, head int64) error {
	now := tx.DB.Syntax.Now
	// A process that was frozen for a while finds its row still there.
	if _, err := tx.ExecContext(ctx, "DELETE FROM gormproj_heartbeats WHERE projection = $1 AND (process = $2 OR expires_us + $3 < "+now+")",
		r.name, process, time.Hour.Microseconds()); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO gormproj_heartbeats (process, projection, version, position, expires_us) VALUES ($1, $2, $3, $4, $5 + "+now+")",
		process, r.name, version.encode(), head, lease.Microseconds())
	return err
}

// AtWork is shared in place of a stall's cause, and sets Peers.AtWork.
const AtWork = "(at work)"

func (r inDatabase) ShareStall(ctx context.Context, process, cause string) error {
	_, err := r.db.ExecContext(ctx, "UPDATE gormproj_heartbeats SET stall = $1 WHERE process = $2 AND projection = $3", Text(cause), process, r.name)
	return err
}

// Beat renews the process's presence for all its projections. One that was
// cancelled may still reach the server after Leave, and then does nothing.
func Beat(ctx context.Context, db *database.DB, process string, head int64) error {
	_, err := db.ExecContext(ctx, "UPDATE gormproj_heartbeats SET position = $1, expires_us = $2 + "+db.Syntax.Now+" WHERE process = $3 AND expires_us > 0",
		head, lease.Microseconds(), process)
	return err
}

// Leave ends the process's presence.
func Leave(ctx context.Context, db *database.DB, process string, head int64) error {
	_, err := db.ExecContext(ctx, "UPDATE gormproj_heartbeats SET position = $1, expires_us = 0 WHERE process = $2", head, process)
	return err
}

// ForgetStalls wipes the causes that processes which have ended left behind.
func ForgetStalls(ctx context.Context, tx *database.Tx) error {
	return dialect.Exec(ctx, tx, "UPDATE gormproj_heartbeats SET stall = '' WHERE stall <> '' AND expires_us < "+tx.DB.Syntax.Now)
}
