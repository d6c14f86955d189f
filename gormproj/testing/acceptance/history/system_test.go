package history_test

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/projections/projections/gormproj"
)

type eventKind string

const (
	posting eventKind = "post"   // to one account, which is its aggregate
	fanOut  eventKind = "spread" // over any number of accounts, with repeats
	closing eventKind = "close"  // deletes the accounts' models
)

// event is an entry of the log.
type event struct {
	Position int64
	Kind     eventKind
	Accounts []string
	Amount   int
	Imported bool
	Fault    *fault
}

func (e event) String() string {
	text := fmt.Sprintf("(%d: %s %d %q", e.Position, e.Kind, e.Amount, e.Accounts)
	if e.Imported {
		text += " imported"
	}
	if e.Fault != nil {
		text += fmt.Sprintf(" fails in %+v", *e.Fault)
	}
	return text + ")"
}

// fault makes one projection's listeners fail on an event, and on the states that it causes, until it is healed.
// No fault begins after its event was appended: downstreams fold upstreams again, and need them to be pure.
type fault struct {
	Projection string
	Key        string
	EveryKey   bool
}

func (f *fault) hits(projection, key string) bool {
	return f != nil && f.Projection == projection && (f.EveryKey || f.Key == key)
}

type store string

const (
	entityStore store = "entity"
	jsonStore   store = "json"
	memoryStore store = "memory"
	noStore     store = "effects"
)

// keying says which of a downstream's models an upstream's state goes to.
type keying string

const (
	sameKey   keying = "same key"
	byGroup   keying = "by group"
	twoGroups keying = "by group, and all"
	global    keying = "global"
)

// spec describes a projection.
type spec struct {
	Name     string
	Store    store
	Policy   gormproj.Policy
	ReadsLog bool
	// Upstreams are those that it listens to, in the order in which their states of one event arrive.
	Upstreams []string
	Keying    keying
	// Partitioned allows more than one partition. Each start chooses how many.
	Partitioned bool
	Version     int
}

func (s spec) String() string {
	policy := map[gormproj.Policy]string{gormproj.Halt: "Halt", gormproj.Skip: "Skip", gormproj.Park: "Park"}[s.Policy]
	return fmt.Sprintf("%s: %s, %s, reads log: %t, upstreams: %v %s, partitioned: %t",
		s.Name, s.Store, policy, s.ReadsLog, s.Upstreams, s.Keying, s.Partitioned)
}

// keysOfState returns the keys that the state of an upstream's model goes to.
func (s spec) keysOfState(upstreamKey string) []string {
	group := fmt.Sprint("group ", len(upstreamKey)%2)
	switch s.Keying {
	case byGroup:
		return []string{group}
	case twoGroups:
		return []string{group, "all"}
	case global:
		return []string{s.Name}
	default:
		return []string{upstreamKey}
	}
}

// merges reports whether one of its models can be fed from more than one place.
func (s spec) merges() bool {
	return s.Keying != sameKey || len(s.Upstreams) > 1 || s.ReadsLog && len(s.Upstreams) > 0
}

// eventMark and stateMark are what a listener adds to a model's trail, which so shows all that the model got, in order.
func (s spec) eventMark(position int64, amount int) string {
	return fmt.Sprintf("%d:%d.v%d ", position, amount, s.Version)
}

func (s spec) stateMark(position int64, upstream, key, trail string, deleted bool) string {
	if deleted {
		key += " deleted"
	}
	return fmt.Sprintf("%d:%s(%s)%04x.v%d ", position, upstream, key, uint16(crc32.ChecksumIEEE([]byte(trail))), s.Version)
}

// firstTrail is the trail of a new model.
func firstTrail(key string) string { return fmt.Sprintf("%q ", key) }

// system is an app's projections. Each comes after its upstreams.
type system []spec

func (y system) index(name string) int {
	return slices.IndexFunc(y, func(s spec) bool { return s.Name == name })
}

// feeds reports whether one projection is upstream of another, at any depth.
func (y system) feeds(upstream, downstream string) bool {
	return slices.ContainsFunc(y[y.index(downstream)].Upstreams, func(name string) bool {
		return name == upstream || y.feeds(upstream, name)
	})
}

// feedsStore reports whether a projection with the store is downstream of the named one.
func (y system) feedsStore(name string, kind store) bool {
	return slices.ContainsFunc(y, func(s spec) bool { return s.Store == kind && y.feeds(name, s.Name) })
}

func (y system) publishes(name string) bool {
	return slices.ContainsFunc(y, func(s spec) bool { return y.feeds(name, s.Name) })
}

// rekeys reports whether a key changes anywhere on the way to the projection.
func (y system) rekeys(s spec) bool {
	return s.Keying != sameKey || slices.ContainsFunc(y, func(up spec) bool { return up.Keying != sameKey && y.feeds(up.Name, s.Name) })
}

// depth is the length of the longest chain above a projection.
func (y system) depth(name string) int {
	depth := 0
	for _, upstream := range y[y.index(name)].Upstreams {
		depth = max(depth, y.depth(upstream)+1)
	}
	return depth
}
