package chain

import (
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// groupState is what is kept beside a group's model, as JSON.
type groupState struct {
	Count int64 `json:"count"`
	// Tried is unset in a group from before format 3, of whose members the next two fields know nothing.
	Tried bool `json:"tried,omitempty"`
	// Irreversible is set if retracting some member would not undo its tally, as for a maximum.
	// First is the hash of the member that began the group, if that holds only for it.
	Irreversible bool    `json:"irreversible,omitempty"`
	First        *uint32 `json:"first,omitempty"`
	// Retractions counts those since a model with floats was last made afresh.
	Retractions int64 `json:"retractions,omitempty"`
	// Stale is set, and nothing else, if a change has been passed over. The model must then be made afresh.
	Stale bool `json:"stale,omitempty"`
}

var groupShape = shape.OfRecord[groupState]()

func groupsName(stage *plan.Plan) string { return stage.Name + "\x00members" }

// group totals upstreams' models. A change retracts the member's former state and adds its new one.
// Where that may not give the total of the present members, the model is made afresh from those.
type group struct {
	stage     *stage
	states    Models
	members   map[*plan.Plan]Index
	hasFloats bool
	// open has the groups that the present event has reached.
	open map[*fold.Model]*openGroup
	// culprits has the member on which a stale group has last failed, which is worth trying first.
	culprits map[string]member
}

type member struct {
	tally *plan.Tally
	key   string
}

type openGroup struct {
	groupState
	stored *fold.Model
	// inDoubt is set if a retraction may have left the model wrong, and afresh if it must be made again in any case.
	inDoubt, afresh bool
	// failed is set if one of the event's tallies has been passed over.
	failed bool
	// The event's last retraction. before is the model ahead of its first, if it has floats.
	tally          *plan.Tally
	former, before any
}

// afreshRoute makes a group's model afresh.
var afreshRoute = &plan.Route{Role: plan.Add, Folds: true}

func newGroup(s *stage) *group {
	e := s.evaluator
	g := &group{stage: s, states: e.records(groupsName(s.Plan)), members: map[*plan.Plan]Index{}, open: map[*fold.Model]*openGroup{}, culprits: map[string]member{}}
	g.hasFloats = deep.Holds(s.Plan.Model, reflect.Float32, reflect.Float64)
	for _, tally := range s.Plan.Tallies {
		g.members[tally.Source] = e.source.Index(tally.Index)
		e.stageOf(tally.Source).KeepFormer = true
	}
	return g
}

// tallyFor returns nil for a state that changes no total.
func (g *group) tallyFor(s fold.State) *plan.Tally {
	if tally := g.stage.Plan.TallyOf(s.Source); tally != nil && (s.Deleted || s.Changes()) {
		return tally
	}
	return nil
}

// hear keeps the index up to date even for a parked group, whose retry depends on that.
func (g *group) hear(s fold.State) (err error) {
	tally := g.tallyFor(s)
	if tally == nil {
		return nil
	}
	var left, entered []fold.Target
	if s.Former != nil {
		left, err = g.stage.evaluator.route(g.stage, messageOf(s, tally.Retract, s.Former))
	}
	g.stage.foundKeys(s) // unless the next call finds otherwise
	if err == nil && !s.Deleted {
		entered, err = g.stage.evaluator.route(g.stage, messageOf(s, tally.Add, s.Value))
	}
	if err != nil || slices.Equal(left, entered) {
		return err
	}
	for _, target := range left {
		g.members[s.Source].Set(target.Key, s.Key, false)
	}
	for _, target := range entered {
		g.members[s.Source].Set(target.Key, s.Key, true)
	}
	return nil
}

func (g *group) trace(s fold.State, t *Trace) {
	tally := g.tallyFor(s)
	for _, member := range []any{s.Former, s.Present()} {
		if tally != nil && member != nil {
			m := t.address(g.stage, messageOf(s, tally.Add, member))
			t.Tallied = append(t.Tallied, m.Keys()...)
		}
	}
}

// setMember puts an upstream's model, which may be nil, in the index, or takes it out.
func (g *group) setMember(of *plan.Plan, member string, model any, isMember bool) error {
	tally := g.stage.Plan.TallyOf(of)
	if model = of.Shape.Undeleted(model); tally == nil || model == nil {
		return nil
	}
	groups, err := tally.Add.Keys(model, &eventlog.Event{}, nil)
	for _, key := range groups {
		g.members[of].Set(key, member, isMember)
	}
	return err
}

// tally folds a retraction or an addition.
func (g *group) tally(m *fold.Message) error {
	return g.stage.Edit(m, func(model *fold.Model) error {
		open, err := g.opened(model)
		if err != nil {
			return err
		}
		if open.afresh = open.afresh || open.Stale || m.Route == afreshRoute; open.afresh {
			return nil
		}
		if err = fold.Protect(func() error { return g.count(open, m, model.Value) }); err == nil {
			return nil
		}
		if passOver := g.stage.evaluator.allows(g.stage.Blame(err)); !passOver {
			return err
		}
		open.failed, open.afresh = true, true
		return nil
	})
}

func (g *group) count(open *openGroup, m *fold.Message, model any) error {
	tally := g.stage.Plan.TallyOf(m.Origin.Source)
	if m.Route.Role == plan.Add {
		return g.add(&open.groupState, tally, m.Origin.Key, m.Value, model)
	}
	if g.hasFloats && open.before == nil {
		open.before = deep.Copy(model)
	}
	mayBeFirst := open.First != nil && (m.Origin.StoredPath != "" || *open.First == keys.Hash(m.Origin.Key))
	open.Count, open.tally, open.former = open.Count-1, tally, m.Value
	open.inDoubt = open.inDoubt || !open.Tried || open.Irreversible || mayBeFirst
	return g.stage.Tally(tally.Retract, m.Value, model)
}

func (g *group) opened(model *fold.Model) (*openGroup, error) {
	if open := g.open[model]; open != nil {
		return open, nil
	}
	stored, err := LoadOne(g.states, model.Key)
	open := &openGroup{stored: stored}
	if stored.Value != nil {
		open.groupState = *stored.Value.(*groupState)
	}
	g.open[model] = open
	return open, err
}

// membersPerRetraction bounds what it costs to keep a sum of floats from drifting. One with no more members than that is exact.
const membersPerRetraction = 64

func (g *group) complete(model *fold.Model) (err error) {
	open, err := g.opened(model)
	if err != nil {
		return err
	}
	delete(g.open, model)
	if open.failed {
		return errPassedOver
	}
	if open.before != nil {
		open.Retractions++
		open.inDoubt = open.inDoubt || !deep.EachFloat(open.before, model.Value, keepsPrecision)
		open.afresh = open.afresh || open.Retractions*membersPerRetraction >= open.Count
	}
	switch p := g.stage.Plan; {
	case p.OnlyGroups() && (open.afresh || open.inDoubt):
		err = g.makeAfresh(open, model)
	case open.inDoubt:
		err = g.checkRetraction(open, model.Key)
	}
	if err != nil {
		return err
	}
	if open.Count == 0 && g.stage.Plan.CountsMembers() {
		model.Delete()
	}
	switch stored, _ := open.stored.Value.(*groupState); {
	case open.Count == 0 && stored != nil:
		g.states.Cached().Set(open.stored, nil, 0)
	case open.Count != 0 && (stored == nil || *stored != open.groupState):
		g.states.Cached().Set(open.stored, new(open.groupState), 0)
	}
	return g.stage.Plan.CheckKey(model.Value, model.Key)
}

func (g *group) makeAfresh(open *openGroup, model *fold.Model) (err error) {
	model.Value, open.groupState, err = g.total(model.Key, model.Value)
	return err
}

// total makes a group's model from its present members. former, which may be nil, has its timestamps.
func (g *group) total(key string, former any) (fresh any, state groupState, err error) {
	if fresh, err = g.stage.newModel(key, former); err != nil {
		return former, state, err
	}
	if err := g.tryCulprit(key, fresh); err != nil {
		return former, state, err
	}
	err = g.eachMember(key, func(tally *plan.Tally, memberKey string, model any) error {
		g.culprits[key] = member{tally, memberKey}
		return g.add(&state, tally, memberKey, model, fresh)
	})
	if err == nil {
		delete(g.culprits, key)
	}
	return fresh, state, err
}

// eachMember calls fn with the present members of a group, which it loads a chunk at a time.
func (g *group) eachMember(key string, fn func(tally *plan.Tally, key string, member any) error) error {
	e := g.stage.evaluator
	for _, tally := range g.stage.Plan.Tallies {
		var all []string
		if err := g.members[tally.Source].Members(key, func(member string) error { all = append(all, member); return nil }); err != nil {
			return err
		}
		source := e.stageOf(tally.Source)
		for chunk := range slices.Chunk(all, chunkSize) {
			if err := source.each(chunk, func(key string, member any) error { return fn(tally, key, member) }); err != nil {
				return err
			}
			if err := e.watch(e.source.Spill()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (*group) followUp() error { return nil }

func (*group) foresee([]*eventlog.Event, map[*plan.Plan][]string) []string { return nil }

func (g *group) preload(keys []string) error { return loadAll(g.states, keys) }

func (g *group) reset() {
	clear(g.open)
	clear(g.culprits)
}
