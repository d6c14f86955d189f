package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Verify replays the log beside live delivery, and compares the models. It needs no running engine.
func Verify(ctx context.Context, p *projection.Projection) (Verification, error) {
	if p.Tracks() {
		return verifyTable(ctx, p)
	}
	id, err := startVerify(ctx, p)
	if err != nil {
		return Verification{}, err
	}
	result, err := runVerify(ctx, p, id)
	if err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.Env.PollInterval)
		defer cancel()
		_ = repair.Abandon(cleanup, p, state.Verify, id) // or else the next Verify clears it
	}
	return result, err
}

func startVerify(ctx context.Context, p *projection.Projection) (id int64, err error) {
	request := repair.Request{Quiet: true}
	if p.Plan.Shape == nil {
		return 0, fmt.Errorf("%w: it has no models", errors.ErrUnsupported)
	}
	if p.Plan.WritesModelsDirectly() {
		return 0, fmt.Errorf("%w: its listeners write through *gorm.DB, which may change its models, so only Rebuild can replay it", errors.ErrUnsupported)
	}
	if err := p.Env.DB.Retry(ctx, func() error { return p.Env.Log.ReviewGaps(ctx) }); err != nil { // one may have just been filled
		return 0, err
	}
	if err := repair.Await(ctx, p, true, repair.RebuildsIf(p.Running.Load())); err != nil { // or else it would find what a repair is about to mend
		return 0, err
	}
	err = p.Control.Exclusive(ctx, func(c *projection.Change) error {
		if !mayVerify(p, c.Snapshot) {
			return p.OtherCode("verify")
		}
		c.Lanes[state.Verify] = repair.NewLane(c, request)
		id = c.Lanes[state.Verify].ID
		return c.RestartReplay(state.Verify)
	})
	return id, err
}

// mayVerify is also true for other code at the same version, so that a change can be tried before it is deployed.
func mayVerify(p *projection.Projection, s *state.Snapshot) bool {
	return p.Runs(s, state.Live) || s.Lanes[state.Live].Version.Equal(p.Version())
}

// runVerify runs a worker until it has compared the models, or its lane has stopped or gone.
func runVerify(ctx context.Context, p *projection.Projection, id int64) (Verification, error) {
	stopping, stop := context.WithCancel(ctx)
	w := worker.New(ctx, stopping, p, state.Verify, 0)
	v := &verify{loop: loop{Applier: apply.New(w)}, id: id, stopWorker: stop}
	var running sync.WaitGroup
	running.Go(func() { w.Run(v) })
	running.Go(func() { beat(ctx, stopping, p, id) })
	err := projection.Until(stopping, p, nil, func(s *state.Snapshot) (bool, error) {
		if lane := s.Lanes[state.Verify]; lane == nil || lane.ID != id || !mayVerify(p, s) {
			return false, errors.New("another Verify, or another version, took over")
		}
		if c, stopped := s.AnyStopped(state.Verify); stopped {
			return false, fmt.Errorf("the replay stopped: %w", p.Reporter.Cause(c))
		}
		return false, projection.HeldByGap(stopping, p, s, state.Verify, eventlog.ToHead)
	})
	stop()
	running.Wait()
	if v.result != nil {
		return *v.result, nil
	}
	return Verification{}, cmp.Or(v.err, err)
}

// beat lets others tell a long verification from one whose process has died. A short one writes nothing.
func beat(ctx, stopping context.Context, p *projection.Projection, id int64) {
	for database.Pause(stopping, state.Heartbeat) == nil {
		_ = p.Records.BeatVerification(ctx, p.Env.Process, id) // the worker reports trouble with the database
	}
}

// IsAbandoned reports whether the verification's process has ended without ending it. Its lane stays until the next.
func IsAbandoned(ctx context.Context, p *projection.Projection, verification *state.LaneState) (bool, error) {
	if p.InMemory() || time.Since(time.UnixMicro(verification.Began)) < 2*state.Heartbeat {
		return false, nil
	}
	peers, err := p.Peers(ctx, p.Env.DB)
	return peers.Verifying != verification.ID, err
}

// verify is the replay that ends in a comparison.
type verify struct {
	loop
	id         int64
	stopWorker context.CancelFunc
	// The worker sets one of these before it stops itself.
	result *Verification
	err    error
}

// Step implements worker.Loop.
func (v *verify) Step() (worker.Wait, error) {
	if v.Snapshot.Lanes[state.Verify].ID != v.id {
		return worker.UntilRevised, nil
	}
	if _, err := repair.Of(v.Projection, state.Live).Serve(v.Stopping); err != nil {
		return worker.Again, err
	}
	return v.stepTowards(func() (worker.Wait, error) {
		var next worker.Wait
		err := fold.Protect(func() (err error) { // reading a model calls the app's decoders
			next, err = v.compare()
			return err
		})
		if failure.Classify(v.Projection.Env.DB, err) > failure.Transient && v.Stopping.Err() == nil {
			v.err = err
		}
		if v.result != nil || v.err != nil {
			v.stopWorker()
		}
		return next, err
	})
}

// compare looks at every model while the live lane moves on. It then
// holds that still only for a second look at the models that seemed to differ.
func (v *verify) compare() (worker.Wait, error) {
	c := &comparison{ctx: v.Ctx, projection: v.Projection, suspects: map[string]bool{}}
	if err := c.findSuspects(); err != nil {
		return worker.Again, err
	}
	v.Pipeline.OnSaved = func(key string) { c.suspects[key] = true } // what the last events touch has yet to be compared at all
	defer func() { v.Pipeline.OnSaved = nil }()
	return v.finish(func(change *projection.Change) error {
		if behind, err := repair.Behind(change); behind || err != nil {
			return cmp.Or(err, projection.ErrUnchanged)
		}
		if err := c.confirmSuspects(change.Tx); err != nil {
			return err
		}
		change.AfterCommit(func() { v.result = &c.result })
		return change.EndReplay(state.Verify)
	})
}

// verifyTable compares a tracked table with the log.
func verifyTable(ctx context.Context, p *projection.Projection) (v Verification, err error) {
	err = p.Env.DB.Retry(ctx, func() (err error) {
		v = Verification{}
		v.Checked, err = track.Verify(ctx, p, func(key string, stored, logged any, damage error) {
			d := Difference{Key: key, Live: stored, Replayed: logged}
			if damage != nil {
				d.Damage = damage.Error()
			}
			v.add(d)
		})
		return err
	})
	slices.SortFunc(v.Differences, func(a, b Difference) int { return strings.Compare(a.Key, b.Key) })
	return v, err
}
