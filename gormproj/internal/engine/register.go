package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/sample"
	"github.com/projections/projections/gormproj/internal/track"
)

// Register adds projections. It adds none if there is a mistake.
func (e *Engine) Register(definitions []plan.Definition) error {
	e.lifecycle.Lock()
	defer e.lifecycle.Unlock()
	if e.phase.Load() != created {
		return errors.New("gormproj: Register must come before Start")
	}
	ctx, cancel := context.WithTimeout(context.Background(), e.config.TakeoverAfter)
	defer cancel()
	if err := e.env.DB.Retry(ctx, func() error { return e.resolveNames(ctx, definitions) }); err != nil {
		return err
	}
	projections, err := e.compile(slices.Concat(e.definitions, definitions))
	if err != nil {
		return err
	}
	var problems []error
	for _, p := range projections {
		if slices.ContainsFunc(definitions, func(d plan.Definition) bool { return d.Name == p.Name }) {
			problems = append(problems, projectionError(p.Title, e.env.DB.Retry(ctx, func() error { return deploy.Register(ctx, p) })))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if err := e.declareLockRules(ctx, projections); err != nil {
		return err
	}
	e.definitions = slices.Concat(e.definitions, definitions)
	e.adopt(projections)
	// Start has to review the gaps and number the events in the outbox, and may have a short deadline, so do
	// most of that now. If it fails, Start tries again and reports the error.
	_ = e.env.Log.ReviewGaps(context.Background())
	_, _ = e.env.Log.Drain(context.Background())
	_ = e.env.Log.UpdateCatalog(context.Background(), eventlog.CatalogLag)
	return nil
}

// resolveNames gives each definition the name of its records.
func (e *Engine) resolveNames(ctx context.Context, definitions []plan.Definition) (err error) {
	if err := e.env.Titles.Load(ctx, e.env.DB); err != nil {
		return fmt.Errorf("gormproj: %w", err)
	}
	for i := range definitions {
		d := &definitions[i]
		if len(d.Problems) > 0 || event.CheckName(d.Title) != nil { // Compile reports those
			continue
		}
		if d.Name, err = e.env.Titles.Resolve(ctx, e.env.DB, d.Title, d.Former); err != nil {
			return projectionError(d.Title, err)
		}
	}
	return nil
}

// compile returns new projections, upstreams first, so that a loop over them visits each before its downstreams.
func (e *Engine) compile(definitions []plan.Definition) ([]*projection.Projection, error) {
	plans, err := plan.Compile(e.env.DB.Gorm(context.Background()), e.env.Registry, definitions)
	slices.SortStableFunc(plans, func(a, b *plan.Plan) int { return len(a.Chain) - len(b.Chain) })
	projections := make([]*projection.Projection, len(plans))
	for i, p := range plans {
		projections[i] = projection.New(e.env, p)
	}
	for _, p := range projections {
		for _, upstream := range p.Plan.Chain.Upstreams() {
			if theirs := projections[slices.Index(plans, upstream)]; theirs.Tracks() {
				p.Tables = append(p.Tables, theirs)
			} else {
				p.Upstreams = append(p.Upstreams, theirs)
			}
		}
		if p.Tracks() {
			rows, codec := p.Plan.Rows.Rows, track.NewCodec(e.env.DB, p.Plan)
			rows.Decode, rows.Salvage = codec.Decode, codec.Salvage
		}
	}
	return projections, err
}

func plansOf(projections []*projection.Projection) []*plan.Plan {
	plans := make([]*plan.Plan, len(projections))
	for i, p := range projections {
		plans[i] = p.Plan
	}
	return plans
}

func (e *Engine) declareLockRules(ctx context.Context, projections []*projection.Projection) error {
	plans := plansOf(projections)
	return e.holder.Declare(ctx, plans, func(p *plan.Plan) string { return projections[slices.Index(plans, p)].Code.ID })
}

// adopt replaces the engine's projections.
func (e *Engine) adopt(projections []*projection.Projection) {
	e.adoptTables(projections)
	e.env.Registered.Store(&projections)
	e.tenanted.Store(new(slices.DeleteFunc(plansOf(projections), func(p *plan.Plan) bool { return !p.Tenanted() })))
	e.shared.Store(new(plan.SharedInputs(plansOf(projections))))
	e.locker.Store(lockable.NewLocker(e.env.DB, e.env.Registry, plansOf(projections)))
}

// recognise readies an engine that is not running to work on the models that other builds deliver to.
func (e *Engine) recognise(ctx context.Context, projections ...*projection.Projection) error {
	for _, p := range projections {
		if err := e.env.DB.Retry(ctx, func() error { return sample.Recognise(ctx, e.env.DB, p) }); err != nil {
			return projectionError(p.Title, err)
		}
	}
	return nil
}

// recogniseForRead is recognise for Status, and for Latest and Lock, which replay their key without it. So it may be late, and looks only once in each poll interval.
func recogniseForRead(ctx context.Context, q dialect.Querier, p *projection.Projection) error {
	if last := p.Code.Recognised.Load(); p.Joined.Load() || last != nil && time.Since(*last) < p.Env.PollInterval {
		return nil
	}
	p.Code.Recognised.Store(new(time.Now()))
	return sample.Recognise(ctx, q, p)
}
