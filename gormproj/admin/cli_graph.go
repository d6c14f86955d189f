package admin

import (
	"context"
	"fmt"
	"strings"

	"github.com/projections/projections/gormproj"
)

type neighboursView struct {
	graphView
	Downstreams []downstreamView `json:"downstreams"`
}

type downstreamView struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

func (c *invocation) graph(context.Context) (result, error) {
	if c.plan() == nil {
		return result{}, fmt.Errorf("projection %q: %w: it is not in this binary", c.name, gormproj.ErrNotFound)
	}
	view := neighboursView{graphOf(c.plan()), []downstreamView{}}
	var text strings.Builder
	for _, name := range view.Events {
		fmt.Fprintln(&text, escape(c.name+" hears "+name))
	}
	for _, link := range view.Links {
		fmt.Fprintln(&text, escape(c.name+" "+link.Kind+" "+link.Source))
	}
	for _, other := range core(c.engine).Projections() {
		for _, link := range graphOf(other.Plan).Links {
			if link.Source == c.name {
				view.Downstreams = append(view.Downstreams, downstreamView{other.Title, link.Kind})
				fmt.Fprintln(&text, escape(other.Title+" "+link.Kind+" "+c.name))
			}
		}
	}
	return result{view: view, text: text.String()}, nil
}
