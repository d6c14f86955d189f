package deadletter

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Selection chooses among the letters that are still to be retried or discarded. Its zero value chooses all.
type Selection struct {
	ID, Key, Cause string
	// After is a letter's Seq.
	After int64
}

// Select returns the first letters of the selection that the context's tenant, if it has one, may see.
func Select(ctx context.Context, p *projection.Projection, s Selection, limit int) (found []state.Letter, err error) {
	err = each(ctx, p, s, limit, func(l state.Letter) bool {
		found = append(found, l)
		return len(found) < limit
	})
	return found, err
}

// each is Select until fn returns false. It reads about expected letters at first.
func each(ctx context.Context, p *projection.Projection, s Selection, expected int, fn func(state.Letter) bool) (err error) {
	const largestPage = 512
	f := state.Filter{ID: s.ID, Pending: true, OrNoTenant: true, AfterSeq: s.After, Limit: min(expected, largestPage)}
	f.Tenant, err = tenant.ScopeOf(ctx).OneIfConfined()
	for ; err == nil; f.Limit = min(4*f.Limit, largestPage) {
		page, err := List(ctx, p, f)
		for _, l := range page {
			f.AfterSeq = l.Seq
			wanted, err := s.matches(ctx, p, l, f.Tenant)
			if err != nil || wanted && !fn(l) {
				return err
			}
		}
		if err != nil || len(page) < f.Limit {
			return err
		}
	}
	return err
}

func (s Selection) matches(ctx context.Context, p *projection.Projection, l state.Letter, tenantName string) (bool, error) {
	isWanted := func(key string) bool {
		return key == s.Key || p.Plan != nil && l.Stage == p.Name && p.Plan.WithoutTenant(key) == s.Key
	}
	if s.Key != "" && !slices.ContainsFunc(l.Keys, isWanted) {
		return false, nil
	}
	if s.Cause == Interrupted {
		if interrupted, err := isInterrupted(ctx, p, l); !interrupted {
			return false, err
		}
	} else if s.Cause != "" && causeOf(l) != s.Cause {
		return false, nil
	}
	return belongsTo(ctx, p, l, tenantName)
}

// belongsTo is true for the name "". It asks the event if the letter does not say whose it is.
func belongsTo(ctx context.Context, p *projection.Projection, l state.Letter, name string) (bool, error) {
	if name == "" || l.Tenant != "" {
		return name == "" || name == l.Tenant, nil
	}
	e, err := eventlog.At(ctx, p.Env.DB, l.Position)
	return e != nil && e.Tenant() == name, err
}
