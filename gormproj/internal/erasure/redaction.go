package erasure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Redact runs fn, which rewrites events within tx, and records the repair. That is zero if nothing has changed.
// tables are the stored names of the tracked tables that it may concern. They get a repair in any case, as compaction may have
// taken the data from the log, and left it with a mirror that lags or in a former table.
func Redact(ctx context.Context, env *projection.Env, tx *database.Tx, tables []string, fn func(*eventlog.Redaction) error) (state.Repair, error) {
	r := &redaction{env: env, tx: tx, repair: state.Repair{Kind: state.Redacted, KeptIDs: true, Names: slices.Clone(tables)}, removed: removedText{tenants: map[string]bool{}}}
	if err := r.begin(ctx); err != nil {
		return state.Repair{}, err
	}
	events := env.Log.Redaction(tx, func(before, after *eventlog.Event) error { return r.note(ctx, *before, *after) })
	if err := fn(events); err != nil {
		return state.Repair{}, err
	}
	if err := events.Finish(ctx); err != nil || len(r.repair.Names) == 0 {
		return state.Repair{}, err
	}
	err := r.finish(ctx)
	return r.repair, err
}

// redaction gathers what the projections must know of the rewritten events, which only this process has seen as they were.
type redaction struct {
	env    *projection.Env
	tx     *database.Tx
	repair state.Repair
	// keeping are the projections in which the events so far have kept their keys.
	keeping []*plan.Plan
	// failing are the stored projections with errors in their dead letters, which may quote what is removed.
	failing []string
	removed removedText
}

func (r *redaction) begin(ctx context.Context) (err error) {
	for _, p := range r.env.Projections() {
		s, err := p.Records.Read(ctx, r.tx)
		if err != nil {
			return err
		}
		if p.InMemory() || p.Runs(s, state.Live) { // other code may have other keys
			r.keeping = append(r.keeping, p.Plan)
		}
	}
	r.failing, err = state.WithErrors(ctx, r.tx)
	return err
}

func (r *redaction) note(ctx context.Context, before, after eventlog.Event) error {
	r.repair.Positions = append(r.repair.Positions, before.Position)
	for _, name := range []string{before.Name, after.Name} {
		if !slices.Contains(r.repair.Names, name) {
			r.repair.Names = append(r.repair.Names, name)
		}
	}
	sameID := *cmp.Or(before.Aggregate, new(string)) == *cmp.Or(after.Aggregate, new(string))
	r.repair.KeptIDs = r.repair.KeptIDs && sameID && before.Name == after.Name && before.Tenant() == after.Tenant()
	if len(r.failing) > 0 {
		r.removed.add(r.asJSON(before.Entry), r.asJSON(after.Entry))
	}
	before.Decode(r.env.Registry)
	after.Decode(r.env.Registry)
	r.keeping = slices.DeleteFunc(r.keeping, func(p *plan.Plan) bool { return !keepsKeys(p, &before, &after) })
	if r.removed.full() {
		return r.forgetQuotes(ctx)
	}
	return nil
}

// asJSON gives a tracked row's entry a payload like an event's.
func (r *redaction) asJSON(e eventlog.Entry) eventlog.Entry {
	if !e.Kind.IsRow() {
		return e
	}
	image, _ := r.env.DB.Syntax.ParseImage(e.Payload) // a corrupt one has no values to look for
	values := make([]string, len(image.Cells))
	for i, cell := range image.Cells {
		if text, isBytes := cell.Value.([]byte); isBytes {
			values[i] = string(text)
		} else if cell.Value != nil {
			values[i] = fmt.Sprint(cell.Value)
		}
	}
	payload, _ := json.Marshal(values) //nolint:errchkjson // strings always encode
	e.Payload = string(payload)
	return e
}

// forgetQuotes leaves out the projections in which the data cannot have left the events' own keys. They wipe those keys' errors themselves.
func (r *redaction) forgetQuotes(ctx context.Context) error {
	return r.removed.flush(ctx, r.tx, slices.DeleteFunc(slices.Clone(r.failing), func(name string) bool {
		return slices.ContainsFunc(r.keeping, func(p *plan.Plan) bool {
			return p.Name == name && !p.Chain.MayQuery() && (!r.repair.Concerns(p.Chain.Names()) || r.keepsEveryKey(p.Chain))
		})
	}))
}

// keepsKeys reports whether a decoded event still reaches every key that it did.
func keepsKeys(p *plan.Plan, before, after *eventlog.Event) bool {
	was, err := p.KeysOf(before)
	if err != nil {
		return false
	}
	is, err := p.KeysOf(after)
	return err == nil && !slices.ContainsFunc(was, func(key string) bool { return !slices.Contains(is, key) })
}

func (r *redaction) finish(ctx context.Context) error {
	r.repair.Positions = slices.Compact(slices.Sorted(slices.Values(r.repair.Positions)))
	for _, p := range r.keeping {
		r.repair.KeptKeys = append(r.repair.KeptKeys, p.Name)
	}
	if err := r.forgetQuotes(ctx); err != nil {
		return err
	}
	return record(ctx, r.env, r.tx, &r.repair, r.keepsEveryKey)
}

// keepsEveryKey reports whether no stage can have lost a key.
func (r *redaction) keepsEveryKey(stages plan.Chain) bool {
	return !stages.Rekeys() && !slices.ContainsFunc(stages, func(stage *plan.Plan) bool { return !slices.Contains(r.keeping, stage) })
}
