// Package runner keeps a projection in step with the log: it owns the transactions,
// the checkpoints, what happens on failure, and replays on the side.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/pulse"
	"github.com/projections/projections/gormproj/internal/store"
)

// Errors that callers test for.
var (
	ErrHalted   = errors.New("halted")
	ErrPaused   = errors.New("paused")
	ErrNotFound = errors.New("not found")
)

// Settings are the engine's, with the defaults filled in.
type Settings struct {
	BatchSize, Attempts, MaxParked                        int
	Backoff, ListenerTimeout, TakeoverAfter, PollInterval time.Duration
	ExternalSchema                                        bool
	Logger                                                *slog.Logger
}

// Env is what an engine's projections share.
type Env struct {
	Settings
	Process  string
	DB       *database.DB
	Registry *event.Registry
	Log      *eventlog.Log
	Feed     *eventlog.Feed
	Observer atomic.Pointer[Observer] // nil by default
	// Numbering follows the loop that numbers events, whose stall is every projection's.
	Numbering Monitor
	budget    fold.Budget
}

// Projection is one projection in one process. It is safe for concurrent use.
type Projection struct {
	Name string
	// Plan is nil for a projection that is known only from the database.
	Plan *plan.Plan
	// Upstreams are in the order of the plan's chain.
	Upstreams []*Projection

	env    *Env
	logger *slog.Logger
	book   book.Book
	stores map[book.Lane][]store.Store
	// gate keeps this process's transactions apart from its control operations.
	gate *semaphore.Weighted
	// crew is held by whoever runs workers for it: the engine, or else a caller of Rebuild.
	crew *semaphore.Weighted

	// connections bounds the transactions of its workers.
	connections *semaphore.Weighted
	// following guards failedCopies, the copies of upstreams' letters that followLateRetries has given up on.
	following    *semaphore.Weighted
	failedCopies map[string]bool
	// afterWrite is set by a control operation, and runs once the new sheet has been stored.
	afterWrite func()

	joinedEpoch int64 // of the log, when the process last recorded its presence
	fromScratch bool  // it had applied nothing when the process joined
	shared      sharedStall
	arrivals    atomic.Int64
	losses      atomic.Int64 // the log's, when the models in memory were begun
	pastHead    atomic.Bool  // a checkpoint seems to lie beyond the end of the log

	revised  pulse.Pulse
	progress pulse.Pulse
	running  atomic.Bool
	history  atomic.Int64 // the head when this process joined
	warm     atomic.Bool  // it has applied that much
	moved    atomic.Bool  // the live models were in another table then

	mu        sync.Mutex
	sheet     *book.Sheet
	positions map[int]int64                   // of the live partitions, as seen under sheet
	causes    map[string]error                // of the halts that happened here, by their stored reason
	heard     struct{ epoch, revision int64 } // the latest revision heard of
	monitors  []*Monitor
}

const wholeGate = 1 << 30

// Known returns a projection that this process cannot run, but can watch and steer.
func Known(env *Env, name string) *Projection {
	return &Projection{
		Name: name, env: env, logger: env.Logger.With("projection", name), book: book.Stored(env.DB, name),
		gate: semaphore.NewWeighted(wholeGate), crew: semaphore.NewWeighted(1),
		connections: semaphore.NewWeighted(env.DB.ProjectionLimit()),
		following:   semaphore.NewWeighted(1), failedCopies: map[string]bool{},
		positions: map[int]int64{}, causes: map[string]error{},
	}
}

// New returns a projection whose Upstreams the caller must set.
func New(env *Env, definition *plan.Plan) *Projection {
	p := Known(env, definition.Name)
	p.Plan, p.stores = definition, map[book.Lane][]store.Store{}
	if p.Volatile() {
		p.book = book.InMemory()
	}
	for _, lane := range []book.Lane{book.Live, book.Rebuild, book.Verify} {
		for _, stage := range definition.Chain {
			p.stores[lane] = append(p.stores[lane], p.newStore(lane, stage))
		}
	}
	return p
}

func (p *Projection) newStore(lane book.Lane, stage *plan.Plan) store.Store {
	switch {
	case stage.Shape == nil:
		return nil
	case p.Volatile():
		return store.NewMemory(stage.Shape)
	case lane != book.Live || stage != p.Plan:
		return store.NewCopies(p.env.DB, stage.Shape, p.Name, string(lane), stage.Name)
	case stage.Kind == plan.JSON:
		return store.JSON(p.env.DB, stage.Shape)
	}
	return store.Entity(p.env.DB, stage.Shape)
}

// Volatile reports whether the projection lives only in this process's memory.
func (p *Projection) Volatile() bool { return p.Plan != nil && p.Plan.Kind == plan.Memory }

// Store returns where readers find the models.
func (p *Projection) Store() store.Store { return p.own(book.Live) }

func (p *Projection) own(lane book.Lane) store.Store { return p.stores[lane][len(p.Plan.Chain)-1] }

func (p *Projection) version() book.Version {
	v := book.Version{Own: p.Plan.Version, Store: string(p.Plan.Kind), Upstreams: map[string]int{}}
	if table, ok := p.Store().(*store.Table); ok {
		v.Table = table.Name()
	} else if p.Carries() {
		v.Route = p.Plan.Carrier.Route()
	}
	for _, upstream := range p.Plan.Upstreams() {
		v.Upstreams[upstream.Name] = upstream.Version
	}
	return v
}

