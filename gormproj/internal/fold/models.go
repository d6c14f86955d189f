package fold

import (
	"iter"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Model is one key's read model while events are folded into it.
type Model struct {
	Key string
	// Value points to the model. It is nil if the key has none.
	Value any
	// StoredValue is a copy of what the store has, if the Models keep those.
	StoredValue any
	// Cause is the latest work that changed the model, if the Folder keeps causes.
	Cause *Work

	// FilledIn is for the Relations: the turn in which the model's fills last ran.
	FilledIn int64
	// Stored is set if the store has a row for the key.
	Stored bool

	changed    bool // since it was last saved
	lastChange shape.Change

	// These describe the event that is being folded into it, or was last.
	open, unsettled, existed, deleting bool
	former                             any // a copy of the value that it had before, if the Folder keeps those
	final                              any // the value that it had when it was deleted

	size       int // in bytes, when it was last measured
	eventBytes int // of the events since then
}

// Settled is Value without the work of the event that is being folded, if any.
func (m *Model) Settled() any {
	if m.unsettled {
		return m.former
	}
	return m.Value
}

// restore undoes the work of the event that is being folded. The Folder must keep former values.
func (m *Model) restore() {
	m.Value = m.Settled()
	m.former, m.open, m.unsettled, m.deleting = nil, false, false, false
}

// Delete has an open model deleted once the event is done with it.
func (m *Model) Delete() { m.deleting = true }

func (m *Model) change() shape.Change {
	switch {
	case m.deleting:
		return shape.Deleted
	case m.existed:
		return shape.Updated
	}
	return shape.Created
}

// overheadBytes is what a Model costs beyond its key and value.
const overheadBytes = 176

// Models holds a projection's models by key, and knows which have changed. Its zero value is empty.
type Models struct {
	// KeepStored gives each Model its StoredValue.
	KeepStored bool
	// Held is set while some are held open until the end of an event.
	Held bool

	byKey   map[string]*Model
	changed []*Model

	rewrites int

	bytes, averageBytes int
}

// Get returns nil for a key that has not been added.
func (ms *Models) Get(key string) *Model { return ms.byKey[key] }

// Add adds a key that has no model, until SetLoaded gives it one.
func (ms *Models) Add(key string) *Model {
	if ms.byKey == nil {
		ms.byKey = map[string]*Model{}
	}
	m := &Model{Key: key}
	ms.byKey[key] = m
	ms.measure(m)
	return m
}

// SetLoaded gives m the value that the store has for it.
func (ms *Models) SetLoaded(m *Model, value any) {
	m.Value = value
	ms.setStored(m)
	ms.measure(m)
}

func (ms *Models) setStored(m *Model) {
	m.Stored, m.StoredValue = m.Settled() != nil, nil
	if m.Stored && ms.KeepStored {
		m.StoredValue = deep.Copy(m.Settled())
	}
}

// Set changes, by about so many bytes, a model that no Folder works on. A nil value deletes it.
func (ms *Models) Set(m *Model, value any, bytes int) {
	m.Value, m.existed = value, m.Value != nil
	ms.markChanged(m, bytes)
}

// Changed returns the models that have changed since MarkSaved. They
// are in key order, in which neighbouring rows share their index pages.
func (ms *Models) Changed() []*Model {
	slices.SortFunc(ms.changed, func(a, b *Model) int { return strings.Compare(a.Key, b.Key) })
	return ms.changed
}

// StoredKeys yields the keys that the store has a row for.
func (ms *Models) StoredKeys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for key, m := range ms.byKey {
			if m.Stored && !yield(key) {
				return
			}
		}
	}
}

// CountChanged returns the length of Changed.
func (ms *Models) CountChanged() int { return len(ms.changed) }

// CountRewrites returns how many of Changed are stored already.
func (ms *Models) CountRewrites() int { return ms.rewrites }

// MarkSaved notes that the store now has every change.
func (ms *Models) MarkSaved() {
	for _, m := range ms.changed {
		ms.setStored(m)
		m.changed, m.final, m.Cause = false, nil, nil
		if m.eventBytes > 0 || m.Value == nil {
			ms.measure(m)
		}
	}
	ms.changed, ms.rewrites = ms.changed[:0], 0
}

// Clear forgets every model, saved or not.
func (ms *Models) Clear() { *ms = Models{KeepStored: ms.KeepStored, averageBytes: ms.averageBytes} }

// Bytes estimates the memory that the models take.
func (ms *Models) Bytes() int { return ms.bytes }

// AverageBytes estimates the size of one model, from the latest that were measured.
func (ms *Models) AverageBytes() int { return ms.averageBytes }

// markChanged measures the model only if it may have grown by half, as measuring walks all of it.
func (ms *Models) markChanged(m *Model, eventBytes int) {
	if !m.changed {
		m.changed = true
		if m.Stored {
			ms.rewrites++
		}
		ms.changed = append(ms.changed, m)
	}
	m.eventBytes += eventBytes
	if m.eventBytes > m.size/2 || !m.existed {
		ms.measure(m)
	}
}

func (ms *Models) measure(m *Model) {
	size := overheadBytes + len(m.Key)
	if m.Value != nil {
		size += deep.Size(m.Value)
	}
	if m.StoredValue != nil {
		size *= 2
	}
	ms.bytes += size - m.size
	ms.averageBytes += (size - ms.averageBytes) / 8
	m.size, m.eventBytes = size, 0
}
