// Package read takes some keys through a chain in the caller's goroutine, and stores nothing. It gives
// a model's history, its state ahead of delivery, and the models that a repair must replace.
package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/gormproj/internal/workset"
)

// Replay folds the events of some keys, and of the upstreams' keys that they depend on. It is not safe for concurrent use.
//
// Which models a join or a lookup reads shows only as the events are folded. A
// pass that has missed some is repeated with those too, so a join takes two passes or more.
type Replay struct {
	// Own decides on the projection's own letters. It gets those of the live lane.
	Own func(*failure.Verdicts, state.Letter)
	// Lane, if set, is one whose pending letters stay as they are.
	Lane state.Lane
	// Wanted, if set, chooses among the events.
	Wanted func(*eventlog.Event) bool
	// EveryShard has it fold other shards' keys too, as a downstream may do in its copies.
	EveryShard bool
	// OnState, if set, gets each state of the projection's own models, and returns whether to go on.
	OnState func(fold.State) (bool, error)

	ctx        context.Context
	projection *projection.Projection
	// q is where it reads: the pool, a snapshot, or a transaction.
	q    dialect.Querier
	keys plan.KeySet
	// tenant is set if the keys that were asked for are all that tenant's.
	tenant string
	// names are the events that any process at this version hears.
	names []string
	// told counts the states that OnState has had, in any pass.
	told int

	*pass
}

// pass is one attempt at a Replay.
type pass struct {
	models    *workset.Set
	evaluator *chain.Evaluator
	position  int64
	// compaction is set once it has begun to read the log.
	compaction projection.CompactionWatch
	// states are the last event's, and passed counts the earlier ones.
	states []fold.State
	passed int
	// lateEvents has the events of the letters that wait to be applied late, and retained the work of the Lane's letters.
	lateEvents map[int64]*eventlog.Event
	retained   map[workID]bool
}

type workID struct {
	position    int64
	stage, path string
}

// NewReplay returns one without keys. s has the projection's records.
func NewReplay(ctx context.Context, p *projection.Projection, s *state.Snapshot) *Replay {
	r := &Replay{ctx: ctx, projection: p, keys: plan.KeySet{}}
	r.hear(s)
	return r
}

// withoutSetAside leaves out the work that is skipped or discarded, and applies what is parked.
func withoutSetAside(v *failure.Verdicts, l state.Letter) {
	if l.Stage == v.Own.Name && (l.Verdict == state.Skipped || l.Verdict == state.Discarded) {
		v.Accept(l)
	}
}

func (r *Replay) hear(s *state.Snapshot) {
	r.names = nil
	if live := s.Lanes[state.Live]; live != nil {
		r.names = live.Names
	}
}

// Add asks for a stage's key. It must come before Through.
func (r *Replay) Add(stage *plan.Plan, key string) {
	if name := stage.TenantOfKey(key); len(r.keys) == 0 {
		r.tenant = name
	} else if name != r.tenant {
		r.tenant = ""
	}
	r.keys.AddWithSources(stage, key)
}

// Model returns a pointer to a key's model, or nil.
func (r *Replay) Model(stage *plan.Plan, key string) any {
	if model := r.models.Models(stage).Cached().Get(key); model != nil {
		return model.Value
	}
	return nil
}

// Parked reports whether the key lacks some of its events.
func (r *Replay) Parked(stage *plan.Plan, key string) bool {
	return r.evaluator.Verdicts.Parked.Has(state.StageKey{Stage: stage.Name, Key: key})
}

// MetIrreversible is as in its Evaluator.
func (r *Replay) MetIrreversible() bool { return r.evaluator.MetIrreversible }

// Letters returns those of the work that was left out.
func (r *Replay) Letters() []state.Letter { return r.evaluator.Letters }

// Through folds the log as a rebuild would, as far as the cuts. A further call carries on from there.
func (r *Replay) Through(q dialect.Querier, cuts state.Cuts) error {
	r.q = q
	return r.untilComplete(func() error { return r.replayLog(cuts) })
}

func (r *Replay) replayLog(cuts state.Cuts) error {
	if r.pass == nil {
		r.begin(noStores, chain.Scope{}, 0)
	}
	r.evaluator.Scope().Ceiling = cuts
	defer func() { r.evaluator.Scope().Ceiling = nil }()
	return r.foldLog(cuts.End())
}

// untilComplete repeats work, which must begin a pass if there is none, until it has missed no key.
func (r *Replay) untilComplete(work func() error) error {
	for {
		err := work()
		if err == nil {
			err = r.finish()
		}
		if r.pass != nil && len(r.compaction) > 0 {
			overtaken, problem := r.compaction.Overtaken(r.ctx, r.q, r.position)
			if overtaken {
				r.pass = nil
				continue
			}
			err = cmp.Or(err, problem)
		}
		if r.pass == nil || !r.hasMissed() || errors.Is(err, errEnough) {
			return err
		}
		for stage, missed := range r.evaluator.Scope().Missed {
			for key := range missed {
				r.keys.Add(stage, key)
			}
			if missed == nil {
				r.keys[stage] = nil
			}
		}
		r.pass = nil
	}
}

// finish does what the pass has postponed. It fails if a failure that was passed over has not been made up for.
func (r *Replay) finish() error {
	if err := r.evaluate(nil, r.evaluator.Finish); err != nil {
		return err
	}
	if failed := r.evaluator.PassOver.FirstOpen(); failed != nil {
		return uncured{r.eventError(failed.Work.Message.Event, host{r}.End(failed)), failed.Work.Message.Event}
	}
	return nil
}

