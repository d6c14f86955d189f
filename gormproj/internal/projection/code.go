package projection

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/state"
)

// Code is this process's build of a projection, and what it has found out about that. It is safe for concurrent use.
type Code struct {
	build.Build
	// Sampling is held while the build's sample is renewed. Sampled is the position up to which the stored one was drawn.
	Sampling *semaphore.Weighted
	Sampled  atomic.Int64
	// Redraws is the RedrawsWanted that it has answered.
	Redraws atomic.Int64
	// Migrated is set while the table is known to be as this code defines it.
	Migrated atomic.Bool
	// SentSQL is set once a listener that takes the model has sent some.
	SentSQL atomic.Bool
	// Impurity says where the build has given two results for the same events, and Difference how it differs from the rows' build.
	Impurity, Difference Note
	// Equals has the builds that an engine which is not running has found equal to its own. Recognised is when it last looked.
	Equals     sync.Map
	Recognised atomic.Pointer[time.Time]
}

// Note is a text that may be replaced at any time.
type Note struct{ text atomic.Pointer[string] }

// Get returns "" if there is none.
func (n *Note) Get() string { return *cmp.Or(n.text.Load(), new(string)) }

// Set reports whether the text is new.
func (n *Note) Set(text string) (isNew bool) { return *cmp.Or(n.text.Swap(&text), new(string)) != text }

// HasAuthors reports whether the projection's lanes record which builds deliver to them.
func (p *Projection) HasAuthors() bool { return p.Folds() && !p.InMemory() }

// Authors returns those of a lane that this process begins.
func (p *Projection) Authors() []state.Author {
	if !p.HasAuthors() {
		return nil
	}
	return []state.Author{{Build: p.Code.ID, Version: p.Version(), Unstarted: !p.Joined.Load(), Impurity: p.Code.Impurity.Get()}}
}

// Runs reports whether the lane exists, and this process's code may apply events to it. An
// engine that is not running takes nothing over, and goes by whether its code equals an author's.
func (p *Projection) Runs(s *state.Snapshot, name state.Lane) bool {
	lane := s.Lanes[name]
	switch {
	case p.Plan == nil || lane == nil:
		return false
	case lane.Authors == nil:
		return lane.Version.Equal(p.Version())
	case lane.Admits(p.Code.ID):
		return true
	}
	return !p.Joined.Load() && slices.ContainsFunc(lane.Authors, func(a state.Author) bool {
		_, equal := p.Code.Equals.Load(a.Build)
		return equal && !a.Ended
	})
}

// Extent says how far this code may migrate the table. One that only waits must leave it fit for the code that has the rows.
func (p *Projection) Extent(s *state.Snapshot) dialect.Extent {
	if s.Revision == 0 || p.Runs(s, state.Rebuild) || p.Runs(s, state.Live) && !p.Superseded(s) {
		return dialect.Alter
	}
	return dialect.Extend
}

// Replacing reports whether a rebuild is under way that gives this process's code the rows of another's.
func (p *Projection) Replacing(s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	return p.Runs(s, state.Rebuild) && (live.Changed != nil || !p.Runs(s, state.Live) || live.Version.Older(p.Version()))
}

// Superseded reports whether a newer version has the live models, or is rebuilding them.
func (p *Projection) Superseded(s *state.Snapshot) bool {
	for name, lane := range s.Lanes {
		if name != state.Verify && p.Version().Older(lane.Version) {
			return true
		}
	}
	return false
}

// Elsewhere reports whether the live models are in another store or table than this process's.
func (p *Projection) Elsewhere(s *state.Snapshot) bool {
	was, is := s.Lanes[state.Live].Version, p.Version()
	return was.Store != is.Store || was.Table != is.Table
}

// OtherCode is the error for work on the live models that only their own code may do.
func (p *Projection) OtherCode(work string) error {
	if difference := p.Code.Difference.Get(); difference != "" {
		return fmt.Errorf("other code has the live rows (here, %s): %s from a process with that code, or once this one has taken over", difference, work)
	}
	return fmt.Errorf("other code has the live rows: %s from a process with that code", work)
}

// Unclaimed returns those of the names that this process has no type for, and does not know to be obsolete.
func (p *Projection) Unclaimed(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.Env.Registry.Lacks(name) })
}
