// Package projection is one projection as one process has it: its plan and stores,
// its view of the shared records, and the way to change those. It runs no loop.
package projection

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/schema"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Errors that callers test for.
var (
	ErrHalted   = errors.New("halted")
	ErrPaused   = errors.New("paused")
	ErrNotFound = chain.ErrNotFound
)

// Projection is safe for concurrent use.
type Projection struct {
	// Name is that of its records, and Title the one that the app knows it by.
	Name, Title string
	// Plan is nil for a projection that is known only from the database.
	Plan *plan.Plan
	Code Code
	// Upstreams are in the order of the plan's chain. They leave out the Tables, which are tracked, and so have no lane to follow.
	Upstreams, Tables []*Projection

	Env      *Env
	Logger   *slog.Logger
	Records  state.Records
	View     *View
	Control  *Control
	Reporter *failure.Reporter
	Warmup   Warmup
	Tracking Tracking
	// Running is set while this process's engine runs the projection. Joined is set a little sooner, while it starts.
	Running, Joined atomic.Bool
	// WorkerLock is held by whoever runs its workers: the engine, or else a caller of Rebuild.
	WorkerLock *semaphore.Weighted
	// Folded is how far this process has come in a replay, which may be well past its checkpoint.
	Folded sync.Map // state.Lane → Folded

	home      home
	stores    map[state.Lane]Stores
	following map[state.Lane]*Following
	version   state.Version
}

// Tracking is what this process knows of a tracked table.
type Tracking struct {
	// Turn is held during each step of an intake.
	Turn *semaphore.Weighted
	// Settled is set if none was due when it last looked.
	Settled atomic.Bool
	// Compacted is the last round of compaction that it has seen finished.
	Compacted atomic.Int64
}

// Folded is a position in the replay that began at a certain time.
type Folded struct{ Began, Position int64 }

// ReplayedThrough returns how far a replay has come, as far as this process knows.
func (p *Projection) ReplayedThrough(s *state.Snapshot, lane state.Lane) int64 {
	stored := s.Applied(lane).Full()
	if here, known := p.Folded.Load(lane); known && here.(Folded).Began == s.Lanes[lane].Began {
		return max(stored, here.(Folded).Position)
	}
	return stored
}

// Unregistered returns a projection that this process has no code for. It can be watched, paused and retired.
func Unregistered(env *Env, name string) *Projection {
	return newProjection(env, name, env.Titles.Of(name), state.InDatabase(env.DB, env.Forwarder, name), inDatabase{})
}

// New returns a registered projection. The caller sets its Upstreams and Tables.
func New(env *Env, definition *plan.Plan) *Projection {
	p := newProjection(env, definition.Name, definition.Title, state.InDatabase(env.DB, env.Forwarder, definition.Name), inDatabase{})
	if definition.Kind == plan.Memory {
		p = newProjection(env, definition.Name, definition.Title, state.InMemory(), inMemory{})
	}
	p.Plan, p.stores, p.following = definition, map[state.Lane]Stores{}, map[state.Lane]*Following{}
	p.Code.Build, p.Code.Sampling = build.Of(definition, env.Registry), semaphore.NewWeighted(1)
	p.Tracking.Turn = semaphore.NewWeighted(1)
	p.View.onRevision = func(s *state.Snapshot) {
		env.Feed.Forget() // a redaction is one cause of a new revision
		p.TrustColumns(s)
	}
	for _, lane := range []state.Lane{state.Live, state.Rebuild, state.Verify} {
		p.stores[lane], p.following[lane] = p.newStores(lane), &Following{Lock: semaphore.NewWeighted(1)}
	}
	p.version = p.newVersion()
	return p
}

func newProjection(env *Env, name, title string, records state.Records, h home) *Projection {
	p := &Projection{Name: name, Title: title, Env: env, Logger: env.Logger.With("projection", title), Records: records, home: h}
	p.View = &View{env: env, records: records, positions: map[int]int64{}, onRevision: func(*state.Snapshot) {}}
	p.Control, p.WorkerLock = newControl(p), semaphore.NewWeighted(1)
	p.Reporter = &failure.Reporter{Logger: p.Logger, Limits: failure.Limits{Idle: env.StallAfter(), Listener: env.ListenerTimeout}, Count: p.countFailed}
	return p
}

// InMemory reports whether the projection lives only in this process.
func (p *Projection) InMemory() bool { return p.Plan != nil && p.Plan.Kind == plan.Memory }

// Bridges reports whether the projection is a relay or an ingester that is registered here.
func (p *Projection) Bridges() bool { return p.Plan != nil && p.Plan.Bridge != nil }

