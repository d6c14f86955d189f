package inspect

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/workset"
)

// Link leads from a model to another.
type Link struct {
	Ref
	// Kind is "is made from", "listens to" or "joins" for an upstream's model, and "is counted in", "is collected by" or "feeds" for a downstream's.
	Kind string `json:"kind"`
}

// mostLinks bounds those to one projection, as one model may have 100,000 keys there.
const mostLinks = 20

// liveModels returns the live lane's stores and indexes, and an evaluator that can read them.
func liveModels(ctx context.Context, p *projection.Projection, q dialect.Querier) (*workset.Set, *chain.Evaluator, error) {
	models := workset.New(p, state.Live)
	models.Empty(false)
	return models, chain.New(p.Plan, models, nil), models.Bind(ctx, q)
}

func (m Models) joined(ctx context.Context, q dialect.Querier, key string) (links []Link, err error) {
	_, evaluator, err := liveModels(ctx, m.p, q)
	if err != nil {
		return nil, err
	}
	err = fold.Protect(func() error {
		return evaluator.Joined(m.p.Plan, key, func(source *plan.Plan, joined string) {
			links = append(links, Link{refTo(ctx, source, joined), "joins"})
		})
	})
	return links, err
}

func (m Models) links(ctx context.Context, k keyState) []Link {
	of, links := m.p.Plan, []Link{}
	add := func(kind string, to *plan.Plan, modelKeys ...string) {
		for _, key := range modelKeys[:min(len(modelKeys), mostLinks)] {
			if link := (Link{refTo(ctx, to, key), kind}); !hidden(ctx, to, key) && !slices.Contains(links, link) {
				links = append(links, link)
			}
		}
	}
	for _, upstream := range of.Chain.Upstreams() {
		if of.IsFrom(upstream) {
			add("is made from", upstream, k.key)
		} else if of.SharesKeyWith(upstream) {
			add("listens to", upstream, k.key)
		}
	}
	links = append(links, k.joined...)
	model := of.Shape.Undeleted(k.row.Model)
	if model == nil || k.row.Damage != nil {
		return links
	}
	for _, downstream := range m.engine.Projections() {
		to, noEvent := downstream.Plan, &eventlog.Event{}
		add("is counted in", to, groupsOf(to, of, model, noEvent)...)
		add("is collected by", to, ownersOf(to, of, model, noEvent)...)
		if to.SharesKeyWith(of) {
			add("feeds", to, k.key)
		} else if route := to.States[of]; route != nil && route.Folds {
			add("feeds", to, keysOf(route, model, noEvent)...)
		}
	}
	return links
}

// keysOf returns none if the value is nil, or the app's key function fails. Delivery reports that.
func keysOf(route *plan.Route, value any, e *eventlog.Event) (found []string) {
	if value == nil {
		return nil
	}
	err := fold.Protect(func() (err error) {
		found, err = route.Keys(value, e, nil)
		return err
	})
	if err != nil {
		return nil
	}
	return found
}

// groupsOf returns the keys of a downstream's totals that count an upstream's model.
func groupsOf(downstream, upstream *plan.Plan, model any, e *eventlog.Event) []string {
	if tally := downstream.TallyOf(upstream); tally != nil {
		return keysOf(tally.Add, model, e)
	}
	return nil
}

// ownersOf returns the keys of a downstream's models that collect it.
func ownersOf(downstream, upstream *plan.Plan, model any, e *eventlog.Event) (owners []string) {
	for _, c := range downstream.Collections {
		if c.Source == upstream && model != nil && c.Query.Where.Holds(model) {
			owners = append(owners, keysOf(c.Owners, model, e)...)
		}
	}
	return owners
}
