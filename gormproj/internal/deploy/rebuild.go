package deploy

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
)

// Upgrade returns the rebuild that a higher Version, the projection's own or an upstream's, asks for. ok is false if there is none.
func Upgrade(p *projection.Projection, s *state.Snapshot) (r repair.Request, ok bool) {
	live := s.Lanes[state.Live]
	if !p.HasAuthors() || live == nil || p.Superseded(s) || !live.Version.Older(p.Version()) || !s.NextLive().Version.Older(p.Version()) {
		return r, false
	}
	// Like Rebuild, it leaves a downstream's dead letters and effects alone.
	r.Quiet = live.Version.Own == p.Plan.Version || p.Plan.Kind == plan.Effects && p.Plan.Reset == nil
	r.Cause = build.CompareVersions(live.Version, p.Version(), &p.Env.Titles).Reason
	return r, true
}

// upgrade starts that rebuild at once, whoever else runs.
func (r *round) upgrade() (*step, error) {
	request, ok := Upgrade(r.p, r.Snapshot)
	if !ok {
		return nil, nil
	}
	return &step{authors: true, change: func(c *projection.Change) error {
		if err := c.LockCheckpoints(); err != nil {
			return err
		}
		if p := r.p.Plan; p.Kind == plan.Effects && p.Reset == nil && c.Lanes[state.Live].Version.Own < p.Version {
			c.AfterCommit(func() { r.p.Logger.Warn("a higher Version repeats no effect, as the projection has no OnReset") })
		}
		_, err := repair.Start(c, request)
		return err
	}}, nil
}

// joinRebuild helps with another build's rebuild if that has the same code. Otherwise it waits for it, or abandons one that will not end.
func (r *round) joinRebuild() (*step, error) {
	lane := r.Lanes[state.Rebuild]
	if lane == nil || lane.Admits(r.p.Code.ID) {
		return nil, nil
	}
	var difference build.Difference
	for _, author := range lane.Authors {
		d, err := r.compareWithRows(state.Rebuild, author)
		if err != nil {
			return nil, err
		}
		difference.Merge(d)
	}
	if difference.Reason == "" {
		return &step{authors: true, change: func(c *projection.Change) error { return admit(c, state.Rebuild) }}, nil
	}
	_, halted := r.Stopped(state.Rebuild, state.Halted)
	attended := slices.ContainsFunc(lane.Authors, func(a state.Author) bool { return r.attends(state.Rebuild, a, r.peers) })
	bringsFix := halted && r.starting && !r.p.Superseded(r.Snapshot)
	if attended && !bringsFix && !r.outranks(lane.Version) {
		r.poll()
		return nil, nil
	}
	return &step{change: func(c *projection.Change) error {
		if err := c.LockCheckpoints(); err != nil {
			return err
		}
		c.Announce("rebuild abandoned, as it is for other code", "change", difference.Reason)
		return c.EndReplay(state.Rebuild)
	}}, nil
}

// outranks reports whether code at the version is older than both the live rows and this process's. It has then
// taken the absence of newer processes for a rollback, and gives way at once.
func (r *round) outranks(v state.Version) bool {
	own := r.p.Version()
	return v.Older(own) && !own.Older(v) && !r.Lanes[state.Live].Version.Older(own) && !r.p.Superseded(r.Snapshot)
}
