package admin

import (
	"context"
	"errors"
	"math"
	"net/http"

	"github.com/projections/projections/gormproj/internal/inspect"
)

type inspectKey struct{}

// EnableInspect turns on the lookups of models and events in a [Handler], for the requests to which
// its authoriser also grants [Inspect]. They show far more data than [Read] does, so they are off without it.
//
// Values are shown as the model's JSON has them, after AfterFind, and soft-deleted models are listed too. A field tagged `json:"-"` can be
// neither seen nor filtered on, unless it is part of the key. A filter's tests are =, !=, <, <=, >, >=, "starts with", "contains" (in any
// letter case), "is null" and "is not null". A value in double quotes is a JSON string. A number may have commas between its thousands,
// and a time without a zone is in UTC. A type such as decimal.Decimal can only be tested for equality.
func EnableInspect(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), inspectKey{}, true)))
	})
}

func (h *handler) mayInspect(r *http.Request) bool {
	return r.Context().Value(inspectKey{}) != nil && h.authorize(r, Inspect)
}

func inspecting(serve func(*handler, *http.Request) (any, error)) func(*handler, *http.Request) (any, error) {
	return func(h *handler, r *http.Request) (any, error) {
		if !h.mayInspect(r) {
			return nil, refuse(http.StatusForbidden, "looking up models and events needs admin.EnableInspect, and the authoriser's consent")
		}
		return serve(h, r)
	}
}

// inspectingModels is inspecting for a route on one projection's models.
func inspectingModels(serve func(inspect.Models, *http.Request) (any, error)) func(*handler, *http.Request) (any, error) {
	return inspecting(func(h *handler, r *http.Request) (any, error) {
		name, err := textParam(r, "projection")
		if err != nil {
			return nil, err
		}
		models, err := inspect.ModelsOf(core(h.engine), name)
		if err != nil {
			return nil, err
		}
		return serve(models, r)
	})
}

func listModels(models inspect.Models, r *http.Request) (any, error) {
	limit, err := limitParam(r)
	if err != nil {
		return nil, err
	}
	return models.List(r.Context(), inspect.Listing{Where: r.Form["where"], Sort: r.Form.Get("sort"), After: r.Form.Get("after"), Before: r.Form.Get("before"), Limit: limit})
}

func storedModel(models inspect.Models, r *http.Request) (any, error) {
	key, err := keyParam(r)
	if err != nil {
		return nil, err
	}
	return models.Stored(r.Context(), key)
}

func explainModel(models inspect.Models, r *http.Request) (any, error) {
	key, badKey := keyParam(r)
	after, badAfter := countParam(r, "after")
	before, badBefore := countParam(r, "before")
	if err := errors.Join(badKey, badAfter, badBefore); err != nil {
		return nil, err
	}
	return models.Explain(r.Context(), key, inspect.Span{After: after, Before: before})
}

func listMembers(models inspect.Models, r *http.Request) (any, error) {
	key, badKey := keyParam(r)
	set, badSet := numberParam(r, "set", 0, 0, math.MaxInt32)
	offset, badOffset := numberParam(r, "offset", 0, 0, math.MaxInt32)
	limit, badLimit := limitParam(r)
	if err := errors.Join(badKey, badSet, badOffset, badLimit); err != nil {
		return nil, err
	}
	return models.Members(r.Context(), key, int(set), int(offset), limit)
}

func (h *handler) events(r *http.Request) (any, error) {
	position, badPosition := countParam(r, "position")
	after, badAfter := countParam(r, "after")
	before, badBefore := countParam(r, "before")
	limit, badLimit := limitParam(r)
	if err := errors.Join(badPosition, badAfter, badBefore, badLimit); err != nil {
		return nil, err
	}
	if id := r.Form.Get("id"); id != "" || r.Form.Get("position") != "" {
		return inspect.EventAt(r.Context(), core(h.engine), id, position)
	}
	return inspect.Events(r.Context(), core(h.engine), inspect.Search{
		Aggregate: r.Form.Get("aggregate"), Name: r.Form.Get("name"), Published: r.Form.Get("published") == "true", After: after, Before: before, Limit: limit,
	})
}
