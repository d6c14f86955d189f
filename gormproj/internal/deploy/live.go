package deploy

import (
	"errors"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// joinLive makes this build an author of the live lane, unless other code runs there, or it cannot go on with the rows.
// An author that turns out to differ from an earlier one that still runs steps back.
func (r *round) joinLive() (*step, error) {
	p, live := r.p, r.Lanes[state.Live]
	admitted := live.Admits(p.Code.ID)
	rival, outranked, err := r.rivals()
	switch {
	case err != nil:
		return nil, err
	case rival.Reason != "" && admitted:
		return &step{change: stepBack}, nil
	case rival.Reason != "":
		r.wait(rival)
		return nil, nil
	}
	r.Monitor.Clear()
	if admitted && len(outranked) == 0 {
		return nil, nil
	}
	if next, err := r.awaitSamples(); next != nil || err != nil {
		return next, err
	}
	if former, _, err := r.formerAuthors(); err != nil || former.Fit == state.Unfit && len(outranked) == 0 {
		return nil, err
	}
	return &step{authors: true, change: func(c *projection.Change) error {
		if len(outranked) > 0 {
			return end(c, outranked...)
		}
		return admit(c, state.Live)
	}}, nil
}

func stepBack(c *projection.Change) error {
	own := c.Lanes[state.Live].Author(c.Projection.Code.ID)
	own.SteppedBack = true
	return end(c, *own)
}

// rivals says how this code differs from that of the running authors who come before it. outranked are those who must give way.
func (r *round) rivals() (difference build.Difference, outranked []state.Author, err error) {
	for _, author := range r.Lanes[state.Live].Active() {
		if author.Build == r.p.Code.ID {
			break
		}
		if r.outranks(author.Version) {
			outranked = append(outranked, author)
			continue
		}
		d, err := r.compare(author)
		if err != nil {
			return difference, nil, err
		}
		difference.Merge(d)
	}
	return difference, outranked, nil
}

func (r *round) wait(difference build.Difference) {
	p := r.p
	isNew := p.Code.Difference.Set(difference.Reason)
	if isNew && !p.Runs(r.Snapshot, state.Rebuild) {
		p.Logger.Info("waiting until no process runs the rows' code", "change", difference.Reason)
	}
	delivers := func(peer state.Presence) bool { return peer.LockRules == nil && r.Lanes[state.Live].Admits(peer.Build) }
	onlyHeld := !slices.ContainsFunc(r.peers.Present, delivers) && slices.ContainsFunc(r.peers.Present, func(peer state.Presence) bool { return r.Lanes[state.Live].Admits(peer.Build) })
	if onlyHeld && r.Applied(state.Live).Full() < p.Env.Log.Head() {
		r.Monitor.Blocked(errors.New("a process with the rows' code has registered it as Lockable, but none runs it: start that process's engine, or stop it"))
	} else {
		r.Monitor.Clear()
	}
}

// awaitSamples asks the running authors to renew their samples, which may say nothing of their latest events, and gives them a moment.
func (r *round) awaitSamples() (*step, error) {
	others := r.others(r.Lanes[state.Live], false)
	if len(others) == 0 || time.Now().After(r.patientUntil) {
		return nil, nil
	}
	if slices.ContainsFunc(others, func(a state.Author) bool { return r.judge.FoundDamaged(a.Build) }) {
		return r.awaitRedraw(), nil
	}
	if r.wanted == 0 {
		r.wanted = r.Applied(state.Live).End()
	}
	evidence, err := r.gather()
	if err != nil || !slices.ContainsFunc(others, func(a state.Author) bool { return len(evidence.Unsampled(a.Build, r.wanted)) > 0 }) {
		return nil, err
	}
	if r.SampleWanted >= r.wanted {
		return &step{}, nil
	}
	return &step{change: func(c *projection.Change) error {
		c.SampleWanted = r.wanted
		return nil
	}}, nil
}

// awaitRedraw is for a sample that a removal has damaged, in which any code may pass for the same.
func (r *round) awaitRedraw() *step {
	if r.askedToRedraw {
		return &step{}
	}
	return &step{change: func(c *projection.Change) error {
		c.RedrawsWanted++
		c.AfterCommit(func() { r.askedToRedraw = true })
		return nil
	}}
}

// admit makes this build the lane's latest author.
func admit(c *projection.Change, name state.Lane) error {
	p, lane := c.Projection, c.Lanes[name]
	author := p.Authors()[0]
	if name == state.Live {
		author.After = c.Applied(state.Live).Full()
	}
	if former := lane.Author(author.Build); former != nil && !former.Converted {
		author.After = min(author.After, former.After)
	}
	lane.RemoveAuthor(author.Build)
	lane.Authors = append(lane.Authors, author)
	return TakeUp(c, name)
}

// TakeUp brings a lane that this process has begun to run into line with its code, which may have the fix for a halt.
// It waits for the checkpoints only where it must, as another process may hold one for long.
func TakeUp(c *projection.Change, name state.Lane) error {
	p, lane := c.Projection, c.Lanes[name]
	if err := c.ListenTo(p.Plan.Chain.Names()); err != nil {
		return err
	}
	lane.ForgetRefusals()
	_, halted := c.Stopped(name, state.Halted)
	repartition := name == state.Live && len(c.Partitions(name)) != p.Plan.Partitions
	if !halted && !repartition {
		return nil
	}
	if err := c.LockCheckpoints(); err != nil {
		return err
	}
	if name == state.Rebuild {
		return c.RestartReplay(name)
	}
	if halted {
		c.Announce("resumed by a starting process")
		c.Resume(name)
	}
	if repartition {
		c.Repartition(p.Plan.Partitions)
	}
	return nil
}
