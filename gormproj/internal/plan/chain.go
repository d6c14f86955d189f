package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
	"github.com/projections/projections/gormproj/internal/listener"
)

// buildChain fills p.Chain with the projection's upstreams at any depth, and reports cycles and options that
// the chain rules out.
func (c *compiler) buildChain(plans []*Plan) {
	depth := map[*Plan]int{} // the length of the longest path upstream
	var visit func(stage *Plan, path []string)
	visit = func(stage *Plan, path []string) {
		if slices.Contains(path, stage.Name) {
			if stage == c.Plan {
				c.problem("at %s it is part of the cycle %s: remove a listener, a Join, a Lookup, a Group or a PublishState", c.Site, strings.Join(append(path, c.Name), " ← "))
			}
			return
		}
		for _, upstream := range plans {
			r := stage.States[upstream]
			hears := r != nil && (stage == c.Plan || r.Folds)
			if !hears && !slices.Contains(stage.related, upstream) {
				continue
			}
			if !slices.Contains(c.Chain, upstream) {
				visit(upstream, append(slices.Clip(path), stage.Name))
			}
			depth[stage] = max(depth[stage], depth[upstream]+1)
		}
		c.Chain = append(c.Chain, stage)
	}
	visit(c.Plan, nil)
	// The order of stages decides which upstream's state a listener gets first, so it must not depend on the
	// order of registration.
	slices.SortStableFunc(c.Chain, func(a, b *Plan) int {
		return cmp.Or(depth[a]-depth[b], strings.Compare(a.Name, b.Name))
	})

	switch {
	case c.Partitions > 1 && c.Relational():
		c.problem("at %s it has Partitions, but its chain has a Join, a Lookup or a Group, which may reach any key: remove Partitions", c.Site)
	case c.Partitions > 1 && c.Rekeys():
		c.problem("at %s it has Partitions, but its chain gives an upstream's model another key, so no partition could work alone: remove Partitions", c.Site)
	}
	for _, upstream := range c.Upstreams() {
		upstream.FeedsEffects = upstream.FeedsEffects || c.Kind == Effects || c.Any((*listener.Listener).LiveOnly)
		if upstream.Kind == Memory && (c.Kind != Memory || c.Tolerant()) {
			for _, damage := range jsonsafe.Inspect(upstream.Model).Damage {
				c.problem("at %s it keeps copies of the models of %q as JSON, but %w", c.Site, upstream.Name, damage)
			}
		}
	}
}

// Upstreams returns the chain without the projection itself.
func (p *Plan) Upstreams() []*Plan { return p.Chain[:len(p.Chain)-1] }

// Rekeys reports whether any stage routes an upstream's model to a key other than that model's own.
func (p *Plan) Rekeys() bool {
	for _, stage := range p.Chain {
		for _, r := range stage.States {
			if !r.inherited && (stage == p || r.Folds) {
				return true
			}
		}
	}
	return p.Relational()
}

// Tolerant reports whether any stage skips or parks failed events, and so may have dead letters.
func (p *Plan) Tolerant() bool {
	return slices.ContainsFunc(p.Chain, func(stage *Plan) bool { return stage.Policy != Halt })
}

// MayQuery reports whether the app's code may send SQL in the middle of a batch, at any stage.
func (p *Plan) MayQuery() bool {
	return slices.ContainsFunc(p.Chain, func(stage *Plan) bool {
		return stage.Any((*listener.Listener).MayQuery) || stage.BatchHooks && stage.Shape != nil && stage.Shape.Hooks != nil
	})
}
