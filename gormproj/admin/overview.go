package admin

import (
	"net/http"
	"slices"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/replay"
)

type overview struct {
	MayAct      bool             `json:"mayAct"`
	Projections []projectionView `json:"projections"`
}

// projectionView adds to a status what only a process with the projection's code knows.
type projectionView struct {
	statusView
	Registered bool `json:"registered"`
	// Events and Sources are the events and upstreams that its own listeners take.
	Events  []string `json:"events"`
	Sources []string `json:"sources"`
	// InPlace is set if a rebuild empties it first.
	InPlace bool `json:"inPlace"`
	// Actions are the routes that this viewer can use on it.
	Actions []string `json:"actions"`
}

func (h *handler) overview(r *http.Request) (any, error) {
	statuses, err := h.engine.Status(r.Context())
	if err != nil {
		return nil, err
	}
	all := overview{MayAct: h.authorize(r, Act), Projections: []projectionView{}}
	for _, s := range statuses {
		p := core(h.engine).Find(s.Name)
		view := projectionView{statusView: viewOfStatus(s), Events: []string{}, Sources: []string{}, Actions: []string{}}
		if p.Plan != nil {
			view.Registered, view.InPlace = true, p.Plan.InPlace()
			for t := range p.Plan.Events {
				view.Events = append(view.Events, t.Name)
			}
			for upstream := range p.Plan.States {
				view.Sources = append(view.Sources, upstream.Name)
			}
			slices.Sort(view.Events)
			slices.Sort(view.Sources)
		}
		if all.MayAct {
			view.Actions = actionsOn(p, s)
		}
		all.Projections = append(all.Projections, view)
	}
	return all, nil
}

func actionsOn(p *projection.Projection, s gormproj.Status) []string {
	actions := []string{"pause", "resume"}
	if p.Plan == nil {
		return actions
	}
	if !isBridge(s) && replay.Check(p, replay.Request{}) == nil {
		actions = append(actions, "rebuild")
	}
	if p.Plan.Shape != nil {
		actions = append(actions, "verify")
	}
	return append(actions, "retry", "discard")
}
