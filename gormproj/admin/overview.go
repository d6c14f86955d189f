package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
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
	// Verify is set while a verification is under way, or if one was cut short.
	Verify *progressView `json:"verify,omitempty"`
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
		if err := view.addReplays(r.Context(), p); err != nil {
			return nil, err
		}
		if all.MayAct {
			view.Actions = actionsOn(p, s)
		}
		all.Projections = append(all.Projections, view)
	}
	return all, nil
}

func (v *projectionView) addReplays(ctx context.Context, p *projection.Projection) error {
	s, err := p.View.Read(ctx)
	if err != nil {
		return err
	}
	v.Rebuilt = s.Rebuilt
	if lane := s.Lanes[state.Rebuild]; lane != nil && v.Rebuild != nil {
		v.Restarts, v.Rebuild.Position = lane.Restarts, min(v.Rebuild.Target, p.ReplayedThrough(s, state.Rebuild))
	}
	if lane := s.Lanes[state.Verify]; lane != nil {
		v.Verify = &progressView{Version: lane.Version.Own, Position: p.ReplayedThrough(s, state.Verify), Target: v.Position, Began: time.UnixMicro(lane.Began).UTC()}
	}
	return nil
}

func actionsOn(p *projection.Projection, s gormproj.Status) []string {
	actions := []string{"pause", "resume"}
	if p.Plan == nil {
		return actions
	}
	if !isBridge(s) && repair.Check(p, repair.Request{}) == nil {
		actions = append(actions, "rebuild")
	}
	if p.Plan.Shape != nil {
		actions = append(actions, "verify", "rebuild-key")
	}
	return append(actions, "retry", "retry-all", "discard")
}
