package state

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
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

	// Present describes each, and also those that have only registered a lockable projection.
	Present []Presence
	// Lapsed are the builds of the processes whose heartbeat has expired, though they have not stopped.
	Lapsed []string
	// Verifying is the ID of the latest verification that a process is at work on, this one included.
	Verifying int64
}

// Presence is what a process says of its code. It is stored as JSON.
type Presence struct {
	Build string `json:"build,omitempty"`
	// Columns are the indexed ones of a JSON model.
	Columns []string `json:"columns,omitempty"`
	// Capture is what it needs of a tracked table.
	Capture *dialect.Capture `json:"capture,omitempty"`
	// LockRules is not nil in a hold: a record that only says which rules the process locks by, whether or not it runs.
	LockRules map[string]string `json:"lockRules,omitzero"`
	// Verifies is set, and nothing else, in a record that only says that it is at work on the verification with this ID.
	Verifies int64 `json:"verifies,omitempty"`
}

// Has reports whether one of the peers has the build.
func (p Peers) Has(build string) bool {
	return build != "" && slices.ContainsFunc(p.Present, func(other Presence) bool { return other.Build == build })
}

// Delivers reports whether one of the peers runs the projection with the build.
func (p Peers) Delivers(build string) bool {
	return slices.ContainsFunc(p.Present, func(other Presence) bool { return other.Build == build && other.LockRules == nil })
}

// HoldOf returns the name under which a process records its holds.
func HoldOf(process string) string { return process + " hold" }

func (r inDatabase) Peers(ctx context.Context, q dialect.Querier, process string) (Peers, error) {
	var peers Peers
	var other, alive, left bool
	var position int64
	var code, stall string
	err := dialect.Each(ctx, q, "SELECT process NOT IN ($1, $2), expires_us > "+r.db.Syntax.Now+", expires_us = 0, position, version, stall FROM gormproj_heartbeats WHERE projection = $3",
		[]any{process, HoldOf(process), r.name}, []any{&other, &alive, &left, &position, &code, &stall}, func() error {
			var presence Presence
			_ = json.Unmarshal([]byte(code), &presence) // format 1 has left it empty
			peers.Position = max(peers.Position, position)
			switch {
			case presence.Verifies != 0 && alive:
				peers.Verifying = max(peers.Verifying, presence.Verifies)
			case !other || left || presence.Verifies != 0:
			case alive:
				peers.add(presence, stall)
			default:
				peers.Lapsed = append(peers.Lapsed, presence.Build)
			}
			return nil
		})
	slices.Sort(peers.Stalls)
	peers.Stalls = slices.Compact(peers.Stalls)
	return peers, err
}

func (p *Peers) add(presence Presence, stall string) {
	p.Present, p.Running = append(p.Present, presence), p.Running || presence.LockRules == nil
	if stall == AtWork {
		p.AtWork = true
	} else if stall != "" {
		p.Stalls = append(p.Stalls, stall)
	}
}

// Arrive also forgets the processes that are long gone.
func (r inDatabase) Arrive(ctx context.Context, tx *database.Tx, process string, code Presence, head int64) error {
	now := tx.DB.Syntax.Now
	// A process that was frozen for a while finds its row still there.
	if _, err := tx.ExecContext(ctx, "DELETE FROM gormproj_heartbeats WHERE projection = $1 AND (process = $2 OR expires_us + $3 < "+now+")",
		r.name, process, time.Hour.Microseconds()); err != nil {
		return err
	}
	return announce(ctx, tx, process, r.name, code, head)
}

// Hold records or renews a process's hold on a projection's lock rules.
func Hold(ctx context.Context, tx *database.Tx, process, projection string, code Presence) error {
	return announce(ctx, tx, HoldOf(process), projection, code, 0)
}

func (r inDatabase) BeatVerification(ctx context.Context, process string, id int64) error {
	return r.db.Atomically(ctx, func(tx *database.Tx) error {
		return announce(ctx, tx, process+" verify", r.name, Presence{Verifies: id}, 0)
	})
}

func announce(ctx context.Context, tx *database.Tx, process, projection string, code Presence, head int64) error {
	encoded, err := json.Marshal(code)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO gormproj_heartbeats (process, projection, version, position, expires_us) VALUES ($1, $2, $3, $4, $5 + `+tx.DB.Syntax.Now+`)
		ON CONFLICT (process, projection) DO UPDATE SET version = excluded.version, expires_us = excluded.expires_us`,
		process, projection, string(encoded), head, lease.Microseconds())
	return err
}

// Pulse follows a process's own heartbeats. After an outage everyone's have expired, which says nothing of who runs.
// It is safe for concurrent use.
type Pulse struct{ last, resumed atomic.Pointer[time.Time] }

// Begin notes that the process has arrived.
func (p *Pulse) Begin() {
	p.resumed.Store(nil)
	p.last.Store(new(time.Now()))
}

// Beat notes a heartbeat that was stored.
func (p *Pulse) Beat() {
	if !recent(p.last.Load()) {
		p.resumed.Store(new(time.Now()))
	}
	p.last.Store(new(time.Now()))
}

// Steady reports whether the other processes have had time to store theirs.
func (p *Pulse) Steady() bool { return recent(p.last.Load()) && !recent(p.resumed.Load()) }

func recent(t *time.Time) bool { return t != nil && time.Since(*t) < 2*Heartbeat }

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
