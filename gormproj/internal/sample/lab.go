package sample

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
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
	// text is reused for what is digested.
	text bytes.Buffer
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

// read adds the events at the sorted positions to those at hand.
func (l *lab) read(positions []int64) error {
	found, err := eventlog.Sampled(l.ctx, l.q, slices.DeleteFunc(slices.Clone(positions), func(position int64) bool { return l.events[position] != nil }))
	for _, stored := range found {
		e := &event{stored, inputOf(&stored)}
		e.Decode(l.projection.Env.Registry)
		l.events[e.Position] = e
	}
	return err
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
	digests = append(make([]uint16, 0, 1+len(s.fields)), digestOf([]byte(key)))
	quoted, value := strconv.Quote(key), reflect.ValueOf(model).Elem()
	for _, f := range s.fields {
		l.text.Reset()
		l.text.WriteString(quoted)
		f.write(&l.text, value)
		digests = append(digests, digestOf(l.text.Bytes()))
	}
	return digests, err
}

// protect runs the app's code, and leaves it behind if the context ends first. failure is that code's, and err any other.
// It costs more than folding an event, so work should have many.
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
