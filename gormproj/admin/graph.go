package admin

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/plan"
)

// graphView is what a projection takes directly.
type graphView struct {
	Events []string `json:"events"`
	// Sources are its upstreams, and Links says how it uses each.
	Sources []string   `json:"sources"`
	Links   []linkView `json:"links"`
}

type linkView struct {
	Source string `json:"source"`
	// Kind is "listens to", "is made from", "joins", "collects", "looks up", "totals" or "mirrors".
	Kind string `json:"kind"`
}

// graphOf takes nil for a projection that is not registered.
func graphOf(p *plan.Plan) graphView {
	g := graphView{Events: []string{}, Sources: []string{}, Links: []linkView{}}
	if p == nil {
		return g
	}
	for t := range p.Events {
		if t.Rows == nil {
			g.Events = append(g.Events, t.Name)
		}
	}
	for _, upstream := range p.Chain.Upstreams() {
		for _, kind := range usesOf(p, upstream) {
			g.Sources, g.Links = append(g.Sources, upstream.Title), append(g.Links, linkView{upstream.Title, kind})
		}
	}
	slices.Sort(g.Events)
	slices.Sort(g.Sources)
	g.Sources = slices.Compact(g.Sources)
	return g
}

func usesOf(p, upstream *plan.Plan) (kinds []string) {
	add := func(kind string, uses bool) {
		if uses {
			kinds = append(kinds, kind)
		}
	}
	add("listens to", p.States[upstream] != nil)
	add("is made from", p.IsFrom(upstream))
	add("joins", p.JoinsWith(upstream))
	add("collects", p.CollectsFrom(upstream))
	add("looks up", p.LooksUpIn(upstream))
	add("totals", p.TallyOf(upstream) != nil)
	add("mirrors", p.Mirrored == upstream)
	return kinds
}
