package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/store"
)

const (
	cacheBytes   = 40 << 20 // for the cached models of all of an engine's workers
	batchBytes   = 4 << 20  // for the models that one batch loads
	batchTargets = 8192
)

// cache keeps some of a store's models from one run to the next.
type cache struct {
	models *fold.Models
	shape  *shape.Shape
	store  store.Store
	// complete is set while the store holds no model that the cache lacks.
	complete bool
	// fetches counts the queries since it was emptied. tooLarge is set once the whole store has proved not to fit.
	fetches  int
	tooLarge bool
}

func (c *cache) evict() {
	c.models.Clear()
	c.complete, c.fetches = false, 0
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
func (p *Pipeline) mustSave() bool { return len(p.letters) > batchTargets || p.overBudget() }

// overBudget reports whether the engine's caches are too large, and this Pipeline's are worth emptying.
func (p *Pipeline) overBudget() bool {
	total := p.charge()
	return total > cacheBytes && p.charged > cacheBytes/64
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

// evictAfterSave empties the caches that may be wrong, and the largest if they take too much. Code that
// had the transaction may have changed the rows, and AfterFind must see each row afresh.
func (p *Pipeline) evictAfterSave(wasOverBudget bool) {
	for _, c := range p.caches {
		if p.lentTx || c.shape.Hooks != nil {
			c.evict()
		}
	}
	p.lentTx = false
	if wasOverBudget {
		evictLargest(p.caches)
	}
	p.charge()
}

// evictLargest empties saved caches until three quarters of their memory is free.
// The small ones stay, as they are those that joins and groups read at every event.
func evictLargest(caches []*cache) {
	remaining := 0
	for _, c := range caches {
		remaining += c.models.Bytes()
	}
	for target := remaining / 4; remaining > target; {
		largest := slices.MaxFunc(caches, func(a, b *cache) int { return a.models.Bytes() - b.models.Bytes() })
		remaining -= largest.models.Bytes()
		largest.evict()
	}
}

// emptyCaches forgets every model and every unsaved change to an index.
// storesEmpty spares the Pipeline from looking for models that cannot exist yet.
func (p *Pipeline) emptyCaches(storesEmpty bool) {
	for _, c := range p.caches {
		c.evict()
		c.complete = storesEmpty
	}
	for _, index := range p.indexes {
		index.Reset(storesEmpty)
	}
	p.charge()
}
