// Package forms keeps stored events from being misread. It records the form of every event type that an
// engine has been made with, and refuses a new one that would take a renamed field for a dropped one.
package forms

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/layout"
)

// Accept checks the registry's types against the stored events, and records their forms. It sets Moved and Lacks in the types that need them.
func Accept(ctx context.Context, db *database.DB, log *eventlog.Log, registry *event.Registry) error {
	if len(registry.Types) == 0 {
		return nil
	}
	if err := log.UpdateCatalog(ctx, eventlog.CatalogLag); err != nil {
		return err
	}
	stored, err := survey(ctx, db, registry)
	if err != nil {
		return err
	}
	var problems []error
	var unknown []record
	for _, form := range formsOf(registry) {
		r, accepted := stored.forms[form.ID]
		if !accepted {
			r = record{form, stored.lacking(form)}
			unknown, problems = append(unknown, r), append(problems, refusal(form, stored.differences(form)))
		}
		if lacks := form.Type.NotDropped(r.lacks); len(lacks) > 0 {
			if form.Type.Lacks == nil {
				form.Type.Lacks = map[string][]string{}
			}
			form.Type.Lacks[form.Name] = lacks
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	markMoved(registry, stored.events)
	return writeRecords(ctx, db, unknown)
}

// CheckOlderFormat is the check of Accept for tables that have yet to be upgraded. It goes by a sample.
func CheckOlderFormat(ctx context.Context, db *database.DB, registry *event.Registry) error {
	payloads, err := eventlog.SamplePayloads(ctx, db)
	problems := []error{err}
	for _, form := range formsOf(registry) {
		problems = append(problems, refusal(form, observe(form, payloads[form.Name])))
	}
	return errors.Join(problems...)
}

func formsOf(registry *event.Registry) (all []event.Form) {
	for _, t := range registry.Types {
		all = append(all, t.Forms...)
	}
	return all
}

// inventory is what the database has.
type inventory struct {
	forms map[int64]record
	spans eventlog.Catalog
	// events are some of each span's.
	events []eventlog.Event
}

func survey(ctx context.Context, db *database.DB, registry *event.Registry) (stored inventory, err error) {
	const width, events = 256, 4
	// In this order, as events move from the outbox to the log, and come after their forms.
	if stored.spans, err = eventlog.Unnumbered(ctx, db); err != nil {
		return stored, err
	}
	numbered, err := eventlog.ReadCatalog(ctx, db)
	if err != nil {
		return stored, err
	}
	var windows []eventlog.Window
	for _, span := range numbered {
		if registry.Named(span.Name) != nil {
			windows = append(windows, span.Windows(span.Last, width, events)...)
		}
	}
	positions, err := eventlog.InWindows(ctx, db, windows)
	if err != nil {
		return stored, err
	}
	if stored.events, err = eventlog.Sampled(ctx, db, positions); err != nil {
		return stored, err
	}
	for _, span := range numbered {
		pruned := span.Published && !slices.ContainsFunc(stored.events, func(e eventlog.Event) bool { return e.Form == span.Form && e.Name == span.Name })
		if !pruned {
			stored.spans = append(stored.spans, span)
		}
	}
	stored.forms, err = readRecords(ctx, db)
	return stored, err
}

// differences compares the form with each that events of its name were stored in.
func (i inventory) differences(own event.Form) (all []layout.Difference) {
	for _, span := range i.spans.Named(own.Name) {
		if written := i.forms[span.Form].Layout; written != nil {
			all = append(all, layout.Compare(written, own.Layout))
		}
	}
	var payloads []string
	for _, e := range i.events {
		if e.Name == own.Name && i.forms[e.Form].Layout == nil {
			payloads = append(payloads, e.Payload)
		}
	}
	return append(all, observe(own, payloads)...)
}

// lacking returns the fields for which a new form would be refused, had the earlier forms of its name any events. A process may still append some.
func (i inventory) lacking(own event.Form) (paths []string) {
	for _, earlier := range i.forms {
		if d := layout.Compare(earlier.Layout, own.Layout); earlier.Name == own.Name && len(d.Gained) > 0 {
			paths = append(paths, own.Type.NotDropped(d.Lost)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// observe compares the form with payloads whose own form is unknown. One may merely omit an empty field, so
// a field counts as gained only if none of the payloads that have lost the same fields has it.
func observe(own event.Form, payloads []string) []layout.Difference {
	all, observed := make([]layout.Difference, len(payloads)), make([]*layout.Layout, len(payloads))
	for i, payload := range payloads {
		observed[i] = layout.Observe([]byte(payload))
		all[i] = layout.Compare(observed[i], own.Layout)
	}
	for i := range all {
		for j := range all {
			if slices.Equal(all[i].Lost, all[j].Lost) {
				all[i].Gained = slices.DeleteFunc(all[i].Gained, observed[j].Has)
			}
		}
	}
	return all
}

// markMoved finds the aggregate ids that the forms say nothing of: those that a method gives, and those of events without a form.
func markMoved(registry *event.Registry, events []eventlog.Event) {
	for _, e := range events {
		e.Decode(registry)
		if e.Problem() == nil && e.Aggregate != nil && e.Name == e.Type.Name && e.Type.Misfiles(e.Value, *e.Aggregate) {
			e.Type.Moved = true
		}
	}
}
