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
	"github.com/projections/projections/gormproj/internal/forms"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/schema"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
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
	holder    *lockable.Holder

	phase       atomic.Int32
	tenanted    atomic.Pointer[[]*plan.Plan]
	shared      atomic.Pointer[map[*event.Type][]plan.SharedInput]
	locker      atomic.Pointer[lockable.Locker]
	supervisors atomic.Pointer[map[*projection.Projection]*supervisor.Supervisor] // nil unless it runs
	hubs        sync.Map                                                          // a *watch.Hub for each model type that has been watched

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
	e.holder = lockable.NewHolder(db, e.env.Process, &e.env.Pulse)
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
	if err := db.Inspect(ctx); err != nil {
		return err
	}
	checkEvents := func(ctx context.Context) error { return forms.CheckOlderFormat(ctx, db, e.env.Registry) }
	if err := schema.Ensure(ctx, db, e.config.ExternalSchema, checkEvents); err != nil {
		return err
	}
	unbounded := context.WithoutCancel(ctx) // an upgrade takes time by the log's length
	return db.Retry(ctx, func() (err error) {
		if err := e.env.Log.ResolveTenants(unbounded); err != nil {
			return fmt.Errorf("fill in the log's tenant column: %w", err)
		}
		if err := forms.Accept(unbounded, db, e.env.Log, e.env.Registry); err != nil {
			return err
		}
		e.writer, err = eventlog.NewWriter(unbounded, e.env.Log, e.env.Registry, e.env.Process, e.installed.committed)
		return err
	})
}

// Projections returns the registered projections, upstreams first.
func (e *Engine) Projections() []*projection.Projection { return e.env.Projections() }

// DB returns the engine's database.
func (e *Engine) DB() *database.DB { return e.env.DB }

// Registry returns the engine's event types.
func (e *Engine) Registry() *event.Registry { return e.env.Registry }

// Observe installs the telemetry observer until stop is called. ok is false if there is one already.
func (e *Engine) Observe(o *projection.Observer) (stop func(), ok bool) {
	return func() { e.env.Observer.CompareAndSwap(o, nil) }, e.env.Observer.CompareAndSwap(nil, o)
}

// Drain numbers the committed events, and returns the head. It retries after transient database errors.
func (e *Engine) Drain(ctx context.Context) (head int64, err error) {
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

// Find returns the projection with the title, which need not be registered here.
func (e *Engine) Find(title string) *projection.Projection { return e.byName(e.nameOf(title)) }

func (e *Engine) nameOf(title string) string {
	for _, p := range e.Projections() {
		if p.Title == title {
			return p.Name
		}
	}
	return e.env.Titles.NameOf(title)
}

// byName is Find by the name of its records.
func (e *Engine) byName(name string) *projection.Projection {
	for _, p := range e.Projections() {
		if p.Name == name {
			return p
		}
	}
	return projection.Unregistered(e.env, name)
}

// downstreams returns the projections that p feeds, at any depth, nearest first.
func (e *Engine) downstreams(p *projection.Projection) []*projection.Projection {
	return slices.DeleteFunc(slices.Clone(e.Projections()), func(other *projection.Projection) bool {
		return !slices.Contains(other.Upstreams, p) && !slices.Contains(other.Tables, p)
	})
}

func notInListener(ctx context.Context, operation string) error {
	if inListener, _ := host.InListener(ctx); inListener {
		return fmt.Errorf("gormproj: %s inside a listener would wait for that listener: call it from elsewhere", operation)
	}
	return nil
}
