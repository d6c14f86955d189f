package projection

import (
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/eventlog"
)

// Warmup follows whether a store that starts empty has been filled: one in memory, or
// one that the projection has just moved to. Readers wait until then. It is safe for concurrent use.
type Warmup struct {
	// Moved is set if the live models were in another store when this process joined.
	Moved atomic.Bool

	head   atomic.Int64 // of the log, when the warm-up began
	losses atomic.Int64 // the log's, at that time
	done   atomic.Bool
}

// Begin starts the warm-up, which ends at the position head.
func (w *Warmup) Begin(head int64, tip eventlog.Tip) {
	w.head.Store(head)
	w.done.Store(false)
	w.losses.Store(tip.Losses)
}

// Head is the position at which the warm-up ends.
func (w *Warmup) Head() int64 { return w.head.Load() }

// Reached notes a position of the live lane.
func (w *Warmup) Reached(position int64) {
	if position >= w.Head() {
		w.done.Store(true)
	}
}

// WarmingUp reports whether readers must wait, and for which position.
func (p *Projection) WarmingUp() (position int64, waiting bool) {
	if p.HoldsLostEvents() {
		return p.Env.Log.Head(), true
	}
	return p.Warmup.Head(), (p.InMemory() || p.Warmup.Moved.Load()) && !p.Warmup.done.Load()
}

// HoldsLostEvents reports whether the models are in memory, and may have had events that the log has since lost.
func (p *Projection) HoldsLostEvents() bool {
	return p.InMemory() && p.View.Exists() && p.Warmup.losses.Load() != p.Env.Log.Tip().Losses
}
