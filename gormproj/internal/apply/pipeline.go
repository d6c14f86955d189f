package apply

import (
	"cmp"
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Session is the transaction in which a Pipeline works.
type Session struct {
	// Ctx is for the database, and ListenerCtx for the app's code.
	Ctx, ListenerCtx context.Context
	Tx               *database.Tx
}

// Pipeline takes events through a projection's chain, for one partition of one lane. It has a stage
// for each upstream, over copies of that upstream's models, and last a stage for the projection
// itself. So a projection's rows depend on the log alone, not on where its upstreams stand.
//
// It is not safe for concurrent use. After an error, or if its transaction does not commit, it must be Reset.
type Pipeline struct {
	Verdicts failure.Verdicts
	// Isolated makes it find out exactly which work is to blame. It is for a run of one event.
	Isolated bool
	// Touched, if set, gathers the keys of the projection's own models as they are saved.
	Touched map[string]bool

	projection *projection.Projection
	lane       state.Lane
	scope      Scope
	stages     []*stage
	own        *stage
	reach      map[*event.Type]*reach

	session Session
	call    call
	tracer  projection.Tracer
	letters []state.Letter // to be recorded
	applied int
	// lentTx is set if a listener has had the transaction since the last Save.
	lentTx bool
	// latest is the projection's own latest work, if it may yet be blamed for a refused transaction.
	latest *fold.Work

	// Scratch space, valid for one batch.
	keys      []string
	targets   []fold.Target
	published []fold.State
}

// stage is one projection of the chain.
type stage struct {
	fold.Folder
	store store.Store // nil if it has no models
	inbox []fold.Message
	// complete is set while the store holds no model that Models lacks.
	complete bool
	// charged is the size of Models that the engine's total includes.
	charged int
}

// NewPipeline returns a Pipeline with an empty cache, and no Scope yet.
func NewPipeline(of *projection.Projection, lane state.Lane) *Pipeline {
	p := &Pipeline{projection: of, lane: lane, Verdicts: failure.Verdicts{Own: of.Plan, MaxParked: of.Env.MaxParked}}
	for i, stagePlan := range of.Plan.Chain {
		s := &stage{store: of.Stores(lane)[i]}
		own := stagePlan == of.Plan
		s.Plan, s.Host = stagePlan, host{pipeline: p, hooksWrite: own && lane == state.Live}
		if !own {
			s.ModelsOnly = true
			s.Publish = func(published fold.State) { p.published = append(p.published, published) }
		}
		p.stages, p.own = append(p.stages, s), s
	}
	p.reach = reachOfEvents(p.stages)
	return p
}

// SetScope says which work is the Pipeline's.
func (p *Pipeline) SetScope(scope Scope) {
	scope.live = p.lane == state.Live
	p.scope, p.own.ModelsOnly = scope, scope.Quiet
}

// Fold loads the events' models and folds the events into them, in order. It returns how many it took: at
// least one, but fewer than all if they fan out widely. An event that is not pure must come alone, and be saved at once.
func (p *Pipeline) Fold(session Session, events []*eventlog.Event) (taken int, err error) {
	p.beginBatch(session)
	room := p.targetsPerBatch()
	err = p.guard(func() error {
		for taken < len(events) && (taken == 0 || len(p.targets) < room) {
			taken++
			if err := p.routeEvent(events[taken-1]); err != nil {
				return err
			}
		}
		return p.foldStages()
	})
	return taken, err
}

func (p *Pipeline) beginBatch(session Session) {
	p.session, p.tracer = session, p.projection.Env.Tracer()
	p.targets, p.published = p.targets[:0], p.published[:0]
	for _, s := range p.stages {
		clear(s.inbox)
		s.inbox, s.KeepCauses = s.inbox[:0], p.Isolated
	}
}

// foldStages folds the stages one after another, each over all its messages.
func (p *Pipeline) foldStages() error {
	for _, s := range p.stages {
		if len(s.Plan.States) > 0 { // the upstreams' states were queued after the log's events
			slices.SortStableFunc(s.inbox, func(a, b fold.Message) int { return cmp.Compare(a.Event.Position, b.Event.Position) })
		}
		if err := p.withhold(s, s.inbox); err != nil {
			return err
		}
		if err := p.load(s, s.inbox); err != nil {
			return err
		}
		for i := range s.inbox {
			if err := p.foldMessage(s, &s.inbox[i]); err != nil {
				return err
			}
		}
		s.Idle()
	}
	return nil
}

// withhold takes the work of dead letters out of the messages.
func (p *Pipeline) withhold(s *stage, messages []fold.Message) (err error) {
	if p.Verdicts.Empty() {
		return nil
	}
	for i := 0; i < len(messages) && err == nil; i++ {
		p.letters, err = p.Verdicts.Withhold(s.Plan, &messages[i], p.letters)
	}
	return err
}

func (p *Pipeline) foldMessage(s *stage, m *fold.Message) error {
	p.beginCall(s, m)
	if err := p.endCall(s.Fold(m)); err != nil {
		return err
	}
	if s != p.own {
		return p.routePublished()
	}
	if m.Lead {
		p.applied++
	}
	if (p.Isolated || p.lentTx) && m.HasWork() {
		p.latest = &fold.Work{Plan: s.Plan, Message: *m}
	}
	return nil
}

// TakeApplied returns how many events the projection has folded since the last call, or Reset.
// One that fans out counts with its first key, and so in one partition only.
func (p *Pipeline) TakeApplied() (events int) {
	events, p.applied = p.applied, 0
	return events
}

// Reset forgets every model, and all work that was not saved.
func (p *Pipeline) Reset() {
	p.letters, p.applied, p.latest = nil, 0, nil
	p.keys, p.targets, p.published = nil, nil, nil
	for _, s := range p.stages {
		s.inbox = nil
		p.evict(s)
	}
}
