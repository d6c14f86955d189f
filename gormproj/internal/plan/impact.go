package plan

import (
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
)

// Impact says how a stage's models stand after a repair has been folded in late, from the mildest.
type Impact int

// The impacts.
const (
	Untouched Impact = iota
	// InOrder means that the repaired key got its work late, but in its order. Its model is right.
	InOrder
	// SameKey means that the model with the repaired key must be replayed.
	SameKey
	// Present means that the models are right, but have passed through other states than in a replay.
	Present
	// Unknown means that any model may be wrong.
	Unknown
)

// needsHistory reports whether a model depends on more than its upstreams' present models. Timestamps,
// the rounding of floats, the keys of maps and the order of lists all show which changes a total has been through.
func (p *Plan) needsHistory() bool {
	if p.From != nil {
		return p.Shape.HasTimestamps()
	}
	isList := func(f reflect.StructField) bool { return f.IsExported() && f.Type.Kind() == reflect.Slice }
	return !p.OnlyGroups() || p.Shape.HasTimestamps() || slices.ContainsFunc(reflect.VisibleFields(p.Model), isList) ||
		deep.Holds(p.Model, reflect.Float32, reflect.Float64, reflect.Map)
}

// DependsOnOrder reports whether its totals may show in which order their members came.
func (p *Plan) DependsOnOrder() bool { return len(p.Tallies) > 0 && p.needsHistory() }

// ImpactOfRetry is that of applying a key's parked letters on the projection itself.
func (p *Plan) ImpactOfRetry() Impact {
	switch {
	case !p.HoldsModels():
		return InOrder
	case !p.needsHistory():
		return Present
	case len(p.Tallies) == 0: // the fills have seen the upstreams as they are now, not as they were
		return SameKey
	case p.OnlyGroups() || p.Refills():
		return Unknown
	}
	return Present
}

// Replays returns the stages in which a key must be replayed after a repair with that
// impact on the origin. whole is set instead if only a rebuild of the whole chain will do.
func (c Chain) Replays(origin *Plan, first Impact) (byKey []*Plan, whole bool) {
	impacts := map[*Plan]Impact{origin: first}
	for _, stage := range c {
		for _, upstream := range stage.Chain.Upstreams() {
			if impacts[upstream] != Untouched {
				impacts[stage] = max(impacts[stage], stage.impactOf(upstream, impacts[upstream]))
			}
		}
		switch impact := impacts[stage]; {
		case impact == Unknown || impact == SameKey && stage.Chain.Gathers():
			return nil, true
		case impact == SameKey:
			byKey = append(byKey, stage)
		}
	}
	return byKey, false
}

// DerivedFrom reports whether a stage, and all with models below it, are Derived.
func (c Chain) DerivedFrom(origin *Plan) bool {
	return !slices.ContainsFunc(c, func(stage *Plan) bool {
		return slices.Contains(stage.Chain, origin) && stage.Shape != nil && !stage.Derived()
	})
}

// impactOf passes an upstream's impact on to the projection.
func (p *Plan) impactOf(upstream *Plan, theirs Impact) Impact {
	related := slices.Contains(p.related, upstream)
	switch {
	case related && !p.needsHistory():
		return Present
	case !related && !p.folds(upstream):
		return Untouched
	case related || theirs == Present || !p.keepsKeyOf(upstream):
		return Unknown
	case p.sources() == 1:
		return theirs
	}
	return SameKey
}

// sources counts what changes the projection's models: the log, and each upstream.
func (p *Plan) sources() int {
	count := len(p.related)
	for _, r := range p.States {
		if r.Folds {
			count++
		}
	}
	for _, r := range p.Events {
		if r.Folds {
			return count + 1
		}
	}
	return count
}
