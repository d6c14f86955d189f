package store

import (
	"context"
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Memory keeps models in a map. Its writes take effect when their transaction commits.
// A model in the map is never changed, so it can be read after the lock is released.
type Memory struct {
	shape *shape.Shape
	mu    sync.RWMutex
	contents
}

type contents struct {
	models  map[string]any
	indexes map[*shape.Field]index
}

// index maps a field's value to the keys of the models that have it.
type index map[any]map[string]struct{}

// NewMemory returns an empty store.
func NewMemory(s *shape.Shape) *Memory {
	m := &Memory{shape: s}
	m.swap(m.empty())
	return m
}

func (m *Memory) empty() contents {
	c := contents{map[string]any{}, map[*shape.Field]index{}}
	for _, f := range m.shape.Fields {
		if f.Indexed {
			c.indexes[f] = index{}
		}
	}
	return c
}

func (m *Memory) swap(c contents) (old contents) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old, m.contents = m.contents, c
	return old
}

// hashable returns a map key that is equal for equal stored values.
func hashable(value any) any {
	switch v := value.(type) {
	case []byte:
		return string(v)
	case time.Time:
		return v.UnixMicro()
	}
	return value
}

func indexValue(f *shape.Field, model any) any {
	value, _ := f.Get(reflect.ValueOf(model).Elem()) // Save has checked it
	return hashable(value)
}

// Load implements Store.
func (m *Memory) Load(_ context.Context, q dialect.Querier, keys []string) ([]Row, error) {
	rows := m.lookup(keys)
	for _, pending := range m.pendingIn(q) {
		rows = pending.overlay(rows, keys)
	}
	return copyModels(rows), nil
}

func (m *Memory) pendingIn(q dialect.Querier) (saves []*pendingSave) {
	tx, ok := q.(*database.Tx)
	if !ok {
		return nil
	}
	for _, write := range tx.Deferred() {
		if s, ok := write.(*pendingSave); ok && s.to == m {
			saves = append(saves, s)
		}
	}
	return saves
}

// pendingSave is a Save whose transaction has not committed yet.
type pendingSave struct {
	to    *Memory
	rows  []Row
	byKey map[string]any // built by the first call of overlay
}

func (s *pendingSave) Commit() {
	s.to.mu.Lock()
	defer s.to.mu.Unlock()
	for _, row := range s.rows {
		s.to.put(row)
	}
}

// overlay applies the pending rows to those loaded for keys, so that a transaction reads its own writes.
func (s *pendingSave) overlay(rows []Row, keys []string) []Row {
	if s.byKey == nil {
		s.byKey = make(map[string]any, len(s.rows))
		for _, row := range s.rows {
			s.byKey[row.Key] = row.Model
		}
	}
	rows = slices.DeleteFunc(rows, func(row Row) bool { _, written := s.byKey[row.Key]; return written })
	for _, key := range keys {
		if model := s.byKey[key]; model != nil {
			rows = append(rows, Row{Key: key, Model: model})
		}
	}
	return rows
}

func (m *Memory) lookup(keys []string) (rows []Row) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, key := range keys {
		if model, ok := m.models[key]; ok {
			rows = append(rows, Row{Key: key, Model: model})
		}
	}
	return rows
}

// copyModels replaces the rows' models with copies.
func copyModels(rows []Row) []Row {
	for i, row := range rows {
		if row.Model != nil {
			rows[i].Model = deep.Copy(row.Model)
		}
	}
	return rows
}

// Save implements Store.
func (m *Memory) Save(_ context.Context, tx *database.Tx, rows []Row) error {
	for _, f := range m.shape.Fields {
		if !f.Indexed {
			continue
		}
		for _, model := range models(rows) {
			if _, err := f.Get(model); err != nil {
				return err
			}
		}
	}
	tx.Defer(&pendingSave{to: m, rows: copyModels(slices.Clone(rows))})
	return nil
}

func (m *Memory) put(row Row) {
	for f, index := range m.indexes {
		if old, ok := m.models[row.Key]; ok {
			value := indexValue(f, old)
			delete(index[value], row.Key)
			if len(index[value]) == 0 {
				delete(index, value)
			}
		}
		if row.Model != nil {
			value := indexValue(f, row.Model)
			if index[value] == nil {
				index[value] = map[string]struct{}{}
			}
			index[value][row.Key] = struct{}{}
		}
	}
	if row.Model == nil {
		delete(m.models, row.Key)
	} else {
		m.models[row.Key] = row.Model
	}
}

// Keys yields the keys that have committed.
func (m *Memory) Keys() iter.Seq[string] {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Values(slices.Collect(maps.Keys(m.models)))
}

// Pages implements Store.
func (m *Memory) Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error {
	keys := slices.Collect(m.Keys())
	for _, pending := range m.pendingIn(q) {
		keys = append(keys, Keys(pending.rows)...)
	}
	slices.Sort(keys)
	for page := range slices.Chunk(slices.Compact(keys), pageRows) {
		rows, _ := m.Load(ctx, q, page)
		if len(rows) == 0 {
			continue
		}
		if err := fn(rows); err != nil {
			return err
		}
	}
	return nil
}

// Clear implements Store.
func (m *Memory) Clear(_ context.Context, tx *database.Tx) error {
	tx.Defer(database.Func(func() { m.swap(m.empty()) }))
	return nil
}

// Replace implements Store.
func (m *Memory) Replace(_ context.Context, tx *database.Tx, replayed Store) error {
	tx.Defer(database.Func(func() { m.swap(replayed.(*Memory).swap(m.empty())) }))
	return nil
}
