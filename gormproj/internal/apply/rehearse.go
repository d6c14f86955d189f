package apply

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// A change to a derived model that fails is passed over if the log has one that makes up for it. Only folding can
// tell, so the lane rehearses: it folds ahead in a transaction that is rolled back. If it finds no cure, the policy
// applies. A live lane that has halted in this way rehearses again as the log grows.

// rehearsalTime is how long a rehearsal goes on after the last cure, as further failures would each need another.
const rehearsalTime = time.Second

// rehearsals is what an Applier remembers of them.
type rehearsals struct {
	// through is how far the last one has looked in vain. unstorable is the position of its failure, if that was Unstorable.
	through, unstorable int64
	took                time.Duration
	// next is when a halted lane may try again.
	next time.Time
}

// seekCure reports whether a failure is passed over from now on.
func (a *Applier) seekCure(failed *failure.Failure) (cured bool, err error) {
	known := &a.Pipeline.PassOver
	if failed.Curable == nil || failed.Doubt != dialect.NoDoubt {
		return false, nil
	}
	failed.Sought = a.Horizon
	// Some upstream's lane may have met the same work, even if that is a tracked table's row.
	inCopy := failed.Curable.Work.Plan != a.Projection.Plan && len(a.Projection.Upstreams) > 0
	if known.Covers(failed) || !inCopy && !a.worthRehearsing(failed) {
		return false, nil
	}
	began, limit := time.Now(), a.Horizon
	if inCopy { // the upstream has passed it over, perhaps for a cure that it has yet to reach
		if limit, err = a.endOfLog(); err != nil {
			return false, err
		}
	}
	rehearsal, err := a.rehearse(failed, limit)
	if err != nil {
		return false, err
	}
	a.rehearsals = rehearsals{took: time.Since(began)}
	if rehearsal.FirstOpen() != nil {
		a.rehearsals.through = a.Horizon
	}
	if failed.Unstorable {
		a.rehearsals.unstorable = failed.Event.Position
	}
	models := known.Learn(rehearsal)
	if cured = known.Covers(failed); cured {
		a.Projection.Logger.Warn("failed change passed over, as a later one makes up for it", "lane", a.Lane, "models", models, "error", failed)
	} else if models > 0 {
		a.Projection.Logger.Warn("failed changes will be passed over, as later ones make up for them", "lane", a.Lane, "models", models)
	}
	return cured, nil
}

// endOfLog brings the worker's Tip up to date, unless the database has gone back.
func (a *Applier) endOfLog() (int64, error) {
	log := a.Projection.Env.Log
	err := log.Refresh(a.Ctx)
	if tip := log.Tip(); tip.Epoch == a.Tip.Epoch {
		a.Tip = tip
	}
	return a.Tip.Position, err
}

// worthRehearsing is false where that would show nothing new. It also keeps many dead
// letters from each having the rest of the log rehearsed, as a later change cures those anyway.
func (a *Applier) worthRehearsing(failed *failure.Failure) bool {
	last, position, halts := a.rehearsals, failed.Event.Position, failed.Letter.Verdict == ""
	switch {
	case position >= a.Horizon:
		return false
	case failed.Unstorable:
		return halts && (last.unstorable != position || last.through < a.Horizon)
	case halts:
		return last.through < a.Horizon
	}
	return last.through < position
}

var errRehearsed = errors.New("it was a rehearsal")

// rehearse takes the log through the stages that lead to the failed one.
func (a *Applier) rehearse(failed *failure.Failure, limit int64) (failure.PassOver, error) {
	pipeline := a.Pipeline
	scope, known := *pipeline.Scope(), pipeline.PassOver
	defer func() {
		a.InvalidateCache()
		a.parkedStamp, pipeline.PassOver = 0, known
		pipeline.SetScope(scope)
	}()
	narrowed := scope
	narrowed.Quiet, narrowed.Only, narrowed.Missed = true, plan.KeySet{}, plan.KeySet{}
	for _, stage := range failed.Curable.Work.Plan.Chain {
		narrowed.Only[stage] = nil
	}
	pipeline.SetScope(narrowed)
	pipeline.PassOver = known.Rehearsal(failed)
	err := a.Atomically(func(tx *database.Tx) (err error) {
		t := &transaction{Applier: a, tx: tx, limit: limit, catchingUp: true}
		if t.checkpoint, err = a.Claim(tx); err != nil {
			return err
		}
		return cmp.Or(t.foldAhead(), errRehearsed)
	})
	stoppedByLog := eventlog.IsGap(err) || failure.Classify(a.Projection.Env.DB, err) == failure.Event
	if errors.Is(err, errRehearsed) || stoppedByLog && a.Stopping.Err() == nil {
		err = nil
	}
	return pipeline.PassOver, err
}

// AwaitsCure reports whether the lane has halted, and has nothing new to rehearse or must not do so yet.
func (a *Applier) AwaitsCure() (wait worker.Wait, awaits bool) {
	c := a.committed
	switch {
	case !c.AwaitsCure() || a.Position != c.Position || c.Revision != a.Snapshot.Revision:
		return worker.Again, false
	case c.Mark >= a.Tip.Position:
		return worker.Wait{Signal: a.LogGrew}, true
	case c.Mark >= a.Horizon: // an upstream has yet to go on
		return a.Backoff(nil), true
	}
	delay := time.Until(a.rehearsals.next)
	return worker.Wait{Delay: delay}, delay > 0
}

// restAfterHalt leaves the database to others for most of the time, however long the log has grown.
func (a *Applier) restAfterHalt() {
	a.rehearsals.next = time.Now().Add(a.Projection.Env.Backoff + 4*a.rehearsals.took)
}

// noteCured has the letters retried whose models can be made again.
func (p *Pipeline) noteCured() error {
	cured, err := p.TakeCured()
	for key, position := range cured {
		under := state.StageKey{Stage: p.projection.Name, Key: key}
		if i := slices.IndexFunc(p.Letters, func(l state.Letter) bool { return l.StageKey == under }); i >= 0 {
			if p.Letters[i].Position < position || p.lane != state.Live { // or else that change has just failed
				p.Letters[i].Due, p.curedAny = position, true
			}
			continue
		}
		letters, err := p.projection.Records.Letters(p.Host.Ctx, p.Host.Tx, p.lane, deadletter.FirstParked(under))
		if err != nil {
			return err
		}
		for _, l := range letters {
			l.Due, p.curedAny = position, true
			p.Letters = append(p.Letters, l)
		}
	}
	return err
}
