// Package chain takes events through every stage of a projection's chain: first private copies of its
// upstreams, and last the projection itself. So its rows depend on the log alone, not on where its upstreams
// stand. Delivery, replays, repairs and reads all use its Evaluator. It sends no SQL.
package chain

import (
	"database/sql/driver"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Source has the models and the indexes of one lane. An error that is no event's fault must be failure.Blameless.
type Source interface {
	// Models returns a stage's models, and Records one of the stores that RecordsOf names.
	Models(stage *plan.Plan) Models
	Records(name string) Models
	// Index returns the index of a join or a group.
	Index(name string) Index
	// Evaluate is a shape.Evaluator.
	Evaluate(column dialect.Column, value any) (driver.Value, error)
	// Spill is called now and then within an event that reaches many models. It may save and forget the models and records of any stage that is not Held.
	Spill() error
}

// Models are those of one store.
type Models interface {
	// Cached returns the ones at hand, which the Evaluator adds to and changes.
	Cached() *fold.Models
	// Load gives the keys that were just added their stored values.
	Load(keys []string) error
}

// Index has the members of each key: the models that refer to an upstream's, or that a group counts.
type Index interface {
	Set(key, member string, isMember bool)
	// Members calls fn in an order that depends on the members alone. fn may call Set.
	Members(key string, fn func(member string) error) error
}

// Host runs the app's code for an Evaluator.
type Host interface {
	fold.Host
	// Begin comes before a message is folded. m is nil for the end of an event.
	Begin(stage *plan.Plan, m *fold.Message)
	// End follows that, or an error without a Begin. It must turn a *fold.Error into a *failure.Failure.
	End(err error) error
}

// Evaluator is not safe for concurrent use. After an error it must be Reset, and its Source's models are in no defined state.
type Evaluator struct {
	Verdicts failure.Verdicts
	// Letters are the dead letters that have arisen. The caller takes them.
	Letters  []state.Letter
	PassOver failure.PassOver
	// MayPostpone lets it leave some fills to Finish.
	MayPostpone bool
	// MetIrreversible is set once a retraction would not have undone some tally, whose result may then depend on the members' order.
	MetIrreversible bool

	router
	source Source
	host   Host
	// isolated makes it find out exactly which work is to blame.
	isolated bool
	// turn counts the calls of Run.
	turn         int64
	sourceFailed bool
	// postpones is set if any stage does.
	postpones bool
}

// New returns an Evaluator without a Scope.
func New(of *plan.Plan, source Source, host Host) *Evaluator {
	e := &Evaluator{source: source, host: host, Verdicts: failure.Verdicts{Own: of, MaxParked: math.MaxInt}}
	e.router = router{evaluator: e, chain: of.Chain}
	for _, stagePlan := range of.Chain {
		e.own = newStage(e, stagePlan)
		e.stages, e.postpones = append(e.stages, e.own), e.postpones || e.own.postponed != nil
	}
	e.own.KeepFormer = e.own.KeepFormer || of.Chain.MayQuery() // a listener's SQL has the earlier events saved
	return e
}

// SetScope says which work is the Evaluator's.
func (e *Evaluator) SetScope(scope Scope) {
	e.scope, e.own.ModelsOnly, e.Verdicts.Quiet = scope, scope.Quiet, scope.Quiet
	e.Verdicts.Removing = scope.Removal != 0 && scope.Live == nil
}

// Scope returns that.
func (e *Evaluator) Scope() *Scope { return &e.scope }

// Isolate is for a run of one event. The Evaluator then finds out exactly which work is to blame, at some cost.
func (e *Evaluator) Isolate(isolated bool) {
	e.isolated = isolated
	for _, s := range e.stages {
		s.KeepCauses = isolated
	}
}

// KeyByKey reports whether a stage's store must be given one key at a time. Under
// Halt any key will do for the blame, but a dead letter needs the right one.
func (e *Evaluator) KeyByKey(stage *plan.Plan) bool { return e.isolated && stage.Policy != plan.Halt }

// OnState has fn given each state of the projection's own models.
func (e *Evaluator) OnState(fn func(fold.State)) { e.own.Publish = fn }

// Add queues an event at each stage that listens to it, and returns how many keys are queued by now. In
// a chain with a relation or a lookup, each event needs its own Run, or a stage would see its upstream's future.
func (e *Evaluator) Add(event *eventlog.Event) (queued int, err error) {
	for _, to := range e.own.Plan.Reach[event.Type].Direct {
		if _, err := e.route(e.stages[to.Stage], fold.Message{Event: event, Route: to.Route, Value: event.Value}); err != nil {
			return 0, err
		}
	}
	if e.postpones {
		return len(e.targets), e.fillBefore(event)
	}
	return len(e.targets), nil
}

// Run folds all that is queued, one stage after another.
func (e *Evaluator) Run() error {
	e.turn++
	for _, s := range e.stages {
		if err := s.run(); err != nil {
			return err
		}
	}
	e.targets = e.targets[:0]
	return nil
}

// Reset forgets the work in progress, and the Letters.
func (e *Evaluator) Reset() {
	for _, s := range e.stages {
		s.reset()
	}
	e.Letters, e.targets, e.published, e.replacing, e.sourceFailed = nil, nil, nil, false, false
}

// Interrupt blames a panic on the work in progress. It returns nil if there was none.
func (e *Evaluator) Interrupt(panicked error) error {
	for _, s := range e.stages {
		if interrupted := s.Interrupt(panicked); interrupted != nil {
			return e.host.End(interrupted)
		}
	}
	return nil
}

// Folder returns that of the stage with the index.
func (e *Evaluator) Folder(stage int) *fold.Folder { return &e.stages[stage].Folder }

func (e *Evaluator) stageOf(stage *plan.Plan) *stage { return e.stages[slices.Index(e.chain, stage)] }

// upstream returns the model that a fill or a lookup reads, or nil.
func (e *Evaluator) upstream(source *stage, key string) (any, error) {
	if !e.scope.has(source.Plan, key) {
		e.scope.Missed.AddWithSources(source.Plan, key)
		return nil, nil
	}
	model, err := LoadOne(source.models, key)
	if err != nil {
		return nil, err
	}
	return source.Plan.Shape.Undeleted(model.Settled()), nil
}
