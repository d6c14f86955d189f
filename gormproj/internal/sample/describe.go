package sample

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/build"
	eventtype "github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// describe names the code that is to blame for a mismatch. does says what that does.
func (l *lab) describe(m mismatch, does string) (d build.Difference) {
	own := l.projection.Plan
	in := cmp.Or(own.Chain.Named(m.Stage), own)
	if failed, ok := errors.AsType[*fold.Error](m.failure); ok {
		in = failed.Work.Plan
	}
	suspects, cause, stored := blame(in, m.event), m.event.Name, "a stored "+m.event.Name
	if rows := m.event.Type.Rows; rows != nil {
		cause, stored = fmt.Sprintf("a change to %q", rows.Title), fmt.Sprintf("a row of %q", rows.Title)
	}
	switch {
	case m.failure != nil:
		d.Add(state.Continues, "%s now fails on %s", suspects, stored)
	case m.Field == uncalledField:
		d.Add(state.Continues, "it has gained or lost a listener for %s that takes the model, and a context or a *gorm.DB", cause)
	case m.Field == keysField:
		d.Add(state.Unfit, "the key for %s %s", cause, does)
	case m.Field == modelsField:
		d.Add(state.Continues, "%s %s: other models exist after %s", suspects, does, cause)
	default:
		d.Add(state.Continues, "%s %s: the field %s differs after %s", suspects, does, m.Field, cause)
	}
	return d.In(in, own)
}

// blame names the functions that a stage may run for the event or, if those are many, its definition.
func blame(in *plan.Plan, e *event) string {
	const few = 2
	suspects := suspectsOf(in, e)
	if len(suspects) > few {
		return "the projection at " + in.Site
	}
	return "the " + strings.Join(suspects, " or the ")
}

// suspectsOf lists the functions that a stage may run for the event.
func suspectsOf(in *plan.Plan, e *event) (labels []string) {
	if reach := in.Reach[e.Type]; reach != nil {
		for _, to := range reach.All {
			for _, step := range to.Route.Steps {
				if in.Chain[to.Stage] == in && step.Replayed() && !step.MayQuery() {
					labels = append(labels, step.Label)
				}
			}
		}
	}
	if in.From != nil {
		labels = append(labels, in.From.Label)
	}
	for _, join := range in.Joins {
		labels = append(labels, join.Label)
	}
	for _, collection := range in.Collections {
		labels = append(labels, collection.Label)
	}
	if slices.ContainsFunc(e.Type.Formers, func(f eventtype.Former) bool { return f.Name == e.Name && f.Upcast != nil }) {
		labels = append(labels, "Upcast at "+e.Type.Site)
	}
	if len(labels) == 0 || in.Shape.Hooks != nil || in.Init != nil || len(in.DeleteWhen) > 0 {
		labels = append(labels, "Init, DeleteWhen or hooks of the projection at "+in.Site)
	}
	return labels
}
