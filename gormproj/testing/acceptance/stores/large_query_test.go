package stores_test

import (
	"fmt"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// accumulate combines n terms one at a time, as a loop in an app does.
func accumulate(combine func(...gormproj.Predicate) gormproj.Predicate, n int, term func(i int) gormproj.Predicate) gormproj.Predicate {
	p := term(0)
	for i := 1; i < n; i++ {
		p = combine(p, term(i))
	}
	return p
}

// alternate nests And and Or in turn. It selects the accounts of Ann and ann.
func alternate(levels int) gormproj.Predicate {
	p := owner.In("Ann", "ann")
	for i := range levels {
		if i%2 == 0 {
			p = gormproj.Or(p, balance.Gt(1000+i))
		} else {
			p = gormproj.And(p, balance.Lt(1000+i))
		}
	}
	return p
}

func TestLargeQueriesGiveTheSameRowsOnEveryStore(t *testing.T) {
	equal := func(i int) gormproj.Predicate { return balance.Eq(100 + i) }
	flat := make([]gormproj.Predicate, 30_000)
	for i := range flat {
		flat[i] = equal(i)
	}
	negated := balance.Eq(0)
	for range 2001 {
		negated = gormproj.Not(negated)
	}
	pair := func(i int) gormproj.Predicate { return gormproj.And(owner.Eq("ann"), balance.Eq(i)) }
	cases := map[string]struct {
		where gormproj.Predicate
		want  string
	}{
		"Or in a loop":    {accumulate(gormproj.Or, 1100, equal), "ace"},
		"flat Or":         {gormproj.Or(flat...), "ace"},
		"And of Ne":       {accumulate(gormproj.And, 30_000, func(i int) gormproj.Predicate { return balance.Ne(100 + i) }), "bd"},
		"ranges":          {accumulate(gormproj.Or, 1100, func(i int) gormproj.Predicate { return balance.Gt(100 + i) }), "e"},
		"pairs":           {accumulate(gormproj.Or, 1000, pair), "ae"},
		"two fields":      {accumulate(gormproj.Or, 10_000, func(i int) gormproj.Predicate { return gormproj.Or(balance.Eq(-i), id.Eq(fmt.Sprint(i))) }), "bd"},
		"null among many": {gormproj.Or(nickname.Eq("x"), nickname.Eq(nil), nickname.In("q", "y")), "abde"},
		"null among none": {gormproj.And(nickname.Ne("x"), nickname.Ne(nil), nickname.Ne("y")), "c"},
		"Not in a loop":   {negated, "abce"},
		"deepest":         {alternate(100), "abe"},
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repository := bank(t, s, d)
		for name, c := range cases {
			if got := spell(repository.Find(t.Context(), gormproj.Query{Where: c.where})); got != c.want {
				t.Errorf("%s: got %.200s, want %s", name, got, c.want)
			}
		}
	})
}

func TestAQueryPastALimitIsRefusedOnEveryStore(t *testing.T) {
	doubled := nickname.IsNull()
	for range 20 {
		doubled = gormproj.Or(doubled, doubled)
	}
	cases := map[string]gormproj.Predicate{
		"100 levels":         alternate(101),
		"30,000 values":      accumulate(gormproj.Or, 30_001, func(i int) gormproj.Predicate { return balance.Eq(i) }),
		"5,000 comparisons":  accumulate(gormproj.Or, 5001, func(i int) gormproj.Predicate { return balance.Gt(i) }),
		"200,000 predicates": doubled,
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repository := bank(t, s, d)
		for limit, where := range cases {
			_, err := repository.Find(t.Context(), gormproj.Query{Where: where})
			testapp.Mentions(t, err, limit)
			_, err = repository.Count(t.Context(), where)
			testapp.Mentions(t, err, limit)
		}
	})
}
