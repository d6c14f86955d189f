package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Lane is one pass of a projection over the log. The values are stored.
type Lane string

// The lanes. Rebuild and Verify are replays, which work on private copies of the models.
const (
	Live    Lane = "live"
	Rebuild Lane = "rebuild"
	Verify  Lane = "verify"
)

// Control is what all processes must agree on about a projection. It is stored as JSON.
type Control struct {
	Paused bool `json:"paused,omitempty"`
	// Diverged, if set, is why the models cannot be trusted to match the log. It halts delivery.
	Diverged string `json:"diverged,omitempty"`
	// History is where the log stood when the projection was first started.
	History int64 `json:"history"`
	// Downtimes are the stretches of the log that were committed while no process ran it.
	Downtimes []Downtime          `json:"gaps,omitempty"`
	Lanes     map[Lane]*LaneState `json:"tracks"`
	// Rebuilt is the ID of the last rebuild whose models became the live ones.
	Rebuilt int64 `json:"rebuilt,omitempty"`
	// RebuildCause and RebuildBegan are that one's Cause and Began.
	RebuildCause string `json:"rebuildCause,omitempty"`
	RebuildBegan int64  `json:"rebuildBegan,omitempty"`
	// Resend is the ID of the last rebuild after which a mirror is to send everything.
	Resend int64 `json:"resend,omitempty"`
	// LastRepair is the number of the last repair that the projection has recorded.
	LastRepair int64 `json:"lastRepair,omitempty"`
	// Replaced has a build for each time that other code has replaced its rows, the latest last.
	Replaced []string `json:"replaced,omitempty"`
	// SampleWanted is a position up to which a new build wants the running ones to renew their samples.
	SampleWanted int64 `json:"sampleWanted,omitempty"`
	// RedrawsWanted counts the times that a new build has found one of those samples damaged by a removal.
	RedrawsWanted int64 `json:"redrawsWanted,omitempty"`
	// Columns are those indexed columns of a JSON model that every row has right. It is nil for any other, and before format 3.
	Columns []string `json:"columns,omitzero"`
	// Tables are those that may hold its models, each before its children's.
	Tables []Table `json:"tables,omitempty"`
	// Uncleared is set from a removal until what former code has left in those is cleared.
	Uncleared *Owed `json:"uncleared,omitempty"`
}

// NoteRebuilt records that the rebuild's models have become the live ones.
func (c *Control) NoteRebuilt(rebuild *LaneState) {
	c.Rebuilt, c.RebuildCause, c.RebuildBegan, c.Diverged = rebuild.ID, rebuild.Cause, rebuild.Began, ""
}

// Builds returns those of every lane's authors.
func (c *Control) Builds() (builds []string) {
	for _, lane := range c.Lanes {
		for _, author := range lane.Authors {
			builds = append(builds, author.Build)
		}
	}
	return builds
}

// Downtime is a range of positions in the log.
type Downtime struct {
	After   int64 `json:"after"`
	Through int64 `json:"through"`
}

