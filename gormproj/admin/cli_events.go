package admin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/inspect"
)

func (c *invocation) events(ctx context.Context) (_ result, err error) {
	var page inspect.EventsPage
	if c.eventID != "" || c.position > 0 {
		page, err = inspect.EventAt(ctx, core(c.engine), c.eventID, c.position)
	} else {
		c.search.After, c.search.Before, c.search.Limit = c.after, c.before, c.limit
		page, err = inspect.Events(ctx, core(c.engine), c.search)
	}
	var blocks []string
	for _, e := range page.Events {
		blocks = append(blocks, eventText(e))
	}
	if len(blocks) == 0 {
		blocks = append(blocks, "No events.\n")
	}
	if page.Previous > 0 && c.before > 0 {
		blocks = append(blocks, fmt.Sprintf("There are earlier ones: add -before %d\n", page.Previous))
	} else if page.Next > 0 && c.before == 0 {
		blocks = append(blocks, fmt.Sprintf("There are more: add -after %d\n", page.Next))
	}
	if page.Aggregate != "" {
		blocks = append(blocks, aggregateNote(page))
	}
	if len(page.SameID) > 0 {
		blocks = append(blocks, fmt.Sprintf("Other tenants' events have this id too, at the positions %v.\n", page.SameID))
	}
	if len(page.Standings) > 0 {
		blocks = append(blocks, standingsText(page.Standings))
	}
	return result{view: page, text: strings.Join(blocks, "\n")}, err
}

func eventText(e inspect.Event) string {
	return fieldsText(
		field{"event", fmt.Sprintf("%s at position %d, %s", e.Name, e.Position, e.Time.Format(time.RFC3339))},
		field{"id", e.ID},
		field{"kind", strings.TrimPrefix(e.Kind, "appended")},
		field{"payload", clip(e.Payload)},
		field{"metadata", strings.TrimPrefix(clip(e.Metadata), "{}")})
}

func aggregateNote(page inspect.EventsPage) string {
	note := fmt.Sprintf("This is a search for the aggregate id %s. Other aggregates' events may reach a model with that key too, and its history has them.\n", escape(page.Aggregate))
	for _, ref := range page.Models {
		note += "  model " + refText(ref) + "\n"
	}
	return note
}

func standingsText(standings []inspect.Standing) string {
	var fields []field
	for _, s := range standings {
		var reached []string
		for _, ref := range s.Models {
			reached = append(reached, ref.Key)
		}
		for _, ref := range s.Joined {
			reached = append(reached, "those that join "+refText(ref.Ref))
		}
		if s.Partial {
			reached = append(reached, "(not all keys are known)")
		}
		fields = append(fields, field{s.Standing, escape(strings.TrimSuffix(s.Projection+": "+strings.Join(reached, ", "), ": "))})
	}
	return fieldsText(fields...)
}
