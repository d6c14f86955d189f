package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
	"github.com/projections/projections/gormproj/internal/listener"
)

// Chain holds every projection upstream of one, each after its own upstreams, and then that one. Each is a stage.
type Chain []*Plan

// Own returns the last stage.
func (c Chain) Own() *Plan { return c[len(c)-1] }

// Upstreams returns the chain without its last stage.
func (c Chain) Upstreams() []*Plan { return c[:len(c)-1] }

// Named returns nil if no stage has the name.
func (c Chain) Named(name string) *Plan {
	if i := slices.IndexFunc(c, func(stage *Plan) bool { return stage.Name == name }); i >= 0 {
		return c[i]
	}
	return nil
}

// Runs reports whether the chain uses a stage's route, which may be nil. On an upstream's copies only the listeners that take the model run.
func (c Chain) Runs(stage *Plan, r *Route) bool { return r != nil && (stage == c.Own() || r.Folds) }

// Names returns the names of the events that reach any stage.
func (c Chain) Names() []string {
	var names []string
	for _, stage := range c {
		for t, r := range stage.Events {
			if c.Runs(stage, r) {
				names = append(names, t.Names()...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Relational reports whether a stage has a relation or a Lookup.
func (c Chain) Relational() bool {
	return slices.ContainsFunc(c, func(stage *Plan) bool { return len(stage.related) > 0 })
}

// Rekeys reports whether any stage routes an upstream's model to a key other than that model's own.
func (c Chain) Rekeys() bool {
	for _, stage := range c {
		for _, r := range stage.States {
			if !r.inherited && c.Runs(stage, r) {
				return true
			}
		}
	}
	return c.Relational()
}

// Reads reports whether a stage joins or looks up the upstream's models.
func (c Chain) Reads(upstream *Plan) bool {
	return slices.ContainsFunc(c, func(stage *Plan) bool { return slices.Contains(stage.read, upstream) })
}

// Any reports whether a listener of any stage meets the test.
func (c Chain) Any(test func(*listener.Listener) bool) bool {
	return slices.ContainsFunc(c, func(stage *Plan) bool { return stage.Any(test) })
}

// MayQuery reports whether the app's code may send SQL in the middle of a batch, at any stage.
func (c Chain) MayQuery() bool {
	return c.Any((*listener.Listener).MayQuery) ||
		slices.ContainsFunc(c, func(stage *Plan) bool { return stage.BatchHooks && stage.Shape != nil && stage.Shape.Hooks != nil })
}

// KeepsHistoryOf reports whether a listener folds the upstream's states, or what comes of them, into models.
func (c Chain) KeepsHistoryOf(upstream *Plan) bool {
	return slices.ContainsFunc(c, func(stage *Plan) bool {
		return slices.ContainsFunc(stage.Chain.Upstreams(), func(source *Plan) bool {
			return slices.Contains(source.Chain, upstream) && (stage.States[source].Replayed() || stage.LooksUpIn(source))
		})
	})
}

// Tenanted names the stages whose models are kept per tenant.
func (c Chain) Tenanted() (names []string) {
	for _, stage := range c {
		if stage.Tenanted() {
			names = append(names, stage.Name)
		}
	}
	return names
}

// SoftDeleting names the stages whose soft deletions may change a later stage's models.
func (c Chain) SoftDeleting() (names []string) {
	for _, upstream := range c.Upstreams() {
		used := slices.ContainsFunc(c, func(stage *Plan) bool {
			return slices.Contains(stage.related, upstream) || stage.folds(upstream) || stage.Mirrored == upstream
		})
		if used && upstream.Shape.SoftDeletes() {
			names = append(names, upstream.Name)
		}
	}
	return names
}

// Indexes returns the names of the indexes of all joins and groups.
func (c Chain) Indexes() (names []string) {
	for _, stage := range c {
		for _, join := range stage.Joins {
			names = append(names, join.Index)
		}
		for _, tally := range stage.Tallies {
			names = append(names, tally.Index)
		}
	}
	return names
}

// RelationsDigest changes with the relations, whose indexes must then be rebuilt. It is empty if there are none.
func (c Chain) RelationsDigest() string {
	var relations []string
	for _, stage := range c {
		for i, join := range stage.JoinDeclarations {
			relations = append(relations, fmt.Sprintf("%q joins %q on %q", stage.Name, stage.Joins[i].Source.Name, join.Expression))
		}
		for _, collection := range stage.Collections {
			relations = append(relations, fmt.Sprintf("%q collects %q on %q", stage.Name, collection.Source.Name, collection.Reference))
		}
		for _, upstream := range c {
			if stage.TallyOf(upstream) != nil {
				relations = append(relations, fmt.Sprintf("%q groups %q %t", stage.Name, upstream.Name, stage.CountsMembers()))
			}
		}
	}
	if len(relations) == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(relations, "\n")))
	return hex.EncodeToString(sum[:8])
}

// buildChain fills p.Chain with the projection's upstreams at any depth, and reports cycles and options that
// the chain rules out.
func (c *compiler) buildChain(plans []*Plan) {
	depth := map[*Plan]int{} // the length of the longest path upstream
	var visit func(stage *Plan, path []string)
	visit = func(stage *Plan, path []string) {
		if slices.Contains(path, stage.Name) {
			if stage == c.Plan {
				c.problem("at %s it is part of the cycle %s: remove a listener, a From, a Join, a Collect, a Lookup, a Group or a PublishState", c.Site, strings.Join(append(path, c.Name), " ← "))
			}
			return
		}
		for _, upstream := range plans {
			r := stage.States[upstream]
			hears := r != nil && (stage == c.Plan || r.Folds)
			if !hears && upstream != stage.Mirrored && !slices.Contains(stage.related, upstream) {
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
	case c.Partitions > 1 && c.Chain.Relational():
		c.problem("at %s it has Partitions, but its chain has a From, a Join, a Collect, a Lookup or a Group, which are folded in one sequence: remove Partitions", c.Site)
	case c.Partitions > 1 && c.Chain.Rekeys():
		c.problem("at %s it has Partitions, but its chain gives an upstream's model another key, so no partition could work alone: remove Partitions", c.Site)
	}
	tolerant := slices.ContainsFunc(c.Chain, func(stage *Plan) bool { return stage.Policy != Halt })
	for _, upstream := range c.Chain.Upstreams() {
		upstream.FeedsEffects = upstream.FeedsEffects || c.Any(func(l *listener.Listener) bool { return !l.Replayed() })
		if upstream.Kind == Memory && (c.Kind != Memory || tolerant) {
			for _, damage := range jsonsafe.Inspect(upstream.Model).Damage {
				c.problem("at %s it keeps copies of the models of %q as JSON, but %w", c.Site, upstream.Title, damage)
			}
		}
	}
}
