package admin

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/state"
)

const (
	healthTimeout = 5 * time.Second
	// unavailable is the state of health when the database does not answer.
	unavailable gormproj.State = "unavailable"
)

// severity ranks the states. Stopped and worse fail the health check.
func severity(s gormproj.State) int { return slices.Index(append(slices.Clip(states), unavailable), s) }

type healthView struct {
	State gormproj.State `json:"state"`
	fails bool
}

// Health serves a health check. It needs no authoriser, as it reveals only one word: the worst state among the
// projections registered with e, the tracked tables and the bridges that are running, as in {"state":"catching-up"}. The code is
// 200 for "live", "catching-up" and "paused", and 503 for "stopped", "outdated", "stalled", "halted" and
// "unavailable", which means that the database did not answer. A projection that waits for a paused upstream
// counts as paused, and one that is outdated under ManualRebuild gives 200.
func Health(e *gormproj.Engine) http.Handler {
	var checks singleflight.Group // concurrent requests share one check, so they cannot exhaust the pool
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		worst, _, _ := checks.Do("", func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), healthTimeout)
			defer cancel()
			return worstState(ctx, e), nil
		})
		view, code := worst.(healthView), http.StatusOK
		if view.fails {
			code = http.StatusServiceUnavailable
		}
		setSecurityHeaders(w.Header())
		reply(w, code, view)
	})
}

func worstState(ctx context.Context, e *gormproj.Engine) healthView {
	statuses, err := e.Status(gormproj.AllTenants(ctx)) // one answer serves every tenant's requests
	if err != nil {
		return healthView{unavailable, true}
	}
	worst := healthView{State: gormproj.StateLive}
	paused := map[string]bool{}
	for _, s := range statuses {
		paused[s.Name] = s.State == gormproj.StatePaused
	}
	for _, s := range statuses {
		if s.State == gormproj.StateStalled && slices.ContainsFunc(s.Upstreams, func(name string) bool { return paused[name] }) {
			s.State = gormproj.StatePaused
		}
		if s.Rebuild != nil && s.Rebuild.Error != "" && s.Rebuild.Version > s.Version {
			s.State = gormproj.StateHalted // the new version cannot go live until its rebuild finishes
		}
		ours := core(e).Find(s.Name).Plan != nil || s.Store == state.TrackedStore || isBridge(s) && s.State != gormproj.StateStopped
		fails := severity(s.State) >= severity(gormproj.StateStopped) && (s.State != gormproj.StateOutdated || !s.ManualRebuild)
		if ours && (fails && !worst.fails || fails == worst.fails && severity(s.State) > severity(worst.State)) {
			worst = healthView{s.State, fails}
		}
	}
	return worst
}
