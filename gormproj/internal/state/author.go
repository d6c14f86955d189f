package state

import (
	"fmt"
	"slices"
)

// Author is one build's part in a lane. A build is a projection's code in one executable.
type Author struct {
	// Build is empty for whatever made the models before format 3.
	Build   string  `json:"build"`
	Version Version `json:"version"`
	// It has applied no event up to After and, if it has Ended, none beyond Through.
	After   int64 `json:"after,omitempty"`
	Through int64 `json:"through,omitempty"`
	Ended   bool  `json:"ended,omitempty"`
	// Converted is set if its only part is to have migrated some columns to another kind of value.
	Converted bool `json:"converted,omitempty"`
	// SteppedBack is set if it has ended its own part, on finding that its code differs from an earlier author's. Its sample need not show that.
	SteppedBack bool `json:"steppedBack,omitempty"`
	// Unstarted is set if it began the lane from an engine that was not running, and so has no heartbeat.
	Unstarted bool `json:"unstarted,omitempty"`
	// Impurity, if set, says where it has given two results for the same events.
	Impurity string `json:"impurity,omitempty"`
}

// Fit says how far some code can go on with models that other code has made. The values are stored.
type Fit int

// The fits, from the best.
const (
	// Continues means that it can keep them up to date, for good if they are accepted.
	Continues Fit = iota
	// Interim means that it can do so until a rebuild, but lacks the copies and indexes for a new join.
	Interim
	// Unfit means that it cannot read them, or that they have other keys or are in another table.
	Unfit
)

// Author returns nil if the build is none of the lane's. The lane may be nil.
func (l *LaneState) Author(build string) *Author {
	if l == nil {
		return nil
	}
	if i := slices.IndexFunc(l.Authors, func(a Author) bool { return a.Build == build }); i >= 0 {
		return &l.Authors[i]
	}
	return nil
}

// Admits reports whether the build may apply events to the lane, which may be nil.
func (l *LaneState) Admits(build string) bool {
	a := l.Author(build)
	return a != nil && !a.Ended
}

// Active returns the authors that have not ended.
func (l *LaneState) Active() []Author {
	return slices.DeleteFunc(slices.Clone(l.Authors), func(a Author) bool { return a.Ended })
}

// HadOtherVersion reports whether the lane is for another Version of the projection itself, or any such code has had a part in it.
func (l *LaneState) HadOtherVersion(own int) bool {
	return l.Version.Own != own || slices.ContainsFunc(l.Authors, func(a Author) bool { return a.Version.Own != own })
}

// RemoveAuthor forgets a build's part.
func (l *LaneState) RemoveAuthor(build string) {
	l.Authors = slices.DeleteFunc(l.Authors, func(a Author) bool { return a.Build == build })
}

// Accept keeps the models as they are, and counts them as the active authors' own.
func (l *LaneState) Accept() error {
	if !l.mayGoOn() {
		return fmt.Errorf("%s, so it cannot go on with its rows for good: Rebuild it", l.Changed.Cause)
	}
	if l.Changed != nil {
		l.Authors = l.Active()
		l.Version, l.Accepted, l.Authors[0].After = l.Authors[0].Version, true, 0
	}
	l.Changed = nil
	l.Waive()
	return nil
}

// NoteReplaced records that the live lane's authors lose their rows to the successor's, if those are for other code.
func (c *Control) NoteReplaced(successor *LaneState) {
	const remembered = 64
	live := c.Lanes[Live]
	if live.Changed == nil && live.Version.Equal(successor.Version) {
		return
	}
	for _, a := range live.Authors {
		if successor.Author(a.Build) == nil {
			c.Replaced = append(c.Replaced, a.Build)
		}
	}
	c.Replaced = c.Replaced[max(0, len(c.Replaced)-remembered):]
}

// MayRegain reports whether the build may have the rows rebuilt for itself. It may do so once after it has lost them.
func (c *Control) MayRegain(build string) bool {
	first := slices.Index(c.Replaced, build)
	return first < 0 || !slices.Contains(c.Replaced[first+1:], build)
}

// mayGoOn reports whether the running code can deliver to the models for good.
func (l *LaneState) mayGoOn() bool {
	return l.Changed == nil || l.Changed.Fit == Continues && len(l.Active()) > 0
}

// MayAccept reports whether Accept would keep the models, and no removal forbids that.
func (l *LaneState) MayAccept() bool { return l.OwedRemoval() == 0 && l.mayGoOn() }
