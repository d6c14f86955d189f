package shard

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Rules say, by stored name, whether events go to every shard, or only to that of their aggregate id.
//
// A name's rule is set once and for good, by whichever comes first in any process: a starting projection
// that needs such events in every shard, or a sharded ingester that meets one.
type Rules map[string]bool

// unrecorded has a rule in a shard that took events before format 3, and so without recording which it left out.
const unrecorded = ""

// Request is Propose for a starting projection. mayBeSplit tells the names whose events have an aggregate id.
func Request(ctx context.Context, q dialect.Querier, names []string, mayBeSplit func(name string) bool) (Rules, error) {
	if len(names) == 0 {
		return Rules{}, nil
	}
	rules, err := readRules(ctx, q)
	if err != nil {
		return nil, err
	}
	if _, upgraded := rules[unrecorded]; upgraded {
		split := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mayBeSplit(name) })
		if _, err := Propose(ctx, q, split, false); err != nil {
			return nil, err
		}
	}
	return Propose(ctx, q, names, true)
}

// Propose gives the rule to those of the names that have none, and returns the rules that hold.
func Propose(ctx context.Context, q dialect.Querier, names []string, everywhere bool) (Rules, error) {
	if len(names) == 0 {
		return Rules{}, nil
	}
	rules, err := readRules(ctx, q)
	if err != nil {
		return nil, err
	}
	undecided := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, decided := rules[name]
		return decided
	})
	if len(undecided) == 0 {
		return rules, nil
	}
	slices.Sort(undecided) // so that two transactions cannot wait for each other
	for _, name := range slices.Compact(undecided) {
		_, err := q.ExecContext(ctx, "INSERT INTO gormproj_shard_rules (name, everywhere) VALUES ($1, $2) ON CONFLICT DO NOTHING", name, everywhere)
		if err != nil {
			return nil, fmt.Errorf("record which shards take %s: %w", name, err)
		}
	}
	return readRules(ctx, q)
}

func readRules(ctx context.Context, q dialect.Querier) (Rules, error) {
	rules := Rules{}
	var name string
	var everywhere bool
	err := dialect.Each(ctx, q, "SELECT name, everywhere FROM gormproj_shard_rules", nil, []any{&name, &everywhere}, func() error {
		rules[name] = everywhere
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read which shards take which events: %w", err)
	}
	return rules, nil
}
