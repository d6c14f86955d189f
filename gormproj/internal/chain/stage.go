package chain

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// relation is one way in which a stage's models depend on an upstream's present ones. For each event it hears
// the upstreams' states and, once the stage has finished the models that the event has reached, follows up.
type relation interface {
	// hear takes note of any upstream's state, or queues messages for it.
	hear(fold.State) error
	// trace adds to t the work that hear and followUp would cause. It reads no model, and changes nothing.
	trace(s fold.State, t *Trace)
	// followUp queues refills.
	followUp() error
	// reset forgets the event in progress.
	reset()

	// foresee guesses which of the stage's keys some events will reach through it. changing has the earlier stages' keys.
	foresee(events []*eventlog.Event, changing map[*plan.Plan][]string) []string
	// preload loads in bulk what it is likely to read for the keys. Neither has any effect on the result.
	preload(keys []string) error
}

// filler is a relation that sets fields of a model: a join or a collection.
type filler interface {
	relation
	fill(key string, model any) error
}

// stage is one projection of the chain.
type stage struct {
	fold.Folder
	evaluator *Evaluator
	models    Models // nil if it has none
	inbox     []fold.Message
	// keepsAllKeys is set if, in a shard, it has other shards' models too.
	keepsAllKeys bool

	// relations are the from or the group, if there is one, and then the fills as they were declared.
	relations []relation
	from      *from
	group     *group
	fills     []filler
	joins     []*join
	// references is nil unless the stage keepsReferences, and postponed unless it may postpone refills.
	references Models
	postponed  map[string]fold.Message
	// disturbed has the keys that have had a change left out for a dead letter, with its position.
	disturbed map[string]int64

	// failed gathers the failures of an event's refills.
	failed  *failure.Failure
	missing []string // reused
}

// newStage needs the stages of its upstreams to exist.
func newStage(e *Evaluator, of *plan.Plan) *stage {
	s := &stage{evaluator: e, keepsAllKeys: e.chain.KeepsAllKeys(of), disturbed: map[string]int64{}}
	s.Folder = fold.Folder{Plan: of, Models: &fold.Models{}, Host: e.host, Relations: s, Evaluate: e.source.Evaluate, KeepFormer: of.HoldsModels() || of.Kind == plan.Tracked}
	if of.Shape != nil {
		s.models = watched{e.source.Models(of), e}
		s.Models = s.models.Cached()
	}
	if of != e.chain.Own() {
		s.ModelsOnly = true
		s.Publish = func(published fold.State) { e.published = append(e.published, published) }
	}
	if keepsReferences(of) {
		s.references = e.records(referencesName(of))
	}
	if e.chain.Postpones(of) {
		s.postponed = map[string]fold.Message{}
	}
	s.addRelations()
	return s
}

func (s *stage) addRelations() {
	if s.Plan.From != nil {
		s.from = newFrom(s)
		s.relations = append(s.relations, s.from)
	}
	if len(s.Plan.Tallies) > 0 {
		s.group = newGroup(s)
		s.relations = append(s.relations, s.group)
	}
	for _, declared := range s.Plan.Joins {
		j := newJoin(s, declared)
		s.joins, s.fills = append(s.joins, j), append(s.fills, j)
	}
	for i, declared := range s.Plan.Collections {
		s.fills = slices.Insert(s.fills, declared.AfterJoins+i, filler(newCollection(s, declared, i)))
	}
	for _, f := range s.fills {
		s.relations = append(s.relations, f)
	}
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
			err = s.withhold(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) withhold(m *fold.Message) (err error) {
	e := s.evaluator
	var targets []fold.Target
	if s.Plan.PassesOver(m.Route.Role) {
		targets = slices.Clone(m.Targets)
	}
	e.Letters, err = e.Verdicts.Withhold(s.Plan, m, e.Letters)
	for _, target := range targets {
		if err == nil && len(m.Targets) < len(targets) && !slices.Contains(m.Targets, target) {
			err = s.withheld(target.Key, m)
		}
	}
	return err
}

// load gives each target in the inbox its model. Those that are not at hand are loaded together.
func (s *stage) load() error {
	if err := s.preloadInbox(); err != nil {
		return failure.BlameAny(err)
	}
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
			if err := s.add(target, m.Route.Role); err != nil {
				return s.evaluator.host.End(&fold.Error{Work: fold.Work{Plan: s.Plan, Message: *m, Target: j}, Err: err})
			}
		}
	}
	if len(s.missing) == 0 {
		return nil
	}
	return s.evaluator.blameLoad(fold.Work{Plan: s.Plan, Message: s.inbox[0]}, s.models.Load(s.missing))
}

// checkKey fails for a key that the models' key column would alter.
func (s *stage) checkKey(key string) error {
	return fold.Protect(func() error { return s.Plan.Shape.CheckKey(key, s.Evaluate) })
}

// add refuses such a key, but for a refill, which only finds that it has no model.
func (s *stage) add(target *fold.Target, role plan.Role) error {
	switch err := s.checkKey(target.Key); {
	case err != nil && role == plan.Refill && !failure.IsBlameless(err):
		target.Model = &fold.Model{Key: target.Key}
		return nil
	case err != nil:
		return err
	}
	target.Model = s.Models.Add(target.Key)
	if s.evaluator.KeyByKey(s.Plan) {
		return s.models.Load([]string{target.Key})
	}
	s.missing = append(s.missing, target.Key)
	return nil
}

// each calls fn with those of the keys that have a model.
func (s *stage) each(modelKeys []string, fn func(key string, model any) error) error {
	if err := loadAll(s.models, modelKeys); err != nil {
		return err
	}
	for _, key := range modelKeys {
		if model := s.Plan.Shape.Undeleted(s.Models.Get(key).Value); model != nil {
			if err := fn(key, model); err != nil {
				return err
			}
		}
	}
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
	if s.Plan.Kind == plan.Tracked {
		return s.end(s.putRow(m))
	}
	switch m.Route.Role {
	case "":
		if err := s.checkCured(m); err != nil {
			return s.end(err)
		}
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
	delete(s.postponed, model.Key)
	s.forgetReferences()
	if s.group != nil {
		if err := s.group.complete(model); err != nil {
			return err
		}
	}
	return s.fill(model)
}

func (s *stage) reset() {
	s.Abandon()
	s.inbox, s.failed = nil, nil
	clear(s.postponed)
	clear(s.disturbed)
	for _, r := range s.relations {
		r.reset()
	}
}
