// Package repair has every change to the past: retries, discards, rebuilt keys, requests for rebuilds, redactions and erasures.
//
// A repair changes one projection, or the log, and commits with a numbered row that says so. Every lane of every projection
// downstream serves those rows in order, in whichever process runs it. It applies its copy of a resolved letter, replays the
// keys whose past has changed, and owes a rebuild where it cannot tell which those are.
package repair

import (
	"cmp"
	"context"
	"errors"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Lane is one lane of a projection that is registered here.
type Lane struct {
	p    *projection.Projection
	name state.Lane
	// within is set in a cutover, whose transaction holds every checkpoint.
	within *projection.Change
}

// Of returns a projection's lane.
func Of(p *projection.Projection, lane state.Lane) Lane { return Lane{p: p, name: lane} }

// Within returns the lane, but makes every change in that of a cutover.
func (l Lane) Within(c *projection.Change) Lane { return Lane{l.p, l.name, c} }

// change calls fn while no worker runs the keys, or any key if there are none. It may call it again after transient trouble.
func (l Lane) change(ctx context.Context, modelKeys []string, fn func(*projection.Change) error) error {
	if l.within == nil {
		return l.p.Control.OnKeys(ctx, modelKeys, fn)
	}
	if err := l.within.Nested(func() error { return fn(l.within) }); !errors.Is(err, projection.ErrUnchanged) {
		return err
	}
	return nil
}

// amend is change for all keys. It does nothing if the lane has gone, or become another version's.
func (l Lane) amend(ctx context.Context, fn func(*projection.Change, *state.LaneState) error) error {
	return l.change(ctx, nil, func(c *projection.Change) error {
		if !l.p.Runs(c.Snapshot, l.name) {
			return projection.ErrUnchanged
		}
		return fn(c, c.Lanes[l.name])
	})
}

func (l Lane) querier() dialect.Querier {
	if l.within != nil {
		return l.within.Tx
	}
	return l.p.Env.DB
}

// snapshot returns the newest records. Their checkpoints may be old, unless fresh is set.
func (l Lane) snapshot(ctx context.Context, fresh bool) (*state.Snapshot, error) {
	switch {
	case l.within != nil:
		return l.within.Snapshot, nil
	case fresh:
		return l.p.View.Read(ctx)
	}
	return l.p.View.Current(ctx)
}

// announce records a repair of the live models, if a downstream or a replay may need it.
func (l Lane) announce(c *projection.Change, r state.Repair, tenantName string) {
	if tenantName != "" {
		r.Tenant = eventlog.TenantHash(tenantName)
	}
	if l.name == state.Live && (l.p.Plan.Publish || c.Replaying()) {
		c.RecordRepair(r)
	}
}

// work is a Pipeline within one change.
type work struct {
	*apply.Pipeline
	session            host.Session
	parked, overridden *keyLookup
}

// begin returns a new Pipeline, which the caller must Reset, for work on the lane as it stands.
func (l Lane) begin(c *projection.Change) work {
	return l.beginWith(c, apply.NewPipeline(l.p, l.name, &failure.Monitor{}))
}

// beginWith is begin for a Pipeline that serves many changes.
func (l Lane) beginWith(c *projection.Change, pipeline *apply.Pipeline) work {
	scope := chain.Scope{LaneState: state.LaneState{Quiet: c.Lanes[l.name].Quiet}, Ceiling: c.Applied(l.name)}
	w := work{
		pipeline, host.Session{Ctx: c.Ctx, ListenerCtx: c.Ctx, Tx: c.Tx},
		&keyLookup{c: c, lane: l.name, verdict: state.Parked}, &keyLookup{c: c, lane: l.name, verdict: state.Override},
	}
	if l.name == state.Live {
		scope.Live, scope.Quiet = &c.Control, false
	}
	if author := c.Lanes[l.name].Author(l.p.Code.ID); author != nil { // whose work may now be in any row
		author.After = 0
	}
	pipeline.SetScope(scope)
	pipeline.Verdicts.Forget()
	pipeline.Verdicts.Parked.AskFor(w.parked.has)
	if l.name == state.Live && l.p.Plan.Shape != nil { // an override must not undo the repair in a downstream's replay
		pipeline.OnSaved = func(key string) {
			if w.overridden.has(state.StageKey{Stage: l.p.Name, Key: key}) {
				pipeline.KeepOverride(key)
			}
		}
	}
	return w
}

// do runs fn on the Evaluator, and saves the models, which stand at the position.
func (w work) do(isolated bool, position int64, fn func() error) error {
	err := w.Do(w.session, isolated, fn)
	if err == nil {
		err = w.Save(w.session, position, false)
	}
	return cmp.Or(w.parked.err, w.overridden.err, err)
}

// keyLookup tells whether a key has letters with a verdict. It asks for one key at a time until that
// has become dearer than reading all, so that a repair costs time neither by the letters nor by a query for each model.
type keyLookup struct {
	c       *projection.Change
	lane    state.Lane
	verdict state.Verdict
	asked   int
	all     map[state.StageKey]int
	err     error
}

func (k *keyLookup) has(key state.StageKey) bool {
	const keyByKey = 64
	switch k.asked++; {
	case k.err != nil:
		return false
	case k.asked < keyByKey:
		var letters []state.Letter
		letters, k.err = k.c.Letters(k.lane, state.Filter{Key: &key, Verdict: k.verdict, Limit: 1})
		return len(letters) > 0
	case k.asked == keyByKey:
		k.all, k.err = k.c.Projection.Records.CountByKey(k.c.Ctx, k.c.Tx, k.lane, k.verdict)
	}
	return k.all[key] > 0
}