// runs reports whether this process's code is the one for the lane.
func (p *Projection) runs(sheet *book.Sheet, lane book.Lane) bool {
	return p.Plan != nil && sheet.Tracks[lane] != nil && sheet.Tracks[lane].Version.Equal(p.version())
}

// revise tells the projection of a revision of its sheet, which was seen in the given epoch.
func (p *Projection) revise(epoch, revision int64) {
	p.mu.Lock()
	news := epoch > p.heard.epoch || epoch == p.heard.epoch && revision > p.heard.revision
	if news {
		p.heard.epoch, p.heard.revision = epoch, revision
	}
	p.mu.Unlock()
	if news {
		p.revised.Fire()
		p.progress.Fire()
	}
}

// heardOf returns the latest revision that was heard of in the epoch, or 0.
func (p *Projection) heardOf(epoch int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.heard.epoch != epoch {
		return 0
	}
	return p.heard.revision
}

// started reports whether the projection had records when it was last heard of.
func (p *Projection) started() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard.revision > 0
}

// cached returns the latest revision's sheet, or nil if that must be read. The caller holds mu.
func (p *Projection) cached() *book.Sheet {
	if p.sheet == nil || p.sheet.Epoch != p.env.Log.Tip().Epoch || p.heard.epoch == p.sheet.Epoch && p.sheet.Revision < p.heard.revision {
		return nil
	}
	return p.sheet
}

// current returns the latest revision's sheet, whose positions may be old. It must not be changed.
func (p *Projection) current(ctx context.Context) (*book.Sheet, error) {
	p.mu.Lock()
	sheet := p.cached()
	p.mu.Unlock()
	if sheet != nil {
		return sheet, nil
	}
	return p.read(ctx)
}

// read returns the sheet as it is now. It must not be changed.
func (p *Projection) read(ctx context.Context) (*book.Sheet, error) {
	epoch := p.env.Log.Tip().Epoch
	revision, position := p.heardOf(epoch), p.seenUpTo()
	sheet, err := p.book.Read(ctx, p.env.DB)
	if err != nil {
		return nil, err
	}
	if sheet.Revision < revision || sheet.Revision == revision && sheet.Applied(book.Live).Full() < position {
		if err := p.env.Log.Rewind(ctx, epoch); err != nil {
			return nil, err
		}
		return p.read(ctx)
	}
	sheet.Epoch = epoch
	p.mu.Lock()
	if p.sheet == nil || epoch > p.sheet.Epoch || epoch == p.sheet.Epoch && sheet.Revision > p.sheet.Revision {
		if p.Plan != nil {
			p.env.Feed.Forget() // a redaction is one cause of a revision
		}
		p.sheet = sheet
		clear(p.positions)
	}
	p.mu.Unlock()
	p.revise(epoch, sheet.Revision)
	return sheet, nil
}

// errUnchanged ends a control operation that found nothing to do.
var errUnchanged = errors.New("unchanged")

// control changes the sheet while no partition works on the projection, in any process.
// fn may be called more than once.
func (p *Projection) control(ctx context.Context, fn func(*database.Tx, *book.Sheet) error) error {
	return p.persist(ctx, func() error { return p.controlOnce(ctx, fn) })
}

// persist runs fn until it ends in something other than passing trouble, or a database that has gone back.
func (p *Projection) persist(ctx context.Context, fn func() error) error {
	for {
		err := p.env.DB.Persist(ctx, fn)
		if !errors.Is(err, eventlog.ErrRewound) {
			return err
		}
		if err := p.env.DB.Persist(ctx, func() error { return p.env.Log.Refresh(ctx) }); err != nil {
			return err
		}
	}
}

func (p *Projection) controlOnce(ctx context.Context, fn func(*database.Tx, *book.Sheet) error) error {
	return p.amend(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		if sheet.Revision == 0 {
			return p.neverStarted()
		}
		if err := p.book.Freeze(ctx, tx, sheet); err != nil {
			return err
		}
		return fn(tx, sheet)
	})
}

// amend changes the sheet's State, and tells every process.
func (p *Projection) amend(ctx context.Context, fn func(*database.Tx, *book.Sheet) error) error {
	if err := p.gate.Acquire(ctx, wholeGate); err != nil {
		return err
	}
	defer p.gate.Release(wholeGate)
	var sheet *book.Sheet
	epoch := p.env.Log.Tip().Epoch
	defer func() { p.afterWrite = nil }()
	err := p.env.DB.Atomically(ctx, func(tx *database.Tx) (err error) {
		if sheet, err = p.book.Lock(ctx, tx); err != nil {
			return err
		}
		sheet.Epoch = epoch
		if err := fn(tx, sheet); err != nil {
			return err
		}
		if err := p.book.Write(ctx, tx, sheet); err != nil || p.Volatile() {
			return err
		}
		return p.env.DB.Dialect.Notify(ctx, tx)
	})
	if errors.Is(err, errUnchanged) {
		return nil
	} else if err == nil {
		p.revise(epoch, sheet.Revision)
		if p.afterWrite != nil {
			p.afterWrite()
			p.revised.Fire()
		}
	}
	return err
}

func (p *Projection) neverStarted() error {
	if p.Plan == nil {
		return fmt.Errorf("%w: no projection has that name, here or in the database", ErrNotFound)
	}
	return fmt.Errorf("%w: no process has started it: call Start", ErrNotFound)
}
