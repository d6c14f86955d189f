package lockable

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Holder tells other processes by which rules this one locks, for as long as it might append. The stored
// rules stay while some process holds them, whether or not its engine runs. It is safe for concurrent use.
type Holder struct {
	db      *database.DB
	process string
	pulse   *state.Pulse

	mu    sync.Mutex
	holds map[string]state.Presence // by projection
	timer *time.Timer
}

// NewHolder returns one that holds nothing.
func NewHolder(db *database.DB, process string, pulse *state.Pulse) *Holder {
	return &Holder{db: db, process: process, pulse: pulse}
}

func rulesOf(p *plan.Plan) map[string]string {
	if p.Lockable {
		return p.LockRules()
	}
	return map[string]string{}
}

// hold adds the projection, and renews all holds until Release, or until the pool is closed. A timer does that, as an engine that was never started need not be stopped.
func (h *Holder) hold(ctx context.Context, p *plan.Plan, build string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	presence := state.Presence{LockRules: rulesOf(p)}
	if p.Lockable {
		presence.Build = build
	}
	if h.holds == nil {
		h.holds, h.timer = map[string]state.Presence{}, time.AfterFunc(state.Heartbeat, h.renew)
	}
	h.holds[p.Name] = presence
	return h.store(ctx)
}

func (h *Holder) store(ctx context.Context) error {
	return h.db.Atomically(ctx, func(tx *database.Tx) (err error) {
		for _, projection := range slices.Sorted(maps.Keys(h.holds)) {
			if err := state.Hold(ctx, tx, h.process, projection, h.holds[projection]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *Holder) renew() {
	h.mu.Lock()
	defer h.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 2*state.Heartbeat)
	defer cancel()
	// After any other failure the hold may lapse, and Lock then fails rather than trust other rules.
	if err := h.store(ctx); h.holds != nil && !errors.Is(err, errPoolClosed()) && !errors.Is(err, database.ErrNewerFormat) {
		h.timer.Reset(state.Heartbeat)
	}
}

// errPoolClosed is the error of a closed pool, which database/sql does not export.
var errPoolClosed = sync.OnceValue(func() error {
	pool := sql.OpenDB(nil)
	_ = pool.Close()
	return pool.Ping()
})

// Release ends the holds.
func (h *Holder) Release(ctx context.Context) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.holds == nil {
		return
	}
	h.timer.Stop()
	h.holds = nil
	_ = state.Leave(ctx, h.db, state.HoldOf(h.process), 0) // or else they expire
}

// Restore replaces the stored rules of the projections by their own, where no process holds the stored ones. That follows a rollback.
func (h *Holder) Restore(ctx context.Context, plans []*plan.Plan) error {
	records, err := readRecords(ctx, h.db)
	problems := []error{err}
	for _, p := range plans {
		if stored := find(records, p.Name); stored != nil && !maps.Equal(stored.rules, rulesOf(p)) {
			problems = append(problems, h.restore(ctx, p))
		}
	}
	return errors.Join(problems...)
}

func (h *Holder) restore(ctx context.Context, p *plan.Plan) error {
	restored := false
	err := h.db.Atomically(ctx, func(tx *database.Tx) error {
		records, err := lockRecords(ctx, tx)
		stored := find(records, p.Name)
		if stored == nil {
			return err
		}
		peers, err := state.InDatabase(h.db, nil, p.Name).Peers(ctx, tx, h.process)
		holds := func(peer state.Presence) bool {
			return peer.LockRules != nil && maps.Equal(peer.LockRules, stored.rules)
		}
		if err != nil || slices.ContainsFunc(peers.Present, holds) || len(peers.Lapsed) > 0 && !h.pulse.Steady() {
			return err
		}
		restored = true
		return replace(ctx, tx, newRecord(p, rulesOf(p)))
	})
	if err != nil || !restored {
		return err
	}
	h.db.Logger.Info("lock rules replaced, as no process has the stored ones", "projection", p.Title)
	return listUnaware(ctx, h.db, p.Name)
}
