package read

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// latestInChain is Latest for a projection with upstreams. It folds the log from the
// checkpoint on, into the stored copies of the models that the key depends on.
func (k *Key) latestInChain() error {
	const attempts = 3 // as models in memory may move on meanwhile
	p := k.projection
	for attempt := 1; ; attempt++ {
		s, err := k.recordsNow()
		if err != nil {
			return err
		}
		k.hear(s)
		usable, err := k.copiesUsable(s)
		if err != nil {
			return err
		}
		if !usable || attempt > attempts {
			return cmp.Or(k.replayAll(s), k.checkNotParked())
		}
		k.pass, k.Own = nil, nil
		err = k.untilComplete(func() error { return k.foldAhead(s) })
		if p.InMemory() {
			if now, _ := k.recordsNow(); !slices.Equal(now.Partitions(state.Live), s.Partitions(state.Live)) {
				continue
			}
		}
		return cmp.Or(k.checkNotParked(), err)
	}
}

func (k *Key) recordsNow() (s *state.Snapshot, err error) {
	if !k.projection.InMemory() {
		return k.projection.Records.Read(k.ctx, k.q)
	}
	err = k.projection.Env.DB.ReadMemory(func() error {
		s, err = k.projection.Records.Read(k.ctx, k.q)
		return err
	})
	return s, err
}

// copiesUsable is false while the live lane has yet to follow some repair.
func (k *Key) copiesUsable(s *state.Snapshot) (bool, error) {
	p, live, checkpoint := k.projection, s.Lanes[state.Live], k.progressIn(s).position
	if k.needsReplay(s, checkpoint) || !live.Indexed || live.Owed != nil || live.Later != nil {
		return false, nil
	}
	var names []string
	for _, upstream := range p.Upstreams {
		names = append(names, upstream.Name)
		late, err := upstream.Records.Letters(k.ctx, k.q, state.Live, state.Filter{Verdict: state.Late, DueFrom: max(1, checkpoint)})
		if err != nil {
			return false, err
		}
		for _, l := range late {
			copies, err := p.Records.Letters(k.ctx, k.q, state.Live, state.Filter{Pending: true, After: l.Position - 1, Through: l.Position})
			if err != nil || len(copies) > 0 {
				return false, err
			}
		}
	}
	repairs, err := state.Repairs(k.ctx, k.q, names, live.Served, math.MaxInt64)
	return len(repairs) == 0, err
}

func (k *Key) foldAhead(s *state.Snapshot) error {
	k.begin(state.Live, chain.Scope{Live: &s.Control}, max(k.progressIn(s).position, s.Lanes[state.Live].Floors.At(keys.Hash(k.key))))
	if err := k.models.Bind(k.ctx, k.q); err != nil {
		return err
	}
	if err := k.loadStored(); err != nil || k.hasMissed() {
		return err
	}
	parked, err := k.projection.Records.CountByKey(k.ctx, k.q, state.Live, state.Parked)
	if err != nil {
		return err
	}
	k.evaluator.Verdicts.Parked.Set(parked)
	head, err := eventlog.StoredHead(k.ctx, k.q)
	if err != nil {
		return err
	}
	if err := k.foldLog(head); err != nil {
		return err
	}
	return k.foldTailAfter(s, head)
}

// loadStored loads the keys' models, and notes the keys that they join as missed.
func (k *Key) loadStored() error {
	for stage, some := range k.keys {
		for key := range some {
			err := k.evaluator.Joined(stage, key, func(source *plan.Plan, joined string) {
				if !k.keys.Has(source, joined) {
					k.evaluator.Scope().Missed.AddWithSources(source, joined)
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkNotParked fails if the model lacks some events, as it or one that it depends on is parked.
func (k *Key) checkNotParked() error {
	if k.pass == nil {
		return nil
	}
	for parked := range k.evaluator.Verdicts.Parked.Keys() {
		stage := k.projection.Plan.Chain.Named(parked.Stage)
		othersKey := k.tenant != "" && stage != nil && stage.Tenanted() && stage.TenantOfKey(parked.Key) != k.tenant
		switch {
		case othersKey || !k.keys.Has(stage, parked.Key):
		case stage == k.projection.Plan:
			return errParked
		default:
			return fmt.Errorf("a model that it depends on is parked in %q: retry or discard the dead letters there", stage.Title)
		}
	}
	return nil
}
