package apply

import (
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/relation"
)

// joinState is one join of one stage.
type joinState struct {
	*plan.Join
	index *relation.Index
	// via marks the origins of its refills.
	via string
	// changed are the upstream's models whose view has changed in the present event.
	changed []changedView
}

type changedView struct {
	origin *fold.Origin
	event  *eventlog.Event
	mode   listener.Mode
}

// addRelations gives a stage what its joins and groups need. Its upstreams' stages must exist.
func (p *Pipeline) addRelations(s *stage) {
	s.Relations, s.KeepFormer = relations{p, s}, len(s.Plan.Joins) > 0
	for i, join := range s.Plan.Joins {
		index := relation.NewIndex(p.projection.StoreFor(p.lane, relation.IndexOf(s.Plan, i)))
		joined := &joinState{Join: join, index: index, via: "join" + strconv.Itoa(i)}
		source := p.stageOf(join.Source)
		source.joinedBy, source.KeepFormer = append(source.joinedBy, joined), true
		s.joins, p.indexes = append(s.joins, joined), append(p.indexes, index)
	}
	for _, upstream := range s.Plan.ReadUpstreams() {
		p.stageOf(upstream).readOften = true
	}
	for upstream := range s.Plan.Tallies {
		p.stageOf(upstream).KeepFormer = true
	}
	if s.Plan.CountsMembers() {
		storage := relation.MembersOf(s.Plan)
		s.members = &cache{models: &fold.Models{}, shape: storage.Shape, store: p.projection.StoreFor(p.lane, storage)}
		p.caches = append(p.caches, s.members)
	}
}

// relations implements fold.Relations for one stage.
type relations struct {
	pipeline *Pipeline
	stage    *stage
}

func (r relations) Upstream(source *plan.Plan, key string) (any, error) {
	value, err := r.pipeline.upstreamModel(source, key)
	return value, r.blameOnlyRefusal(err)
}

func (r relations) Refer(join int, upstreamKey, key string, refers bool) {
	r.stage.joins[join].index.Set(upstreamKey, key, refers)
}

func (r relations) AddMembers(key string, change int64) (int64, error) {
	counts := r.stage.members
	model, err := r.pipeline.loadOne(counts, key)
	if err != nil {
		return 0, r.blameOnlyRefusal(err)
	}
	members, _ := model.Value.(*relation.Members)
	if members == nil {
		members = &relation.Members{}
	}
	members.Count += change
	if members.Count == 0 {
		counts.models.Set(model, nil)
	} else {
		counts.models.Set(model, members)
	}
	return members.Count, nil
}

func (r relations) blameOnlyRefusal(err error) error {
	if err == nil || r.pipeline.projection.Env.DB.Refused(err) {
		return err
	}
	return failure.Blameless(err)
}

// upstreamModel returns the Pipeline's copy of an upstream's model, or nil.
func (p *Pipeline) upstreamModel(source *plan.Plan, key string) (any, error) {
	s := p.stageOf(source)
	if err := p.bind(s); err != nil {
		return nil, err
	}
	model, err := p.loadOne(&s.cache, key)
	if err != nil {
		return nil, err
	}
	return source.Shape.Undeleted(model.Value), nil
}

// noteChange queues a refill of the models that refer to the state's, unless the join sees no difference.
func (j *joinState) noteChange(s fold.State) {
	current := s.Value
	if s.Deleted {
		current = nil
	}
	if !deep.Equal(j.View(s.Former), j.View(current)) {
		origin := s.Origin
		origin.Via, origin.Deleted = j.via, false
		j.changed = append(j.changed, changedView{&origin, s.Event, s.Mode})
	}
}

// refillChunk is how many referrers are loaded and refilled at a time. It decides the order in
// which states reach the stages downstream, so changing it may change the rows of a rebuild.
const refillChunk = 4096

// refill runs the stage's joins on every model that refers to one that the event has changed.
func (p *Pipeline) refill(s *stage) error {
	for _, join := range s.joins {
		for _, changed := range join.changed {
			route := s.Plan.StateRoute(join.Source, plan.Refill)
			err := join.index.Referrers(p.session.Ctx, p.session.Tx, changed.origin.Key, func(key string) error {
				targets := []fold.Target{{Key: key, Mode: changed.mode}}
				s.inbox = append(s.inbox, fold.Message{Event: changed.event, Route: route, Origin: changed.origin, Mode: changed.mode, Targets: targets})
				if len(s.inbox) < refillChunk {
					return nil
				}
				return p.refillFullChunk(s, join)
			})
			if err != nil {
				return err
			}
		}
		join.changed = join.changed[:0]
	}
	return p.foldInbox(s)
}

// refillFullChunk keeps a wide refill in bounded memory. It takes the chunk's states down
// the chain at once, and saves the models that the event is done with if they take too much.
func (p *Pipeline) refillFullChunk(s *stage, reading *joinState) error {
	for _, next := range p.stages {
		// A lookup must wait until its upstream has the whole event.
		if next == s || slices.Contains(next.Plan.Chain, s.Plan) && !next.Plan.LooksUp() {
			if err := p.foldInbox(next); err != nil {
				return err
			}
		}
	}
	p.targets = nil
	if p.projection.InMemory() || !p.mustSave() {
		return nil
	}
	return p.saveFinished(reading)
}

// saveFinished saves, in the middle of an event, what is neither held open nor being read.
func (p *Pipeline) saveFinished(reading *joinState) error {
	for _, s := range p.stages {
		if s.store == nil || s.Holding() {
			continue
		}
		if err := p.saveModels(s); err != nil {
			return err
		}
		if s.evictableBytes() > 0 {
			s.evict()
		}
	}
	for _, index := range p.indexes {
		if index == reading.index {
			continue
		}
		if err := index.Save(p.session.Ctx, p.session.Tx); err != nil {
			return err
		}
	}
	return nil
}
