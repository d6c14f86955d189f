package admin

import (
	"context"
	"errors"
	"math"
	"net/http"
)

type inspectKey struct{}

// EnableInspect turns on the lookups of models and events in a [Handler], for the requests to which
// its authoriser also grants [Inspect]. They show far more data than [Read] does, so they are off without it.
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

func (h *handler) model(r *http.Request) (any, error) {
	name, badName := textParam(r, "projection")
	key, badKey := keyParam(r)
	before, badBefore := numberParam(r, "before", 0, 0, math.MaxInt64)
	if err := errors.Join(badName, badKey, badBefore); err != nil {
		return nil, err
	}
	return readModel(r.Context(), h.engine, name, key, before)
}

func (h *handler) events(r *http.Request) (any, error) {
	after, badAfter := numberParam(r, "after", 0, 0, math.MaxInt64)
	limit, badLimit := numberParam(r, "limit", defaultLetters, 1, maxLetters)
	if err := errors.Join(badAfter, badLimit); err != nil {
		return nil, err
	}
	lookup := eventLookup{aggregate: r.Form.Get("aggregate"), name: r.Form.Get("name"), id: r.Form.Get("id")}
	return readEvents(r.Context(), h.engine, lookup, after, int(limit))
}
