package chain

import (
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/shard"
)

var errSplit = errors.New("only its shard has taken this event, but a model of another shard needs it, as its aggregate id is no longer the one that it was stored with: " +
	"declare its key with KeyFunc and fill new databases, or run the projection in a reader without Shard")

// confineToShard takes out of a message the work that other shards do. all has the message's keys.
func confineToShard(s *stage, m *fold.Message, all []string) error {
	isForeign := func(key string) bool { return s.isForeign(m.Event, key) }
	if m.Event.Placement.Reach() == shard.OnlyHere {
		if m.Route.Folds && (s.keepsAllKeys || slices.ContainsFunc(all, isForeign)) {
			return errSplit
		}
		return nil
	}
	leads := leadsInShard(s, m, all)
	m.Lead = m.Lead && leads
	switch {
	case !m.Route.Folds && !leads:
		m.Targets = nil
	case m.Route.Folds:
		m.Targets = slices.DeleteFunc(m.Targets, func(t fold.Target) bool { return isForeign(t.Key) })
	}
	return nil
}

// leadsInShard reports whether this shard runs the listeners without a model, for an event that every
// shard has. That falls to the shard of the upstream's model, of the aggregate, or of the first key.
func leadsInShard(s *stage, m *fold.Message, all []string) bool {
	here, reach := m.Event.Placement.Shard(), m.Event.Placement.Reach()
	switch {
	case m.Origin != nil: // a dead letter's is not asked again
		return m.Origin.StoredPath != "" || here.Has(m.Origin.Source.WithoutTenant(m.Origin.Key))
	case reach == shard.NoAggregate:
		return len(all) == 0 || here.Has(s.Plan.WithoutTenant(all[0]))
	}
	return reach == shard.AggregateHere
}

// isForeign reports whether the shard that took the event leaves the key's model to another.
func (s *stage) isForeign(e *eventlog.Event, key string) bool {
	return e.Placement != 0 && !s.keepsAllKeys && !e.Placement.Shard().Has(s.Plan.WithoutTenant(key))
}
