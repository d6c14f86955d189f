package apply

import (
	"cmp"
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/workset"
)

// Pipeline is a lane's Evaluator at work in transactions, for one partition. It is not safe
// for concurrent use. After an error, or if its transaction does not commit, it must be Reset.
type Pipeline struct {
	*chain.Evaluator
	Host *host.Host
	// OnSaved, if set, gets the key of each of the projection's own models as it is saved.
	OnSaved func(key string)

	projection *projection.Projection
	lane       state.Lane
	models     *workset.Set
	// eventByEvent is set if the chain has a relation or a lookup, or if the app's code may send SQL in the middle of a batch.
	eventByEvent bool
	isolated     bool

	applied int
	// curedAny is set once it has marked a parked letter for a retry.
	curedAny bool
	// retried has the keys whose dead letters a rebuild has applied since they were last saved,
	// and overridden those that published events have changed.
	retried, overridden map[string]bool
}

// NewPipeline returns a Pipeline with an empty cache, and no Scope yet. It shows its progress to the monitor.
func NewPipeline(of *projection.Projection, lane state.Lane, monitor *failure.Monitor) *Pipeline {
	p := &Pipeline{
		Host: host.New(of, lane, monitor), projection: of, lane: lane, models: workset.New(of, lane),
		eventByEvent: of.Plan.Chain.MayQuery() || of.Plan.Chain.Relational(), retried: map[string]bool{}, overridden: map[string]bool{},
	}
	p.Evaluator = chain.New(of.Plan, p.models, p.Host)
	p.Verdicts.MaxParked, p.MayPostpone = of.Env.MaxParked, true
	own := len(of.Plan.Chain) - 1
	if compared := of.Stores(lane).Compared; compared != nil {
		p.models.Models(compared).Cached().KeepStored = true
	}
	p.Host.Folded, p.Host.Flush, p.models.OnSpill = p.folded, func() error { return p.saveModels(own) }, p.spill
	monitor.RunningListener = p.runningListener
	return p
}

// loadParked tells the Pipeline which of its lane's keys are parked.
func (p *Pipeline) loadParked(ctx context.Context, tx *database.Tx) error {
	counts, err := p.projection.Records.CountByKey(ctx, tx, p.lane, state.Parked)
	p.Verdicts.Parked.Set(counts)
	return err
}

// Do runs work on the Evaluator, and turns a panic or a Goexit in the app's code into a Failure. isolated is as for Isolate.
func (p *Pipeline) Do(session host.Session, isolated bool, work func() error) error {
	p.isolated, p.models.MayScan = isolated, p.eventByEvent && !isolated
	p.Isolate(isolated)
	p.Host.Use(session, isolated)
	if err := p.models.Bind(session.Ctx, session.Tx); err != nil {
		return err
	}
	return p.guard(work)
}

func (p *Pipeline) guard(work func() error) error {
	var err error
	panicked := fold.ProtectFromGoexit(func() error {
		err = work()
		return nil
	})
	for i := range p.projection.Plan.Chain {
		p.Folder(i).Idle()
	}
	if panicked == nil {
		return err
	}
	if interrupted := p.Interrupt(panicked); interrupted != nil {
		return interrupted
	}
	if p.isolated && p.Host.Latest() > 0 {
		return p.Host.BlameLatest(panicked)
	}
	return &failure.Failure{Err: panicked}
}

// fold must be called within Do. It takes at least one of the events, and sets how many. That is fewer
// than all if they fan out widely, or if one sends SQL, after which the Pipeline must be saved at once.
func (p *Pipeline) fold(events []*eventlog.Event, taken *int) (err error) {
	room, covered := p.models.KeysPerBatch(), len(events)
	if p.eventByEvent {
		*taken = len(events) // any of which may be to blame if the prefetch fails
		if covered, err = p.models.Prefetch(events, p.Evaluator); err != nil {
			return err
		}
	}
	began := time.Now()
	for i, e := range events[:covered] {
		*taken = i + 1
		queued, err := p.Add(e)
		if err == nil && p.eventByEvent {
			err = p.Run()
		}
		if err != nil {
			return err
		}
		if queued >= room || p.Host.Queried || p.Host.Calls >= 4*workset.BatchKeys || p.eventByEvent && p.Host.LastCall().Sub(began) > batchTime {
			break
		}
	}
	return p.Run()
}

// folded takes note of a message at the projection's own stage.
func (p *Pipeline) folded(m *fold.Message) {
	if m.Lead && m.Route.Role != plan.Retract { // which is half of a change
		p.applied++
	}
	var noted map[string]bool
	switch own := p.projection.Plan; {
	case p.lane == state.Rebuild && p.Verdicts.FailedBefore(m.Event.Position):
		noted = p.retried
	case m.Event.Kind == eventlog.Published && m.Route.Role == "" && p.lane == state.Live && (own.Chained() || m.Route.Replayed()):
		noted = p.overridden
	}
	if noted != nil && m.Route.Folds {
		for _, target := range m.Targets {
			noted[target.Key] = true
		}
	}
}

// TakeApplied returns how many events the projection has folded since the last call, or Reset.
// One that fans out counts with its first key, and so in one partition only.
func (p *Pipeline) TakeApplied() (events int) {
	events, p.applied = p.applied, 0
	return events
}

// Reset forgets every model, and all work that was not saved.
func (p *Pipeline) Reset() {
	p.Evaluator.Reset()
	p.Host.Reset()
	p.models.Empty(false)
	p.applied = 0
	clear(p.retried)
	clear(p.overridden)
}

// runningListener returns the place of the listener that is running, or "". Any goroutine may call it.
func (p *Pipeline) runningListener() (site string) {
	for i := range p.projection.Plan.Chain {
		site = cmp.Or(p.Folder(i).LastListener(), site)
	}
	return site
}
