// Package fold applies events to models: it finds each event's keys, loads their
// models in bulk, runs the listeners, and writes what changed in bulk.
//
// A projection with upstreams folds them too, each as a stage before its own, over
// copies of their models that it keeps for itself. So it is a function of the log alone.
package fold

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/store"
)

// Lane is where a Folder's work goes.
type Lane struct {
	Name book.Lane
	Plan *plan.Plan
	Book book.Book
	// Stores has one for each projection in the plan's chain. It is nil for one without a model.
	Stores []store.Store
	// Probe, if set, is asked whether it would accept the rows of work that failed before.
	Probe store.Store

	Budget    *Budget
	Timeout   time.Duration // for the listeners of one event
	Overrun   time.Duration // after which the transaction is lost
	MaxParked int
	// Tracer is asked before each batch, and may return nil.
	Tracer func() Tracer
}

// Folder applies events for one partition of a lane. It is not safe for concurrent
// use. After any error, and if its transaction does not commit, it must be Reset.
type Folder struct {
	Lane
	Scope
	Verdicts
	// Touched, if set, gathers the keys of the projection's own models as they are flushed.
	Touched map[string]bool

	stages  []*stage
	own     *stage
	reach   map[*event.Type]*reach
	letters []book.Letter // to be recorded
	lent    bool          // a listener has had the transaction since the last Flush
	applied int           // see TakeApplied
	tracer  Tracer
	span    func(error) // ends the open span, if any
	running atomic.Pointer[listener.Listener]
	// visit is the message whose listeners are running.
	visit visit

	// Scratch space, valid for one batch.
	units []unit
	keys  []string
	call  listener.Call
}

// stage is one projection of the chain.
type stage struct {
	*plan.Plan
	cache
	own   bool
	inbox []message
	// last is the latest work done, which is blamed if the transaction is refused.
	last blame
}

// message is an event on its way through a stage.
type message struct {
	event *eventlog.Event
	route *plan.Route
	value any
	units []unit
	// lead is set if the listeners without a model run here, along with the first unit.
	lead bool
	mode listener.Mode
	from *origin // nil for the log's own event
}

// path is empty for the log's own event.
func (m *message) path() string {
	if m.from == nil {
		return ""
	}
	return m.from.path
}

// unit is the work of one message on one key.
type unit struct {
	key   string
	mode  listener.Mode
	entry *entry
}

// origin is where an upstream's state came from.
type origin struct {
	source  *plan.Plan
	path    string
	deleted bool
}

// New returns a Folder with an empty cache.
func New(lane Lane) *Folder {
	f := &Folder{Lane: lane}
	for i, p := range lane.Plan.Chain {
		f.stages = append(f.stages, &stage{Plan: p, own: p == lane.Plan, cache: cache{store: lane.Stores[i], budget: lane.Budget}})
	}
	f.own = f.stages[len(f.stages)-1]
	f.reach = reaches(f.stages)
	return f
}

// Apply folds events, in order, and returns how many it took: fewer than all if they fan
// out widely. An event whose Nature is above Pure must come alone, and be flushed at once.
// ctx is for the database, and listening for the listeners.
func (f *Folder) Apply(ctx, listening context.Context, tx *database.Tx, events []*eventlog.Event) (taken int, err error) {
	f.begin()
	room := f.room()
	err = f.guard(func() error {
		for _, e := range events {
			if taken > 0 && len(f.units) >= room {
				break
			}
			taken++
			for _, target := range f.reach[e.Type].routes {
				if err := f.deliver(target.stage, message{event: e, route: target.route, value: e.Value}); err != nil {
					return err
				}
			}
		}
		return f.drain(ctx, listening, tx)
	})
	return taken, err
}

// TakeApplied returns how many events the projection has folded since the last call, or Reset.
// One that fans out counts with its first key, and so in one partition only.
func (f *Folder) TakeApplied() (events int) {
	events, f.applied = f.applied, 0
	return events
}

func (f *Folder) begin() {
	f.units, f.tracer = f.units[:0], f.Tracer()
	for _, s := range f.stages {
		clear(s.inbox)
		s.inbox = s.inbox[:0]
	}
}

// drain folds the stages one after another, each over all its messages.
func (f *Folder) drain(ctx, listening context.Context, tx *database.Tx) error {
	for _, s := range f.stages {
		if len(s.States) > 0 {
			slices.SortStableFunc(s.inbox, func(a, b message) int { return cmp.Compare(a.event.Position, b.event.Position) })
		}
		for i := 0; i < len(s.inbox) && len(f.known)+len(f.held) > 0; i++ {
			if err := f.withhold(s, &s.inbox[i]); err != nil {
				return err
			}
		}
		f.running.Store(nil)
		if err := f.load(ctx, tx, s); err != nil {
			return err
		}
		for i := range s.inbox {
			if err := f.foldTraced(listening, tx, s, &s.inbox[i]); err != nil {
				return err
			}
			if s.own && s.inbox[i].lead {
				f.applied++
			}
		}
	}
	return nil
}

// deliver finds the message's keys, and queues the work that is this Folder's to do.
func (f *Folder) deliver(s *stage, m message) error {
	if s.own && f.muted(m.event) {
		return nil
	}
	err := m.event.Err
	f.keys = f.keys[:0]
	if err == nil && m.route.Keys != nil {
		err = f.findKeys(&m)
		if !m.route.Folds {
			// Without a model the first key only says where the event queues.
			f.keys, err = f.keys[:min(len(f.keys), 1)], nil
		}
	}
	first, inherited := len(f.units), m.mode
	if len(f.keys) == 0 {
		m.mode, m.lead = f.admit(s, &m, nil, inherited)
	}
	for i := range f.keys {
		if mode, mine := f.admit(s, &m, &f.keys[i], inherited); mine {
			if len(f.units) == first {
				m.mode, m.lead = mode, i == 0
			}
			f.units = append(f.units, unit{key: f.keys[i], mode: mode})
		}
	}
	m.units = f.units[first:len(f.units):len(f.units)]
	switch {
	case err != nil && !f.concerns(m.event):
		return nil
	case err != nil: // no key says whose it is, so every partition meets it
		if m.lead = true; f.withhold(s, &m) == nil && !m.lead {
			return nil
		}
		return f.failure(blame{s, m, -1}, err)
	case m.lead || len(m.units) > 0:
		s.inbox = append(s.inbox, m)
	}
	return nil
}

// findKeys puts the message's keys in f.keys.
func (f *Folder) findKeys(m *message) (err error) {
	if !f.Careful {
		f.keys, err = m.route.Keys(m.value, f.keys)
		return err
	}
	route, value := m.route, m.value
	return isolate(func() (err error) {
		f.keys, err = route.Keys(value, f.keys)
		return err
	})
}
