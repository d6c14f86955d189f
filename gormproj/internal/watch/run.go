package watch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

const (
	// maxPollInterval bounds how late an idle hub learns of another process's commit.
	maxPollInterval = 250 * time.Millisecond
	// minPollInterval leaves a local commit time to report its keys, before a poll would take all for changed.
	minPollInterval = 10 * time.Millisecond
)

// run polls, and loads the stale keys, until ctx ends.
func (h *Hub) run(ctx context.Context, wake <-chan struct{}) {
	h.running.Lock()
	defer h.running.Unlock()
	h.mu.Lock()
	h.stamps = nil // so the first poll makes every key stale
	h.mu.Unlock()
	intervals := database.Backoff()
	intervals.InitialInterval, intervals.MaxInterval = minPollInterval, min(maxPollInterval, h.source.Projection().Env.PollInterval)
	var monitor failure.Monitor
	nextPoll := time.Now()
	for ctx.Err() == nil {
		p := h.source.Projection()
		grew, revised := p.Env.Log.Grew.Next(), p.View.Revised.Next()
		var err error
		if !time.Now().Before(nextPoll) {
			err = h.poll(ctx, p)
			nextPoll = time.Now().Add(intervals.NextBackOff())
		}
		if err == nil {
			err = h.loadStale(ctx, p)
		}
		if err == nil {
			monitor.Clear()
		} else if isNew := monitor.Failed(err); isNew && ctx.Err() == nil {
			p.Logger.Warn("cannot read the watched models; retrying", "error", err)
		}
		select {
		case <-wake:
		case <-revised:
			nextPoll = time.Now()
		case <-grew: // some process is about to apply events
			intervals.Reset()
			nextPoll = earlier(nextPoll, time.Now().Add(minPollInterval))
		case <-time.After(time.Until(nextPoll)):
		case <-ctx.Done():
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// poll makes every key stale if the live lane has changed in a way that the hub has not heard of.
func (h *Hub) poll(ctx context.Context, p *projection.Projection) error {
	if p.Env.DB.Superseded() != nil { // no change would show any more, so the watchers read, and get the reason
		h.makeAllStale()
		h.Changed.Fire()
		return nil
	}
	h.mu.Lock()
	before := maps.Clone(h.stamps)
	h.mu.Unlock()
	s, err := p.Records.Read(ctx, p.Env.DB)
	if err != nil {
		return err
	}
	stamps := map[int]int64{}
	for _, c := range s.Partitions(state.Live) {
		stamps[c.Part] = c.Stamp
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for part, stamp := range stamps {
		if stamp == before[part] { // a local commit may have moved it since the read
			stamps[part] = h.stamps[part]
		}
	}
	if h.stamps == nil || s.Revision != h.revision || !maps.Equal(stamps, h.stamps) {
		h.revision, h.stamps, h.allStale = s.Revision, stamps, true
		h.Changed.Fire()
	}
	return nil
}

func (h *Hub) makeAllStale() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.allStale = true
}

// takeStale returns the watchers of the stale keys. One that comes later must not get what was loaded before it.
func (h *Hub) takeStale() map[string][]*Watcher {
	h.mu.Lock()
	defer h.mu.Unlock()
	stale := maps.Keys(h.stale)
	if h.allStale {
		stale = maps.Keys(h.watchers)
	}
	taken := map[string][]*Watcher{}
	for key := range stale {
		if h.watchers[key] != nil {
			taken[key] = slices.Collect(maps.Keys(h.watchers[key]))
		}
	}
	h.stale, h.allStale = map[string]bool{}, false
	return taken
}

func (h *Hub) loadStale(ctx context.Context, p *projection.Projection) error {
	watchers := h.takeStale()
	if len(watchers) == 0 {
		return nil
	}
	states := map[string]*State{}
	err := h.load(ctx, p, slices.Collect(maps.Keys(watchers)), states)
	if err != nil {
		h.makeAllStale()
	}
	if ctx.Err() != nil || p.Env.DB.Transient(err) {
		return err
	}
	for key, ofKey := range watchers {
		newest := cmp.Or(states[key], &State{Err: err, Shared: true})
		for _, w := range ofKey {
			if !newest.Equal(w.Newest.Load()) {
				w.Newest.Store(newest)
				signal(w.Loaded)
			}
		}
	}
	return err
}

// load adds the states of the keys that have a row or an error. It halves a load
// that the database refuses, so that one bad key does not fail the others' watches.
func (h *Hub) load(ctx context.Context, p *projection.Projection, modelKeys []string, states map[string]*State) error {
	var rows []store.Row
	err := fold.Protect(func() (err error) { // a Scan or an UnmarshalJSON is the app's code
		rows, err = h.source.Load(ctx, modelKeys)
		return err
	})
	switch half := len(modelKeys) / 2; {
	case !p.Env.DB.Refused(err):
	case half > 0:
		return errors.Join(h.load(ctx, p, modelKeys[:half], states), h.load(ctx, p, modelKeys[half:], states))
	default:
		states[modelKeys[0]] = &State{Err: err}
		return nil
	}
	for _, row := range rows {
		states[row.Key] = &State{Value: row.Model, Err: row.Damage}
	}
	return err
}
