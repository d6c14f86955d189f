package workset

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/plan"
)

const (
	smallCacheBytes = 5 << 20  // up to which a cache that is read at every event is kept
	indexBytes      = 10 << 20 // for the changes to an index that wait to be merged
	batchBytes      = 4 << 20  // for the models that one batch loads
	// BatchKeys is the most models that one batch loads.
	BatchKeys = 8192
)

// KeysPerBatch is how many models a batch may load.
func (s *Set) KeysPerBatch() int {
	modelBytes := 1
	for _, c := range s.caches {
		modelBytes = max(modelBytes, c.models.AverageBytes())
	}
	return min(BatchKeys, batchBytes/modelBytes)
}

// Full reports whether the Set must be saved before it takes more.
func (s *Set) Full() bool {
	for _, x := range s.indexes {
		if x.Bytes() > indexBytes {
			return true
		}
	}
	return s.overBudget()
}

// overBudget reports whether the engine's caches are too large, and this Set's are worth emptying.
func (s *Set) overBudget() bool {
	var evictable, filters int64
	for _, c := range s.caches {
		evictable += int64(c.evictableBytes())
		if c.evicted != nil {
			filters += filterBytes
		}
	}
	// Filters outlast a catch-up, so they count only against their own Set.
	budget := s.projection.Env.CacheBytes
	return s.charge()+min(filters, budget/2) > budget && evictable > budget/64
}

// charge brings the engine's total up to date with the Set's size, and returns it.
func (s *Set) charge() int64 {
	size := 0
	for _, c := range s.caches {
		size += c.models.Bytes()
	}
	for _, x := range s.indexes {
		size += x.Bytes()
	}
	if slices.ContainsFunc(s.projection.Plan.Chain, (*plan.Plan).IsView) { // which holds about as much again, in preloading and saving its several stores
		size *= 2
	}
	growth := size - s.charged
	s.charged = size
	return s.projection.Env.CachedBytes.Add(int64(growth))
}

// Trim follows a save. It empties the caches that take too much, and those that may be
// wrong: all if someone else may have changed the rows, and those whose AfterFind must see each row afresh.
func (s *Set) Trim(changedElsewhere bool) {
	overBudget := s.overBudget()
	for _, c := range s.caches {
		if changedElsewhere || c.shape.Hooks != nil {
			c.invalidate()
		} else if overBudget {
			c.Evict()
		}
	}
	s.charge()
}
