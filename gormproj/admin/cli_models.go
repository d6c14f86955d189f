package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/projections/projections/gormproj/internal/inspect"
)

func (c *invocation) listModels(ctx context.Context) (result, error) {
	models, err := inspect.ModelsOf(core(c.engine), c.name)
	if err != nil {
		return result{}, err
	}
	c.listing.Limit = c.limit
	page, err := models.List(ctx, c.listing)
	text := tableText(page.Table)
	if page.Previous != "" {
		text += "\nFor the previous page, give -before " + page.Previous + "\n"
	}
	if page.Next != "" {
		text += "\nThere are more: give -after " + page.Next + "\n"
	}
	return result{view: page, text: text}, err
}

func (c *invocation) members(ctx context.Context) (result, error) {
	models, err := inspect.ModelsOf(core(c.engine), c.name)
	if err != nil {
		return result{}, err
	}
	page, err := models.Members(ctx, c.id, c.set, int(min(c.after, math.MaxInt32)), c.limit)
	text := fmt.Sprintf("It %s %s. Members: %d.\n\n", page.Kind, escape(page.Projection), page.Total) + tableText(page.Table)
	if shown := page.Offset + len(page.Models); shown < page.Total {
		text += fmt.Sprintf("\nThere are more: add -after %d\n", shown)
	}
	return result{view: page, text: text}, err
}

// tableText begins each row with its key, as the command model takes it.
func tableText(t inspect.Table) string {
	if len(t.Models) == 0 {
		return "No models.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	writeRow := func(key string, cell func(inspect.Field) string) {
		cells := []string{escape(key)}
		for _, f := range t.Fields {
			if !f.Key {
				cells = append(cells, escape(cell(f)))
			}
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	writeRow("KEY", func(f inspect.Field) string { return f.Name })
	for _, row := range t.Models {
		writeRow(row.Key, func(f inspect.Field) string { return cellText(row.Values[f.Name]) })
	}
	table.Flush()
	return text.String()
}

func cellText(value json.RawMessage) string {
	const most = 40
	text := string(value)
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "…"
	}
	return cmp.Or(text, "-")
}

func (c *invocation) model(ctx context.Context) (result, error) {
	models, err := inspect.ModelsOf(core(c.engine), c.name)
	if err != nil {
		return result{}, err
	}
	view, err := models.Explain(ctx, c.id, inspect.Span{Before: c.before})
	blocks := []string{storedText(view)}
	if view.Earlier > 0 && len(view.Changes) > 0 {
		blocks = append(blocks, fmt.Sprintf("Earlier events: %d. Add -before %d\n", view.Earlier, view.Changes[0].Position))
	}
	for _, change := range view.Changes {
		changes := changesText(change.Fields, "%s: %s -> %s")
		if change.Deleted {
			changes = append(changes, "deleted the model")
		}
		if change.Pending {
			changes = append(changes, "(not applied yet)")
		}
		blocks = append(blocks, eventText(change.Event)+fieldsText(field{"changed", cmp.Or(strings.Join(changes, "\n"), "nothing")}))
	}
	blocks = append(blocks, fieldsText(field{"history", view.Error}))
	return result{view: view, text: strings.TrimSpace(strings.Join(blocks, "\n")) + "\n"}, err
}

func storedText(view inspect.Explanation) string {
	var links, sets, drift []string
	for _, link := range view.Links {
		links = append(links, link.Kind+" "+refText(link.Ref))
	}
	for i, set := range view.Sets {
		sets = append(sets, fmt.Sprintf("%s %s (members -set %d)", set.Kind, escape(set.Projection), i))
	}
	if view.Drift != nil {
		drift = append(changesText(view.Drift.Fields, "%s is %s, but its history gives %s"), view.Drift.Reason)
	}
	return fieldsText(
		field{"key", escape(view.Key)}, field{"model", clip(view.Model)}, field{"damage", view.Damage}, field{"differs", strings.Join(drift, "\n")},
		field{"links", strings.Join(links, "\n")}, field{"members", strings.Join(sets, "\n")})
}

// changesText takes a format for the path and both values.
func changesText(changes []inspect.FieldChange, format string) (lines []string) {
	for _, f := range changes {
		lines = append(lines, escape(fmt.Sprintf(format, cmp.Or(f.Path, "the model"), cmp.Or(clip(f.Before), "none"), cmp.Or(clip(f.After), "none"))))
	}
	return lines
}

func refText(ref inspect.Ref) string { return escape(ref.Projection + " " + ref.Key) }
