package chain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// join fills a model from the upstream's model that it refers to. When that one changes, the index gives its referrers, and each gets a refill.
type join struct {
	*plan.Join
	stage, source *stage
	referrers     Index
	// via marks the origins of its refills.
	via string
	// changed has a refill, without its target, for each upstream model whose view has changed in the present event.
	changed []fold.Message

	// These are reused.
	key  [1]string
	view any
}

func newJoin(s *stage, declared *plan.Join) *join {
	e := s.evaluator
	j := &join{Join: declared, stage: s, source: e.stageOf(declared.Source), referrers: e.source.Index(declared.Index), via: "join" + strconv.Itoa(len(s.joins))}
	j.source.KeepFormer = true
	return j
}

func (j *join) hear(s fold.State) error {
	if s.Source != j.Source {
		return nil
	}
	current := s.Value
	if s.Deleted {
		current = nil
	}
	if !deep.Equal(j.View(s.Former), j.View(current)) {
		refill := messageOf(s, plan.RefillRoute, nil)
		refill.Origin.Via, refill.Origin.Deleted = j.via, false
		j.changed = append(j.changed, refill)
	}
	return nil
}

func (j *join) complete(model *fold.Model) error {
	j.stage.At(j.Label)
	upstream, err := j.find(model.Value)
	if err != nil {
		return err
	}
	j.view = j.ViewInto(upstream, j.view)
	j.Fill(j.view, model.Value)
	return j.stage.Plan.CheckKey(model.Value, model.Key)
}

// find returns the model that another refers to, or nil.
func (j *join) find(model any) (any, error) {
	key, refers, err := j.KeyIn(model, j.key[:])
	if !refers {
		return nil, err
	}
	e := j.stage.evaluator
	upstream, err := e.upstream(j.source, key)
	if upstream != nil || err != nil {
		return upstream, err
	}
	// The reference's column may spell it another way, as a uuid column does. A value that cannot be stored fails later.
	stored := deep.Copy(model)
	_ = j.stage.Plan.Shape.SettleValues(stored, j.stage.Evaluate)
	if respelled, refers, _ := j.KeyIn(stored, j.key[:]); refers && respelled != key {
		return e.upstream(j.source, respelled)
	}
	return nil, nil
}

func (j *join) reindex(of *plan.Plan, key string, from, to any) (err error) {
	if of != j.stage.Plan {
		return nil
	}
	var was, is string
	var referred, refers bool
	if from != nil {
		was, referred, _ = j.KeyIn(from, j.key[:]) // one that gives no key was never indexed
	}
	if to != nil {
		is, refers, err = j.KeyIn(to, j.key[:])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", j.Label, err)
	}
	if referred && (!refers || was != is) {
		j.referrers.Set(was, key, false)
	}
	if refers && (!referred || was != is) {
		j.referrers.Set(is, key, true)
	}
	return nil
}

// chunkSize is how many members are loaded at a time. It decides the order in
// which states reach the stages downstream, so changing it may change the rows of a rebuild.
const chunkSize = 4096

func (j *join) followUp() error {
	s := j.stage
	for _, refill := range j.changed {
		err := j.referrers.Members(refill.Origin.Key, func(key string) error {
			if s.evaluator.scope.has(s.Plan, key) {
				refill.Targets = []fold.Target{{Key: key, Mode: refill.Mode}}
				s.inbox = append(s.inbox, refill)
			}
			if len(s.inbox) < chunkSize {
				return nil
			}
			return j.foldChunk()
		})
		if err != nil {
			return err
		}
	}
	j.changed = j.changed[:0]
	return nil
}

// foldChunk takes some refills down the chain at once, which keeps a wide one in bounded memory.
func (j *join) foldChunk() error {
	e := j.stage.evaluator
	for _, next := range e.stages {
		// A lookup must wait until its upstream has the whole event.
		if next == j.stage || slices.Contains(next.Plan.Chain, j.stage.Plan) && !next.Plan.LooksUp() {
			if err := next.foldInbox(); err != nil {
				return err
			}
		}
	}
	e.targets = nil
	return e.source.Spill()
}

func (j *join) reset() { j.changed = nil }

// refill runs all the stage's joins on a model, unless they have run in this event. An isolated
// event goes on after a failure, as finding the failed referrers one by one would take quadratic time.
func (s *stage) refill(m *fold.Message) error {
	e := s.evaluator
	if len(m.Targets) == 0 || m.Targets[0].Model.FilledIn == e.turn {
		return s.end(nil)
	}
	m.Targets[0].Model.FilledIn = e.turn
	if !e.KeyByKey(s.Plan) {
		return s.end(s.Refresh(m, s.fill))
	}
	err := fold.Protect(func() error { return s.Refresh(m, s.fill) })
	err = s.end(cmp.Or(s.Interrupt(err), err))
	failed, ok := errors.AsType[*failure.Failure](err)
	switch {
	case !ok || failed.Letter.Role != string(plan.Refill) || failed.Letter.Verdict == "":
		return err
	case s.failed == nil:
		s.failed = failed
	default:
		s.failed.Others = append(s.failed.Others, failed.Letter)
	}
	return nil
}

func (s *stage) fill(model *fold.Model) error {
	for _, j := range s.joins {
		if err := j.complete(model); err != nil {
			return err
		}
	}
	s.At("")
	return nil
}
