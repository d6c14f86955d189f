package gormproj

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/gormproj/internal/track"
)

// State is a projection's condition.
type State string

// The states.
const (
	StateLive       State = "live"        // it has applied every event, except its dead letters
	StateCatchingUp State = "catching-up" // it is behind, and making progress
	StateStalled    State = "stalled"     // it keeps trying, but makes no progress; Status.Error says why
	StateOutdated   State = "outdated"    // its rows need a rebuild that does not start by itself; Status.Error says why
	StateStopped    State = "stopped"     // no process runs it
	StatePaused     State = "paused"
	StateHalted     State = "halted" // it has stopped before an event; Status.Error says why
)

// Status describes a projection as all processes see it, or an in-memory one as this process does.
type Status struct {
	Name  string
	State State
	// Store is "entity", "json", "memory", "effects", "mirror" or, for [Track], "table"; or else "relay" or "ingester".
	Store string
	// Version is that of the live models.
	Version, Partitions int
	// Upstreams are the projections that feed it, at any depth.
	Upstreams []string

	// Position is the last event that every partition has applied. An ingester's is in its source's log.
	Position int64
	// Lag is the number of committed events after Position, and LagTime the age of the first of them,
	// unless that was imported.
	Lag     int64
	LagTime time.Duration
	// Unsent is the number of rows whose changes a [Mirror] has yet to send.
	Unsent int64
	// Error is why it has halted, stalled or become outdated, or else the database or broker error that this process last met,
	// or else why its housekeeping, such as the heartbeat or pruning, keeps failing, or else which of its listeners is not pure.
	Error string
	// Change says how this process's code differs from the code that has made the rows, until they are its own.
	Change string
	// Erasure is set while it may still hold data that was redacted or erased. It says what is owed, and why that is not done.
	Erasure string
	// ManualRebuild is set if it is outdated because the app has asked for that.
	ManualRebuild bool
	// Skipped and Parked count its dead letters.
	Skipped, Parked int
	// Rebuild is nil unless one is under way.
	Rebuild *RebuildProgress
	// Intake is nil unless a tracked table's rows are being taken in.
	Intake *IntakeProgress
}

// IntakeProgress describes a pass over a tracked table, which logs the rows that its triggers cannot have seen.
type IntakeProgress struct {
	// Rows is about how many it has looked at, out of Total. Both are 0 at first, and under [WithTenant].
	Rows, Total int64
	// Cause is why the table is compared with the log again. It is empty in the first intake.
	Cause string
}

// RebuildProgress describes a rebuild.
type RebuildProgress struct {
	// Version is the one being built.
	Version int
	// Position is how far the log has been replayed. It must reach Target, which may still rise.
	Position, Target int64
	Began            time.Time
	// Cause is why it has started, unless [Engine.Rebuild] has asked for it.
	Cause string
	// Error is why it halted, if it did.
	Error string
}

// Status describes the registered projections, and all others in the database, sorted by name.
// Under [WithTenant], Skipped, Parked, Unsent, Lag and LagTime are that tenant's, except for an ingester's lag.
//
// A stall takes 9 s without progress, or a third of Config.TakeoverAfter if that is less. Each event and each statement is progress, a listener has
// its timeout, and a cutover never counts. A halted or paused upstream is named at once. While the database refuses writes, a process shows only
// the cause that it has seen itself. If the database ends a transaction, as by transaction_timeout, the next ones are shorter, but a single event or a
// cutover that takes too long stalls.
//
// Delivery goes on without housekeeping: heartbeats, pruning, vacuuming the outbox and listening for notifications. If that keeps failing, it is logged
// and shows in this process's Error, but not in the state. Other processes show a projection as stopped while its heartbeats are missing.
func (e *Engine) Status(ctx context.Context) ([]Status, error) {
	all, err := e.core().All(ctx)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(all))
	for i, p := range all {
		report, err := engine.ReportOn(ctx, p)
		if err != nil {
			return nil, fmt.Errorf("gormproj: projection %q: %w", p.Title, err)
		}
		statuses[i] = statusOf(p, report)
		if tenant.ScopeOf(ctx).Confined() {
			statuses[i].hideOthers()
		}
	}
	return statuses, nil
}

// hideOthers removes the texts that may quote any tenant's event, and the counts of all tenants' rows.
func (s *Status) hideOthers() {
	if s.Error != "" {
		s.Error = tenant.HiddenCause
	}
	if s.Intake != nil {
		s.Intake.Rows, s.Intake.Total = 0, 0
	}
	if s.Rebuild != nil && s.Rebuild.Error != "" {
		s.Rebuild.Error = tenant.HiddenCause
	}
}