// LaneState says which code a lane is for, and what it does.
type LaneState struct {
	// ID tells one replay from the next, and rises.
	ID      int64   `json:"id,omitempty"`
	Version Version `json:"version"`
	// Authors are the builds that apply events to the models, or have done so. There are none in
	// a lane that is kept in memory, in a bridge's, and in one from before format 3.
	Authors []Author `json:"authors,omitempty"`
	// Names are the events that any of them has listened to.
	Names []string `json:"names"`
	// Added says where the log stood when the lane took on those that it did not begin with.
	Added map[string]int64 `json:"added,omitempty"`
	// Floors is what earlier partitionings applied beyond the present checkpoints.
	Floors Cuts `json:"floors,omitempty"`
	// Replayed is what had been applied before a rebuild in place.
	Replayed Cuts `json:"replayed,omitempty"`
	// Quiet is set for a replay that runs no listener without a model, and retries no dead letter.
	Quiet bool `json:"quiet,omitempty"`
	// Repairing is set for a quiet rebuild that nobody asked for. It keeps late work late and keeps
	// the overrides, and it halts rather than make a dead letter of work that the live lane has done.
	Repairing bool `json:"repairing,omitempty"`
	// Removal is the number of the first redaction or erasure that the rebuild is for, if any. Even
	// if it is Repairing, it then does without the projection's own overrides, and makes dead letters by the policy.
	Removal int64 `json:"removal,omitempty"`
	// WasOwed is set for a rebuild that has started by itself.
	WasOwed bool `json:"wasOwed,omitempty"`
	// Cause is why a rebuild has started, unless it was asked for.
	Cause string `json:"cause,omitempty"`
	// Served is the number of the last repair that the lane's models have had.
	Served int64 `json:"served,omitempty"`
	// LastRemoval is the number of the last redaction or erasure that has reached its events.
	LastRemoval int64 `json:"lastRemoval,omitempty"`
	// Owed is the rebuild that a repair needs. Later is one that must wait until the lane has come further.
	Owed  *Owed `json:"owed,omitempty"`
	Later *Owed `json:"later,omitempty"`
	// Changed is the rebuild that a change of code needs.
	Changed *Owed `json:"changed,omitempty"`
	// Accepted is set if models that other code has made were kept instead.
	Accepted bool `json:"accepted,omitempty"`
	// Waived is set if a rebuild that a repair needed was given up.
	Waived bool `json:"waived,omitempty"`
	// SentSQL is set once a listener that takes the model has sent some.
	SentSQL bool `json:"sentSQL,omitempty"`
	// Impure is set once code that gives two results for the same events has delivered to the models.
	Impure bool `json:"impure,omitempty"`
	// Indexed is unset in a lane from before format 3, until the members of its groups have been indexed.
	Indexed bool `json:"indexed,omitempty"`
	// Unrecorded is set if published events may have changed such a lane's models, which left no override.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// LostEvents is set if events that its models may have had were given up as lost.
	LostEvents bool `json:"lostEvents,omitempty"`
	// Key is set in a rebuild of one key that a release before format 3 has left unfinished.
	Key *string `json:"key,omitempty"`
	// Restarts counts how often a change to the past has sent the replay back to its start.
	Restarts int `json:"restarts,omitempty"`
	// Began is when the replay started, in microseconds since 1970.
	Began int64 `json:"began,omitempty"`
}

