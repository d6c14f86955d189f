// Package watch tells any number of watchers when a projection's live models change. A projection's
// watchers share one goroutine, which reads its checkpoints at intervals, and loads their models in bulk.
package watch

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/broadcast"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/store"
)

// Source is how a Hub reaches its projection.
type Source struct {
	// Projection returns the present one, which is replaced when its engine starts again.
	Projection func() *projection.Projection
	// Load returns those of the keys' live rows that exist, damaged ones included.
	Load func(ctx context.Context, keys []string) ([]store.Row, error)
}

// Hub serves the watchers of one projection. It runs only while there are any. It is safe for concurrent use.
type Hub struct {
	source Source
	// Changed fires after each commit that may have changed a model.
	Changed broadcast.Signal

	mu      sync.Mutex
	members int
	stop    context.CancelFunc
	wake    chan struct{}
	// running is held by the goroutine. One that has been stopped may still take stale keys, so the next waits for it.
	running sync.Mutex
	// watchers are by key. stale are the keys to load again, and allStale stands for all of them.
	watchers map[string]map[*Watcher]bool
	stale    map[string]bool
	allStale bool
	// revision and stamps are those of the live lane's state that the hub has accounted for.
	revision int64
	stamps   map[int]int64
}

// NewHub returns a Hub without watchers.
func NewHub(source Source) *Hub {
	return &Hub{source: source, watchers: map[string]map[*Watcher]bool{}, stale: map[string]bool{}}
}

// Join keeps the hub running until leave is called.
func (h *Hub) Join() (leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.source.Projection()
	h.members++
	if h.members == 1 {
		var ctx context.Context
		ctx, h.stop = context.WithCancel(context.Background())
		h.wake = make(chan struct{}, 1)
		p.Env.CommitListeners.Store(p.Name, projection.CommitListener(h.committed))
		go h.run(ctx, h.wake)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.members--
		if h.members == 0 {
			h.stop()
			p.Env.CommitListeners.Delete(p.Name)
		}
	}
}

// State is the result of a read. Value points to it, or is nil. It must not be changed.
type State struct {
	Value any
	Err   error
	// Shared is set if Err is that of a load of many keys.
	Shared bool
}

// Equal reports whether a watcher would see no difference. other may be nil.
func (s *State) Equal(other *State) bool {
	return other != nil && fmt.Sprint(s.Err) == fmt.Sprint(other.Err) && deep.Equal(s.Value, other.Value)
}

// Watcher follows one key.
type Watcher struct {
	// Loaded receives a value when Newest has changed.
	Loaded chan struct{}
	Newest atomic.Pointer[State]
}

// Watch follows Join. It has the key loaded now, and after each change, until unwatch is called.
func (h *Hub) Watch(key string) (w *Watcher, unwatch func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	w = &Watcher{Loaded: make(chan struct{}, 1)}
	if h.watchers[key] == nil {
		h.watchers[key] = map[*Watcher]bool{}
	}
	h.watchers[key][w], h.stale[key] = true, true
	signal(h.wake)
	return w, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watchers[key], w)
		if len(h.watchers[key]) == 0 {
			delete(h.watchers, key)
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// committed hears of a commit in this process. If that follows the
// state that the hub knows, only the keys that it changed need loading.
func (h *Hub) committed(c projection.Commit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stamps == nil || h.stamps[c.Part] == c.After {
		return // a poll has yet to run, or came first
	}
	h.allStale = h.allStale || c.Keys == nil || h.stamps[c.Part] != c.Before
	h.stamps[c.Part] = c.After
	for key := range c.Keys {
		if h.watchers[key] != nil {
			h.stale[key] = true
		}
	}
	if c.Keys == nil || len(c.Keys) > 0 || h.allStale {
		h.Changed.Fire()
		signal(h.wake)
	}
}
