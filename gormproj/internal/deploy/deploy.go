// Package deploy decides which build of a projection delivers to its rows, and has the rows follow the code.
//
// A lane lists its authors: the builds that apply events to it, or have done so. A build joins those that still run only if it
// has the same code, and otherwise waits for them to go. It then takes over the part of each former author that has the same
// code. If one is left, the rows need a rebuild. Every step is one change to the records, which any process may find to be due.
package deploy

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/sample"
	"github.com/projections/projections/gormproj/internal/state"
)

// Deploy follows one projection's authors, from the Start of an engine to its Stop. It is safe for concurrent use.
type Deploy struct {
	p *projection.Projection
	// Monitor shows a stall while the rows wait for a process that does not deliver.
	Monitor failure.Monitor
	// PutOff shows one if what Begin has left undone does not end, as when one of the app's functions hangs.
	PutOff failure.Monitor
	// Undecided is set while the rows must follow a repair before they can be judged.
	Undecided atomic.Bool

	// turn guards the other fields.
	turn  *semaphore.Weighted
	judge sample.Judge
	// fresh is set until this process has judged the rows, which it then does whatever an earlier one has found.
	fresh bool
	// starting is set until Settle has first ended.
	starting bool
	// patientUntil ends the wait for the running builds to renew their samples.
	patientUntil time.Time
	// wanted is the position that those must cover.
	wanted int64
	// askedToRedraw is set once it has asked for those that a removal has damaged.
	askedToRedraw bool
	progress      progressWatch
	// checked has what the rows of former authors have shown.
	checked map[string]build.Difference
}

// New follows the process's arrival.
func New(p *projection.Projection) *Deploy {
	patience := min(p.Env.PollInterval, time.Second) + time.Second
	return &Deploy{
		p: p, turn: semaphore.NewWeighted(1), judge: sample.Judge{Projection: p}, fresh: true, starting: true, checked: map[string]build.Difference{},
		patientUntil: time.Now().Add(patience),
	}
}

// Settle takes the steps that are due. again, unless it is 0, is when to call it even if the records have no new revision.
func (d *Deploy) Settle(ctx context.Context) (again time.Duration, err error) {
	again, err = d.settle(ctx, ctx)
	if err == nil {
		d.endPutOff()
	}
	return again, err
}

func (d *Deploy) settle(ctx, sampling context.Context) (again time.Duration, err error) {
	if err := d.turn.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer d.turn.Release(1)
	for {
		s, err := d.p.View.Current(ctx)
		if err == nil {
			err = d.migrate(ctx, s)
		}
		if err != nil {
			return 0, err
		}
		if Settled(d.p, s) {
			d.starting = false
			d.Undecided.Store(false)
			d.Monitor.Clear()
			d.p.Code.Difference.Set("")
			return 0, nil
		}
		r, err := d.newRound(ctx, sampling)
		if err != nil || r.Revision == 0 {
			return 0, err
		}
		next, err := r.decide()
		if err != nil || next == nil {
			d.starting = d.starting && err != nil
			d.Undecided.Store(r.tooEarly)
			return r.again, err
		}
		if err := r.take(next); err != nil {
			return 0, err
		}
	}
}

// migrate catches up with the table once another process has made this build an author.
func (d *Deploy) migrate(ctx context.Context, s *state.Snapshot) error {
	p := d.p
	if p.Extent(s) != dialect.Alter {
		p.Code.Migrated.Store(false)
	} else if s.Revision != 0 {
		return p.MigrateTable(ctx)
	}
	return nil
}

// Settled is the usual case, in which no step can be due: this build is the only author.
func Settled(p *projection.Projection, s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	if live == nil || !p.HasAuthors() {
		return true
	}
	return len(live.Authors) == 1 && live.Admits(p.Code.ID) && live.Changed == nil && s.NextLive().Admits(p.Code.ID) && hasColumns(s.Columns, p)
}

// step is one change to the records or, without one, a short pause.
type step struct {
	change func(*projection.Change) error
	// authors is set if it makes this build an author, whose table and sample must then be ready.
	authors bool
}

