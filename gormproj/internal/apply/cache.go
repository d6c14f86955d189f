package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/relation"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/store"
)

const (
	smallCacheBytes = 5 << 20  // up to which a cache that is read at every event is kept
	indexBytes      = 10 << 20 // for the changes to an index that wait to be merged
	resultBytes     = 16 << 20 // for the results of listeners
	batchBytes      = 4 << 20  // for the models that one batch loads
	batchTargets    = 8192
)

// cache keeps some of a store's models from one run to the next.
type cache struct {
	models *fold.Models
	shape  *shape.Shape
	store  store.Store
	// complete is set while the store holds no model that the cache lacks.
	complete bool
	// evicted, if set, has every key that the store holds and the cache lacks.
	evicted *keyFilter
	// readOften is set if joins or lookups read it.
	readOften bool
	// fetches counts the queries since it was emptied. tooLarge is set once the whole store has proved not to fit.
	fetches  int
	tooLarge bool
}

// mayBeStored reports whether the store must be asked for a key that the cache lacks.
func (c *cache) mayBeStored(key string) bool {
	return !c.complete && (c.evicted == nil || c.evicted.mayHave(key))
}

func (c *cache) setLoaded(model *fold.Model, value any) {
	c.shape.ForgetComputed(value)
	c.models.SetLoaded(model, value)
}

// invalidate forgets all that the cache knows of the store.
func (c *cache) invalidate() {
	c.models.Clear()
	c.complete, c.evicted, c.fetches = false, nil, 0
}

// evict frees a cache that has been saved. If it knew every key, it goes on knowing which are new.
func (c *cache) evict() {
	if c.complete {
		c.evicted = newKeyFilter()
	}
	evicted := c.evicted
	if evicted != nil {
		for key := range c.models.StoredKeys() {
			evicted.add(key)
		}
	}
	c.invalidate()
	c.evicted = evicted
}

// evictableBytes is 0 for a small cache that would be loaded again at once.
func (c *cache) evictableBytes() int {
	if c.readOften && c.models.Bytes() <= smallCacheBytes {
		return 0
	}
	return c.models.Bytes()
}

// targetsPerBatch is how many models a batch may load.
func (p *Pipeline) targetsPerBatch() int {
	modelBytes := 1
	for _, c := range p.caches {
		modelBytes = max(modelBytes, c.models.AverageBytes())
	}
	return min(batchTargets, batchBytes/modelBytes)
}

// mustSave reports whether the Pipeline holds too much to take another batch.
func (p *Pipeline) mustSave() bool {
	return len(p.letters) > batchTargets || p.results.bytes > resultBytes || p.overBudget() || slices.ContainsFunc(p.indexes, isLarge)
}

func isLarge(index *relation.Index) bool { return index.Bytes() > indexBytes }

// overBudget reports whether the engine's caches are too large, and this Pipeline's are worth emptying.
func (p *Pipeline) overBudget() bool {
	evictable := 0
	for _, c := range p.caches {
		evictable += c.evictableBytes()
	}
	budget := p.projection.Env.CacheBytes
	return p.charge() > budget && int64(evictable) > budget/64
}

// charge brings the engine's total up to date with the Pipeline's size, and returns it.
func (p *Pipeline) charge() int64 {
	size := 0
	for _, c := range p.caches {
		size += c.models.Bytes()
	}
	for _, index := range p.indexes {
		size += index.Bytes()
	}
	growth := size - p.charged
	p.charged = size
	return p.projection.Env.CachedBytes.Add(int64(growth))
}

// evictAfterSave empties the caches that may be wrong, or take too much. Code that had
// the transaction may have changed the rows, and AfterFind must see each row afresh.
func (p *Pipeline) evictAfterSave() {
	overBudget := p.overBudget()
	for _, c := range p.caches {
		switch {
		case p.lentTx.Load() || c.shape.Hooks != nil:
			c.invalidate()
		case overBudget && c.evictableBytes() > 0:
			c.evict()
		}
	}
	p.queried = false
	p.lentTx.Store(false)
	p.charge()
}

// emptyCaches forgets every model and every unsaved change to an index.
// storesEmpty spares the Pipeline from looking for models that cannot exist yet.
func (p *Pipeline) emptyCaches(storesEmpty bool) {
	for _, c := range p.caches {
		c.invalidate()
		c.complete = storesEmpty
	}
	for _, index := range p.indexes {
		index.Reset(storesEmpty)
	}
	p.charge()
}
