package inspect

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/keys"
)

// Stored is what is kept of a key. It takes no replay.
type Stored struct {
	Ref
	// Model is null if there is none. If it has Damage, it has the fields that could be read.
	Model       json.RawMessage `json:"model"`
	Damage      string          `json:"damage,omitempty"`
	SoftDeleted bool            `json:"softDeleted,omitempty"`
	// Parked is set if the key's later events wait behind a dead letter.
	Parked bool   `json:"parked,omitempty"`
	Links  []Link `json:"links"`
	// Sets are those whose members can be listed, each by its index here.
	Sets []MemberSet `json:"sets"`
}

// Explanation is a model with its history.
type Explanation struct {
	Stored
	History
	// Drift is set if the stored model is not what its events give. Compared is unset if that cannot be told.
	Compared bool   `json:"compared"`
	Drift    *Drift `json:"drift,omitempty"`
}

// keyState is a key's row and its projection's records, at one moment.
type keyState struct {
	key     string
	row     store.Row
	records *state.Snapshot
	// applied is the position up to which the row has the key's events.
	applied int64
	parked  bool
	joined  []Link
}

func (m Models) readKey(ctx context.Context, key string) (k keyState, err error) {
	p := m.p
	k.key = key
	err = atOneMoment(ctx, p, func(q dialect.Querier) (err error) {
		if k.row, err = m.readRow(ctx, q, key); err != nil {
			return err
		}
		if k.records, err = p.Records.Read(ctx, q); err != nil {
			return err
		}
		if p.Tracks() { // a table is ahead of the log
			k.applied = eventlog.ToHead
			return nil
		}
		k.applied = k.records.Applied(state.Live).At(keys.Hash(key))
		parked, err := p.Records.Letters(ctx, q, state.Live, deadletter.FirstParked(state.StageKey{Stage: p.Name, Key: key}))
		if err != nil {
			return err
		}
		if k.parked = len(parked) > 0; k.parked {
			k.applied = parked[0].Position - 1
		}
		if k.row.Damage == nil && len(p.Plan.Joins) > 0 {
			k.joined, err = m.joined(ctx, q, key)
		}
		return err
	})
	return k, err
}

// readRow returns one without a Model if the key has none.
func (m Models) readRow(ctx context.Context, q dialect.Querier, key string) (store.Row, error) {
	if err := store.Bind(ctx, q, m.p.Env.DB.Dialect, m.p.Plan.Shape); err != nil {
		return store.Row{}, err
	}
	live := m.p.Store(state.Live)
	if table := m.p.ReadTable(); table != nil {
		live = table
	}
	rows, err := store.Inspect(ctx, q, live, []string{key})
	if len(rows) == 0 {
		return store.Row{}, err
	}
	return rows[0], err
}

// Stored returns what is kept of the key, which is as ParseKey takes it.
func (m Models) Stored(ctx context.Context, text string) (Stored, error) {
	key, err := m.ParseKey(ctx, text)
	if err != nil {
		return Stored{}, err
	}
	k, err := m.readKey(ctx, key)
	if err != nil {
		return Stored{}, err
	}
	return m.describe(ctx, k)
}

func (m Models) describe(ctx context.Context, k keyState) (s Stored, err error) {
	of := m.p.Plan
	s = Stored{Ref: refTo(ctx, of, k.key), Parked: k.parked, Links: m.links(ctx, k), Sets: m.memberSets()}
	if k.row.Damage != nil {
		s.Damage = k.row.Damage.Error()
	}
	var shown any
	if k.row.Model != nil {
		shown, s.SoftDeleted = deep.Copy(k.row.Model), of.Shape.SoftDeleted(k.row.Model)
	}
	err = engine.AfterFind(ctx, m.p.Env.DB, of, shown)
	s.Model = JSON(shown)
	return s, err
}

// Explain returns a model with a page of its history. If the key has neither, but for spaces around its parts, it returns the one without them.
func (m Models) Explain(ctx context.Context, text string, page Span) (e Explanation, err error) {
	key, err := m.ParseKey(ctx, text)
	if err != nil {
		return e, err
	}
	before, err := m.readPast(ctx)
	if err != nil {
		return e, err
	}
	k, err := m.readKey(ctx, key)
	if err != nil {
		return e, err
	}
	if e.Stored, err = m.describe(ctx, k); err != nil {
		return e, err
	}
	e.History = m.history(ctx, k, page)
	if trimmed := m.withoutSpaces(text); trimmed != text && k.row.Model == nil && !k.parked && e.empty() {
		return m.Explain(ctx, trimmed, page)
	}
	e.Drift, e.Compared, err = m.drift(ctx, k, before)
	return e, cmp.Or(ctx.Err(), err)
}
