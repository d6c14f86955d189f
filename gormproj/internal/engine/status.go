package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Report is a projection's status, read from the database.
type Report struct {
	*state.Snapshot
	// Running is set if any process runs the projection.
	Running bool
	Letters map[state.Verdict]int
	// Lag is the number of events after Position, and Oldest the time of the first of them.
	Position, Lag int64
	Oldest        time.Time
	// TransientError is the database or broker error that this process is retrying after, if any.
	TransientError error
	// Housekeeping is why this process's background tasks keep failing, if they do and it runs the projection.
	Housekeeping error
	// Stalls are the reasons why processes have made no progress for a while.
	Stalls []string
	// Diverged says why the models may no longer match the log. It is normally empty.
	Diverged string
	// Gaps describes, for each lane that has one ahead of it, the gap in the log.
	Gaps map[state.Lane]string
	// Unsent counts the keys that a mirror owes.
	Unsent int64
	// Erasure is what it has yet to do for a redaction or an erasure, and why.
	Erasure string
	// Intake is a tracked table's, if one is due or under way.
	Intake *state.Intake
}

// ReportOn describes a projection. If the context is confined to a tenant, it counts only that one's letters and events.
func ReportOn(ctx context.Context, p *projection.Projection) (r Report, err error) {
	only, err := tenant.ScopeOf(ctx).OneIfConfined()
	if err != nil {
		return r, err
	}
	if err := recogniseForRead(ctx, p.Env.DB, p); err != nil {
		return r, err
	}
	r.Snapshot, err = p.View.Read(ctx)
	if err != nil {
		return r, err
	}
	r.Letters, err = p.Records.Count(ctx, p.Env.DB, only)
	if err != nil {
		return r, err
	}
	if err := r.addProcesses(ctx, p); err != nil {
		return r, err
	}
	if r.Ingests() || p.Ingests() {
		r.addStreamBacklog(ctx, p)
		return r, nil
	}
	if r.Tracks() {
		return r, r.addTable(ctx, p, only)
	}
	if err := r.addGaps(ctx, p); err != nil {
		return r, err
	}
	if err := r.addErasure(ctx, p); err != nil {
		return r, err
	}
	if mirror.Is(r.Snapshot) {
		if r.Unsent, err = mirror.CountUnsent(ctx, p, only); err != nil {
			return r, err
		}
	}
	return r, r.addLogBacklog(ctx, p, only)
}

// addTable counts as a tracked table's backlog the changes that wait to be numbered, and those since a process last ran it.
func (r *Report) addTable(ctx context.Context, p *projection.Projection, only string) error {
	record, err := state.ReadTrack(ctx, p.Env.DB, p.Name)
	if err != nil {
		return err
	}
	if record != nil && record.Unsettled() {
		r.Intake = cmp.Or(record.Intake, &state.Intake{Cause: record.Wanted})
	}
	if r.Position = r.Applied(state.Live).Full(); r.Running && !r.Paused {
		r.Position = eventlog.ToHead
	}
	backlog, err := p.Env.Log.RowBacklog(ctx, event.RowName(p.Name), r.Position, only)
	r.Position, r.Lag, r.Oldest = min(r.Position, backlog.Head), backlog.Events, backlog.Oldest
	return err
}

func (r *Report) addErasure(ctx context.Context, p *projection.Projection) error {
	live := r.Lanes[state.Live]
	if live == nil || !live.Version.Folds() {
		return nil
	}
	deleting, err := eventlog.Erasing(ctx, p.Env.DB) // first, as its end is the beginning of the debt
	if err != nil {
		return err
	}
	debt, err := repair.DebtOf(ctx, p, r.Snapshot)
	if debt.Since == 0 && deleting {
		debt.Cause = "a tenant's events are being deleted"
	}
	if debt.Cause != "" && !r.Running {
		debt.Refusal = cmp.Or(debt.Refusal, "no process runs it")
	}
	r.Erasure = describeDebt(ctx, debt)
	return err
}

func (r *Report) addGaps(ctx context.Context, p *projection.Projection) error {
	r.Gaps = map[state.Lane]string{}
	for lane := range r.Lanes {
		err := eventlog.CheckGaps(ctx, p.Env.DB, r.Applied(lane).Full(), eventlog.ToHead)
		if eventlog.IsGap(err) {
			r.Gaps[lane] = err.Error()
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) addProcesses(ctx context.Context, p *projection.Projection) error {
	peers, err := p.Peers(ctx, p.Env.DB)
	transient, stall := p.Reporter.Condition()
	r.Running, r.TransientError, r.Stalls = p.Running.Load() || peers.Running, transient, peers.Stalls
	if p.Running.Load() {
		r.Housekeeping = p.Env.Housekeeping.Lasting()
	}
	if stall != nil && !slices.Contains(r.Stalls, stall.Error()) {
		r.Stalls = append(r.Stalls, stall.Error())
	}
	return err
}

func (r *Report) addLogBacklog(ctx context.Context, p *projection.Projection, only string) error {
	r.Position = r.Applied(state.Live).Full()
	backlog, err := p.Env.Log.Backlog(ctx, r.Position, only)
	r.Lag, r.Oldest, r.Diverged = backlog.Events, backlog.Oldest, r.Snapshot.Diverged
	if err == nil && !p.InMemory() && r.Applied(state.Live).End() > backlog.Head { // the log lost events, and no process has recorded that yet
		r.Diverged = r.Divergence(backlog.Head)
	}
	return err
}

// addStreamBacklog sets an ingester's lag. It asks the broker if it can, and otherwise uses the stream's end
// as stored in the checkpoint.
func (r *Report) addStreamBacklog(ctx context.Context, p *projection.Projection) {
	var c state.Checkpoint
	if len(r.Checkpoints) > 0 {
		c = r.Checkpoints[0]
	}
	r.Position, r.Lag = c.Passed(), max(0, c.End.V-c.Position)
	if !p.Ingests() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lag, oldest, err := bridge.InboundOf(p).Backlog(ctx, c)
	r.Lag, r.Oldest, r.TransientError = max(r.Lag, lag), oldest, cmp.Or(err, r.TransientError)
}
