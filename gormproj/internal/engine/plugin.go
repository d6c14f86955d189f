package engine

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/internal/projection"
)

// plugin is the GORM plugin through which a *gorm.DB finds its engines. Databases that were opened with one
// gorm.Config.Plugins map share it, so it keeps an installation for each.
type plugin struct {
	installations sync.Map                     // by *sql.DB
	newest        atomic.Pointer[installation] // spares Append the lookup
}

// installation is what the engines on one connection pool share. It has several if New is called again.
type installation struct {
	primary  *sql.DB
	pool     *hook.Pool
	appender atomic.Pointer[Engine] // the newest engine, which handles Write

	mu              sync.Mutex
	withoutResolver []*gorm.DB // the hooked handles to which dbresolver may yet be added
	running         []*Engine
}

func (*plugin) Name() string { return "gormproj" }

// Initialize is called by GORM for each source and replica that dbresolver opens. That is how a resolver added
// after New is noticed. The handle does not tell whose resolver it is, so every installation looks.
func (p *plugin) Initialize(*gorm.DB) error {
	var problems []error
	for _, installed := range p.installations.Range {
		problems = append(problems, installed.(*installation).adaptResolver())
	}
	return errors.Join(problems...)
}

// adaptResolver adapts dbresolver on the newly hooked handles, and on the earlier ones that now have it.
func (i *installation) adaptResolver(hooked ...*gorm.DB) (err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.withoutResolver = slices.DeleteFunc(append(i.withoutResolver, hooked...), func(db *gorm.DB) bool {
		adapted, problem := i.pool.AdaptResolver(db)
		err = errors.Join(err, problem)
		return adapted
	})
	return err
}

// installing guards GORM's map of plugins against engines that are made at the same time.
var installing sync.Mutex

func install(db *gorm.DB) (*installation, error) {
	if _, inTransaction := db.Statement.ConnPool.(gorm.TxCommitter); inTransaction {
		return nil, errors.New("New was given a transaction: pass the handle from gorm.Open")
	}
	installing.Lock()
	defer installing.Unlock()
	primary := hook.DatabaseOf(hook.Primary(db))
	if primary == nil {
		return nil, gorm.ErrInvalidDB
	}
	if pluginOf(db) == nil {
		if err := db.Use(&plugin{}); err != nil {
			return nil, err
		}
	}
	found, _ := pluginOf(db).installations.LoadOrStore(primary, &installation{primary: primary, pool: hook.NewPool(primary)})
	installed := found.(*installation)
	pluginOf(db).newest.Store(installed)
	changed, err := installed.pool.Install(db)
	if err != nil || !changed {
		return installed, err
	}
	return installed, installed.adaptResolver(db)
}

func pluginOf(db *gorm.DB) *plugin {
	p, _ := db.Plugins[(*plugin)(nil).Name()].(*plugin)
	return p
}

// installationOf returns nil unless New has been called on db, or on another handle on its pool.
func installationOf(db *gorm.DB) *installation {
	if db == nil || db.Config == nil {
		return nil
	}
	p := pluginOf(db)
	if p == nil {
		return nil
	}
	if newest := p.newest.Load(); newest != nil && newest.primary == hook.DatabaseOf(db.Statement.ConnPool) {
		return newest
	}
	found, _ := p.installations.Load(hook.DatabaseOf(hook.Primary(db)))
	installed, _ := found.(*installation)
	return installed
}

// WithHook returns a handle like db whose transactions have the commit hook, if db has an engine.
func WithHook(db *gorm.DB) *gorm.DB {
	if installed := installationOf(db); installed != nil {
		return installed.pool.Session(db)
	}
	return db
}

func (i *installation) subscribe(e *Engine, running bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.running = slices.DeleteFunc(slices.Clone(i.running), func(other *Engine) bool { return other == e })
	if running {
		i.running = append(i.running, e)
	}
}

// committed runs after a transaction with events commits.
func (i *installation) committed(ctx context.Context) {
	for _, e := range i.runningOrNotify() {
		signal(e.poller.wake)
		e.awaitSynchronous(ctx, func(*projection.Projection) bool { return true })
	}
}

// wrote runs after any other, which may have changed a tracked table.
func (i *installation) wrote(ctx context.Context) {
	for _, e := range i.runningOrNotify() {
		e.poller.wakeForWrite()
		e.awaitSynchronous(ctx, followsTables)
	}
}

// runningOrNotify returns the running engines. If there are none, it notifies other processes.
func (i *installation) runningOrNotify() []*Engine {
	i.mu.Lock()
	running := i.running
	i.mu.Unlock()
	if len(running) == 0 {
		i.appender.Load().poller.notify()
	}
	return running
}
