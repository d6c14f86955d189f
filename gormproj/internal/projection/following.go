package projection

import (
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/state"
)

// Following is what this process knows of how one lane follows repairs. It spares the lane a query while there are none.
type Following struct {
	// Orphans is set when the lane may have a copy of a letter that no upstream has.
	Orphans atomic.Bool
	// CuresSwept is the revision at which the lane last had no letter that is cured, or 0.
	CuresSwept atomic.Int64
	// GaveUp is the position at which this process has last given up a rebuild that the lane owes.
	// Corrected is that of the row's change for which it has last tried again, which it does once for each.
	GaveUp, Corrected atomic.Int64
	// Lock lets one goroutine serve the lane at a time, and guards the other fields.
	Lock *semaphore.Weighted

	// Checked is a repair up to which the lane has nothing to serve.
	Checked int64
	// Late has the late letters that the lane has yet to pass, and Seen how far each projection's have been read.
	Late []state.Letter
	Seen map[string]Seen
	// Swept is nil until the lane has been searched for orphans.
	Swept *Sweep
	// Reviewed is the revision at which what holds up a removal was last looked at.
	Reviewed int64
	// Released is the last removal after which the parked keys were looked at.
	Released int64

	epoch, began int64
}

// Seen is a revision of a projection, and the Seq of its last late letter then.
type Seen struct{ Revision, Seq int64 }

// Sweep is how a projection stood when it was searched for orphans. Position is set only if a later one may help.
type Sweep struct {
	Rebuilt, Position int64
	Outdated          bool
}

// Track forgets all that if the lane has started again, or the database has gone back.
func (f *Following) Track(s *state.Snapshot, lane state.Lane) {
	if f.Seen == nil || f.epoch != s.Epoch || f.began != s.Lanes[lane].Began {
		f.Checked, f.Late, f.Seen, f.Swept, f.epoch, f.began = 0, nil, map[string]Seen{}, nil, s.Epoch, s.Lanes[lane].Began
	}
}

// Following returns a lane's.
func (p *Projection) Following(lane state.Lane) *Following { return p.following[lane] }
