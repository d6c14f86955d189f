package workset

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/store"
)

// Cache keeps some of a store's models from one run to the next.
type Cache struct {
	Store store.Store

	set    *Set
	models fold.Models
	stage  *plan.Plan
	shape  *shape.Shape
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

// Cached implements chain.Models.
func (c *Cache) Cached() *fold.Models { return &c.models }

// Load implements chain.Models. The store refuses a key that its column cannot hold.
func (c *Cache) Load(modelKeys []string) error {
	if c.complete {
		return nil
	}
	if c.evicted != nil {
		modelKeys = slices.DeleteFunc(modelKeys, func(key string) bool { return !c.evicted.mayHave(key) })
	}
	if len(modelKeys) == 0 {
		return nil
	}
	rows, err := c.Store.Load(c.set.ctx, c.set.q, modelKeys)
	for _, row := range rows {
		model := c.models.Get(row.Key)
		if model == nil || model.Stored {
			return store.KeyMismatch(row.Key)
		}
		c.setLoaded(model, row.Model)
	}
	if err == nil {
		err = c.scanIfWorthwhile()
	}
	return failure.BlameOnlyRefusal(c.set.ctx, c.set.projection.Env.DB, err)
}

func (c *Cache) setLoaded(model *fold.Model, value any) {
	c.shape.ForgetComputed(value)
	c.models.SetLoaded(model, value)
}

// fetchesBeforeScan is how many queries for a few models cost about as much as reading a small store whole.
const fetchesBeforeScan = 256

// scanIfWorthwhile loads a whole store that is queried again and again, unless it is too large.
// That serves the keys that only a listener can tell, such as a new model's reference.
func (c *Cache) scanIfWorthwhile() error {
	c.fetches++
	if c.fetches != fetchesBeforeScan || c.tooLarge || !c.set.MayScan {
		return nil
	}
	errTooLarge := errors.New("too large")
	limit := c.models.Bytes() + smallCacheBytes
	err := c.Store.Pages(c.set.ctx, c.set.q, func(rows []store.Row) error {
		for _, row := range rows {
			if row.Damage != nil || c.models.Bytes() > limit { // a damaged row is left for its own event to fail on
				return errTooLarge
			}
			if c.models.Get(row.Key) == nil {
				c.setLoaded(c.models.Add(row.Key), row.Model)
			}
		}
		return nil
	})
	c.complete, c.tooLarge = err == nil, errors.Is(err, errTooLarge)
	if c.tooLarge {
		return nil
	}
	return err
}

// Changes returns the rows to write, in key order, and their models. A model that came and went since the last save needs none.
func (c *Cache) Changes() (rows []store.Row, written []*fold.Model) {
	changed := c.models.Changed()
	rows, written = make([]store.Row, 0, len(changed)), make([]*fold.Model, 0, len(changed))
	for _, model := range changed {
		if value := model.Settled(); value != nil || model.Stored {
			rows = append(rows, store.Row{Key: model.Key, Model: value, New: !model.Stored, Stored: model.StoredValue})
			written = append(written, model)
		}
	}
	return rows, written
}

// save is for records, which have no hooks and no event to blame.
func (c *Cache) save(tx *database.Tx) error {
	rows, _ := c.Changes()
	c.models.MarkSaved()
	if len(rows) == 0 {
		return nil
	}
	if err := c.Store.Save(c.set.ctx, tx, rows); err != nil {
		return failure.BlameAny(failure.BlameOnlyRefusal(c.set.ctx, tx.DB, err))
	}
	return nil
}

// invalidate forgets all that the cache knows of the store.
func (c *Cache) invalidate() {
	c.models.Clear()
	c.complete, c.evicted, c.fetches = false, nil, 0
}

// Evict frees a cache that has been saved, unless it would be loaded again at once. If it knew every key, it goes on knowing which are new.
func (c *Cache) Evict() {
	if c.evictableBytes() == 0 {
		return
	}
	complete, evicted := c.complete, c.evicted
	if complete || evicted != nil {
		for key := range c.models.StoredKeys() {
			if complete { // and so it stays, if its store is empty
				complete, evicted = false, newKeyFilter()
			}
			evicted.add(key)
		}
	}
	c.invalidate()
	c.complete, c.evicted = complete, evicted
}

func (c *Cache) evictableBytes() int {
	if c.readOften && c.models.Bytes() <= smallCacheBytes {
		return 0
	}
	return c.models.Bytes()
}

// Works reports whether the store can still save its first model again or, if it has none, a zero one. The caller must roll that back.
func (c *Cache) Works(ctx context.Context, tx *database.Tx) bool {
	errEnough := errors.New("enough")
	sample := store.Row{Model: c.shape.New()}
	err := fold.Protect(func() error {
		err := c.Store.Pages(ctx, tx, func(rows []store.Row) error {
			if rows[0].Model != nil {
				sample = rows[0]
			}
			return errEnough
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
		return c.Store.Save(ctx, tx, []store.Row{sample})
	})
	return err == nil || tx.DB.Refused(err) && tx.DB.Doubt(err) == dialect.NoDoubt
}
