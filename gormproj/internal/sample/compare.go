package sample

import (
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Judge compares this process's code with that of a lane's authors. It is not safe for concurrent use.
type Judge struct {
	Projection *projection.Projection
	// behaviour keeps what folding the others' samples has shown, as that is the costly part.
	behaviour map[string]verdict
	// alike, if set, is the latest of those in which this code has given the same results throughout.
	alike *Sample
	// headAfterRemoval is where the log stood when it first saw that the live lane has had the removal with that number.
	removal, headAfterRemoval int64
}

type verdict struct {
	sampled int64
	// damaged is set if a removal had taken some of the sample's events. Its author draws it again, perhaps up to the same position.
	damaged bool
	build.Difference
}

// FoundDamaged reports whether the last comparison with a build went by a sample that has lost events, to a removal or to compaction.
func (j *Judge) FoundDamaged(id string) bool { return j.behaviour[id].damaged }

// Evidence is what a comparison goes by, at one moment.
type Evidence struct {
	Snapshot *state.Snapshot
	Catalog  eventlog.Catalog
	Builds   build.Records
}

// Gather reads what is needed to judge the authors of the snapshot's lanes.
func Gather(ctx context.Context, q dialect.Querier, p *projection.Projection, s *state.Snapshot) (e Evidence, err error) {
	e.Snapshot = s
	e.Builds, err = build.Read(ctx, q, p.Name, append(s.Builds(), p.Code.ID)...)
	if err == nil {
		e.Catalog, err = eventlog.ReadCatalog(ctx, q)
	}
	return e, err
}

// Unsampled returns the spans that an author may have folded events of since it drew its sample, up to a position.
func (e Evidence) Unsampled(author string, through int64) eventlog.Catalog {
	r := e.Builds.Find(author)
	if r == nil {
		return nil
	}
	return e.Catalog.Named(r.Declaration.Replayed()...).Permanent(r.Sampled, through)
}

// Converts reports whether migrating an entity's table converts a column in which another of the live lane's authors has had another kind of value.
func (e Evidence) Converts(p *projection.Projection) bool {
	return p.Plan.Kind == plan.Entity && slices.ContainsFunc(e.Snapshot.Lanes[state.Live].Authors, func(a state.Author) bool {
		r := e.Builds.Find(a.Build)
		if r == nil || a.Version.Table != p.Version().Table {
			return false
		}
		return len(layout.Compare(r.Declaration.Stages[p.Name].Model, p.Code.Declaration.Stages[p.Name].Model).Changed) > 0
	})
}

// Compare says how this code differs from an author's. For one that has ended, only the events that it has applied count.
func (j *Judge) Compare(ctx context.Context, q dialect.Querier, e Evidence, author state.Author) (build.Difference, error) {
	p, live := j.Projection, e.Snapshot.Lanes[state.Live]
	d := build.CompareVersions(author.Version, p.Version(), &p.Env.Titles)
	if author.Converted {
		d.Add(state.Unfit, "another build has converted its table's columns")
		return d, nil
	}
	record := e.Builds.Find(author.Build)
	if record == nil {
		d.Merge(compareUnrecorded(author.Version, p.Version()))
		return d, nil
	}
	applied := e.Catalog.Permanent(0, e.Snapshot.Applied(state.Live).End())
	if author.Ended {
		applied = e.Catalog.Permanent(author.After, author.Through)
	}
	c := build.Comparison{Plan: p.Plan, Titles: &p.Env.Titles, Theirs: record.Declaration, Own: p.Code.Declaration}
	c.Applied = func(name string) bool {
		return len(applied.Named(name)) > 0 && !stopsAt(record, live, applied.Named(name))
	}
	d.Merge(c.Structure())
	madeRows := len(applied.Named(slices.Concat(c.Theirs.Replayed(), c.Own.Replayed())...)) > 0 || e.hasPublished(c.Theirs)
	switch {
	case madeRows:
	case p.Plan.Mirror != nil && author.Version.Own != p.Plan.Version: // it may have sent what another build owed
		return d, nil
	case author.Ended && !author.Version.Equal(live.Version): // it came and went, and has left no trace
		return build.Difference{}, nil
	default:
		return d, nil
	}
	d.Merge(c.Content())
	if d.Fit == state.Unfit {
		return d, nil
	}
	behaviour, err := j.compareBehaviour(ctx, q, *record)
	d.Merge(behaviour)
	if author.SteppedBack && d.Reason == "" {
		d.Add(state.Continues, "other code has delivered to it for a while")
	}
	return d, err
}

func (e Evidence) hasPublished(d build.Declaration) bool {
	return slices.ContainsFunc(e.Catalog.Named(d.Replayed()...), func(s eventlog.Span) bool { return s.Published })
}

// compareUnrecorded is for code from before format 3, of which only the Version is known.
func compareUnrecorded(theirs, own state.Version) (d build.Difference) {
	sameUpstreams := slices.Equal(slices.Sorted(maps.Keys(theirs.Upstreams)), slices.Sorted(maps.Keys(own.Upstreams)))
	if !sameUpstreams || theirs.Relations != own.Relations || !slices.Equal(theirs.Tenanted, own.Tenanted) {
		d.Add(state.Unfit, "its upstreams, joins, groups or tenants have changed")
	}
	return d
}

// stopsAt reports whether a build has left the events of one name to others. It has if it lacks their type, and the lane had the name before they came.
func stopsAt(b *build.Record, lane *state.LaneState, spans eventlog.Catalog) bool {
	name := spans[0].Name
	return !slices.Contains(b.Declaration.Known, name) && slices.Contains(lane.Names, name) && len(spans.Permanent(0, lane.Added[name])) == 0
}

func (j *Judge) compareBehaviour(ctx context.Context, q dialect.Querier, other build.Record) (d build.Difference, err error) {
	p := j.Projection
	known, found := j.behaviour[other.ID]
	if found && known.sampled == other.Sampled && !known.damaged {
		return known.Difference, nil
	}
	theirs, err := load(ctx, q, p.Name, other.ID)
	if err != nil {
		return d, err
	}
	l, err := newLab(ctx, p, q)
	if err != nil {
		return d, err
	}
	again, err := l.repeat(theirs)
	if err != nil {
		return d, err
	}
	for _, mismatches := range again.mismatches {
		if len(mismatches) > 0 {
			d.Merge(l.describe(mismatches[0], "now gives other results"))
		}
	}
	if again.damaged { // it may lack the events that would show the difference again
		d.Merge(known.Difference)
	}
	if j.canInherit(other, theirs, l) && again.agrees(theirs) {
		theirs.Cases, j.alike = again.cases, theirs
	}
	if j.behaviour == nil {
		j.behaviour = map[string]verdict{}
	}
	j.behaviour[other.ID] = verdict{other.Sampled, again.damaged, d}
	return d, nil
}

// canInherit reports whether another build's sample says all that one of this build's would.
func (j *Judge) canInherit(other build.Record, theirs *Sample, l *lab) bool {
	names := func(d build.Declaration) []string { return slices.Sorted(slices.Values(d.Replayed())) }
	return len(theirs.Impure) == 0 && slices.Equal(theirs.Columns, l.columns) && slices.Equal(names(other.Declaration), names(j.Projection.Code.Declaration))
}

// Renew is the package's Renew. A build without a sample takes over one that a comparison has found it to agree with.
func (j *Judge) Renew(ctx context.Context) error {
	inherited := j.alike
	j.alike = nil
	return renewal{inherited: inherited}.run(ctx, j.Projection)
}

// Recognise is for an engine that is not running, which takes nothing over. It finds out which of
// the lanes' authors have the same code, so that Runs lets it work on their models.
func Recognise(ctx context.Context, q dialect.Querier, p *projection.Projection) error {
	if !p.HasAuthors() || p.Joined.Load() {
		return nil
	}
	s, err := p.Records.Read(ctx, q)
	if err != nil {
		return err
	}
	var unknown []state.Author
	for name, lane := range s.Lanes {
		if name != state.Verify && !p.Runs(s, name) {
			unknown = append(unknown, lane.Active()...)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	evidence, err := Gather(ctx, q, p, s)
	if err != nil {
		return err
	}
	judge := Judge{Projection: p}
	for _, author := range unknown {
		d, err := judge.Compare(ctx, q, evidence, author)
		if err != nil {
			return err
		}
		p.Code.Difference.Set(d.Reason)
		if d.Reason == "" {
			p.Code.Equals.Store(author.Build, true)
		}
	}
	return nil
}
