package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/state"
)

// Drift is how a stored model differs from a replay of the events that it has had.
type Drift struct {
	// Replayed is null if the events give no model.
	Replayed json.RawMessage `json:"replayed"`
	// Fields have the stored value as Before, and the replayed one as After. There is none for a field that JSON leaves out.
	Fields []FieldChange `json:"fields"`
	// Reason says what is likely to have caused it.
	Reason string `json:"reason"`
}

// past changes with each repair.
type past struct {
	lastRepair int64
	letters    map[state.Verdict]int
}

func (m Models) readPast(ctx context.Context) (past, error) {
	letters, err := m.p.Records.Count(ctx, m.p.Env.DB, "")
	if err != nil {
		return past{}, err
	}
	lastRepair, err := state.LastRepair(ctx, m.p.Env.DB)
	return past{lastRepair, letters}, err
}

// drift takes the past from before the key was read, and returns nil if there is none. A replay that fails is no error here, as the history has reported it.
func (m Models) drift(ctx context.Context, k keyState, before past) (d *Drift, compared bool, err error) {
	p := m.p
	if read.CheckFoldable(p.Plan) != nil || k.records.Revision == 0 {
		return nil, false, nil
	}
	head, err := m.engine.Drain(ctx)
	if err != nil {
		return nil, false, err
	}
	position := min(head, k.applied)
	replay := read.NewKey(ctx, p, p.Env.DB.DB, k.key)
	if failed := replay.History(position) != nil; failed {
		return nil, false, nil
	}
	stored, replayed := m.replayable(k.row.Model), m.replayable(replay.Value())
	if m.same(stored, replayed) {
		return nil, true, nil
	}
	if sure, err := m.confirmDrift(ctx, k, before, position); !sure || err != nil {
		return nil, false, err
	}
	if err := cmp.Or(engine.AfterFind(ctx, p.Env.DB, p.Plan, stored), engine.AfterFind(ctx, p.Env.DB, p.Plan, replayed)); err != nil {
		return nil, false, err
	}
	reason, err := m.likelyReason(ctx, k.records, before.letters)
	return &Drift{JSON(replayed), changesBetween(stored, replayed), reason}, true, err
}

// replayable returns a copy without what no replay has: the fields that the database computes, or all of a tracked row that is soft-deleted. It passes nil on.
func (m Models) replayable(model any) any {
	if model == nil || m.p.Tracks() && m.p.Plan.Shape.SoftDeleted(model) {
		return nil
	}
	model = deep.Copy(model)
	m.p.Plan.Shape.ForgetComputed(model)
	return model
}

// same compares a tracked row by its columns' values. The driver and the log may spell one differently, as with a decimal's trailing zeros.
func (m Models) same(stored, replayed any) bool {
	if !m.p.Tracks() || stored == nil || replayed == nil {
		return deep.Equal(stored, replayed)
	}
	inTable, inLog := reflect.ValueOf(stored).Elem(), reflect.ValueOf(replayed).Elem()
	return !slices.ContainsFunc(m.p.Plan.Shape.Fields, func(f *shape.Field) bool {
		if a, b := f.Of(inTable), f.Of(inLog); a.IsValid() && b.IsValid() && deep.Equal(a.Interface(), b.Interface()) {
			return false // though it may be written differently each time, as when it is encrypted
		}
		a, _ := f.Get(inTable) // one that cannot be written counts as null
		b, _ := f.Get(inLog)
		return !deep.Equal(a, b)
	})
}

// confirmDrift reports whether the replay has seen the same past as the row. A repair or a compaction may have come between the two.
func (m Models) confirmDrift(ctx context.Context, was keyState, before past, position int64) (bool, error) {
	after, err := m.readPast(ctx)
	if err != nil || after.lastRepair != before.lastRepair || !maps.Equal(after.letters, before.letters) {
		return false, err
	}
	now, err := m.readKey(ctx, was.key)
	if err != nil || now.records.Revision != was.records.Revision {
		return false, err
	}
	if m.p.Tracks() {
		record, err := state.ReadTrack(ctx, m.p.Env.DB, m.p.Name)
		return record != nil && !record.Unsettled() && deep.Equal(now.row.Model, was.row.Model), err
	}
	compacted, err := compactedPast(ctx, m.p, position)
	return !compacted, err
}

// compactedPast reports whether the log may have lost states that the projection's tracked tables had at the position.
func compactedPast(ctx context.Context, p *projection.Projection, position int64) (bool, error) {
	for _, table := range p.Plan.Chain.Compacted() {
		record, err := state.ReadTrack(ctx, p.Env.DB, table.Name)
		if err != nil || record != nil && record.Compaction.StatesGoal > position {
			return true, err
		}
	}
	return false, nil
}

func (m Models) likelyReason(ctx context.Context, s *state.Snapshot, letters map[state.Verdict]int) (string, error) {
	p, live := m.p, s.Lanes[state.Live]
	outstanding, err := repair.Outstanding(ctx, p, s)
	if err != nil {
		return "", err
	}
	removal, err := repair.DebtOf(ctx, p, s)
	switch {
	case err != nil:
		return "", err
	case p.Tracks():
		return "The log has missed a change of this row, as when the table's triggers were off. A rebuild logs it.", nil
	case !p.Runs(s, state.Live) || live.Changed != nil || live.Accepted:
		return "Other code has made the projection's rows.", nil
	case len(outstanding) > 0 || removal.Since != 0 || live.Owed != nil || s.Lanes[state.Rebuild] != nil:
		return "The projection has yet to follow a repair, or to finish a rebuild.", nil
	case len(p.Upstreams) > 0 && letters[state.Parked]+letters[state.Skipped] > 0:
		return "Its chain has dead letters, and its rows may differ from a replay until the last is resolved.", nil
	case p.Plan.Chain.Any((*listener.Listener).FoldsLiveOnly):
		return "Live-only listeners change these models, and a history leaves them out, so this may be by design.", nil
	}
	return "The row may have been edited by hand, or have had a published event or the late retry of a skipped one; or a listener is not pure.", nil
}
