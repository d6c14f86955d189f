package build

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Difference is how this process's code differs from some other. Its zero value means that it does not.
type Difference struct {
	// Reason is the first that was found, and Fit the worst.
	Reason string
	Fit    state.Fit
}

// Add notes one more way in which they differ.
func (d *Difference) Add(fit state.Fit, format string, args ...any) {
	d.Merge(Difference{fmt.Sprintf(format, args...), fit})
}

// Merge is Add for another Difference. One that keeps the code from the rows comes first.
func (d *Difference) Merge(other Difference) {
	if d.Reason == "" || other.Fit == state.Unfit && d.Fit != state.Unfit {
		d.Reason = other.Reason
	}
	d.Fit = max(d.Fit, other.Fit)
}

// Comparison compares declarations: those of the code that has made some rows with this process's.
type Comparison struct {
	Plan        *plan.Plan
	Titles      *state.Titles
	Theirs, Own Declaration
	// Applied reports whether the other code may have applied events with the name, or passed over them.
	Applied func(name string) bool
}

// CompareVersions is the part of a comparison that needs no Declaration. It leaves out the relations.
func CompareVersions(theirs, own state.Version, titles *state.Titles) (d Difference) {
	if theirs.Own != own.Own {
		d.Add(state.Continues, "its Version is now %d, not %d", own.Own, theirs.Own)
	}
	for _, name := range slices.Sorted(maps.Keys(own.Upstreams)) {
		if was, had := theirs.Upstreams[name]; had && was != own.Upstreams[name] {
			d.Add(state.Continues, "its upstream %q now has the Version %d, not %d", titles.Of(name), own.Upstreams[name], was)
		}
	}
	switch {
	case theirs.Store != own.Store:
		d.Add(state.Unfit, "its store is now %s, not %s", own.Store, theirs.Store)
	case theirs.Table != own.Table:
		d.Add(state.Unfit, "its table is now %s, not %s", own.Table, theirs.Table)
	}
	for _, name := range own.Tenanted {
		if _, had := theirs.Upstreams[name]; had && !slices.Contains(theirs.Tenanted, name) {
			d.Add(state.Unfit, "its upstream %q is now kept per tenant", titles.Of(name))
		}
	}
	return d
}

// Structure compares the keys and the relations, which matter even while there are no rows.
func (c Comparison) Structure() Difference {
	d := c.eachStage(c.compareStructure)
	if c.Own.Mirrored != c.Theirs.Mirrored && c.Own.Mirrored != "" {
		d.Add(state.Unfit, "it now mirrors %q", c.Titles.Of(c.Own.Mirrored))
	}
	for _, stage := range c.Plan.Chain {
		if _, had := c.Theirs.Stages[stage.Name]; had || stage.Shape == nil {
			continue
		}
		// A new join's upstream has no copies yet, which only leaves its new fields empty.
		if onlyFills := !c.Plan.Chain.Any(func(l *listener.Listener) bool { return !l.Replayed() }); onlyFills {
			d.Add(state.Interim, "it now has the upstream %q", stage.Title)
		} else {
			d.Add(state.Unfit, "it now has the upstream %q", stage.Title)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Theirs.Stages)) {
		if _, has := c.Own.Stages[name]; !has && c.Plan.HasRows() {
			d.Add(state.Continues, "it no longer has the upstream %q", c.Titles.Of(name))
		}
	}
	return d
}

// Content compares the models' fields and the events that are heard.
func (c Comparison) Content() Difference { return c.eachStage(c.compareContent) }

func (c Comparison) eachStage(compare func(theirs, own Stage) Difference) (all Difference) {
	for _, stage := range c.Plan.Chain {
		theirs, had := c.Theirs.Stages[stage.Name]
		if had && stage.Shape != nil {
			all.Merge(compare(theirs, c.Own.Stages[stage.Name]).In(stage, c.Plan))
		}
	}
	return all
}

// In says where a difference was found, if that is in an upstream of the projection.
func (d Difference) In(stage, projection *plan.Plan) Difference {
	if d.Reason != "" && stage != projection {
		d.Reason = fmt.Sprintf("in its upstream %q, %s", stage.Title, d.Reason)
	}
	return d
}

func (c Comparison) compareStructure(theirs, own Stage) (d Difference) {
	if !slices.Equal(theirs.Key, own.Key) {
		d.Add(state.Unfit, "its model's key is now (%s), not (%s)", strings.Join(own.Key, ", "), strings.Join(theirs.Key, ", "))
	}
	d.Merge(c.compareIndexed(theirs.Joins, own.Joins))
	d.Merge(c.compareIndexed(theirs.Collections, own.Collections))
	for _, use := range own.Uses {
		_, hadCopies := c.Theirs.Stages[use.Upstream]
		hadIndex := slices.ContainsFunc(theirs.Uses, func(other Use) bool { return other.Verb == totals && other.Upstream == use.Upstream })
		switch {
		case slices.Contains(theirs.Uses, use):
		case use.Verb != takes && !hadCopies || use.Verb == totals && !hadIndex:
			d.Add(state.Unfit, "it now %s", c.describe(use))
		default:
			d.Add(state.Continues, "it now %s", c.describe(use))
		}
	}
	for _, use := range slices.Concat(theirs.Joins, theirs.Collections, theirs.Uses) {
		if !slices.Contains(slices.Concat(own.Joins, own.Collections, own.Uses), use) {
			d.Add(state.Continues, "it no longer %s", c.describe(use))
		}
	}
	return d
}

// compareIndexed is for joins or collections. A new one has an empty index, and a changed one a wrong one.
func (c Comparison) compareIndexed(theirs, own []Use) (d Difference) {
	for i, use := range own {
		switch {
		case i >= len(theirs):
			d.Add(state.Interim, "it now %s", c.describe(use))
		case use == theirs[i]:
		case use.withoutDigest() == theirs[i].withoutDigest():
			d.Add(state.Unfit, "it now %s with another condition or order", c.describe(use))
		default:
			d.Add(state.Unfit, "it now %s, and no longer %s", c.describe(use), c.describe(theirs[i]))
		}
	}
	return d
}

func (c Comparison) describe(u Use) string {
	return strings.TrimSpace(fmt.Sprintf("%s %q %s", u.Verb, c.Titles.Of(u.Upstream), u.withoutDigest().Detail))
}

func (c Comparison) compareContent(theirs, own Stage) (d Difference) {
	for _, name := range slices.Sorted(maps.Keys(own.Replayed)) {
		deleted, heard := theirs.Replayed[name]
		switch {
		case !c.Applied(name):
		case !heard:
			d.Add(state.Continues, "it now hears %s", name)
		case deleted != own.Replayed[name]:
			d.Add(state.Continues, "whether %s deletes a model has changed", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(theirs.Replayed)) {
		if _, hears := own.Replayed[name]; !hears && c.Applied(name) {
			d.Add(state.Continues, "it no longer hears %s", name)
		}
	}
	fields := layout.Compare(theirs.Model, own.Model)
	for _, change := range fields.Changed {
		d.Add(state.Unfit, "its model's field %s now has the kind %s, not %s", change.Path, change.To, change.From)
	}
	for _, path := range fields.Gained {
		d.Add(state.Continues, "its model now has the field %s", path)
	}
	for _, path := range fields.Lost {
		d.Add(state.Continues, "its model no longer has the field %s", path)
	}
	if theirs.DeleteWhen != own.DeleteWhen {
		d.Add(state.Continues, "its DeleteWhen has been added or removed")
	}
	return d
}
