package gormproj

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/replay"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Rebuild replays the log into new models while the old ones are still served and updated. It returns when the
// new ones have replaced them, in one transaction. Downstream projections are rebuilt too. If ctx ends first,
// running engines finish the rebuild. The engine need not be started.
//
// It repeats no side effect, but for those that [OnReset] undoes. Such a projection is rebuilt in place, and an [InMemory]
// one in this process only. It fails with errors.ErrUnsupported for an [Effects] projection without OnReset, and if
// it would lose what the events of [Publish] did in listeners that are not live-only.
//
// Delivery waits during the cutover, which on SQLite holds the write lock. No live-only listener misses an event. The cutover fails, and
// does not cascade, if it would delete a row or change a value that another table refers to, and always if a foreign key refers to a child's table.
//
// The events of dead letters are applied again, and one that fails becomes a letter again, or under [Halt] ends the rebuild. Side effects
// that a letter still owes are delivered. Two kinds stay until they are retried: those that a live-only listener, or a side effect with a *gorm.DB,
// has not seen; and skipped ones above an Effects projection or a live-only listener. Where those were parked instead, such a downstream gets their
// states after the cutover. If the keys have changed, letters follow their events. A rebuild that starts by itself leaves all letters as they are.
func (e *Engine) Rebuild(ctx context.Context, name string) error {
	return e.core().OperateRegistered(ctx, "Rebuild", name, func(p *projection.Projection) error {
		return e.core().Repairer(p).Rebuild(ctx)
	})
}

// RebuildKey is [Engine.Rebuild] for one model. It runs no side-effect listener.
// Every downstream follows, as for [Engine.Retry].
//
// It refuses a model that published events have changed. For a [Group] or a [Collect] it replays the whole log, and is
// refused if other keys would lose what live-only listeners or published events did.
func (e *Engine) RebuildKey(ctx context.Context, name string, key any) error {
	return e.core().OperateRegistered(ctx, "RebuildKey", name, func(p *projection.Projection) error {
		if p.Plan.Shape == nil {
			return errors.New("it has no models")
		}
		encoded, err := p.Plan.EncodeKey(ctx, key)
		if err != nil {
			return err
		}
		return e.core().Repairer(p).RebuildKey(ctx, encoded)
	})
}

// AcceptLoss gives up, for good, the events that have been deleted from the log. Until then, or until they are
// restored, no projection passes them and nothing is replayed over them. It changes no model that has applied them.
// Whatever was waiting at the gap, such as a new [Version]'s rebuild, then goes on by itself. Pruning and erasures leave no gap.
//
// A trigger records each deletion. A loss that bypasses it, such as a partial restore, is found by counting the log: after an upgrade, and at each
// first catch-up, [InMemory] start, Rebuild and Verify. Once such events are restored, the halt ends within a minute. Format 1 kept
// no counts, so what it had lost by its last pruning counts as accepted.
func (e *Engine) AcceptLoss(ctx context.Context) error { return e.core().AcceptLoss(ctx) }

// Verification is the result of [Engine.Verify].
type Verification struct {
	// Checked is the number of models compared, and Differing the number that differ.
	Checked, Differing int
	// Differences holds the first 1,000 of them, by key.
	Differences []Difference
	// LiveOnly is set if a listener that replays skip takes the model. Differences may then be expected.
	LiveOnly bool
}

// Difference is a model that a replay does not reproduce.
type Difference struct {
	Key string // as it is encoded
	// Live and Replayed are values of the model's type, or nil where there is no model.
	Live, Replayed any
	// Damage is set if the live row cannot be read, or if an indexed column disagrees with
	// its JSON document. It names the column. Live then has the fields that could be read.
	// [Engine.RebuildKey] repairs it.
	Damage string
}

// Verify replays the log into copies and reports the models that differ from the live ones:
// through manual edits, changed code, or listeners that are not pure. It changes no model
// and runs no side-effect listener. It fails with errors.ErrUnsupported for a projection
// that has no model, or whose listeners take both the model and a *gorm.DB, unless they are live-only.
func (e *Engine) Verify(ctx context.Context, name string) (v Verification, err error) {
	err = e.core().OperateRegistered(ctx, "Verify", name, func(p *projection.Projection) error {
		if tenant.ScopeOf(ctx).Confined() {
			return fmt.Errorf("%w: Verify compares every tenant's models: call it with AllTenants", errors.ErrUnsupported)
		}
		found, err := replay.Verify(ctx, p)
		if err != nil {
			return err
		}
		v = Verification{Checked: found.Checked, Differing: found.Differing}
		v.LiveOnly = p.Plan.Chain.Any((*listener.Listener).FoldsLiveOnly)
		for _, d := range found.Differences {
			v.Differences = append(v.Differences, Difference{d.Key, pointee(d.Live), pointee(d.Replayed), d.Damage})
		}
		return nil
	})
	return v, err
}

func pointee(pointer any) any {
	if pointer == nil {
		return nil
	}
	return reflect.ValueOf(pointer).Elem().Interface()
}