// round is one look at the records and the processes.
type round struct {
	*Deploy
	*state.Snapshot
	// sampling is for the work on samples, and may end before ctx.
	ctx, sampling context.Context
	peers         state.Peers
	// evidence is read when it is first needed.
	evidence *sample.Evidence
	again    time.Duration
	// tooEarly is set if some former author cannot be judged yet.
	tooEarly bool
}

func (d *Deploy) newRound(ctx, sampling context.Context) (r *round, err error) {
	r = &round{Deploy: d, ctx: ctx, sampling: sampling}
	if r.Snapshot, err = d.p.View.Read(ctx); err == nil {
		r.peers, err = d.p.Peers(ctx, d.p.Env.DB)
	}
	return r, err
}

// decide returns the first step that is due, or nil.
func (r *round) decide() (*step, error) {
	for _, decide := range []func() (*step, error){r.endDeparted, r.upgrade, r.joinRebuild, r.joinLive, r.judgeRows, r.fillColumns} {
		if next, err := decide(); next != nil || err != nil {
			return next, err
		}
	}
	return nil, nil
}

// take does nothing if another process has changed the lanes since the round began.
func (r *round) take(next *step) error {
	p := r.p
	if next.change == nil {
		return database.Pause(r.ctx, 20*time.Millisecond)
	}
	converts := false
	if next.authors {
		evidence, err := r.gather()
		if err != nil {
			return err
		}
		converts = evidence.Converts(p)
		if err := r.becomeAuthor(); err != nil {
			return err
		}
	}
	return p.Control.Amend(r.ctx, func(c *projection.Change) error {
		p.View.Revise(c.Epoch, c.Revision)
		if !sameLane(c.Lanes[state.Live], r.Lanes[state.Live]) || !sameLane(c.Lanes[state.Rebuild], r.Lanes[state.Rebuild]) {
			return projection.ErrUnchanged
		}
		if live := c.Lanes[state.Live]; converts && live.Author(p.Code.ID) == nil { // so that the rows are rebuilt even if this build goes no further
			live.Authors = append(live.Authors, state.Author{Build: p.Code.ID, Version: p.Version(), Ended: true, Converted: true})
		}
		return next.change(c)
	})
}

func sameLane(a, b *state.LaneState) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ID == b.ID && slices.EqualFunc(a.Authors, b.Authors, func(x, y state.Author) bool { return x.Build == y.Build && x.Ended == y.Ended })
}

// poll has the records looked at again, as a process that leaves makes no revision. That is less urgent while this one delivers.
func (r *round) poll() {
	interval := min(r.p.Env.PollInterval, state.Heartbeat)
	if r.Lanes[state.Live].Admits(r.p.Code.ID) {
		interval = min(3*interval, state.Heartbeat)
	}
	r.again = min(cmp.Or(r.again, interval), interval)
}

func (r *round) gather() (_ sample.Evidence, err error) {
	if r.evidence == nil {
		evidence, err := sample.Gather(r.ctx, r.p.Env.DB, r.p, r.Snapshot)
		if err != nil {
			return evidence, err
		}
		r.evidence = &evidence
	}
	return *r.evidence, nil
}

func (r *round) compare(author state.Author) (build.Difference, error) {
	evidence, err := r.gather()
	if err != nil {
		return build.Difference{}, err
	}
	d, err := r.judge.Compare(r.sampling, r.p.Env.DB, evidence, author)
	return d, r.samplingError("compare its code with that of its rows", err)
}

// becomeAuthor migrates the table, and renews the sample by which other builds know whether to help.
func (r *round) becomeAuthor() error {
	if err := r.p.MigrateTable(r.ctx); err != nil {
		return err
	}
	return r.samplingError("sample its code", r.judge.Renew(r.sampling))
}

// others returns the lane's authors but for this build: those that have ended, or those that have not.
func (r *round) others(lane *state.LaneState, ended bool) []state.Author {
	return slices.DeleteFunc(slices.Clone(lane.Authors), func(a state.Author) bool { return a.Build == r.p.Code.ID || a.Ended != ended })
}
