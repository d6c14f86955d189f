package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	eventtype "github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// lab folds cases with this process's code. It is not safe for concurrent use.
type lab struct {
	ctx        context.Context
	projection *projection.Projection
	q          dialect.Querier
	// stages are those of the chain that have models.
	stages  []stage
	columns []Column
	events  map[int64]*event
}

type stage struct {
	*plan.Plan
	fields []field
	// first is the index of its keysField among the columns. The modelsField follows, and then its fields.
	first int
}

// event is one of the log's, decoded.
type event struct {
	eventlog.Event
	input uint16
}

func newLab(ctx context.Context, p *projection.Projection, q dialect.Querier) (*lab, error) {
	l := &lab{ctx: ctx, projection: p, q: q, events: map[int64]*event{}}
	for _, of := range p.Plan.Chain {
		if of.Shape == nil {
			continue
		}
		if err := store.Bind(ctx, q, p.Env.DB.Dialect, of.Shape); err != nil {
			return nil, err
		}
		s := stage{of, fieldsOf(of), len(l.columns)}
		l.stages, l.columns = append(l.stages, s), append(l.columns, Column{of.Name, keysField}, Column{of.Name, modelsField})
		for _, f := range s.fields {
			l.columns = append(l.columns, Column{of.Name, f.name})
		}
	}
	return l, nil
}

// read adds the events at the sorted positions to those at hand, and returns the new ones.
func (l *lab) read(positions []int64) (added []*event, err error) {
	found, err := eventlog.Sampled(l.ctx, l.q, slices.DeleteFunc(slices.Clone(positions), func(position int64) bool { return l.events[position] != nil }))
	for _, stored := range found {
		e := &event{stored, inputOf(&stored)}
		e.Decode(l.projection.Env.Registry)
		l.events[e.Position], added = e, append(added, e)
	}
	return added, err
}

// folds reports whether a replay would give the event to a listener that takes the model.
func (l *lab) folds(e *event) bool {
	reach := l.projection.Plan.Reach[e.Type]
	return reach != nil && e.Kind != eventlog.Published && slices.ContainsFunc(reach.Direct, func(to plan.Hop) bool { return to.Route.Replayed() })
}

// listenersOf is for an event that the lab folds.
func (l *lab) listenersOf(e *event) (count Listeners) {
	for _, to := range l.projection.Plan.Reach[e.Type].All {
		for _, step := range to.Route.Steps {
			switch {
			case !step.Replayed():
			case step.MayQuery():
				count.Uncalled++
			default:
				count.Called++
			}
		}
	}
	return count
}

// digests returns those of a model: of its key, and then of each field. They are taken as a reader gets the model.
func (l *lab) digests(s stage, key string, model any) (digests []uint16, err error) {
	if model == nil {
		return make([]uint16, 1+len(s.fields)), nil
	}
	if hooks := s.Shape.Hooks; hooks != nil { // which may decrypt what BeforeSave has encrypted
		model = deep.Copy(model)
		err = hooks.Loaded(l.projection.Env.DB.DryRun(l.ctx), model)
	}
	digests = append(digests, digestOf(func(w io.Writer) { fmt.Fprint(w, key) }))
	for _, f := range s.fields {
		digests = append(digests, digestOf(func(w io.Writer) {
			fmt.Fprintf(w, "%q", key)
			f.write(w, reflect.ValueOf(model).Elem())
		}))
	}
	return digests, err
}

// protect runs the app's code, and leaves it behind if the context ends first. failure is that code's, and err any other.
func (l *lab) protect(work func() error) (failure, err error) {
	done := make(chan error, 1)
	go func() { done <- fold.ProtectFromGoexit(work) }()
	select {
	case failure = <-done:
	case <-l.ctx.Done():
	}
	if l.ctx.Err() != nil {
		return nil, context.Cause(l.ctx)
	}
	if l.projection.Env.DB.Transient(failure) {
		return nil, failure
	}
	return failure, nil
}

// describe names the code that is to blame for a mismatch. does says what that does.
func (l *lab) describe(m mismatch, does string) (d build.Difference) {
	own := l.projection.Plan
	in := cmp.Or(own.Chain.Named(m.Stage), own)
	if failed, ok := errors.AsType[*fold.Error](m.failure); ok {
		in = failed.Work.Plan
	}
	suspects := "the " + strings.Join(suspectsOf(in, m.event), " or the ")
	switch {
	case m.failure != nil:
		d.Add(state.Continues, "%s now fails on a stored %s", suspects, m.event.Name)
	case m.Field == uncalledField:
		d.Add(state.Continues, "it has gained or lost a listener for %s that takes the model, and a context or a *gorm.DB", m.event.Name)
	case m.Field == keysField:
		d.Add(state.Unfit, "the key for %s %s", m.event.Name, does)
	case m.Field == modelsField:
		d.Add(state.Continues, "%s %s: other models exist after %s", suspects, does, m.event.Name)
	default:
		d.Add(state.Continues, "%s %s: the field %s differs after %s", suspects, does, m.Field, m.event.Name)
	}
	return d.In(in, own)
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
