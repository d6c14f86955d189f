package read

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// loadVerdicts gives the pass those on a page of events.
func (r *Replay) loadVerdicts(page []eventlog.Event) error {
	wanted := deadletter.Range{After: page[0].Position - 1, Through: page[len(page)-1].Position, Own: r.Own}
	for i := range page {
		wanted.Positions = append(wanted.Positions, page[i].Position)
	}
	verdicts := &r.evaluator.Verdicts
	if r.lateEvents == nil {
		r.lateEvents, r.retained = map[int64]*eventlog.Event{}, map[workID]bool{}
	}
	if r.Lane != "" {
		pending := state.Filter{Pending: true, After: wanted.After, Through: wanted.Through, Positions: wanted.Positions}
		letters, err := r.projection.Records.Letters(r.ctx, r.q, r.Lane, pending)
		if err != nil {
			return err
		}
		for _, l := range letters {
			verdicts.Retain(l)
			r.retained[workID{l.Position, l.Stage, l.Path}] = true
		}
	}
	known := len(verdicts.Late)
	_, err := deadletter.Load(r.ctx, r.q, r.projection, verdicts, wanted)
	for _, late := range verdicts.Late[known:] {
		i, _ := slices.BinarySearch(wanted.Positions, late.Position)
		r.lateEvents[late.Position] = &page[i]
	}
	slices.SortFunc(verdicts.Late, failure.ByDue)
	return err
}

// loadOverrides gives the pass those of its keys.
func (r *Replay) loadOverrides() error {
	const keyByKey = 64
	p, verdicts := r.projection, &r.evaluator.Verdicts
	verdicts.Overrides = nil
	for _, of := range p.WithUpstreams() {
		some, wanted := r.keys[of.Plan]
		if !wanted || !of.Plan.Chained() {
			continue
		}
		filters := []state.Filter{{Verdict: state.Override}}
		if some != nil && len(some) <= keyByKey {
			filters = nil
			for key := range some {
				filters = append(filters, state.Filter{Verdict: state.Override, Key: &state.StageKey{Stage: of.Name, Key: key}})
			}
		}
		for _, f := range filters {
			letters, err := of.Records.Letters(r.ctx, r.q, state.Live, f)
			if err != nil {
				return err
			}
			for _, l := range letters {
				if of != p {
					verdicts.Accept(l)
				} else if r.Own != nil {
					r.Own(verdicts, l)
				}
			}
		}
	}
	return nil
}

// reach takes the pass to a position whose events have been folded. It applies the late work and the overrides up to there.
func (r *Replay) reach(position int64) error {
	verdicts := &r.evaluator.Verdicts
	for len(verdicts.Late) > 0 && verdicts.Late[0].Due <= position {
		late := verdicts.Late[0]
		verdicts.Late = verdicts.Late[1:]
		// An override at the same position has the late work in it, and so comes after it.
		if err := cmp.Or(r.override(late.Due-1), r.applyLate(late)); err != nil {
			return err
		}
	}
	return r.override(position)
}

func (r *Replay) override(through int64) error {
	after := r.position
	r.position = max(after, through)
	if len(r.evaluator.Verdicts.OverridesIn(after, through)) == 0 {
		return nil
	}
	return r.evaluate(nil, func() error {
		err := r.evaluator.Override(after, through)
		r.states = r.states[:0] // no event has made them
		return err
	})
}

// applyLate applies skipped work where its projection did, unless the Lane has yet to.
func (r *Replay) applyLate(late state.Letter) error {
	e, ceiling := r.lateEvents[late.Position], r.evaluator.Scope().Ceiling
	if r.retained[workID{late.Position, late.Stage, late.Path}] {
		return nil
	}
	i := slices.IndexFunc(r.evaluator.Letters, func(l state.Letter) bool {
		return l.SharesWork(late) && (ceiling == nil || ceiling.Covers(late.Due, keys.Hash(l.Key)))
	})
	if i < 0 {
		return nil
	}
	withheld := r.evaluator.Letters[i]
	r.evaluator.Letters = slices.Delete(r.evaluator.Letters, i, i+1)
	return r.evaluate(e, func() error { return r.evaluator.RedoLate(late, withheld, e) })
}
