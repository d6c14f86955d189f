// Package workset is the chain.Source over a lane's stores. It caches their models within the engine's budget, and loads them in bulk.
package workset

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/members"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Set is not safe for concurrent use. Unless its changes are saved and committed, it must be emptied.
type Set struct {
	// OnSpill, if set, implements Spill.
	OnSpill func() error
	// MayScan lets it read a small store whole if that is queried often.
	MayScan bool

	projection *projection.Projection
	ctx        context.Context
	q          dialect.Querier

	// stages has nil for a stage without models. caches has the others, and the records.
	stages, caches []*Cache
	records        map[string]*Cache
	indexes        map[string]*members.Index
	// charged is the size of those that the engine's total includes.
	charged int
	// mergesInParts keeps the database's only write lock short. The live lane ends such a merge once it is idle.
	mergesInParts bool
}

// New returns an empty Set over the lane's stores.
func New(p *projection.Projection, lane state.Lane) *Set {
	s := &Set{projection: p, records: map[string]*Cache{}, indexes: map[string]*members.Index{}}
	s.mergesInParts = lane == state.Live && p.Records.NeedWriteLock()
	newCache := func(stage *plan.Plan, of *shape.Shape, in store.Store) *Cache {
		s.caches = append(s.caches, &Cache{Store: in, set: s, stage: stage, shape: of})
		return s.caches[len(s.caches)-1]
	}
	stores := p.Stores(lane)
	for _, stage := range p.Plan.Chain {
		var c *Cache
		if stage.Shape != nil {
			c = newCache(stage, stage.Shape, stores.Models[stage])
			c.readOften = p.Plan.Chain.Reads(stage)
		}
		s.stages = append(s.stages, c)
	}
	for _, records := range chain.RecordsOf(p.Plan.Chain) {
		s.records[records.Name] = newCache(records.Stage, records.Shape, stores.Records[records.Name])
	}
	for _, name := range p.Plan.Chain.Indexes() {
		s.indexes[name] = members.NewIndex(stores.Indexes[name])
	}
	return s
}

// Use says where to read from now on.
func (s *Set) Use(ctx context.Context, q dialect.Querier) { s.ctx, s.q = ctx, q }

// Bind is Use, and learns how the database stores the models' values, unless that is known.
func (s *Set) Bind(ctx context.Context, q dialect.Querier) error {
	s.Use(ctx, q)
	for _, c := range s.caches {
		if err := store.Bind(ctx, q, s.projection.Env.DB.Dialect, c.shape); err != nil {
			return err
		}
	}
	return nil
}

// Stage returns the cache of the stage with the index, or nil if that has no models.
func (s *Set) Stage(index int) *Cache { return s.stages[index] }

func (s *Set) of(stage *plan.Plan) *Cache {
	return s.stages[slices.Index(s.projection.Plan.Chain, stage)]
}

// Models implements chain.Source.
func (s *Set) Models(stage *plan.Plan) chain.Models { return s.of(stage) }

// Get returns a pointer to the model of a stage's key, or nil.
func (s *Set) Get(stage *plan.Plan, key string) (any, error) {
	model, err := chain.LoadOne(s.of(stage), key)
	return model.Value, err
}

// Records implements chain.Source.
func (s *Set) Records(name string) chain.Models { return s.records[name] }

// Index implements chain.Source.
func (s *Set) Index(name string) chain.Index { return index{s.indexes[name], s} }

type index struct {
	*members.Index
	set *Set
}

func (x index) Members(key string, fn func(string) error) error {
	var callers error
	err := x.Index.Members(x.set.ctx, x.set.q, key, func(member string) error {
		callers = fn(member)
		return callers
	})
	if err == nil || callers != nil {
		return err
	}
	return failure.Blameless(err)
}

// FirstMembers returns up to limit members of each key in the index of a join or a group.
func (s *Set) FirstMembers(name string, keys []string, limit int) (map[string][]string, error) {
	x, found, enough := s.indexes[name], map[string][]string{}, errors.New("enough")
	if err := x.Prefetch(s.ctx, s.q, keys); err != nil {
		return nil, err
	}
	for _, key := range keys {
		err := x.Members(s.ctx, s.q, key, func(member string) error {
			if len(found[key]) == limit {
				return enough
			}
			found[key] = append(found[key], member)
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			return nil, err
		}
	}
	return found, nil
}

// Evaluate implements chain.Source.
func (s *Set) Evaluate(column dialect.Column, value any) (result driver.Value, err error) {
	db := s.projection.Env.DB
	evaluate := func() (err error) {
		result, err = db.Dialect.Evaluate(s.ctx, s.q, column, value)
		return err
	}
	if s.projection.Plan.Chain.Relational() { // whose relations may go on after a value that is refused
		err = db.Shielded(s.ctx, s.q, evaluate)
	} else {
		err = evaluate()
	}
	if db.Transient(err) || errors.Is(err, context.Canceled) {
		return nil, failure.Blameless(err)
	}
	return result, err
}

// Spill implements chain.Source.
func (s *Set) Spill() error {
	if s.OnSpill == nil {
		return nil
	}
	return s.OnSpill()
}

// SaveRecords writes the records that have changed.
func (s *Set) SaveRecords(tx *database.Tx) error {
	for _, c := range s.records {
		if err := c.save(tx); err != nil {
			return err
		}
	}
	return nil
}

// SpillRecords writes and forgets those of the stages that are not Held.
func (s *Set) SpillRecords(tx *database.Tx) error {
	for _, c := range s.records {
		if s.of(c.stage).models.Held {
			continue
		}
		if err := c.save(tx); err != nil {
			return err
		}
		c.Evict()
	}
	return nil
}

// Unsaved counts the models that have changed, and those of them that are stored already.
func (s *Set) Unsaved() (rows, rewrites int) {
	for _, c := range s.caches {
		rows, rewrites = rows+c.models.CountChanged(), rewrites+c.models.CountRewrites()
	}
	return rows, rewrites
}

// Empty forgets every model and every unsaved change to an index.
// storesEmpty spares the Set from looking for models that cannot exist yet.
func (s *Set) Empty(storesEmpty bool) {
	for _, c := range s.caches {
		c.invalidate()
		c.complete = storesEmpty
	}
	for _, x := range s.indexes {
		x.Reset(storesEmpty)
	}
	s.projection.Env.CachedBytes.Add(int64(-s.charged))
	s.charged = 0
}
