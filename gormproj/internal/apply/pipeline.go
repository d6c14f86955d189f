package apply

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/relation"
	"github.com/projections/projections/gormproj/internal/state"
)

// Session is the transaction in which a Pipeline works.
type Session struct {
	// Ctx is for the database, and ListenerCtx for the app's code.
	Ctx, ListenerCtx context.Context
	Tx               *database.Tx
	// Backlog is set if further events are waiting.
	Backlog bool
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
	// OnSaved, if set, gets the key of each of the projection's own models as it is saved.
	OnSaved func(key string)

	projection *projection.Projection
	lane       state.Lane
	monitor    *failure.Monitor
	scope      Scope
	stages     []*stage
	own        *stage
	reach      map[*event.Type]*reach
	// mayQuery is set if the app's code may send SQL in the middle of a batch.
	mayQuery bool
	// eventByEvent is set for that, and if the chain has a join, a lookup or a group.
	eventByEvent bool
	tenanted     bool // some stage is
	caches       []*cache
	indexes      []*relation.Index
	// charged is the size of those that the engine's total includes.
	charged int

	session Session
	call    call
	tracer  projection.Tracer
	letters []state.Letter // to be recorded
	applied int
	folded  int // the messages of this batch
	// queried is set if the app's code has used the transaction since the last Save, and lentTx if it may have written.
	queried  bool
	lentTx   atomic.Bool
	flushErr error
	results  results
	// retried has the keys whose dead letters a rebuild has applied since they were last saved.
	retried map[string]bool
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
	cache // whose store is nil if it has no models
	inbox []fold.Message
	bound bool // to this batch's transaction
	// keepsAllKeys is set if, in a shard, it has other shards' models too.
	keepsAllKeys bool

	// joins are its own, and joinedBy those of the stages downstream that read its models.
	joins, joinedBy []*joinState
	// members is nil unless it counts the members of its groups.
	members *cache
}

// NewPipeline returns a Pipeline with an empty cache, and no Scope yet. It shows its progress to the monitor.
func NewPipeline(of *projection.Projection, lane state.Lane, monitor *failure.Monitor) *Pipeline {
	p := &Pipeline{projection: of, lane: lane, monitor: monitor, Verdicts: failure.Verdicts{Own: of.Plan, MaxParked: of.Env.MaxParked}}
	p.mayQuery, p.tenanted = of.Plan.MayQuery(), len(of.Plan.TenantedStages()) > 0
	p.eventByEvent, p.retried = p.mayQuery || of.Plan.Relational(), map[string]bool{}
	for i, stagePlan := range of.Plan.Chain {
		s := &stage{keepsAllKeys: of.Plan.KeepsAllKeys(stagePlan)}
		s.cache = cache{models: &s.Models, shape: stagePlan.Shape, store: of.Stores(lane)[i]}
		if s.store != nil {
			p.caches = append(p.caches, &s.cache)
		}
		own := stagePlan == of.Plan
		s.Plan, s.Host = stagePlan, host{pipeline: p, plan: stagePlan, hooksWrite: own && lane == state.Live}
		if !own {
			s.ModelsOnly = true
			s.Publish = func(published fold.State) { p.published = append(p.published, published) }
		}
		p.addRelations(s)
		p.stages, p.own = append(p.stages, s), s
	}
	p.own.KeepFormer = p.own.KeepFormer || p.mayQuery
	p.own.Models.KeepStored = lane == state.Live && of.Plan.Shape != nil && len(of.Plan.Shape.Children) > 0
	p.reach, monitor.RunningListener = reachOfEvents(p.stages), p.runningListener
	return p
}

// SetScope says which work is the Pipeline's.
func (p *Pipeline) SetScope(scope Scope) {
	scope.live = p.lane == state.Live
	p.scope, p.own.ModelsOnly = scope, scope.Quiet
	p.results = results{}
}

