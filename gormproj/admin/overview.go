package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/replay"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

type overview struct {
	MayAct     bool `json:"mayAct"`
	MayInspect bool `json:"mayInspect"`
	// OneTenant keeps the page from showing positions, which all tenants share, as counts of events.
	OneTenant   bool             `json:"oneTenant"`
	Projections []projectionView `json:"projections"`
}

// projectionView adds to a status what only a process with the projection's code knows.
type projectionView struct {
	statusView
	Registered bool `json:"registered"`
	graphView
	// HasModels is set if it is registered, and has any.
	HasModels bool `json:"hasModels"`
	// InPlace is set if a rebuild empties it first.
	InPlace bool `json:"inPlace"`
	// Actions are the routes that this viewer can use on it.
	Actions []string `json:"actions"`
	// Rebuilt changes with each rebuild that completes, and Restarts counts those of the one under way.
	Rebuilt  int64 `json:"rebuilt,string"`
	Restarts int   `json:"restarts,omitempty"`
	// LastRebuild has that one's cause, if it was not asked for, and when it began.
	LastRebuild *rebuildView `json:"lastRebuild,omitempty"`
	// MayKeep is set if it is outdated, and resuming would keep its rows.
	MayKeep bool `json:"mayKeep,omitempty"`
	// Table is that of its rows, if it is registered and has one.
	Table string `json:"table,omitempty"`
	// Verify is set while a verification is under way, or if one was cut short.
	Verify *verifyView `json:"verify,omitempty"`
}

type rebuildView struct {
	Began time.Time `json:"began"`
	Cause string    `json:"cause,omitempty"`
}

type verifyView struct {
	progressView
	// Abandoned is set if its process has ended.
	Abandoned bool `json:"abandoned,omitempty"`
}

func (h *handler) overview(r *http.Request) (any, error) {
	statuses, err := h.engine.Status(r.Context())
	if err != nil {
		return nil, err
	}
	all := overview{MayAct: h.authorize(r, Act), MayInspect: h.mayInspect(r), OneTenant: tenant.ScopeOf(r.Context()).Confined(), Projections: []projectionView{}}
	for _, s := range statuses {
		p := core(h.engine).Find(s.Name)
		view := projectionView{statusView: viewOfStatus(s), graphView: graphOf(p.Plan), Actions: []string{}}
		if p.Plan != nil {
			view.Registered, view.InPlace, view.HasModels = true, p.Plan.InPlace(), p.Plan.Shape != nil
		}
		if table := p.ReadTable(); table != nil {
			view.Table = table.Name()
		}
		if err := view.addRecords(r.Context(), p); err != nil {
			return nil, err
		}
		if all.MayAct {
			view.Actions = actionsOn(p, s, all.OneTenant)
		}
		all.Projections = append(all.Projections, view)
	}
	return all, nil
}

func (v *projectionView) addRecords(ctx context.Context, p *projection.Projection) error {
	s, err := p.View.Read(ctx)
	if err != nil {
		return err
	}
	if v.Owed, err = repair.Outstanding(ctx, p, s); err != nil {
		return err
	}
	v.Rebuilt, v.MayKeep = s.Rebuilt, v.State == gormproj.StateOutdated && s.Lanes[state.Live].MayAccept()
	if s.RebuildBegan != 0 {
		v.LastRebuild = &rebuildView{time.UnixMicro(s.RebuildBegan).UTC(), s.RebuildCause}
	}
	if lane := s.Lanes[state.Rebuild]; lane != nil && v.Rebuild != nil {
		v.Restarts, v.Rebuild.Position = lane.Restarts, min(v.Rebuild.Target, p.ReplayedThrough(s, state.Rebuild))
	}
	if lane := s.Lanes[state.Verify]; lane != nil {
		v.Verify = &verifyView{progressView: progressView{
			Version: lane.Version.Own, Position: p.ReplayedThrough(s, state.Verify), Target: v.Position, Began: time.UnixMicro(lane.Began).UTC(),
		}}
		v.Verify.Abandoned, err = replay.IsAbandoned(ctx, p, lane)
	}
	return err
}

// actionsOn leaves out those that the engine is sure to refuse.
func actionsOn(p *projection.Projection, s gormproj.Status, oneTenant bool) []string {
	actions := []string{"pause", "resume"}
	if p.Plan == nil || isBridge(s) {
		return actions
	}
	if repair.Check(p, repair.Request{}) == nil {
		actions = append(actions, "rebuild")
	}
	replays := p.Plan.Shape != nil && !p.Plan.WritesModelsDirectly()
	if replays && !oneTenant {
		actions = append(actions, "verify")
	}
	if p.Tracks() {
		return actions
	}
	if replays {
		actions = append(actions, "rebuild-key")
	}
	return append(actions, "retry", "retry-all", "discard")
}
