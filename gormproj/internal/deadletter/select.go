package deadletter

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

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
	err = Each(ctx, p, s, limit, func(l state.Letter) bool {
		found = append(found, l)
		return len(found) < limit
	})
	return found, err
}

// Each is Select until fn returns false. It reads about expected letters at first.
func Each(ctx context.Context, p *projection.Projection, s Selection, expected int, fn func(state.Letter) bool) (err error) {
	const largestPage = 512
	f := state.Filter{ID: s.ID, Pending: true, OrNoTenant: true, AfterSeq: s.After, Limit: min(expected, largestPage)}
	f.Tenant, err = tenant.ScopeOf(ctx).OneIfConfined()
	for ; err == nil; f.Limit = min(4*f.Limit, largestPage) {
		page, err := List(ctx, p, f)
		for _, l := range page {
			f.AfterSeq = l.Seq
			visible, err := belongsTo(ctx, p, l, f.Tenant)
			if err != nil || visible && s.matches(p, l) && !fn(l) {
				return err
			}
		}
		if err != nil || len(page) < f.Limit {
			return err
		}
	}
	return err
}

func (s Selection) matches(p *projection.Projection, l state.Letter) bool {
	isWanted := func(key string) bool {
		return key == s.Key || p.Plan != nil && l.Stage == p.Name && p.Plan.WithoutTenant(key) == s.Key
	}
	return (s.Key == "" || slices.ContainsFunc(l.Keys, isWanted)) && (s.Cause == "" || causeOf(l) == s.Cause)
}

// belongsTo is true for the name "". It asks the event if the letter does not say whose it is.
func belongsTo(ctx context.Context, p *projection.Projection, l state.Letter, name string) (bool, error) {
	if name == "" || l.Tenant != "" {
		return name == "" || name == l.Tenant, nil
	}
	e, err := eventlog.At(ctx, p.Env.DB, l.Position)
	return e != nil && e.Tenant() == name, err
}

// particulars finds a place in the code, which stays, and what tells one failure from the next.
var particulars = regexp.MustCompile(`\S+\.go:\d+|"(?:[^"\\]|\\.)*"|[\w.-]*\d[\w.-]*`)

// causeOf returns the letter's error without its particulars.
func causeOf(l state.Letter) string {
	line, _, _ := strings.Cut(l.Error, "\n")
	return fmt.Sprintf("%.300s", particulars.ReplaceAllStringFunc(line, func(found string) string {
		if strings.Contains(found, ".go:") && !strings.HasPrefix(found, `"`) {
			return found
		}
		return "…"
	}))
}

// CountByCause counts the letters that Select would give, but for those that have not failed themselves.
func CountByCause(ctx context.Context, p *projection.Projection) (map[string]int, error) {
	counts := map[string]int{}
	return counts, Each(ctx, p, Selection{}, math.MaxInt, func(l state.Letter) bool {
		if l.Error != "" {
			counts[causeOf(l)]++
		}
		return true
	})
}
