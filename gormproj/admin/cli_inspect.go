package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/projections/projections/gormproj"
)

func (c *invocation) model(ctx context.Context) (result, error) {
	view, err := readModel(ctx, c.engine, c.name, c.id, c.before)
	blocks := []string{fieldsText(field{"model", clip(view.Model)})}
	if view.Earlier > 0 {
		blocks = append(blocks, fmt.Sprintf("Earlier events: %d. Add -before %d\n", view.Earlier, view.History[0].Position))
	}
	for _, change := range view.History {
		var changes []string
		for _, f := range change.Fields {
			changes = append(changes, escape(fmt.Sprintf("%s: %s -> %s", f.Path, cmp.Or(clip(f.Before), "none"), cmp.Or(clip(f.After), "none"))))
		}
		if change.Deleted {
			changes = append(changes, "deleted the model")
		}
		if change.Pending {
			changes = append(changes, "(not applied yet)")
		}
		blocks = append(blocks, eventText(change.eventView)+fieldsText(field{"changed", cmp.Or(strings.Join(changes, "\n"), "nothing")}))
	}
	blocks = append(blocks, fieldsText(field{"history", view.HistoryError}))
	return result{view: view, text: strings.TrimSpace(strings.Join(blocks, "\n")) + "\n"}, err
}

func eventText(e eventView) string {
	return fieldsText(
		field{"event", fmt.Sprintf("%s at position %d, %s", e.Name, e.Position, e.Time.Format(time.RFC3339))},
		field{"id", e.ID},
		field{"payload", clip(e.Payload)},
		field{"metadata", strings.TrimPrefix(clip(e.Metadata), "{}")})
}

func (c *invocation) events(ctx context.Context) (result, error) {
	page, err := readEvents(ctx, c.engine, c.lookup, c.after, c.limit)
	var blocks []string
	for _, e := range page.Events {
		blocks = append(blocks, eventText(e))
	}
	if page.Next > 0 {
		blocks = append(blocks, fmt.Sprintf("There are more: add -after %d\n", page.Next))
	}
	var standings []field
	for _, s := range page.Standings {
		standings = append(standings, field{s.Standing, escape(s.Projection)})
	}
	if len(standings) > 0 {
		blocks = append(blocks, fieldsText(standings...))
	}
	return result{view: page, text: cmp.Or(strings.Join(blocks, "\n"), "No events.\n")}, err
}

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
