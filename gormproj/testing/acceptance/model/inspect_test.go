package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// inspector asks an engine's dashboard about one projection, as an operator.
type inspector struct {
	t          testing.TB
	ctx        context.Context
	engine     *gormproj.Engine
	projection string
}

type (
	listedModel struct {
		Key    string
		Values struct{ DeletedAt *string }
	}
	explanation struct {
		Compared bool
		Drift    json.RawMessage
		Sets     []struct{ Kind string }
	}
)

// ask takes the parameters as names and values in turn.
func ask[Answer any](in inspector, route string, params ...any) (answer Answer) {
	in.t.Helper()
	query := url.Values{"projection": {in.projection}}
	for pair := range slices.Chunk(params, 2) {
		query.Add(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	w, dashboard := httptest.NewRecorder(), admin.EnableInspect(admin.Handler(in.engine, func(*http.Request, admin.Access) bool { return true }))
	dashboard.ServeHTTP(w, httptest.NewRequestWithContext(gormproj.AllTenants(in.ctx), http.MethodGet, "/api/"+route+"?"+query.Encode(), nil))
	if w.Code != http.StatusOK {
		in.t.Fatalf("%s?%s: %s", route, query.Encode(), w.Body)
	}
	testapp.Must(in.t, json.Unmarshal(w.Body.Bytes(), &answer))
	return answer
}

// keys pages through the models, and returns the keys of those that are not soft-deleted.
func (in inspector) keys() (keys []string) {
	for after := ""; ; {
		page := ask[struct {
			Models []listedModel
			Next   string
		}](in, "models", "limit", 4, "after", after)
		for _, model := range page.Models {
			if model.Values.DeletedAt == nil {
				keys = append(keys, model.Key)
			}
		}
		if after = page.Next; after == "" {
			return slices.Sorted(slices.Values(keys))
		}
	}
}

// totalled counts the members that a model totals.
func (in inspector) totalled(key string) (count int64) {
	for i, set := range ask[explanation](in, "stored", "key", key).Sets {
		if set.Kind == "totals" {
			count += ask[struct{ Total int64 }](in, "members", "key", key, "set", i).Total
		}
	}
	return count
}

// mayHaveReached reports whether an event's page names the model, or says that it does not name them all.
func (in inspector) mayHaveReached(position int64, key string) bool {
	type standing struct {
		Projection     string
		Models, Joined []listedModel
		Partial        bool
	}
	return slices.ContainsFunc(ask[struct{ Standings []standing }](in, "events", "position", position).Standings, func(s standing) bool {
		named := slices.ContainsFunc(s.Models, func(model listedModel) bool { return model.Key == key })
		return s.Projection == in.projection && (named || s.Partial || len(s.Joined) > 0)
	})
}

func (s *spec) encode(k key) string {
	switch {
	case s.keying == global:
		return s.title
	case s.tenanted:
		encoded, _ := json.Marshal([]string{k.Tenant, k.ID})
		return string(encoded)
	}
	return k.ID
}

// checkInspection is for a chain that is whole. states are the key's history.
func (h *history) checkInspection(s *spec, k key, states []state) {
	in, rows := inspector{h.t, h.context(), h.main.Engine, s.title}, h.rows(h.main, s)
	var want []string
	for stored := range rows {
		want = append(want, s.encode(stored))
	}
	h.equal(in.keys(), slices.Sorted(slices.Values(want)), "the dashboard's list of %s", s.name)
	if model, exists := rows[k]; exists {
		h.equal(in.totalled(s.encode(k)), model.Members, "the members of %v in %s", k, s.name)
	}
	if !h.hasLate(s) && !h.hasPublished(s) {
		h.equal(string(ask[explanation](in, "model", "key", s.encode(k)).Drift), "", "how %v in %s differs from its history", k, s.name)
	}
	if len(states) > 0 && !s.chain().any(h.hasLate) {
		last := states[len(states)-1].N
		h.equal(in.mayHaveReached(last, s.encode(k)), true, "the page of event %d leads to %v in %s", last, k, s.name)
	}
}

// checkInspection takes the number of rows that a view must have.
func (s *shop) checkInspection(p *shopProcess, view string, rows int) {
	in := inspector{s.t, s.context(), p.Engine, view}
	keys := in.keys()
	s.equal(len(keys), rows, "the length of the dashboard's list of %s in %s", view, p.name)
	for _, key := range keys[:min(len(keys), 2)] {
		s.equal(string(ask[explanation](in, "model", "key", key).Drift), "", "how %s in %s differs from its history", key, view)
	}
}
