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
	"github.com/projections/projections/gormproj/internal/shard"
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
	i := ingester{link{js, stream}, subset{shard: shard.Shard{Count: 1}}, store.Note[anchor]{Projection: name}}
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
	d := plan.Definition{Title: name, Site: fmt.Sprintf("%s:%d", filepath.Base(file), line), Kind: kind, Bridge: c, Partitions: 1, Version: 1}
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

// Shard makes the database the given one of n shards, counted from 0. It then has the models whose
// keys are in that shard, each of them whole. The ingester takes the events of the shard's aggregates,
// those without an aggregate id, and all of those that a projection keys by anything else.
func Shard(index, n int) Option {
	return Option{func(s *subset) error {
		if index < 0 || index >= n || n > shard.MaxCount {
			return fmt.Errorf("there is no Shard(%d, %d): pass a shard from 0 to n-1, and then n, up to %d", index, n, shard.MaxCount)
		}
		s.shard = shard.Shard{Index: index, Count: n}
		return nil
	}}
}

// ShardOf tells which of n shards has the models with a key, and the events of the aggregate with that id.
// Leave out the tenant, and give a composite key's fields in the model's order.
func ShardOf(key any, n int) (int, error) {
	if n < 1 {
		return 0, fmt.Errorf("natsbridge: ShardOf needs at least 1 shard, not %d", n)
	}
	encoded, err := keys.Encode(key)
	if err != nil {
		return 0, fmt.Errorf("natsbridge: %w", err)
	}
	return shard.Of(encoded, n), nil
}
