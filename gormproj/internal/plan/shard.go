package plan

import (
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// KeepsAllKeys reports whether a stage of the chain has every model in every shard, and not just
// the shard's own. It does if no aggregate feeds it, or if a later stage may need any of them.
func (c Chain) KeepsAllKeys(stage *Plan) bool {
	return !stage.Chain.hearsAggregates() || slices.ContainsFunc(c, func(next *Plan) bool {
		anyKey := next.gathers(stage) && next.Shape != nil || slices.Contains(next.read, stage)
		return anyKey || (next.folds(stage) || next.IsFrom(stage)) && c.KeepsAllKeys(next)
	})
}

func (c Chain) hearsAggregates() bool {
	for _, stage := range c {
		for t, r := range stage.Events {
			if r.Folds && !r.rows && t.HasAggregateID() {
				return true
			}
		}
	}
	return false
}

// NamesForEveryShard returns the events that may reach a model outside the shard of their stored aggregate id.
// needed are keyed by something else. wanted are upcast, which seldom changes their id.
func (c Chain) NamesForEveryShard() (needed, wanted []string) {
	for _, stage := range c {
		keepsAll := c.KeepsAllKeys(stage)
		for t, r := range stage.Events {
			switch {
			case !r.Folds || r.rows: // a table is this database's own
			case keepsAll || !stage.keyedByOneID(t):
				needed = append(needed, t.Names()...)
			default:
				wanted = append(wanted, t.UpcastNames()...)
			}
		}
	}
	slices.Sort(needed)
	return slices.Compact(needed), wanted
}

// keyedByOneID reports whether the events have one key, which is encoded as their aggregate id is.
func (p *Plan) keyedByOneID(t *event.Type) bool {
	if p.Global || !t.HasOneID(partNames(p.Shape)) || len(timeTypes(p.Shape)) > 0 {
		return false
	}
	return !slices.ContainsFunc(p.keysCovering(t.Go), func(key keys.Declaration) bool {
		return key.Source() == "" || key.Source() != taggedID(t.Go)
	})
}

// encodesAlike reports whether a key that one model inherits from another keeps its encoding.
func encodesAlike(from, to *shape.Shape) bool {
	return slices.Equal(partNames(from), partNames(to)) && slices.Equal(timeTypes(from), timeTypes(to))
}

// partNames returns the fields of a composite key, without the tenant, or nil for a key of one part.
func partNames(s *shape.Shape) (names []string) {
	for _, f := range s.KeyFields {
		if f != s.Tenant {
			names = append(names, f.Name)
		}
	}
	if len(names) < 2 {
		return nil
	}
	return names
}

// timeTypes returns the types of the key's times. A date is encoded without its time of day.
func timeTypes(s *shape.Shape) (types []reflect.Type) {
	for _, f := range s.KeyFields {
		if f.Class == shape.Time {
			types = append(types, f.Type)
		}
	}
	return types
}
