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
	present := []fold.State{{Origin: fold.Origin{Source: of, Key: k.key}, Value: model}}
	for _, downstream := range m.engine.Projections() {
		to := downstream.Plan
		if !slices.Contains(to.Chain.Upstreams(), of) {
			continue
		}
		trace := traceOf(downstream, eventlog.Event{}, present)
		add("is counted in", to, trace.Tallied...)
		add("is collected by", to, trace.Collecting...)
		add("feeds", to, append(trace.Made, heardKeys(trace)...)...)
	}
	return links
}
