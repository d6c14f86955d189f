package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/hook"
)

// plugin is the GORM plugin through which a *gorm.DB finds its engines. It has several if New is called again
// on the same handle.
type plugin struct {
	handle          *gorm.DB // the one that the plugin was installed on
	pool            *hook.Pool
	resolverAdapted bool
	appender        atomic.Pointer[Engine] // the newest engine, which handles Write

	mu      sync.Mutex
	running []*Engine
}

func (*plugin) Name() string { return "gormproj" }

// Initialize installs the hook. GORM calls it again, with another handle, for each
// source and replica that dbresolver opens. That is how a resolver added after New is noticed.
func (p *plugin) Initialize(db *gorm.DB) (err error) {
	if p.pool == nil {
		p.handle = db
		p.pool, err = hook.Install(db)
	}
	if err == nil && !p.resolverAdapted {
		p.resolverAdapted, err = p.pool.AdaptResolver(p.handle)
	}
	return err
}

// installing guards GORM's map of plugins against engines that are made at the same time.
var installing sync.Mutex

func install(db *gorm.DB) (*plugin, error) {
	if _, inTransaction := db.Statement.ConnPool.(gorm.TxCommitter); inTransaction {
		return nil, errors.New("New was given a transaction: pass the handle from gorm.Open")
	}
	installing.Lock()
	defer installing.Unlock()
	if p := pluginOf(db); p != nil {
		return p, nil
	}
	p := &plugin{}
	return p, db.Use(p)
}

func pluginOf(db *gorm.DB) *plugin {
	p, _ := db.Plugins[(*plugin)(nil).Name()].(*plugin)
	return p
}

func (p *plugin) subscribe(e *Engine, running bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = slices.DeleteFunc(slices.Clone(p.running), func(other *Engine) bool { return other == e })
	if running {
		p.running = append(p.running, e)
	}
}

// committed runs after a transaction with events commits. It wakes the running engines or, if there are none,
// notifies other processes.
func (p *plugin) committed(ctx context.Context) {
	p.mu.Lock()
	running := p.running
	p.mu.Unlock()
	if len(running) == 0 {
		p.appender.Load().notify()
	}
	for _, e := range running {
		signal(e.wake)
		e.awaitSynchronous(ctx)
	}
}
