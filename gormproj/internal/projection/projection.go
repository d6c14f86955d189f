// Package projection is one projection as one process has it: its plan and stores,
// its view of the shared records, and the way to change those. It runs no loop.
package projection

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/relation"
	"github.com/projections/projections/gormproj/internal/schema"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Errors that callers test for.
var (
	ErrHalted   = errors.New("halted")
	ErrPaused   = errors.New("paused")
	ErrNotFound = errors.New("not found")
)

// Projection is safe for concurrent use.
type Projection struct {
	Name string
	// Plan is nil for a projection that is known only from the database.
	Plan *plan.Plan
	// Upstreams are in the order of the plan's chain.
	Upstreams []*Projection

	Env      *Env
	Logger   *slog.Logger
	Records  state.Records
	View     *View
	Control  *Control
	Reporter *failure.Reporter
	Warmup   Warmup
	// Running is set while this process's engine runs the projection.
	Running atomic.Bool
	// WorkerLock is held by whoever runs its workers: the engine, or else a caller of Rebuild.
	WorkerLock  *semaphore.Weighted
	LateRetries LateRetries
	// Folded is how far this process has come in a replay, which may be well past its checkpoint.
	Folded sync.Map // state.Lane → Folded

	stores          map[state.Lane][]store.Store
	storages        []relation.Storage
	relationsDigest string
	softDeleting    []string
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

// LateRetries is for those who apply the projection's copies of letters that an upstream skipped and later retried.
type LateRetries struct {
	// Lock lets one goroutine do that at a time, and guards Failed.
	Lock *semaphore.Weighted
	// Failed has the IDs of the copies that failed. They stay dead letters.
	Failed map[string]bool
}

// Unregistered returns a projection that this process has no code for. It can be watched, paused and retired.
func Unregistered(env *Env, name string) *Projection {
	return newProjection(env, name, state.InDatabase(env.DB, name))
}

// New returns a registered projection. The caller sets its Upstreams.
func New(env *Env, definition *plan.Plan) *Projection {
	records := state.InDatabase(env.DB, definition.Name)
	if definition.Kind == plan.Memory {
		records = state.InMemory()
	}
	p := newProjection(env, definition.Name, records)
	p.Plan, p.stores = definition, map[state.Lane][]store.Store{}
	p.storages, p.relationsDigest = relation.StoragesOf(definition), definition.RelationsDigest()
	p.softDeleting = definition.SoftDeletingUpstreams()
	p.View.onRevision = env.Feed.Forget // a redaction is one cause of a new revision
	for _, lane := range []state.Lane{state.Live, state.Rebuild, state.Verify} {
		for _, stage := range definition.Chain {
			p.stores[lane] = append(p.stores[lane], p.newStore(lane, stage))
		}
		for _, storage := range p.storages {
			p.stores[lane] = append(p.stores[lane], p.newPrivateStore(lane, storage.Name, storage.Shape))
		}
	}
	return p
}

func newProjection(env *Env, name string, records state.Records) *Projection {
	p := &Projection{Name: name, Env: env, Logger: env.Logger.With("projection", name), Records: records}
	p.View = &View{env: env, records: records, positions: map[int]int64{}, onRevision: func() {}}
	p.Control, p.WorkerLock = newControl(p), semaphore.NewWeighted(1)
	p.LateRetries = LateRetries{semaphore.NewWeighted(1), map[string]bool{}}
	p.Reporter = &failure.Reporter{Logger: p.Logger, Limits: failure.Limits{Idle: env.StallAfter(), Listener: env.ListenerTimeout}, Count: p.countFailed}
	return p
}

func (p *Projection) newStore(lane state.Lane, stage *plan.Plan) store.Store {
	switch {
	case stage.Shape == nil:
		return nil
	case p.InMemory() || lane != state.Live || stage != p.Plan:
		return p.newPrivateStore(lane, stage.Name, stage.Shape)
	case stage.Kind == plan.JSON:
		return store.JSON(p.Env.DB, stage.Shape)
	}
	return store.Entity(p.Env.DB, stage.Shape)
}

func (p *Projection) newPrivateStore(lane state.Lane, name string, s *shape.Shape) store.Store {
	if p.InMemory() {
		return store.NewMemory(s)
	}
	return store.NewCopies(p.Env.DB, s, p.Name, string(lane), name)
}

// InMemory reports whether the projection lives only in this process.
func (p *Projection) InMemory() bool { return p.Plan != nil && p.Plan.Kind == plan.Memory }

// Bridges reports whether the projection is a relay or an ingester that is registered here.
func (p *Projection) Bridges() bool { return p.Plan != nil && p.Plan.Bridge != nil }

// Ingests reports whether the projection is an ingester that is registered here.
func (p *Projection) Ingests() bool { return p.Plan != nil && p.Plan.Kind == plan.Ingester }

// Stores returns a lane's store for each stage of the chain, and then those of its joins
// and groups. That of a stage without models is nil.
func (p *Projection) Stores(lane state.Lane) []store.Store { return p.stores[lane] }

// StoreFor returns where a lane keeps a join's index or a group's counts.
func (p *Projection) StoreFor(lane state.Lane, storage relation.Storage) store.Store {
	return p.stores[lane][len(p.Plan.Chain)+slices.Index(p.storages, storage)]
}

// Store returns where a lane keeps the projection's own models. Readers use the live lane's.
func (p *Projection) Store(lane state.Lane) store.Store { return p.stores[lane][len(p.Plan.Chain)-1] }

// Table returns the table of the live models, or nil if they have none.
func (p *Projection) Table() *store.Table {
	table, _ := p.Store(state.Live).(*store.Table)
	return table
}

// PrepareTable migrates the models' table or, under ExternalSchema, checks it.
func (p *Projection) PrepareTable(ctx context.Context) error {
	if p.Table() == nil {
		return nil
	}
	if err := schema.CheckModelsTable(ctx, p.Env.DB, p.Table().Name()); err != nil {
		return err
	}
	return p.Table().Prepare(ctx, !p.Env.ExternalSchema)
}

// Version identifies this process's code for the projection.
func (p *Projection) Version() state.Version {
	v := state.Version{
		Own: p.Plan.Version, Store: string(p.Plan.Kind), Upstreams: map[string]int{},
		Relations: p.relationsDigest, Tenanted: p.Plan.TenantedStages(), SoftDeleting: p.softDeleting,
	}
	if p.Table() != nil {
		v.Table = p.Table().Name()
	}
	if p.Bridges() {
		v.Route = p.Plan.Bridge.Route()
	}
	for _, upstream := range p.Plan.Upstreams() {
		v.Upstreams[upstream.Name] = upstream.Version
	}
	return v
}

// Runs reports whether the lane exists, and is for this process's code.
func (p *Projection) Runs(s *state.Snapshot, lane state.Lane) bool {
	return p.Plan != nil && s.Lanes[lane] != nil && s.Lanes[lane].Version.Equal(p.Version())
}

// Outdated reports whether a newer version has the live models, or is rebuilding them.
func (p *Projection) Outdated(s *state.Snapshot) bool {
	for name, lane := range s.Lanes {
		if name != state.Verify && p.Version().Older(lane.Version) {
			return true
		}
	}
	return false
}

// ReachableUpstreams leaves out the in-memory upstreams of an engine that has not started, as they have no records.
func (p *Projection) ReachableUpstreams() (upstreams []*Projection) {
	for _, upstream := range p.Upstreams {
		if !upstream.InMemory() || upstream.View.Exists() {
			upstreams = append(upstreams, upstream)
		}
	}
	return upstreams
}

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
		meter.Applied(p.Name, lane, events, time.Since(began))
	}
}

func (p *Projection) countFailed(lane state.Lane, err error) {
	if meter := p.Env.meter(); meter != nil {
		meter.Failed(p.Name, lane, err)
	}
}