// Fold loads the events' models and folds the events into them, in order. It returns how many it took: at
// least one, but fewer than all if they fan out widely, or one sends SQL. An event that is not pure must come alone.
// After such an event, or one that has sent SQL, the Pipeline must be saved at once.
func (p *Pipeline) Fold(session Session, events []*eventlog.Event) (taken int, err error) {
	p.beginBatch(session)
	foldBatch := p.foldStageByStage
	if p.eventByEvent {
		foldBatch = p.foldEventByEvent
	}
	err = p.guard(func() error { return foldBatch(events, &taken) })
	return taken, err
}

func (p *Pipeline) beginBatch(session Session) {
	p.session, p.tracer, p.folded = session, p.projection.Env.Tracer(), 0
	p.targets, p.published = p.targets[:0], p.published[:0]
	for _, s := range p.stages {
		s.KeepCauses, s.bound = p.Isolated, false
	}
}

// foldStageByStage takes all the events through one stage before the next, so that each loads its models at once.
func (p *Pipeline) foldStageByStage(events []*eventlog.Event, taken *int) error {
	for room := p.targetsPerBatch(); *taken < len(events) && (*taken == 0 || len(p.targets) < room); {
		*taken++
		if err := p.routeEvent(events[*taken-1]); err != nil {
			return err
		}
	}
	return p.foldStages()
}

// foldEventByEvent takes each event through every stage before the next, so that
// no join or lookup sees its upstream's future, and so that it can stop after any event.
func (p *Pipeline) foldEventByEvent(events []*eventlog.Event, taken *int) error {
	*taken = len(events) // any of which may be to blame if the prefetch fails
	covered, err := p.prefetch(events)
	if err != nil {
		return err
	}
	began := time.Now()
	mustStop := func() bool {
		return p.queried || p.folded >= 4*batchTargets || p.mayQuery && p.call.began.Sub(began) > batchTime
	}
	for *taken = 0; *taken == 0 || *taken < covered && !mustStop(); {
		*taken++
		p.targets = p.targets[:0]
		if err := p.routeEvent(events[*taken-1]); err != nil {
			return err
		}
		if err := p.foldStages(); err != nil {
			return err
		}
	}
	return nil
}

// foldStages folds what is queued at each stage, upstreams first.
func (p *Pipeline) foldStages() error {
	for _, s := range p.stages {
		if err := p.foldInbox(s); err != nil {
			return err
		}
		if s.Holding() {
			if err := p.endEvent(s); err != nil {
				return err
			}
		}
		if err := p.refill(s); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) foldInbox(s *stage) error {
	if len(s.inbox) == 0 {
		return nil
	}
	if len(s.Plan.States) > 0 { // the upstreams' states were queued after the log's events
		slices.SortStableFunc(s.inbox, func(a, b fold.Message) int { return cmp.Compare(a.Event.Position, b.Event.Position) })
	}
	if err := p.lookUp(s.inbox); err != nil {
		return err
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
	p.folded += len(s.inbox)
	clear(s.inbox)
	s.inbox = s.inbox[:0]
	p.monitor.Step()
	s.Idle()
	return nil
}

// endEvent finishes the models that a stage with joins or groups has held open.
func (p *Pipeline) endEvent(s *stage) error {
	p.call = call{ctx: p.session.ListenerCtx}
	if err := p.endCall(s.EndEvent()); err != nil {
		return err
	}
	return p.routePublished()
}

func (p *Pipeline) stageOf(stagePlan *plan.Plan) *stage {
	return p.stages[slices.Index(p.projection.Plan.Chain, stagePlan)]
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
		return p.certain(err)
	}
	if s != p.own {
		return p.routePublished()
	}
	p.noteRetried(m)
	if m.Lead && m.Route.Role != plan.Retract { // which is half of a change
		p.applied++
	}
	if (p.Isolated || p.queried) && m.HasWork() {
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
	p.queried, p.flushErr = false, nil
	clear(p.retried)
	p.keys, p.targets, p.published = nil, nil, nil
	for _, s := range p.stages {
		s.inbox = nil
		s.Abandon()
		for _, join := range s.joins {
			join.changed = nil
		}
	}
	p.emptyCaches(false)
}
