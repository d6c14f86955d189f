// Package engine starts and stops one process's projections, wakes them when the log grows, and runs the
// operations that span several projections.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect/dialects"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/schema"
	"github.com/projections/projections/gormproj/internal/state"
)

// Config is the public configuration, with the defaults filled in.
type Config struct {
	projection.Settings
	Events                           []event.Type
	Now                              func() time.Time
	SynchronousTimeout, PublishGrace time.Duration
}

// Engine is safe for concurrent use.
type Engine struct {
	config    Config
	env       *projection.Env
	installed *installation
	writer    *eventlog.Writer
	poller    *poller

	projections atomic.Pointer[[]*projection.Projection]
	phase       atomic.Int32
	tenanted    atomic.Pointer[[]*plan.Plan]
	locker      atomic.Pointer[lockable.Locker]
	hubs        sync.Map // a *watch.Hub for each model type that has been watched

	lifecycle   sync.Mutex // held while the phase or the projections change
	definitions []plan.Definition
	stop        func(context.Context) error

	checksMu sync.Mutex
	checks   []func() error
}

const (
	created = iota
	started
	stopped
)

// New installs the commit hook, creates or upgrades the library's tables, and enables Write on root.
func New(root *gorm.DB, config Config) (*Engine, error) {
	if root == nil || root.Config == nil || root.Dialector == nil {
		return nil, errors.New("gormproj: New needs an open *gorm.DB")
	}
	d, unsupported := dialects.Of(root)
	if unsupported != nil {
		unsupported = fmt.Errorf("gormproj: %w", unsupported)
	}
	registry, mistakes := event.NewRegistry(config.Events)
	if err := errors.Join(unsupported, mistakes); err != nil {
		return nil, err
	}
	installed, err := install(root)
	if err != nil {
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	db := database.Open(root, installed.pool, d, config.TakeoverAfter, config.Logger)
	e := &Engine{config: config, installed: installed}
	e.env = &projection.Env{Settings: config.Settings, Process: uuid.NewString(), DB: db, Registry: registry}
	e.env.Log = eventlog.Open(db, e.env.Numbering.Step)
	e.env.Housekeeping = failure.Housekeeping{Logger: config.Logger, LastingAfter: config.StallAfter()}
	e.env.Feed = eventlog.NewFeed(db, registry, func() bool { return e.env.Tracer() != nil })
	e.env.Forwarder = state.NewForwarder(db)
	e.poller = newPoller(e.env)
	e.adopt(nil)

	if err := e.openTables(); err != nil {
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	installed.appender.Store(e)
	return e, nil
}

// openTables brings the library's tables to this release's format, and readies the writer.
func (e *Engine) openTables() error {
	db := e.env.DB
	ctx, cancel := context.WithTimeout(context.Background(), e.config.TakeoverAfter)
	defer cancel()
	if err := db.Inspect(ctx, e.installed.pool); err != nil {
		return err
	}
	if err := schema.Ensure(ctx, db, e.config.ExternalSchema); err != nil {
		return err
	}
	unbounded := context.WithoutCancel(ctx) // an upgrade takes time by the log's length
	return db.Retry(ctx, func() (err error) {
		if err := e.env.Log.ResolveTenants(unbounded); err != nil {
			return fmt.Errorf("fill in the log's tenant column: %w", err)
		}
		e.writer, err = eventlog.NewWriter(unbounded, e.env.Log, e.env.Registry, e.installed.committed)
		return err
	})
}

// Register adds projections. It adds none if there is a mistake.
func (e *Engine) Register(definitions []plan.Definition) error {
	e.lifecycle.Lock()
	defer e.lifecycle.Unlock()
	if e.phase.Load() != created {
		return errors.New("gormproj: Register must come before Start")
	}
	definitions = slices.Concat(e.definitions, definitions)
	plans, err := e.compile(definitions)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), e.config.TakeoverAfter)
	defer cancel()
	if err := lockable.Declare(ctx, e.env.DB, plans); err != nil {
		return err
	}
	e.definitions = definitions
	e.adopt(plans)
	// Start has to review the gaps and number the events in the outbox, and may have a short deadline, so do
	// most of that now. If it fails, Start tries again and reports the error.
	_ = e.env.Log.ReviewGaps(context.Background())
	_, _ = e.env.Log.Drain(context.Background())
	return nil
}

func (e *Engine) compile(definitions []plan.Definition) ([]*plan.Plan, error) {
	return plan.Compile(e.env.DB.Gorm(context.Background()), e.env.Registry, definitions)
}

// adopt replaces the engine's projections with new ones for the plans.
func (e *Engine) adopt(plans []*plan.Plan) {
	// Sort upstreams first, so that a loop over the projections visits each before its downstreams.
	slices.SortStableFunc(plans, func(a, b *plan.Plan) int { return len(a.Chain) - len(b.Chain) })
	projections := make([]*projection.Projection, len(plans))
	for i, p := range plans {
		projections[i] = projection.New(e.env, p)
	}
	for _, p := range projections {
		for _, upstream := range p.Plan.Chain.Upstreams() {
			p.Upstreams = append(p.Upstreams, projections[slices.Index(plans, upstream)])
		}
	}
	e.projections.Store(&projections)
	e.tenanted.Store(new(slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return !p.Tenanted() })))
	e.locker.Store(lockable.NewLocker(e.env.DB, e.env.Registry, plans))
}

// Projections returns the registered projections, upstreams first.
func (e *Engine) Projections() []*projection.Projection { return *e.projections.Load() }

// DB returns the engine's database.
func (e *Engine) DB() *database.DB { return e.env.DB }

// Observe installs the telemetry observer until stop is called. ok is false if there is one already.
func (e *Engine) Observe(o *projection.Observer) (stop func(), ok bool) {
	return func() { e.env.Observer.CompareAndSwap(o, nil) }, e.env.Observer.CompareAndSwap(nil, o)
}

// drain numbers the committed events, and returns the head. It retries after transient database errors.
func (e *Engine) drain(ctx context.Context) (head int64, err error) {
	err = e.env.DB.Retry(ctx, func() (err error) {
		head, err = e.env.Log.Drain(ctx)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("gormproj: %w", err)
	}
	return head, nil
}

// projectionError prefixes err with the projection's name. It returns nil for nil.
func projectionError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gormproj: projection %q: %w", name, err)
}

// Find returns the named projection, which need not be registered here.
func (e *Engine) Find(name string) *projection.Projection {
	for _, p := range e.Projections() {
		if p.Name == name {
			return p
		}
	}
	return projection.Unregistered(e.env, name)
}

// downstreams returns the projections that p feeds, at any depth, nearest first.
func (e *Engine) downstreams(p *projection.Projection) []*projection.Projection {
	return slices.DeleteFunc(slices.Clone(e.Projections()), func(other *projection.Projection) bool { return !slices.Contains(other.Upstreams, p) })
}

func notInListener(ctx context.Context, operation string) error {
	if inListener, _ := host.InListener(ctx); inListener {
		return fmt.Errorf("gormproj: %s inside a listener would wait for that listener: call it from elsewhere", operation)
	}
	return nil
}
