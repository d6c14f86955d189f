// Package natsbridge carries events from one database's log into others', exactly once and in order, over NATS JetStream.
// Projections then move to those databases unchanged, and are rebuilt there without the broker.
//
// A [Relay] and an [Ingester] are registered like any projection, with Engine.Register or fxmodule.Projections. Any number of processes may
// run them. They show in Engine.Status, and can be paused, resumed and retired. Engine.Sync without names waits for them, and so for the broker.
//
// The app creates the streams: one for each source database, with limits retention. Allow in MaxConsumers for each process's
// ingesters: each has a consumer, which it deletes when it stops, as the broker does about 5 s after a crash. Subject delete markers are ignored. The broker's default
// max_payload is 1 MiB; a larger event halts the relay until that is raised, or the event is redacted.
//
// A process that has not registered an ingester shows the lag that it last stored. If an ingester freezes during a commit, its database
// numbers no other events until TakeoverAfter has passed.
//
// # Exactly once
//
// This does not rely on JetStream's duplicate window. The broker accepts a message only directly after the one that the relay expects, each
// message names the position before it, and a reader's log accepts each event once, even if it was redacted or imported there. An id belongs to
// its source. The log forgets a published event's id when it prunes it, which matters only if events reach it by two routes.
//
// Events older than the relay, or in the stream at an ingester's first start, arrive as imported, and published ones among them are left out.
// All later ones count as live however late they arrive, even for IgnoreOnReplay.
//
// A reader has one ingester for each source. Each source's order is kept. How they interleave stays the same in that reader's rebuilds, but may
// differ in another reader.
//
// # Failovers
//
// If a reader loses commits, its ingester's place goes back with its log. If the source does, the relay compares the stream with the log, and goes
// on if they agree. Otherwise it halts, and names the first position that differs. If those messages have expired it cannot tell, and each
// ingester halts when it meets a position again with another event. A stream that is restored with all its messages is accepted.
//
// Starting over leaves the lost events in the readers. To remove them, fill an empty reader from the new stream. To keep them everywhere, first
// Import them into the source under their ids. Synchronous replication of the source prevents the loss.
//
// # Messages
//
// A message is one JSON object, which has the same compatibility guarantee as the stored format. It holds one event or, in a backlog, as many
// as fit in 128 KiB. The relay sends one at a time.
//
//	format   1
//	after    the position in the source's log before the first event
//	source   a random name of that log; releases before stored format 3 sent none
//	events   each with these fields:
//
//	position, id, name, timeMicros, metadata, payload
//	kind         appended, published or imported; or notice for an erasure, which its payload describes
//	aggregate    the encoded aggregate id, if any
//	trace        the W3C traceparent, if any
//	source       the log in which it began, if that is another
//	fingerprint  if it has been redacted, the hash of what it was, or an empty string
//	history      true if it is older than the relay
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
// It refuses to start if its stream or its subset has changed. Under a new name it adds what the log lacks after what that has,
// so where the order between those matters, fill a new database instead.
//
// An erasure in the source touches only the earlier events that came from there, with those that this database's listeners appended for them,
// and keeps what was redacted here. If this database has other events of an erased tenant, it rebuilds the projections that had the erased ones.
// The ingester halts before a redaction that has stored an upcast event in its new form, until its projections know that. The source of events
// from before stored format 3 is unknown: one ingester erases them with their tenant, and several halt and say how to decide.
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
//
// The last are the events that a projection keys by a declared key, Global or a list of ids, reads through Upcast, or whose models it joins,
// looks up, groups or rekeys. A model that only events without an aggregate id reach is whole in every shard. A Global model's key is its
// projection's name. An event whose aggregate id is redacted stays in its shard, and one fails if an upcast or a moved tag gives it an id in another.
//
// A listener without a model runs in one shard: that of the upstream's model, or else of the aggregate, or else of the event's first key. With none
// of these, it runs in each. Events that the database appends itself, or takes without Shard, are applied where they are. If a copy of another
// shard's upstream model fails, the dead letter is the downstream's, so retry it there.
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
// It is hash × n ÷ 2³², with the hash of the key's encoding.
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
