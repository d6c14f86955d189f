package erasure

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Tenant erases a tenant's events.
type Tenant struct {
	env    *projection.Env
	events *eventlog.Erasure
}

// Erase returns the repair that it has recorded, which is zero if another process was quicker. If it is interrupted, Resume finishes it.
func Erase(ctx context.Context, env *projection.Env, name string) (state.Repair, error) {
	survey, err := state.TakeSurvey(ctx, env.DB, env.Log.Tip().Tip)
	if err != nil {
		return state.Repair{}, err
	}
	events, err := env.Log.BeginErasure(ctx, name)
	if err != nil {
		return state.Repair{}, err
	}
	return Tenant{env, events}.complete(ctx, survey)
}

// Resume finishes the erasures that their callers have abandoned.
func Resume(ctx context.Context, env *projection.Env) error {
	for {
		survey, err := state.TakeSurvey(ctx, env.DB, env.Log.Tip().Tip)
		if err != nil {
			return err
		}
		events, err := env.Log.AbandonedErasure(ctx)
		if events == nil || err != nil {
			return err
		}
		if _, err := (Tenant{env, events}).complete(ctx, survey); err != nil {
			return err
		}
		env.Logger.InfoContext(ctx, "tenant erased")
	}
}

// Relayed returns the erasure that another log's notice asks for.
func Relayed(ctx context.Context, env *projection.Env, q dialect.Querier, n eventlog.Notice, at eventlog.Place) (Tenant, error) {
	events, err := env.Log.RelayedErasure(ctx, q, n, at)
	return Tenant{env, events}, err
}

// complete takes a survey from before the erasure was found to be unfinished. Should another process finish it, the tenant's new events lie beyond that.
func (t Tenant) complete(ctx context.Context, survey state.Survey) (r state.Repair, err error) {
	if _, err := t.events.DeleteGradually(ctx, survey.AppliedByAll(), time.Time{}); err != nil {
		return r, err
	}
	err = t.env.DB.Atomically(ctx, func(tx *database.Tx) (err error) {
		r, err = t.Finish(ctx, tx)
		return err
	})
	return r, err
}

// Prepare spends about that long on the work that needs no long transaction, and reports whether none is left.
// It deletes only events that every projection has applied, as one that got half of a key's events might fail on them.
func (t Tenant) Prepare(ctx context.Context, limit time.Duration) (done bool, err error) {
	survey, err := state.TakeSurvey(ctx, t.env.DB, t.env.Log.Tip().Tip)
	if err != nil {
		return false, err
	}
	return t.events.DeleteGradually(ctx, survey.AppliedByAll(), time.Now().Add(limit))
}

// Finish deletes the other events, and records the repair. A lane serves that before it applies any later event.
// So an event is either erased with all that it did, or applied afterwards to models that start afresh.
func (t Tenant) Finish(ctx context.Context, tx *database.Tx) (r state.Repair, err error) {
	erased, err := t.events.Finish(ctx, tx)
	if erased == nil || err != nil || erased.Partly && len(erased.Names) == 0 {
		return r, err
	}
	r = state.Repair{Kind: state.Erased, Tenant: t.events.Hash, Names: erased.Names, Partly: erased.Partly}
	if !r.Partly {
		if err := state.EraseRepairs(ctx, tx, r.Tenant); err != nil {
			return r, err
		}
	}
	// The app may have given the tenant a row meanwhile, whose change has gone with the others.
	wasErased := func(table *state.Track) bool { return table.Identity.Tenant != "" }
	if err := state.WantIntakes(ctx, tx, "a tenant was erased", wasErased); err != nil {
		return r, err
	}
	err = record(ctx, t.env, tx, &r, func(stages plan.Chain) bool { return !r.Partly && len(stages.Tenanted()) == len(stages) })
	return r, err
}
