package fold

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/store"
)

const (
	budgetBytes = 40 << 20 // for the caches of all of an engine's Folders
	batchBytes  = 4 << 20  // for the models that one batch loads
	batchUnits  = 8192
	entryBytes  = 144 // what an entry costs beyond its key and model
)

// Budget is the memory that an engine's Folders share.
type Budget struct{ used atomic.Int64 }

// cache keeps a stage's models from one run to the next.
type cache struct {
	store   store.Store
	budget  *Budget
	entries map[string]*entry
	dirty   []*entry
	// complete is set while the store holds no model that the cache lacks.
	complete bool
	// evaluate works in the transaction of the latest load.
	evaluate shape.Evaluator

	bytes, charged int
	average        int // bytes of a model
}

type entry struct {
	key   string
	model any // nil if absent
	final any // the model as it was deleted
	blame *blame
	// size is as it was last weighed, and fed the size of the events that it has taken since.
	size, fed int

	stored, dirty bool
	// These describe the latest event's work on it.
	open, existed, doomed bool
}

// touch notes a change. Weighing walks the whole model, so it waits until that may have grown by half.
func (c *cache) touch(e *entry, eventSize int) {
	if !e.dirty {
		e.dirty, c.dirty = true, append(c.dirty, e)
	}
	if e.fed += eventSize; e.fed > e.size/2 || !e.existed {
		c.weigh(e)
	}
}

func (c *cache) weigh(e *entry) {
	size := entryBytes + len(e.key)
	if e.model != nil {
		size += deep.Size(e.model)
	}
	c.bytes, e.size, e.fed = c.bytes+size-e.size, size, 0
	c.average += (size - c.average) / 8
}

// charge tells the budget what the cache now holds, and returns the total.
func (c *cache) charge() int64 {
	change := c.bytes - c.charged
	c.charged += change
	return c.budget.used.Add(int64(change))
}

func (c *cache) drop() {
	c.entries, c.dirty, c.complete, c.bytes = nil, nil, false, 0
	c.charge()
}

// Reset forgets every model, and all work that was not flushed.
func (f *Folder) Reset() {
	f.begin()
	f.letters, f.units, f.keys, f.applied = nil, nil, nil, 0
	for _, s := range f.stages {
		s.drop()
		s.inbox, s.last = nil, blame{}
	}
}

// Empty tells a Folder that its stores hold none of its keys, so it need not look.
func (f *Folder) Empty() {
	f.Reset()
	for _, s := range f.stages {
		s.complete = true
	}
}

// room is how many units a batch may have.
func (f *Folder) room() int {
	average := 1
	for _, s := range f.stages {
		average = max(average, s.average)
	}
	return min(batchUnits, batchBytes/average)
}

// Dirty returns the number of rows that a Flush would write.
func (f *Folder) Dirty() (rows int) {
	for _, s := range f.stages {
		rows += len(s.dirty)
	}
	return rows + len(f.letters)
}

// Full reports whether the Folder must be flushed before it takes more.
func (f *Folder) Full() bool {
	return len(f.letters) > batchUnits || f.overBudget()
}

// overBudget spares a small cache, as another is to blame.
func (f *Folder) overBudget() bool {
	var own int
	var total int64
	for _, s := range f.stages {
		total = s.charge()
		own += s.charged
	}
	return total > budgetBytes && own > budgetBytes/64
}

// load gives each unit in the stage's inbox its entry.
func (f *Folder) load(ctx context.Context, tx *database.Tx, s *stage) error {
	if s.entries == nil {
		s.entries = map[string]*entry{}
	}
	if s.Shape != nil && len(s.inbox) > 0 {
		if err := store.Bind(ctx, tx, tx.DB.Dialect, s.Shape); err != nil {
			return err
		}
		s.evaluate = markInternal(tx.DB, store.Evaluator(ctx, tx))
	}
	var missing []string
	for i := range s.inbox {
		m := &s.inbox[i]
		for j := 0; j < len(m.units) && m.route.Folds; j++ {
			u := &m.units[j]
			if u.entry = s.entries[u.key]; u.entry != nil {
				continue
			}
			if err := protect(func() error { return s.Shape.CheckKey(u.key, s.evaluate) }); err != nil {
				return f.failure(blame{s, *m, j}, err)
			}
			u.entry = &entry{key: u.key}
			s.entries[u.key] = u.entry
			if s.weigh(u.entry); s.complete {
				continue
			}
			if missing = append(missing, u.key); f.exact(s) {
				if err := s.fetch(ctx, tx, missing); tx.DB.Refused(err) {
					return f.failure(blame{s, *m, j}, err)
				} else if err != nil {
					return err
				}
				missing = nil
			}
		}
	}
	err := s.fetch(ctx, tx, missing)
	if tx.DB.Refused(err) && f.Careful {
		return f.failure(blame{s, s.inbox[0], 0}, err)
	} else if tx.DB.Refused(err) {
		return &Failure{Err: err}
	}
	return err
}

// markInternal keeps an event from being blamed for the evaluator's errors, if they are trouble that passes.
func markInternal(db *database.DB, evaluate shape.Evaluator) shape.Evaluator {
	return func(c dialect.Column, value any) (driver.Value, error) {
		result, err := evaluate(c, value)
		if db.Troubled(err) || errors.Is(err, context.Canceled) {
			return nil, internal{err}
		}
		return result, err
	}
}

// fetch fills the keys' entries from the store, which refuses a key that its column cannot hold.
func (s *stage) fetch(ctx context.Context, tx *database.Tx, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	rows, err := s.store.Load(ctx, tx, keys)
	for _, row := range rows {
		e := s.entries[row.Key]
		if e == nil || e.stored {
			return store.Respelled(row.Key)
		}
		s.Shape.ForgetComputed(row.Model)
		e.model, e.stored = row.Model, true
		s.weigh(e)
	}
	return doubt(ctx, tx.DB, err)
}
