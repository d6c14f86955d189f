package sample

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Renew has the build's sample cover the events that the live lane has applied. It first folds
// the stored one again, which shows whether the build still gives the same results.
func Renew(ctx context.Context, p *projection.Projection) error { return renewal{}.run(ctx, p) }

// Redraw is Renew, but replaces all the cases even if few events are new.
func Redraw(ctx context.Context, p *projection.Projection) error {
	return renewal{afresh: true}.run(ctx, p)
}

// Extend is Renew where time is short, and no removal can have damaged the stored sample. It folds only a little of that again.
func Extend(ctx context.Context, p *projection.Projection) error {
	return renewal{brief: true}.run(ctx, p)
}

// Mend is Renew after a removal, in an engine that is not running and so renews nothing by itself. It
// folds nothing unless this build has the rows, and the removal has changed some of its sample's events.
func Mend(ctx context.Context, p *projection.Projection) error {
	if !p.HasAuthors() || p.Joined.Load() {
		return nil
	}
	db := p.Env.DB
	records, err := p.Records.Read(ctx, db)
	if err != nil || !records.Lanes[state.Live].Admits(p.Code.ID) {
		return err
	}
	// The log may lack the states that a lagging lane has had. A thin sample would hide that, where a damaged one shows it.
	if len(p.Plan.Chain.Compacted()) > 0 && records.Applied(state.Live).Full() < p.Env.Log.Head() {
		return nil
	}
	s, err := load(ctx, db, p.Name, p.Code.ID)
	if err != nil {
		return err
	}
	if damaged, err := s.isDamaged(ctx, db); !damaged {
		return err
	}
	return Renew(ctx, p)
}

type renewal struct {
	afresh, brief bool
	// inherited, if set, is another build's sample that this one has just repeated. It serves if this one has none.
	inherited *Sample
}

func (r renewal) run(ctx context.Context, p *projection.Projection) error {
	if !p.HasAuthors() || len(p.Code.Declaration.Stages) == 0 {
		return nil
	}
	if err := p.Code.Sampling.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.Code.Sampling.Release(1)
	db := p.Env.DB
	s, err := p.Records.Read(ctx, db)
	if err != nil || s.Revision == 0 {
		return err
	}
	stored, err := load(ctx, db, p.Name, p.Code.ID)
	if err != nil {
		return err
	}
	renewed := *stored
	if len(stored.Cases)+len(stored.Impure) == 0 && r.inherited != nil {
		renewed, r.brief = *r.inherited, true
	}
	redrawn, err := r.update(ctx, p, &renewed, s)
	if err == nil && (redrawn || renewed.Through != stored.Through || len(renewed.Impure) != len(stored.Impure)) {
		err = save(ctx, p, &renewed)
	}
	if err != nil {
		return err
	}
	p.Code.Sampled.Store(renewed.Through)
	isNew := p.Code.Impurity.Set(renewed.Impurity)
	if isNew {
		p.Logger.Warn("impure", "reason", renewed.Impurity)
	}
	return nil
}

// update reports whether it has replaced all the cases.
func (r renewal) update(ctx context.Context, p *projection.Projection, s *Sample, records *state.Snapshot) (redrawn bool, err error) {
	l, err := newLab(ctx, p, p.Env.DB)
	if err != nil {
		return false, err
	}
	damaged, err := r.check(l, s)
	if err != nil {
		return false, err
	}
	catalog, err := eventlog.ReadCatalog(ctx, p.Env.DB)
	if err != nil {
		return false, err
	}
	through := records.Applied(state.Live).End()
	heard := catalog.Named(p.Code.Declaration.Replayed()...)
	unsampled := heard.Permanent(s.Through, through)
	reindexed := records.Rebuilt != s.Rebuilt && p.Plan.Chain.Relational()
	switch {
	case damaged || reindexed || through < s.Through || len(unsampled) > 0 && (r.afresh || s.outgrown(unsampled, through)):
		s.Rebuilt = records.Rebuilt
		return true, l.draw(s, heard.Permanent(0, through), through)
	case len(unsampled) > 0:
		return false, l.extend(s, heard, through)
	}
	s.Through = through
	return false, nil
}

// check folds the sample again, and reports whether a removal has damaged it.
func (r renewal) check(l *lab, s *Sample) (damaged bool, err error) {
	const glance = 8
	part := *s
	if r.brief { // which still shows a field that follows the clock
		part.Cases = s.Cases[:min(len(s.Cases), glance)]
	}
	again, err := l.repeat(&part)
	s.noteImpurity(l, slices.Concat(again.mismatches...))
	return again.damaged, err
}

// outgrown reports whether recent cases would not do, as the log has a new kind of event, or has grown by much.
func (s *Sample) outgrown(unsampled eventlog.Catalog, through int64) bool {
	return through-s.Drawn > through/8 || slices.ContainsFunc(unsampled, func(span eventlog.Span) bool { return span.First > s.Drawn })
}

// noteImpurity takes the mismatches between two runs of one build.
func (s *Sample) noteImpurity(l *lab, mismatches []mismatch) {
	for _, m := range mismatches {
		if m.failure != nil || slices.Contains(s.Impure, m.Column) { // a failure is delivery's to report
			continue
		}
		s.Impure = append(slices.Clip(s.Impure), m.Column)
		s.Impurity = cmp.Or(s.Impurity, l.describe(m, "gives two results for the same events").Reason)
	}
}

func save(ctx context.Context, p *projection.Projection, sample *Sample) error {
	encoded, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	return p.Env.DB.Atomically(ctx, func(tx *database.Tx) error {
		s, err := p.Records.Lock(ctx, tx) // so that no build becomes an author meanwhile
		if err != nil || s.Revision == 0 {
			return cmp.Or(err, p.NeverStarted())
		}
		peers, err := p.Peers(ctx, tx)
		if err != nil {
			return err
		}
		wanted := s.Builds()
		for _, peer := range peers.Present {
			wanted = append(wanted, peer.Build)
		}
		return p.Code.WriteSample(ctx, tx, p.Name, sample.Through, encoded, wanted)
	})
}
