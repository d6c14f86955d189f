package apply

import (
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/relation"
	"github.com/projections/projections/gormproj/internal/store"
)

// A chain that is folded one event at a time would make a query for each
// model that is not cached. These two mechanisms load in bulk all the same.

// prefetch loads the models that the events are known to need, and returns how many of the events that covers.
func (p *Pipeline) prefetch(events []*eventlog.Event) (covered int, err error) {
	if p.Isolated || len(events) == 1 || p.cachesEverything() {
		return len(events), nil
	}
	targets, read := map[*stage][]string{}, map[*stage][]string{}
	for room := p.targetsPerBatch(); covered < len(events) && room > 0; covered++ {
		room -= p.noteKeys(events[covered], targets, read)
	}
	if !p.own.Plan.Rekeys() {
		p.inheritKeys(targets)
	}
	// Downstreams go first, as their models say which of the upstreams' the joins will read.
	for _, s := range slices.Backward(p.stages) {
		if s.store == nil {
			continue
		}
		if err := p.prefetchModels(s, targets[s], read[s]); err != nil {
			return covered, err
		}
		p.noteReferences(s, targets[s], read)
		for _, join := range s.joinedBy {
			if err := join.index.Prefetch(p.session.Ctx, p.session.Tx, targets[s]); err != nil {
				return covered, err
			}
		}
	}
	return covered, nil
}

// inheritKeys gives each stage the keys of its upstreams, in a chain that keeps them.
func (p *Pipeline) inheritKeys(targets map[*stage][]string) {
	for i, s := range p.stages {
		for _, upstream := range p.stages[:i] {
			if s.Plan.States[upstream.Plan] != nil {
				targets[s] = append(targets[s], targets[upstream]...)
			}
		}
	}
}

func (p *Pipeline) cachesEverything() bool {
	return !slices.ContainsFunc(p.caches, func(c *cache) bool { return !c.complete }) &&
		!slices.ContainsFunc(p.indexes, (*relation.Index).HasTrees)
}

// noteKeys adds the keys that the event changes to targets, and those that it looks up to read. It returns how many.
// It passes over errors, which the event meets again in its turn.
func (p *Pipeline) noteKeys(e *eventlog.Event, targets, read map[*stage][]string) (added int) {
	for _, to := range p.reach[e.Type].direct {
		if e.Err != nil || !to.route.Folds {
			continue
		}
		before := len(targets[to.stage])
		targets[to.stage], _ = to.route.Keys(e.Value, e, targets[to.stage])
		added += len(targets[to.stage]) - before
		for _, step := range to.route.Steps {
			if step.Link == nil {
				continue
			}
			if key, refers, _ := step.Link.Key(e.Value, to.route.Tenant(e.Value, e), nil); refers {
				source := p.stageOf(step.Link.Source)
				read[source] = append(read[source], key)
			}
		}
	}
	return added
}

func (p *Pipeline) noteReferences(s *stage, targets []string, read map[*stage][]string) {
	for _, join := range s.Plan.Joins {
		source := p.stageOf(join.Source)
		for i := 0; i < len(targets) && !source.complete; i++ {
			model := s.Models.Get(targets[i])
			if model == nil || model.Value == nil {
				continue
			}
			if key, refers, _ := join.KeyIn(model.Value, nil); refers {
				read[source] = append(read[source], key)
			}
		}
	}
}

func (p *Pipeline) prefetchModels(s *stage, targets, read []string) error {
	if s.complete {
		return nil
	}
	if err := p.bind(s); err != nil {
		return err
	}
	var missing []string
	for _, key := range slices.Concat(targets, read) {
		if s.Models.Get(key) == nil && s.mayBeStored(key) && p.scope.inPartition(key) && s.checkKey(key) == nil {
			s.Models.Add(key)
			missing = append(missing, key)
		}
	}
	err := p.fetch(&s.cache, missing)
	if p.projection.Env.DB.Refused(err) {
		return &failure.Failure{Err: err}
	}
	return err
}

// fetchesBeforeScan is how many queries for a few models cost about as much as reading a small store whole.
const fetchesBeforeScan = 256

// scanIfWorthwhile loads a whole store that is queried again and again, unless it is too large.
// That serves the keys that only a listener can tell, such as a new model's reference.
func (p *Pipeline) scanIfWorthwhile(c *cache) error {
	c.fetches++
	if c.fetches != fetchesBeforeScan || c.tooLarge || p.Isolated || !p.eventByEvent || p.projection.InMemory() {
		return nil
	}
	errTooLarge := errors.New("too large")
	limit := c.models.Bytes() + smallCacheBytes
	err := c.store.Pages(p.session.Ctx, p.session.Tx, func(rows []store.Row) error {
		for _, row := range rows {
			if row.Damage != nil || c.models.Bytes() > limit { // a damaged row is left for its own event to fail on
				return errTooLarge
			}
			if c.models.Get(row.Key) == nil {
				c.setLoaded(c.models.Add(row.Key), row.Model)
			}
		}
		return nil
	})
	c.complete, c.tooLarge = err == nil, errors.Is(err, errTooLarge)
	if c.tooLarge {
		return nil
	}
	return err
}