// uncured is the error of a pass that has reached its end, but for that.
type uncured struct {
	error
	event *eventlog.Event
}

func (u uncured) Unwrap() error { return u.error }

func (r *Replay) hasMissed() bool { return len(r.evaluator.Scope().Missed) > 0 }

// noStores is a lane without any.
const noStores state.Lane = ""

// begin starts a pass over a lane's models, which stand at the position.
func (r *Replay) begin(lane state.Lane, scope chain.Scope, position int64) {
	p := &pass{models: workset.New(r.projection, lane), position: position}
	p.models.Empty(lane == noStores)
	p.evaluator = chain.New(r.projection.Plan, p.models, host{r})
	scope.Quiet, scope.Only, scope.Missed = true, r.keys, plan.KeySet{}
	p.evaluator.SetScope(scope)
	p.evaluator.PassOver.Rehearsing, p.evaluator.MayPostpone = true, r.OnState == nil
	if r.OnState != nil {
		p.evaluator.OnState(func(s fold.State) { p.states = append(p.states, s) })
	}
	r.pass = p
}

// selection returns the names of the events that may reach the keys, and how to find them.
func (r *Replay) selection() ([]string, *event.Candidates) {
	p := r.projection
	names, candidates := p.Plan.Chain.Names(), r.keys.Candidates()
	for _, name := range r.names {
		if p.Env.Registry.Lacks(name) && !slices.Contains(names, name) { // meeting one is an error
			names, candidates.Whole = append(names, name), append(candidates.Whole, name)
		}
	}
	return names, &candidates
}

// foldLog takes the pass up to a position.
func (r *Replay) foldLog(through int64) (err error) {
	if r.compaction == nil {
		if r.compaction, err = r.projection.WatchCompaction(r.ctx, r.q); err != nil {
			return err
		}
	}
	if err := r.models.Bind(r.ctx, r.q); err != nil {
		return err
	}
	if err := r.loadOverrides(); err != nil {
		return err
	}
	cursor := eventlog.Cursor{Tenant: r.tenant, StopAtGap: true}
	cursor.Names, cursor.Candidates = r.selection()
	for stage := range r.keys {
		if !stage.Tenanted() {
			cursor.Tenant = ""
		}
	}
	err = cursor.Each(r.ctx, r.q, r.position, through, func(page []eventlog.Event) (bool, error) {
		if err := r.loadVerdicts(page); err != nil {
			return false, err
		}
		return true, r.foldPage(page)
	})
	if err != nil {
		return err
	}
	return r.reach(through)
}

func (r *Replay) foldPage(page []eventlog.Event) error {
	for i := range page {
		e := &page[i]
		if err := r.reach(e.Position - 1); err != nil {
			return err
		}
		if _, delivered := r.evaluator.Scope().Delivers(e); !delivered || r.Wanted != nil && !r.Wanted(e) {
			continue
		}
		if r.EveryShard {
			e.Placement = 0
		}
		heard, err := r.decode(e)
		if heard {
			err = r.fold(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decode reports whether the chain hears the event. It passes over other tenants', as an error would tell of them.
func (r *Replay) decode(e *eventlog.Event) (heard bool, err error) {
	p := r.projection
	if r.tenant != "" && e.Tenant() != r.tenant && !r.reachesSharedModels(p.Env.Registry.Named(e.Name)) {
		return false, nil
	}
	e.Decode(p.Env.Registry)
	if e.Type == nil {
		return false, r.eventError(e, e.Problem())
	}
	return p.Plan.Reach[e.Type] != nil, nil
}

func (r *Replay) reachesSharedModels(t *event.Type) bool {
	of := r.projection.Plan
	return of.Reach[t] != nil && slices.ContainsFunc(of.Reach[t].All, func(to plan.Hop) bool {
		_, wanted := r.keys[of.Chain[to.Stage]]
		return wanted && !of.Chain[to.Stage].Tenanted()
	})
}

func (r *Replay) fold(e *eventlog.Event) error {
	return r.evaluate(e, func() error {
		if _, err := r.evaluator.Add(e); err != nil {
			return err
		}
		return r.evaluator.Run()
	})
}

// errEnough ends a pass whose OnState wants no more.
var errEnough = errors.New("enough")

// evaluate runs the app's code. Once the pass has missed a key it goes on only to find the others, so nothing else counts.
func (r *Replay) evaluate(e *eventlog.Event, work func() error) error {
	r.states = r.states[:0]
	if err := fold.Protect(work); err != nil {
		err = cmp.Or(r.evaluator.Interrupt(err), err)
		r.evaluator.Reset()
		if !r.hasMissed() || r.projection.Env.DB.Transient(err) {
			return r.eventError(e, err)
		}
	}
	for _, s := range r.states {
		if r.passed++; r.hasMissed() || r.passed <= r.told {
			continue
		}
		r.told++
		if more, err := r.OnState(s); !more || err != nil {
			return cmp.Or(err, errEnough)
		}
	}
	return nil
}

// eventError names the event, unless it is another tenant's, which can reach a shared model.
func (r *Replay) eventError(e *eventlog.Event, err error) error {
	switch {
	case e == nil || err == nil || r.projection.Env.DB.Transient(err):
		return err
	case tenant.ScopeOf(r.ctx).Hides(e.Tenant()):
		return errHidden
	}
	return fmt.Errorf("event %s with the id %s: %w", e.Name, e.ID, err)
}
