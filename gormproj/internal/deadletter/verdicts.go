package deadletter

import (
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Range says which verdicts a pass over the log needs.
type Range struct {
	After, Through int64
	// Positions, unless nil, are the only ones in the range that matter. No override is loaded then.
	Positions []int64
	// OnlyOverrides loads nothing else.
	OnlyOverrides bool
	// Most, if set, lowers Through where one projection has more than about that many letters.
	Most int
	// Own, if set, is given the letters of the projection's own live lane.
	Own func(*failure.Verdicts, state.Letter)
}

// Load gives v the upstreams' verdicts in the range, and returns the range's end.
func Load(ctx context.Context, q dialect.Querier, p *projection.Projection, v *failure.Verdicts, r Range) (through int64, err error) {
	eachLetterOf := func(of *projection.Projection, fn func(state.Letter)) error {
		f := state.Filter{After: r.After, Through: r.Through, Positions: r.Positions, Limit: r.Most}
		if r.OnlyOverrides {
			f.Verdict = state.Override
		}
		letters, err := of.Records.Letters(ctx, q, state.Live, f)
		if r.Most > 0 && len(letters) == r.Most {
			r.Through = letters[r.Most-1].Position // which may have more letters than were read
			f.Through, f.Limit = r.Through, 0
			letters, err = of.Records.Letters(ctx, q, state.Live, f)
		}
		for _, l := range letters {
			if l.Verdict != state.Override || r.Positions == nil {
				fn(l)
			}
		}
		return err
	}
	if r.Own != nil { // first, as a letter that outlasts a replay comes before the upstream's
		if err := eachLetterOf(p, func(l state.Letter) { r.Own(v, l) }); err != nil {
			return 0, err
		}
	}
	for _, upstream := range p.Upstreams {
		err := eachLetterOf(upstream, func(l state.Letter) {
			if l.Stage == upstream.Name {
				v.Accept(l)
			}
		})
		if err != nil {
			return 0, err
		}
	}
	return r.Through, nil
}

// NewOverride returns the record of a model, or of its absence, as it stands after the position.
func NewOverride(p *projection.Projection, key string, model any, position int64) (l state.Letter, err error) {
	l = state.Letter{Position: position, StageKey: state.StageKey{Stage: p.Name, Key: key}, Verdict: state.Override, Failed: time.Now().UTC()}
	l.Tenant = p.Plan.TenantOfKey(key)
	switch {
	case model == nil:
	case p.InMemory(): // JSON may not be able to hold it
		l.Model = deep.Copy(model)
	default:
		l.Input, err = p.Plan.Shape.Encode(model)
	}
	return l, err
}

// WithoutHeldCopies removes from the projection's letters the copies that wait for an upstream's retry.
func WithoutHeldCopies(ctx context.Context, p *projection.Projection, letters []state.Letter) ([]state.Letter, error) {
	if !slices.ContainsFunc(letters, func(l state.Letter) bool { return l.Stage != p.Name }) {
		return letters, nil
	}
	held := map[string]bool{}
	for _, upstream := range p.Upstreams {
		theirs, err := List(ctx, upstream, state.Filter{Pending: true})
		if err != nil {
			return nil, err
		}
		for _, l := range theirs {
			held[l.ID()] = true
		}
	}
	return slices.DeleteFunc(letters, func(l state.Letter) bool { return held[l.ID()] }), nil
}
