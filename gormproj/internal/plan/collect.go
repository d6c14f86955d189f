package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// MostCollected is how many members one model's fill may get.
const MostCollected = 100_000

// CollectDeclaration is a Collect as declared, not yet checked.
type CollectDeclaration struct {
	Site, Reference string
	Upstream, Model reflect.Type
	// Bind checks its query against the upstream's model.
	Bind func(*shape.Shape) (query.Query, error)
	// Fill takes pointers.
	Fill func(members []any, model any)
	// AfterJoins counts the joins that were declared before it.
	AfterJoins int
}

// Collection fills fields of a model from the upstream's models that refer to it, which are its members.
type Collection struct {
	CollectDeclaration
	Source *Plan
	// Label names it in errors.
	Label string
	Query query.Query
	// Owners gives the keys that a member refers to.
	Owners *Route
	// Guesses gives those that an event's member is likely to refer to, if the reference fits the event too.
	Guesses map[*event.Type]*Route
	// Index names the sorted index from a key to its members. It is stored.
	Index string
}

func (c *compiler) addCollection(declared CollectDeclaration, registry *event.Registry, plans []*Plan) {
	label := "Collect at " + declared.Site
	if !c.checkModel(label, declared.Model, declared.Fill == nil) {
		return
	}
	source := c.publisherOf(label, declared.Upstream, plans)
	if source == nil || !c.checkSameTenancy(label, source) {
		return
	}
	bound, queryProblem := bindMembers(declared, source)
	owners, keyProblem := c.ownersOf(source.Model, source, declared)
	if err := errors.Join(queryProblem, keyProblem); err != nil {
		c.report(label+": ", err)
		return
	}
	collection := &Collection{
		CollectDeclaration: declared, Source: source, Label: label, Query: bound, Owners: owners,
		Guesses: map[*event.Type]*Route{}, Index: fmt.Sprintf("%s\x00collect %d", c.Name, len(c.Collections)),
	}
	for _, t := range registry.Types {
		if guess, err := c.ownersOf(t.Go, nil, declared); err == nil {
			collection.Guesses[t] = guess
		}
	}
	c.Collections, c.related = append(c.Collections, collection), append(c.related, source)
}

// ownersOf compiles the reference on an upstream's model or, if that is nil, on an event.
func (c *compiler) ownersOf(root reflect.Type, upstream *Plan, declared CollectDeclaration) (*Route, error) {
	reference := []keys.Declaration{keys.Expression(root, declared.Reference, declared.Site)}
	extract, _, err := keys.Resolve(root, reference, c.Shape.OwnKey, nil)
	if c.Global && c.Shape.OwnKey == nil && err == nil {
		extract = onlyKey(c.Title, extract)
	}
	owners := &Route{keys: extract}
	c.addTenancy(owners, upstream)
	return owners, err
}

// onlyKey drops the other keys, which a model without a key field could not tell from its own.
func onlyKey(key string, extract keys.Extractor) keys.Extractor {
	return func(value, record any, into []string) ([]string, error) {
		found, err := extract(value, record, nil)
		if slices.Contains(found, key) {
			into = append(into, key)
		}
		return into, err
	}
}

func bindMembers(declared CollectDeclaration, source *Plan) (query.Query, error) {
	bound, err := declared.Bind(source.Shape)
	isStored := func(f *shape.Field) bool { return !f.ReadOnly }
	switch {
	case err != nil:
		return bound, err
	case bound.Limit > MostCollected:
		return bound, fmt.Errorf("its Limit is %d: pass at most %d, or total the members with Group", bound.Limit, MostCollected)
	case !bound.Where.Within(isStored) || slices.ContainsFunc(bound.Order, func(o query.Order) bool { return !isStored(o.Field) }):
		return bound, fmt.Errorf("its query uses a field of %s that the database computes, and that would always be zero here: compute it in %q", source.Model, source.Title)
	}
	return bound, nil
}

// CollectsFrom reports whether the upstream's models are members of a Collection.
func (p *Plan) CollectsFrom(upstream *Plan) bool {
	return slices.ContainsFunc(p.Collections, func(c *Collection) bool { return c.Source == upstream })
}

// mayPostpone reports whether the projection collects without a limit, and nothing of its own depends on each state that gives.
func (p *Plan) mayPostpone() bool {
	if !slices.ContainsFunc(p.Collections, func(c *Collection) bool { return c.Query.Limit == 0 }) {
		return false
	}
	showsDeletions := len(p.DeleteWhen) > 0 && (p.From == nil || p.Shape.HasTimestamps())
	return !showsDeletions && p.Shape.Hooks == nil && len(p.States) == 0 &&
		!p.Any(func(l *listener.Listener) bool { return l.Model != nil && (l.LiveOnly() || l.MayQuery()) })
}

// Postpones reports whether a stage may fill a large collection once for many events, as no later stage could tell.
func (c Chain) Postpones(stage *Plan) bool {
	return stage.MayPostpone && !c.MayQuery() && !slices.ContainsFunc(c, func(next *Plan) bool {
		return next != stage && slices.Contains(next.Chain, stage) && next.Kind != Mirror && next.needsHistory()
	})
}

// IsView reports whether it has a From or a Collect.
func (p *Plan) IsView() bool { return p.From != nil || len(p.Collections) > 0 }
