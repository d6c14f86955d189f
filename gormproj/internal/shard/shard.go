// Package shard splits a source's models among reader databases: each is whole in the shard of its key.
//
// Most events go only to the shard of their aggregate id. Those that a projection needs under another
// key go to every shard, where it applies them to that shard's keys. The rules record which go where.
package shard

import "github.com/projections/projections/keys"

// MaxCount is the most shards that a Placement can describe.
const MaxCount = 1 << indexBits

// Shard is one of Count, counted from 0.
type Shard struct{ Index, Count int }

// Of returns which of n shards has an encoded key or aggregate id. It is part of the stored
// format. It uses the hash's high bits, as partitions use the low ones.
func Of(key string, n int) int { return int(uint64(keys.Hash(key)) * uint64(n) >> 32) }

// Has reports whether an encoded key or aggregate id is the shard's.
func (s Shard) Has(key string) bool { return Of(key, s.Count) == s.Index }

// Reach says which shards have an event, and which of them has its aggregate. The values are stored.
type Reach int64

// The reaches. All but the first are for an event that every shard has.
const (
	OnlyHere Reach = iota
	AggregateHere
	AggregateElsewhere
	NoAggregate
)

// Placement is the Shard that took an event from its source, and the event's Reach. It is stored with
// the event, so every process and every replay treats that alike. It is 0 if no shard took the event.
type Placement int64

const reachBits, indexBits = 2, 24

// Place returns the Placement of an event with the aggregate id, which may be nil, and
// whether the shard takes it. everywhere says that every shard takes the events of its name.
func (s Shard) Place(aggregate *string, everywhere bool) (p Placement, taken bool) {
	var reach Reach
	switch {
	case aggregate == nil:
		reach = NoAggregate
	case everywhere && s.Has(*aggregate):
		reach = AggregateHere
	case everywhere:
		reach = AggregateElsewhere
	case !s.Has(*aggregate):
		return 0, false
	}
	return (Placement(s.Count)<<indexBits|Placement(s.Index))<<reachBits | Placement(reach), true
}

// Shard returns the shard that took the event.
func (p Placement) Shard() Shard {
	return Shard{Index: int(p >> reachBits % MaxCount), Count: int(p >> reachBits / MaxCount)}
}

// Reach returns which shards have the event.
func (p Placement) Reach() Reach { return Reach(p % (1 << reachBits)) }