func statusOf(p *projection.Projection, r engine.Report) Status {
	s := Status{
		Name: p.Title, State: StateLive, Partitions: len(r.Partitions(state.Live)), Position: r.Position, Lag: r.Lag,
		Skipped: r.Letters[state.Skipped], Parked: r.Letters[state.Parked], Error: cmp.Or(r.Diverged, stopReason(r, state.Live)), Rebuild: progressOf(r),
		Erasure: r.Erasure, Unsent: r.Unsent,
	}
	if live := r.Lanes[state.Live]; live != nil {
		s.Store, s.Version, s.Change = live.Version.Store, live.Version.Own, p.Code.Difference.Get()
		for name := range live.Version.Upstreams {
			s.Upstreams = append(s.Upstreams, p.Env.Titles.Of(name))
		}
		slices.Sort(s.Upstreams)
	} else if p.Plan != nil {
		s.Store, s.Version = string(p.Plan.Kind), p.Plan.Version
	}
	if r.Intake != nil {
		s.Intake = &IntakeProgress{min(r.Intake.Rows, r.Intake.Total), r.Intake.Total, r.Intake.Cause}
	}
	if s.Lag > 0 && !r.Oldest.IsZero() {
		s.LagTime = max(0, time.Since(r.Oldest))
	}
	switch {
	case s.Error != "":
		s.State = StateHalted
	case r.Paused:
		s.State = StatePaused
	case !r.Running:
		s.State = StateStopped
	case len(r.Stalls) > 0:
		s.State, s.Error = StateStalled, strings.Join(r.Stalls, "; ")
	case r.Outdated() != "":
		s.State, s.Error, s.ManualRebuild = StateOutdated, r.Outdated(), r.Refused().Manual && r.Refused().Fit != state.Unfit
	case s.Lag > 0 || s.Unsent > 0 || s.Intake != nil || r.TransientError != nil:
		s.State = StateCatchingUp
	}
	if trouble := cmp.Or(r.TransientError, r.Housekeeping); s.Error == "" && trouble != nil {
		s.Error = trouble.Error()
	}
	s.Error = cmp.Or(s.Error, r.Impurity(), p.Code.Impurity.Get())
	return s
}

func stopReason(r engine.Report, lane state.Lane) string {
	c, halted := r.Stopped(lane, state.Halted)
	if !halted {
		c, _ = r.Stopped(lane, state.Blocked)
	}
	return cmp.Or(c.Reason, r.Gaps[lane])
}

func progressOf(r engine.Report) *RebuildProgress {
	applied := r.Applied(state.Live).Full()
	if lane := r.Lanes[state.Rebuild]; lane != nil {
		return &RebuildProgress{lane.Version.Own, r.Applied(state.Rebuild).Full(), applied, time.UnixMicro(lane.Began).UTC(), lane.Cause, stopReason(r, state.Rebuild)}
	}
	if lane := r.Lanes[state.Live]; lane != nil && applied < lane.Replayed.End() {
		return &RebuildProgress{lane.Version.Own, applied, lane.Replayed.End(), time.UnixMicro(lane.Began).UTC(), lane.Cause, stopReason(r, state.Live)}
	}
	return nil
}

// Pause stops delivery to a projection in every process, until [Engine.Resume]. It outlasts a restart.
// A rebuild goes on, unless it is in place.
func (e *Engine) Pause(ctx context.Context, name string) error {
	return e.core().Operate(ctx, "Pause", name, func(p *projection.Projection) error {
		if err := projection.Pause(ctx, p); err != nil {
			return err
		}
		return mirror.AwaitIdle(ctx, p)
	})
}

// Resume ends a pause, and has a halted projection try its event again. Unless it is paused or halted, an outdated one keeps its rows as they are.
func (e *Engine) Resume(ctx context.Context, name string) error {
	return e.core().Operate(ctx, "Resume", name, func(p *projection.Projection) error { return projection.Resume(ctx, p) })
}

// Retire removes the records of a projection that no process runs any more, so that it no longer keeps
// published events from being pruned. Its table stays, and is then the app's to drop: no erasure reaches it any more.
// A tracked one loses its triggers, and the log its rows.
func (e *Engine) Retire(ctx context.Context, name string) error {
	return e.core().Operate(ctx, "Retire", name, func(p *projection.Projection) error {
		if err := track.Retire(ctx, p); err != nil {
			return err
		}
		return projection.Retire(ctx, p)
	})
}
