package sample

import (
	"cmp"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/workset"
)

// indexes reads the live lane's indexes of members. They only say which events to try,
// so it does no harm if they lag, or if other code has made them.
type indexes struct {
	stages    plan.Chain
	stored    *workset.Set
	evaluator *chain.Evaluator
}

func (l *lab) liveIndexes() indexes {
	stored := workset.New(l.projection, state.Live)
	stored.Use(l.ctx, l.q)
	return indexes{l.projection.Plan.Chain, stored, chain.New(l.projection.Plan, stored, nil)}
}

// related has some keys of other stages for each key of one.
type related map[string][]state.StageKey

func (r related) add(stage *plan.Plan, found map[string][]string) {
	for key, others := range found {
		for _, other := range others {
			r[key] = append(r[key], state.StageKey{Stage: stage.Name, Key: other})
		}
	}
}

// members returns up to limit for each of a stage's groups and collections.
func (x indexes) members(stage *plan.Plan, keys []string, limit int) (related, error) {
	all := related{}
	for _, tally := range stage.Tallies {
		found, err := x.stored.FirstMembers(tally.Index, keys, limit)
		if err != nil {
			return nil, err
		}
		all.add(tally.Source, found)
	}
	for _, c := range stage.Collections {
		found, err := x.evaluator.FirstCollected(stage, c, keys, min(limit, cmp.Or(c.Query.Limit, limit)))
		if err != nil {
			return nil, err
		}
		all.add(c.Source, found)
	}
	return all, nil
}

// referrers returns one for each join that takes a stage's models.
func (x indexes) referrers(stage *plan.Plan, keys []string) (related, error) {
	all := related{}
	for _, downstream := range x.stages {
		for _, join := range downstream.Joins {
			if join.Source != stage {
				continue
			}
			found, err := x.stored.FirstMembers(join.Index, keys, 1)
			if err != nil {
				return nil, err
			}
			all.add(downstream, found)
		}
	}
	return all, nil
}
