// Package keyfold folds one key's events in the caller's goroutine, and stores nothing.
// It gives a model's history, and its state ahead of delivery.
package keyfold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Key is one model being folded. It is not safe for concurrent use.
type Key struct {
	ctx        context.Context
	projection *projection.Projection
	// q is where it reads: the pool, a snapshot, or the app's transaction.
	q           gorm.ConnPool
	key, tenant string
	folder      fold.Folder
	model       *fold.Model
	// rulesStamp is that of a lockable projection's rules, when the key's pending events were last read.
	rulesStamp int64
}

// New returns the key without a model.
func New(ctx context.Context, p *projection.Projection, q gorm.ConnPool, key string) (*Key, error) {
	d := p.Env.DB.Dialect
	k := &Key{ctx: ctx, projection: p, q: q, key: key, tenant: p.Plan.TenantOfKey(key)}
	k.folder.Plan, k.folder.Host, k.folder.ModelsOnly = p.Plan, host{k}, true
	k.folder.Evaluate = store.Evaluator(ctx, q, d)
	k.model = k.folder.Models.Add(key)
	return k, store.Bind(ctx, q, d, p.Plan.Shape)
}

// Projection returns the one that the key belongs to.
func (k *Key) Projection() *projection.Projection { return k.projection }

// Key returns the encoded key.
func (k *Key) Key() string { return k.key }

// Model returns a pointer to the model, or nil if there is none.
func (k *Key) Model() any { return k.model.Value }

// host gives listeners the caller's context, and hooks a handle that sends nothing.
type host struct{ key *Key }

func (h host) Call(_ *fold.Message, step plan.Step, call *listener.Call) error {
	call.Context = context.WithValue(h.key.ctx, foldingKey{}, h.key)
	return fold.Invoke(step, call)
}

func (h host) Hook(_ *fold.Message, hook func(*gorm.DB) error) error {
	return hook(h.key.projection.Env.DB.DryRun(h.key.ctx))
}

type foldingKey struct{}

// Folding returns the Key whose listener has been given ctx, or nil.
func Folding(ctx context.Context) *Key {
	k, _ := ctx.Value(foldingKey{}).(*Key)
	return k
}

// Pool returns where a listener must read from db, as the caller may hold its last connection. It is nil for another database.
func (k *Key) Pool(db *database.DB) gorm.ConnPool {
	if k == nil || k.projection.Env.DB.DB != db.DB {
		return nil
	}
	return k.q
}

// reaches decodes a candidate, and reports whether it has the key.
func (k *Key) reaches(e *eventlog.Event) (bool, error) {
	if k.tenant != "" && e.Tenant() != k.tenant { // first, as an error would tell of another tenant's event
		return false, nil
	}
	e.Decode(k.projection.Env.Registry)
	if err := e.Problem(); err != nil {
		return false, k.eventError(e, err)
	}
	route := k.projection.Plan.Events[e.Type]
	if route == nil || !route.Folds || k.inOtherShard(e) {
		return false, nil
	}
	found, err := route.Keys(e.Value, e, nil)
	return slices.Contains(found, k.key), k.eventError(e, err)
}

// inOtherShard reports whether another shard applies the event to the key.
func (k *Key) inOtherShard(e *eventlog.Event) bool {
	p := k.projection.Plan
	return e.Placement != 0 && !e.Placement.Shard().Has(p.WithoutTenant(k.key)) && !p.KeepsAllKeys(p)
}

// fold applies an event that reaches the key.
func (k *Key) fold(e *eventlog.Event, mode listener.Mode) error {
	if e.Kind == eventlog.Published && mode == listener.Rebuild {
		return nil
	}
	m := fold.Message{
		Event: e, Route: k.projection.Plan.Events[e.Type], Value: e.Value, Mode: mode,
		Targets: []fold.Target{{Key: k.key, Mode: mode, Model: k.model}},
	}
	err := fold.Protect(func() error { return k.folder.Fold(&m) })
	if err == nil {
		return nil
	}
	err = cmp.Or(k.folder.Interrupt(err), err)
	if errors.Is(err, projection.ErrNotFound) {
		err = errors.New(err.Error()) // unwrapped, or the caller would take it for a missing model
	}
	return k.eventError(e, &failure.Failure{Err: err})
}

// eventError names the event, unless it is another tenant's, which can reach a shared model.
func (k *Key) eventError(e *eventlog.Event, err error) error {
	switch {
	case err == nil || k.projection.Env.DB.Transient(err):
		return err
	case tenant.ScopeOf(k.ctx).Hides(e.Tenant()):
		return &failure.Failure{Err: errors.New(tenant.HiddenCause)}
	}
	return fmt.Errorf("event %s with the id %s: %w", e.Name, e.ID, err)
}

// candidates returns the names of the events that any process at this version hears, and those that may reach the key.
func (k *Key) candidates(heardElsewhere []string) ([]string, *event.Candidates) {
	p := k.projection
	names, candidates := p.Plan.Names(), p.Plan.Candidates(k.key)
	for _, name := range heardElsewhere {
		if p.Env.Registry.Named(name) == nil && !slices.Contains(names, name) { // meeting one is an error
			names, candidates.Whole = append(names, name), append(candidates.Whole, name)
		}
	}
	return names, &candidates
}