// Owed is a rebuild that a lane's models need.
type Owed struct {
	Cause string `json:"cause"`
	// Asked is set if someone asked for it, as by rebuilding an upstream. It may then lose what replays leave out.
	Asked bool `json:"asked,omitempty"`
	// Removal is the number of the first redaction or erasure that needs it, if any. That counts as asking, and Resume does not give it up.
	Removal int64 `json:"removal,omitempty"`
	// Optional is set if the models are right without it, but for such details as their timestamps.
	Optional bool `json:"optional,omitempty"`
	// Refusal, if set, is why it does not start by itself. Failed is set if that is because it has been tried.
	Refusal string `json:"refusal,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
	// Manual is set if it is because of ManualRebuild.
	Manual bool `json:"manual,omitempty"`
	// Fit is for a change of code.
	Fit Fit `json:"fit,omitempty"`
	// After is the position that a Later one waits for.
	After int64 `json:"after,omitempty"`
}

// Owe adds to the rebuild that the lane owes.
func (l *LaneState) Owe(owed Owed) {
	was := cmp.Or(l.Owed, &Owed{})
	if l.Owed == nil || owed.Asked && !was.Asked || was.Optional && !owed.Optional || owed.Removal != 0 && was.Removal == 0 {
		owed.Asked, owed.Removal = owed.Asked || was.Asked, cmp.Or(was.Removal, owed.Removal)
		l.Owed = &owed
	}
}

// Waive gives up the rebuild that the lane owes for a repair, if any.
func (l *LaneState) Waive() { l.Owed, l.Waived = nil, l.Waived || l.Owed != nil }

// OwedRemoval returns the Removal of the rebuild that the lane owes, or 0. The lane may be nil.
func (l *LaneState) OwedRemoval() int64 {
	if l == nil || l.Owed == nil {
		return 0
	}
	return l.Owed.Removal
}

// Debts returns Changed and Owed, unless they are nil. One rebuild settles both.
func (l *LaneState) Debts() []*Owed {
	return slices.DeleteFunc([]*Owed{l.Changed, l.Owed}, func(owed *Owed) bool { return owed == nil })
}

// Due returns one of the Debts that has not been refused, or nil.
func (l *LaneState) Due() *Owed {
	for _, owed := range l.Debts() {
		if owed.Refusal == "" {
			return owed
		}
	}
	return nil
}

// Reconsider follows a removal, which may have done away with what held up an owed rebuild, or made it fail.
func (l *LaneState) Reconsider() {
	for _, owed := range l.Debts() {
		if owed.Failed || owed == l.Owed {
			owed.Refusal, owed.Failed, owed.Manual = "", false, false
		}
	}
}

// ForgetRefusals has it decided anew whether an owed rebuild may start.
func (l *LaneState) ForgetRefusals() {
	for _, owed := range l.Debts() {
		owed.Refusal, owed.Failed, owed.Manual = "", false, false
	}
}

// TakeOver makes the live lane say of its models what the rebuild has said of its own.
func (l *LaneState) TakeOver(rebuilt *LaneState) {
	l.Version, l.Authors, l.Names, l.Served, l.Owed = rebuilt.Version, rebuilt.Authors, rebuilt.Names, rebuilt.Served, rebuilt.Owed
	l.Added, l.Changed, l.Indexed = rebuilt.Added, nil, true
	l.Accepted, l.Waived, l.SentSQL, l.Impure, l.Unrecorded, l.LostEvents = false, false, false, false, false, false
}

// AddNames adds to the Names.
func (l *LaneState) AddNames(names []string) {
	l.Names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Names, names))))
}

// AddNamesAt is AddNames for a lane that may have passed over events up to the log's head.
func (l *LaneState) AddNamesAt(head int64, names []string) {
	if l.Added == nil {
		l.Added = map[string]int64{}
	}
	for _, name := range names {
		if !slices.Contains(l.Names, name) {
			l.Added[name] = head
		}
	}
	l.AddNames(names)
}

// Version identifies the code whose results a lane holds.
type Version struct {
	Own       int            `json:"own"`
	Store     string         `json:"store"`
	Table     string         `json:"table,omitempty"`
	Upstreams map[string]int `json:"upstreams,omitempty"`
	// Route is set for a bridge, and for a tracked table.
	Route string `json:"route,omitempty"`
	// Relations is a digest of the chain's joins and groups, if it has any.
	Relations string `json:"relations,omitempty"`
	// Tenanted names the projections of the chain whose models are kept per tenant.
	Tenanted []string `json:"tenanted,omitempty"`
	// SoftDeleting names the upstreams whose soft-deleted models count as absent. Equal
	// ignores it, as a change matters only if one of those models is soft-deleted.
	SoftDeleting []string `json:"softDeleting,omitempty"`
}

func (v Version) String() string { return strings.TrimSpace(v.Store + " " + v.Route) }

// Folds is false for a bridge, and for a tracked table.
func (v Version) Folds() bool { return v.Route == "" }

// Equal reports whether code at either version can continue the other's work.
func (v Version) Equal(o Version) bool {
	return v.Own == o.Own && v.Store == o.Store && v.Table == o.Table && v.Route == o.Route &&
		v.Relations == o.Relations && slices.Equal(v.Tenanted, o.Tenanted) && maps.Equal(v.Upstreams, o.Upstreams)
}

// Older reports whether v must give way to o.
func (v Version) Older(o Version) bool {
	if v.Own != o.Own {
		return v.Own < o.Own
	}
	for name, version := range v.Upstreams {
		if version < o.Upstreams[name] {
			return true
		}
	}
	return false
}
