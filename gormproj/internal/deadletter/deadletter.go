// Package deadletter reads a projection's dead letters, for people and for evaluators, and replaces them after a replay.
package deadletter

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// List returns the live lane's dead letters.
func List(ctx context.Context, p *projection.Projection, f state.Filter) ([]state.Letter, error) {
	if p.Plan == nil { // a mistyped name must not pass for a healthy projection
		snapshot, err := p.View.Read(ctx)
		if err != nil {
			return nil, err
		}
		if snapshot.Revision == 0 {
			return nil, p.NeverStarted()
		}
	}
	return p.Records.Letters(ctx, p.Env.DB, state.Live, f)
}

// Find returns a letter that is still to be retried or discarded.
func Find(ctx context.Context, p *projection.Projection, id string) (state.Letter, error) {
	letters, err := Select(ctx, p, Selection{ID: id}, 1)
	if err != nil {
		return state.Letter{}, err
	}
	if len(letters) == 0 || id == "" {
		return state.Letter{}, fmt.Errorf("dead letter %.100q: %w", id, projection.ErrNotFound)
	}
	return letters[0], nil
}

// FirstParked selects the letter that holds up a key's others.
func FirstParked(key state.StageKey) state.Filter {
	return state.Filter{Key: &key, Verdict: state.Parked, Limit: 1}
}

// SkippedCopies returns a lane's letters for work that has been applied late elsewhere.
func SkippedCopies(ctx context.Context, q dialect.Querier, p *projection.Projection, lane state.Lane, late state.Letter) ([]state.Letter, error) {
	skipped, err := p.Records.Letters(ctx, q, lane, state.Filter{After: late.Position - 1, Through: late.Position, Verdict: state.Skipped})
	return slices.DeleteFunc(skipped, func(l state.Letter) bool { return !l.SharesWork(late) }), err
}
