package deploy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/sample"
	"github.com/projections/projections/gormproj/internal/state"
)

// formerAuthors says how this code differs from that of the live lane's ended authors, and returns those from which it is known not to.
func (r *round) formerAuthors() (difference build.Difference, same []state.Author, err error) {
	for _, author := range r.others(r.Lanes[state.Live], true) {
		d, err := r.compareWithRows(state.Live, author)
		if errors.Is(err, sample.ErrTooEarly) {
			r.tooEarly = true
			r.poll()
			continue
		}
		if err != nil {
			return difference, nil, err
		}
		if d.Reason == "" {
			same = append(same, author)
		}
		difference.Merge(d)
	}
	return difference, same, nil
}

// compareWithRows is compare, but also looks in the lane's models for what neither an author's declaration nor its sample shows.
func (r *round) compareWithRows(lane state.Lane, author state.Author) (build.Difference, error) {
	d, err := r.compare(author)
	if err != nil || d.Reason != "" {
		return d, err
	}
	part := fmt.Sprint(lane, r.Lanes[lane].ID, author.Build, author.Through)
	d, known := r.checked[part]
	if known {
		return d, nil
	}
	d, err = sample.CompareSoftDeletion(r.sampling, r.p, lane, author)
	if err == nil && d.Reason == "" && author.Ended && lane == state.Live {
		d, err = r.judge.CompareRows(r.sampling, *r.evidence, author)
	}
	if err == nil {
		r.checked[part] = d
	}
	return d, r.samplingError("compare its rows with its code", err)
}

// judgeRows takes over the part of the former authors that had the same code. If others are left, the lane owes a rebuild.
func (r *round) judgeRows() (*step, error) {
	p, live := r.p, r.Lanes[state.Live]
	admitted := live.Admits(p.Code.ID)
	if !admitted && len(live.Active()) > 0 {
		return nil, nil
	}
	difference, same, err := r.formerAuthors()
	if err != nil {
		return nil, err
	}
	isNew := p.Code.Difference.Set(difference.Reason)
	if admitted && (len(same) > 0 || difference.Reason == "" && live.Changed != nil && !r.tooEarly) {
		return &step{change: func(c *projection.Change) error { return succeed(c, same) }}, nil
	}
	if difference.Reason == "" {
		return nil, nil
	}
	if mustWait, err := r.mustWaitToRebuild(); mustWait || err != nil {
		if isNew {
			p.Logger.Info("the rows will be rebuilt once no process runs other code", "change", difference.Reason)
		}
		r.poll()
		return nil, err
	}
	judged := live.Changed != nil && !r.fresh
	if judged && (live.Due() == nil || r.Lanes[state.Rebuild] != nil || r.Diverged != "") {
		return nil, nil
	}
	if judged {
		return &step{authors: true, change: repair.StartOwed}, nil
	}
	return &step{change: func(c *projection.Change) error {
		c.AfterCommit(func() { r.fresh = false })
		c.Lanes[state.Live].Changed = &state.Owed{Cause: difference.Reason, Fit: difference.Fit}
		p.Warmup.Moved.Store(p.Elsewhere(c.Snapshot))
		if difference.Fit == state.Unfit { // the table is migrated only for a rebuild that does start
			return repair.ReviewOwed(c)
		}
		return repair.StartOwed(c)
	}}, nil
}

// succeed counts the authors' parts as this build's own.
func succeed(c *projection.Change, authors []state.Author) error {
	p, live := c.Projection, c.Lanes[state.Live]
	for _, a := range authors {
		own := live.Author(p.Code.ID)
		own.After = min(own.After, a.After)
		live.RemoveAuthor(a.Build)
	}
	if len(live.Active()) == len(live.Authors) {
		live.Version, live.Changed = p.Version(), nil
	}
	return nil
}

// mustWaitToRebuild is true while other code runs that has had a part in the rows, or is rebuilding them, or has an upstream's.
func (r *round) mustWaitToRebuild() (bool, error) {
	if lane := r.Lanes[state.Rebuild]; lane != nil {
		return !lane.Admits(r.p.Code.ID), nil
	}
	if slices.ContainsFunc(r.others(r.Lanes[state.Live], true), func(a state.Author) bool { return r.runs(a.Build, r.peers) }) {
		return true, nil
	}
	for _, upstream := range r.p.Upstreams {
		if !upstream.HasAuthors() {
			continue
		}
		theirs, err := upstream.View.Read(r.ctx)
		if err != nil {
			return false, err
		}
		next := theirs.NextLive()
		isOurs := next == nil || next.Admits(upstream.Code.ID) && (next.Changed != nil || len(next.Active()) == len(next.Authors))
		if !isOurs && theirs.Refused() == nil {
			return true, nil
		}
	}
	return false, nil
}

// hasColumns reports whether the list has all of a JSON model's indexed columns.
func hasColumns(columns []string, p *projection.Projection) bool {
	return !slices.ContainsFunc(p.IndexedColumns(), func(own string) bool { return !slices.Contains(columns, own) })
}

// fillColumns fills a JSON model's new indexed columns in the rows that other builds have written, once none of those can write.
func (r *round) fillColumns() (*step, error) {
	p := r.p
	if hasColumns(r.Columns, p) || !r.Lanes[state.Live].Admits(p.Code.ID) {
		return nil, nil
	}
	if slices.ContainsFunc(r.peers.Present, func(peer state.Presence) bool { return peer.LockRules == nil && !hasColumns(peer.Columns, p) }) ||
		slices.ContainsFunc(r.others(r.Lanes[state.Live], false), func(a state.Author) bool { return !r.peers.Has(a.Build) }) {
		r.poll()
		return nil, nil
	}
	return &step{change: func(c *projection.Change) error {
		if c.Revision != r.Revision { // whoever has made the new one may have written rows
			return projection.ErrUnchanged
		}
		c.Columns = p.IndexedColumns()
		return nil
	}}, p.PrepareTable(r.ctx, dialect.Alter)
}