// Tracks reports whether the projection is a tracked table that is registered here.
func (p *Projection) Tracks() bool { return p.Plan != nil && p.Plan.Kind == plan.Tracked }

// Folds reports whether the projection is registered here, and applies events itself.
func (p *Projection) Folds() bool { return p.Plan != nil && !p.Bridges() && !p.Tracks() }

// Ingests reports whether the projection is an ingester that is registered here.
func (p *Projection) Ingests() bool { return p.Plan != nil && p.Plan.Kind == plan.Ingester }

// WithUpstreams returns the Upstreams, and then the projection itself.
func (p *Projection) WithUpstreams() []*Projection { return append(slices.Clip(p.Upstreams), p) }

// Stores returns a lane's.
func (p *Projection) Stores(lane state.Lane) Stores { return p.stores[lane] }

// Store returns where a lane keeps the projection's own models. Readers use the live lane's.
func (p *Projection) Store(lane state.Lane) store.Store { return p.stores[lane].Models[p.Plan] }

// Table returns the table of the live models, or nil if they have none.
func (p *Projection) Table() *store.Table {
	table, _ := p.Store(state.Live).(*store.Table)
	return table
}

// ReadTable is Table, but includes a tracked one, which must only be read.
func (p *Projection) ReadTable() *store.Table {
	if tracked, ok := p.Store(state.Live).(store.Tracked); ok {
		return tracked.Table
	}
	return p.Table()
}

// PrepareTable migrates the models' table or, under ExternalSchema, checks it. Only code that is to have the rows may alter it.
func (p *Projection) PrepareTable(ctx context.Context, extent dialect.Extent) error {
	if p.Table() == nil {
		return nil
	}
	if err := schema.CheckModelsTable(ctx, p.Env.DB, p.Table().Name()); err != nil {
		return err
	}
	alters := extent == dialect.Alter
	if p.Env.ExternalSchema {
		extent = dialect.Check
	}
	err := p.Table().Prepare(ctx, extent)
	if err == nil && alters {
		p.Code.Migrated.Store(true)
	}
	return err
}

// MigrateTable alters the table for code that is to have the rows, unless it has done so.
func (p *Projection) MigrateTable(ctx context.Context) error {
	if p.Code.Migrated.Load() {
		return nil
	}
	return p.PrepareTable(ctx, dialect.Alter)
}

// IndexedColumns returns those of a JSON model, and is nil for any other.
func (p *Projection) IndexedColumns() []string {
	if p.Table() == nil {
		return nil
	}
	return p.Table().DerivedColumns()
}

// TrustColumns keeps queries from the indexed columns that another build may have left unfilled.
func (p *Projection) TrustColumns(s *state.Snapshot) {
	if p.Table() != nil {
		p.Table().Trust(s.Columns)
	}
}

// Version identifies this process's code for the projection.
func (p *Projection) Version() state.Version { return p.version }

func (p *Projection) newVersion() state.Version {
	v := state.Version{
		Own: p.Plan.Version, Store: string(p.Plan.Kind), Upstreams: map[string]int{},
		Relations: p.Plan.Chain.RelationsDigest(), Tenanted: p.Plan.Chain.Tenanted(), SoftDeleting: p.Plan.Chain.SoftDeleting(),
	}
	if p.Table() != nil {
		v.Table = p.Table().Name()
	}
	if p.Bridges() {
		v.Route = p.Plan.Bridge.Route()
	}
	if c := p.Plan.Capture; p.Tracks() {
		v.Route = fmt.Sprintf("%s by (%s)", c.Table, strings.Join(c.Key, ", "))
		if c.Tenant != "" {
			v.Route += " with the tenant " + c.Tenant
		}
	}
	for _, upstream := range p.Plan.Chain.Upstreams() {
		v.Upstreams[upstream.Name] = upstream.Version
	}
	return v
}

// Reachable is false for an in-memory projection of an engine that has not started, as it has no records.
func (p *Projection) Reachable() bool { return !p.InMemory() || p.View.Exists() }

// NeverStarted is the error for a projection that has no records.
func (p *Projection) NeverStarted() error {
	if p.Plan == nil {
		return fmt.Errorf("%w: no projection has that name, here or in the database", ErrNotFound)
	}
	return fmt.Errorf("%w: no process has started it: call Start", ErrNotFound)
}

// CountApplied tells the metrics of a transaction that has committed.
func (p *Projection) CountApplied(lane state.Lane, events int, began time.Time) {
	if meter := p.Env.meter(); meter != nil && events > 0 {
		meter.Applied(p.Title, lane, events, time.Since(began))
	}
}

func (p *Projection) countFailed(lane state.Lane, err error) {
	if meter := p.Env.meter(); meter != nil {
		meter.Failed(p.Title, lane, err)
	}
}
