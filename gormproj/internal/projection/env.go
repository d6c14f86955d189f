package projection

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
)

// Settings are the engine's, with the defaults filled in.
type Settings struct {
	BatchSize, Attempts, MaxParked                        int
	Backoff, ListenerTimeout, TakeoverAfter, PollInterval time.Duration
	CacheBytes                                            int64
	ExternalSchema                                        bool
	Logger                                                *slog.Logger
}

// StallAfter is how long work may make no progress before it is reported as stalled.
// It leaves the other processes time to hear of that within ten seconds.
func (s Settings) StallAfter() time.Duration { return min(9*time.Second, s.TakeoverAfter/3) }

// Env is what an engine's projections share.
type Env struct {
	Settings
	// Process identifies this engine among those on the database.
	Process   string
	DB        *database.DB
	Registry  *event.Registry
	Log       *eventlog.Log
	Feed      *eventlog.Feed
	Forwarder *state.Forwarder
	Titles    state.Titles
	Pulse     state.Pulse
	Observer  atomic.Pointer[Observer] // nil by default
	// Registered has the engine's projections, upstreams first.
	Registered atomic.Pointer[[]*Projection]
	// Erasing has the name of each tenant that a call is erasing, by its hash. That spares the lanes a search.
	Erasing sync.Map
	// Numbering follows the loop that numbers events. When that stalls, every running projection does.
	Numbering failure.Monitor
	// Housekeeping follows the process's other background tasks.
	Housekeeping failure.Housekeeping
	// CachedBytes is the memory that all workers' cached models take.
	CachedBytes atomic.Int64
	// CommitListeners has a CommitListener under the name of each projection that is being watched.
	CommitListeners sync.Map
}

// Projections returns the Registered ones.
func (e *Env) Projections() []*Projection { return *e.Registered.Load() }

// CommitListener hears of the transactions that this process's workers commit on a live lane. It must be quick.
type CommitListener func(Commit)

// Commit describes such a transaction.
type Commit struct {
	Part int
	// Before and After are the checkpoint's stamps.
	Before, After int64
	// Keys are those of the models that it wrote. It is nil if it may have changed any.
	Keys map[string]bool
}

// Observer watches an engine. Either part may be nil.
type Observer struct {
	Meter  Meter
	Tracer Tracer
}

// Meter counts this process's work. It must be quick, and safe for concurrent use.
type Meter interface {
	// Applied tells of a transaction that has committed.
	Applied(projection string, lane state.Lane, events int, took time.Duration)
	// Failed tells of an attempt at an event, with a *failure.Failure, or else of trouble.
	Failed(projection string, lane state.Lane, err error)
}

// Tracer follows live events from the command to the listeners. It must be safe for concurrent use.
type Tracer interface {
	// Origin returns the Trace of an event that is appended under ctx.
	Origin(ctx context.Context) string
	// Begin returns the context for an event's listeners. end is called once, with their outcome.
	Begin(ctx context.Context, projection string, e *eventlog.Event) (_ context.Context, end func(error))
}

// Tracer returns nil unless events are traced.
func (e *Env) Tracer() Tracer {
	if o := e.Observer.Load(); o != nil {
		return o.Tracer
	}
	return nil
}

func (e *Env) meter() Meter {
	if o := e.Observer.Load(); o != nil {
		return o.Meter
	}
	return nil
}
