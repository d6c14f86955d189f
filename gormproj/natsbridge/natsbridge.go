// Package natsbridge carries events from one database's log into others', exactly once and in
// order, over NATS JetStream. Projections then move to those databases unchanged.
//
// A [Relay] and an [Ingester] are registered like any projection, with Engine.Register or
// fxmodule.Projections. Any number of processes may run them. They show in Engine.Status,
// can be paused, resumed and retired, and Engine.Sync waits for them.
//
// The app creates the streams: one for each source database, with limits retention.
package natsbridge

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/keys"
)

// Relay defines a projection that publishes the whole log, from its beginning, to the
// stream's first subject. Nothing else may publish to that stream.
func Relay(name string, js jetstream.JetStream, stream string) gormproj.Definition {
	r := relay{link{js, stream}}
	return define(name, plan.Relay, r, r.check())
}

// Ingester defines a projection that appends the events in a relay's stream to the log, with
// their ids, times and metadata, and leaves out those that are there already. Their types need not
// be registered. Its first start needs the broker: what the stream holds by then counts as imported.
//
// To take other events later, or another stream, give it a new name.
func Ingester(name string, js jetstream.JetStream, stream string, opts ...Option) gormproj.Definition {
	i := ingester{link{js, stream}, subset{shards: 1}, store.Note[anchor]{Projection: name}}
	problems := i.check()
	for _, opt := range opts {
		if opt.apply != nil {
			problems = append(problems, opt.apply(&i.subset))
		}
	}
	return define(name, plan.Ingester, i, problems)
}

func define(name string, kind plan.Kind, c bridge.Bridge, problems []error) gormproj.Definition {
	_, file, line, _ := runtime.Caller(2)
	d := plan.Definition{Name: name, Site: fmt.Sprintf("%s:%d", filepath.Base(file), line), Kind: kind, Bridge: c, Partitions: 1, Version: 1}
	for _, problem := range problems {
		if problem != nil {
			d.Problems = append(d.Problems, fmt.Errorf("at %s: %w", d.Site, problem))
		}
	}
	return gormproj.Definition(plan.Seal(d))
}

// Option narrows what an [Ingester] takes.
type Option struct{ apply func(*subset) error }

// Only takes just the events that were stored under the given names. List former names too.
func Only(names ...string) Option {
	return Option{func(s *subset) error {
		if len(names) == 0 {
			return errors.New("the option Only has no names, so nothing would be taken: name some events")
		}
		s.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.names, names))))
		return nil
	}}
}

// Shard takes the events whose aggregate id is in the given one of n shards, counted from 0.
// An event without an aggregate id goes to every shard.
func Shard(shard, n int) Option {
	return Option{func(s *subset) error {
		if shard < 0 || shard >= n {
			return fmt.Errorf("there is no Shard(%d, %d): pass a shard from 0 to n-1, and then n", shard, n)
		}
		s.shard, s.shards = shard, n
		return nil
	}}
}

// ShardOf tells which of n shards has an aggregate's events, and so where to read its models.
func ShardOf(aggregateID any, n int) (int, error) {
	if n < 1 {
		return 0, fmt.Errorf("natsbridge: ShardOf needs at least 1 shard, not %d", n)
	}
	aggregate, err := keys.Encode(aggregateID)
	if err != nil {
		return 0, fmt.Errorf("natsbridge: %w", err)
	}
	return shardOf(aggregate, n), nil
}

// shardOf is part of the stored format. It uses the hash's high bits, as partitions use the low ones.
func shardOf(aggregate string, n int) int { return int(uint64(keys.Hash(aggregate)) * uint64(n) >> 32) }

// subset is the events that an ingester takes.
type subset struct {
	names         []string // sorted; nil for all
	shard, shards int
}

func (s subset) has(r *record) bool {
	return s.hasName(r.Name) && (r.Aggregate == nil || shardOf(*r.Aggregate, s.shards) == s.shard)
}

func (s subset) hasName(name string) bool {
	_, named := slices.BinarySearch(s.names, name)
	return named || s.names == nil
}
