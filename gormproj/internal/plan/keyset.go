package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
)

// KeySet has some keys of some stages. A stage that it has with a nil set stands for all of its keys.
type KeySet map[*Plan]map[string]bool

// Has reports whether the set has the stage's key.
func (s KeySet) Has(stage *Plan, key string) bool {
	some, found := s[stage]
	return found && (some == nil || some[key])
}

// Add adds a key.
func (s KeySet) Add(stage *Plan, key string) {
	if _, found := s[stage]; !found {
		s[stage] = map[string]bool{}
	}
	if s[stage] != nil {
		s[stage][key] = true
	}
}

// AddWithSources adds a key, and the upstreams' keys whose states may reach it. It leaves out
// those that the model joins or looks up, which only a replay can tell.
func (s KeySet) AddWithSources(stage *Plan, key string) {
	s.Add(stage, key)
	for _, upstream := range stage.Chain.Upstreams() {
		switch {
		case stage.gathers(upstream):
			for _, source := range upstream.Chain {
				s[source] = nil
			}
		case stage.hears(upstream) || stage.IsFrom(upstream):
			s.AddWithSources(upstream, key)
		}
	}
}

// maxCandidateIDs is well within the parameters that a statement may have.
const maxCandidateIDs = 10_000

// Candidates returns the events that may reach the keys.
func (s KeySet) Candidates() event.Candidates {
	var c event.Candidates
	for stage, some := range s {
		for key := range some {
			c.IDs = append(c.IDs, event.CandidatesOf(stage.AggregateOf(key)).IDs...)
		}
	}
	if len(c.IDs) > maxCandidateIDs {
		c.IDs = nil
	}
	for stage, some := range s {
		for t, route := range stage.Events {
			switch {
			case !route.Folds:
			case some != nil && c.IDs != nil && stage.Kind == Tracked && stage.hasPlainKey(): // the IDs find them all
			case some != nil && c.IDs != nil && stage.keyIsAggregateID(t):
				c.AddByID(t)
			default:
				c.AddWhole(t)
			}
		}
	}
	// The same order each time lets the database reuse its plans.
	slices.Sort(c.WithoutID)
	slices.Sort(c.Whole)
	slices.SortFunc(c.ByID, func(a, b event.Form) int { return cmp.Compare(a.ID, b.ID) })
	return c
}

// Indexed reports whether the events of any one key can be found without reading the whole log.
func (c Chain) Indexed() bool {
	anyKey := KeySet{}
	for _, stage := range c {
		anyKey.Add(stage, "")
	}
	return len(anyKey.Candidates().Whole) == 0
}

// keyIsAggregateID reports whether the events' key is encoded as their stored aggregate id is. A date's is not.
func (p *Plan) keyIsAggregateID(t *event.Type) bool {
	return !p.Global && len(p.keysCovering(t.Go)) == 0 && len(timeTypes(p.Shape)) == 0
}

// folds reports whether a listener takes both the model and the upstream's states.
func (p *Plan) folds(upstream *Plan) bool {
	return p.States[upstream] != nil && p.States[upstream].Folds
}

// hears is folds, but counts every listener of a projection without models.
func (p *Plan) hears(upstream *Plan) bool {
	return p.folds(upstream) || p.Shape == nil && p.States[upstream] != nil
}

// keepsKeyOf reports whether the upstream's states go to their own encoded key.
func (p *Plan) keepsKeyOf(upstream *Plan) bool {
	return p.States[upstream].inherited && (p.Shape == nil || encodesAlike(upstream.Shape, p.Shape))
}

// SharesKeyWith reports whether each of the upstream's models reaches the projection's model of the same key.
func (p *Plan) SharesKeyWith(upstream *Plan) bool {
	return p.IsFrom(upstream) || p.folds(upstream) && p.keepsKeyOf(upstream)
}

// gathers reports whether any of the upstream's models may reach any key.
func (p *Plan) gathers(upstream *Plan) bool {
	return p.TallyOf(upstream) != nil || p.CollectsFrom(upstream) || p.hears(upstream) && !p.keepsKeyOf(upstream)
}

// Gathers reports whether replaying one key of the last stage may take all the models of another.
func (c Chain) Gathers() bool {
	return slices.ContainsFunc(c, func(stage *Plan) bool { return slices.ContainsFunc(c, stage.gathers) })
}

// KeyedByStoredID reports whether the events' only key follows from their tenant and their stored aggregate id.
func (p *Plan) KeyedByStoredID(t *event.Type) bool {
	return p.Global || len(p.keysCovering(t.Go)) == 0 && !t.MayHaveOtherIDs()
}

// Equal reports whether both have the same keys.
func (s KeySet) Equal(other KeySet) bool {
	return maps.EqualFunc(s, other, func(a, b map[string]bool) bool { return maps.Equal(a, b) })
}
