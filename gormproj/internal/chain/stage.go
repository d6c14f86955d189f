package chain

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// relation is one way in which a stage's models depend on an upstream's present ones. For
// each event it hears the upstreams' states, completes the models that were reached, and then follows up.
type relation interface {
	// hear takes note of any upstream's state, or queues messages for it.
	hear(fold.State) error
	// complete finishes a model after its listeners.
	complete(*fold.Model) error
	// followUp queues the work that must wait until the event's own models are finished.
	followUp() error
	// reindex notes that a model of some stage has gone from one value to another. Either may be nil.
	reindex(of *plan.Plan, key string, from, to any) error
	// reset forgets the event in progress.
	reset()
}

// stage is one projection of the chain.
type stage struct {
	fold.Folder
	evaluator *Evaluator
	models    Models // nil if it has none
	inbox     []fold.Message
	// keepsAllKeys is set if, in a shard, it has other shards' models too.
	keepsAllKeys bool

	// relations are the group, if there is one, and then the joins.
	relations []relation
	group     *group
	joins     []*join

	// failed gathers the failures of an event's refills.
	failed  *failure.Failure
	missing []string // reused
}

// newStage needs the stages of its upstreams to exist.
func newStage(e *Evaluator, of *plan.Plan) *stage {
	s := &stage{evaluator: e, keepsAllKeys: e.chain.KeepsAllKeys(of)}
	s.Folder = fold.Folder{Plan: of, Models: &fold.Models{}, Host: e.host, Relations: s, Evaluate: e.source.Evaluate, KeepFormer: of.HoldsModels()}
	if of.Shape != nil {
		s.models = e.source.Models(of)
		s.Models = s.models.Cached()
	}
	if of != e.chain.Own() {
		s.ModelsOnly = true
		s.Publish = func(published fold.State) { e.published = append(e.published, published) }
	}
	if len(of.Tallies) > 0 {
		s.group = newGroup(s)
		s.relations = append(s.relations, s.group)
	}
	for _, declared := range of.Joins {
		j := newJoin(s, declared)
		s.joins, s.relations = append(s.joins, j), append(s.relations, j)
	}
	return s
}

// run folds what is queued, and then what follows from that within the stage.
func (s *stage) run() error {
	if err := s.foldInbox(); err != nil || len(s.relations) == 0 {
		return err
	}
	if s.Models.Held {
		s.evaluator.host.Begin(s.Plan, nil)
		if err := s.end(s.EndEvent()); err != nil {
			return err
		}
	}
	for _, r := range s.relations {
		if err := r.followUp(); err != nil {
			return err
		}
	}
	if err := s.foldInbox(); err != nil || s.failed == nil {
		return err
	}
	return s.failed
}

func (s *stage) foldInbox() error {
	if len(s.inbox) == 0 {
		return nil
	}
	defer s.Idle()
	if len(s.Plan.States) > 0 { // the upstreams' states were queued after the log's events
		slices.SortStableFunc(s.inbox, func(a, b fold.Message) int { return cmp.Compare(a.Event.Position, b.Event.Position) })
	}
	letters := len(s.evaluator.Letters)
	err := s.admitAll()
	if err == nil && len(s.evaluator.Letters) > letters && s.Plan.OnlyGroups() {
		err = s.admitAll() // a group that has just been parked takes no half of a change
	}
	if err != nil {
		return err
	}
	if err := s.load(); err != nil {
		return err
	}
	for i := range s.inbox {
		if err := s.fold(&s.inbox[i]); err != nil {
			return err
		}
	}
	clear(s.inbox)
	s.inbox = s.inbox[:0]
	return nil
}

// admitAll takes the work of dead letters out of the inbox. Lookups come first, as a letter keeps what its event would have seen.
func (s *stage) admitAll() (err error) {
	e := s.evaluator
	for i := range s.inbox {
		m := &s.inbox[i]
		if m.Route.LooksUp && m.Found == nil {
			err = e.blameLoad(fold.Work{Plan: s.Plan, Message: *m}, e.lookUp(m))
		}
		if err == nil && !e.Verdicts.Empty() {
			e.Letters, err = e.Verdicts.Withhold(s.Plan, m, e.Letters)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load gives each target in the inbox its model. Those that are not at hand are loaded together.
func (s *stage) load() error {
	s.missing = s.missing[:0]
	for i := range s.inbox {
		m := &s.inbox[i]
		if !m.Route.Folds {
			continue
		}
		for j := range m.Targets {
			target := &m.Targets[j]
			if target.Model = s.Models.Get(target.Key); target.Model != nil {
				continue
			}
			if err := s.add(target); err != nil {
				return s.evaluator.host.End(&fold.Error{Work: fold.Work{Plan: s.Plan, Message: *m, Target: j}, Err: err})
			}
		}
	}
	if len(s.missing) == 0 {
		return nil
	}
	return s.evaluator.blameLoad(fold.Work{Plan: s.Plan, Message: s.inbox[0]}, s.models.Load(s.missing))
}

// add refuses a key that the models' key column would alter.
func (s *stage) add(target *fold.Target) error {
	if err := fold.Protect(func() error { return s.Plan.Shape.CheckKey(target.Key, s.Evaluate) }); err != nil {
		return err
	}
	target.Model = s.Models.Add(target.Key)
	if s.evaluator.KeyByKey(s.Plan) {
		return s.models.Load([]string{target.Key})
	}
	s.missing = append(s.missing, target.Key)
	return nil
}

// blameLoad passes nil on. Unless the event runs alone, it may be any that needs the model.
func (e *Evaluator) blameLoad(work fold.Work, err error) error {
	switch {
	case err == nil:
		return nil
	case e.isolated:
		return e.host.End(&fold.Error{Work: work, Err: err})
	}
	return failure.BlameAny(err)
}

func (s *stage) fold(m *fold.Message) error {
	s.evaluator.host.Begin(s.Plan, m)
	switch m.Route.Role {
	case "":
		return s.end(s.Fold(m))
	case plan.Refill:
		return s.refill(m)
	}
	return s.end(s.group.tally(m))
}

// end follows the app's code, and queues the states that it has published.
func (s *stage) end(err error) error {
	if err := s.evaluator.host.End(err); err != nil {
		return err
	}
	return s.evaluator.routePublished()
}

// Complete implements fold.Relations.
func (s *stage) Complete(model *fold.Model) error {
	model.FilledIn = s.evaluator.turn
	for _, r := range s.relations {
		if err := r.complete(model); err != nil {
			return err
		}
	}
	return nil
}

// Changed implements fold.Relations.
func (s *stage) Changed(key string, former, value any) error {
	for _, j := range s.joins {
		if err := j.reindex(s.Plan, key, former, value); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) reset() {
	s.Abandon()
	s.inbox, s.failed = nil, nil
	for _, r := range s.relations {
		r.reset()
	}
}
