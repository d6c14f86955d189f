package admin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/inspect"
)

// routes maps the path after "api/" to its handler. A handler works in the request's goroutine and stops with
// its context. That is safe, as the engine's operations can be interrupted and repeated.
var routes = map[string]struct {
	method string
	serve  func(*handler, *http.Request) (any, error)
}{
	"status":       {http.MethodGet, (*handler).overview},
	"dead-letters": {http.MethodGet, (*handler).deadLetters},
	"causes":       {http.MethodGet, (*handler).causes},
	"retriable":    {http.MethodGet, (*handler).retriable},
	"models":       {http.MethodGet, inspectingModels(listModels)},
	"stored":       {http.MethodGet, inspectingModels(storedModel)},
	"model":        {http.MethodGet, inspectingModels(explainModel)},
	"members":      {http.MethodGet, inspectingModels(listMembers)},
	"events":       {http.MethodGet, inspecting((*handler).events)},
	"retry-all":    {http.MethodPost, (*handler).retryAll},
	"rebuild-key":  {http.MethodPost, (*handler).rebuildKey},
	"pause":        {http.MethodPost, onProjection((*gormproj.Engine).Pause)},
	"resume":       {http.MethodPost, onProjection((*gormproj.Engine).Resume)},
	"rebuild":      {http.MethodPost, onProjection((*gormproj.Engine).Rebuild)},
	"verify":       {http.MethodPost, (*handler).verify},
	"retry":        {http.MethodPost, onLetter((*gormproj.Engine).Retry)},
	"discard":      {http.MethodPost, onLetter((*gormproj.Engine).Discard)},
}

func (h *handler) deadLetters(r *http.Request) (any, error) {
	name, badName := textParam(r, "projection")
	after, badAfter := countParam(r, "after")
	limit, badLimit := limitParam(r)
	if err := errors.Join(badName, badAfter, badLimit); err != nil {
		return nil, err
	}
	q := letterFilter(r)
	q.After, q.Limit = after, limit
	return readLetters(r.Context(), h.engine, name, q, inspect.ListBytes)
}

func letterFilter(r *http.Request) gormproj.DeadLetterQuery {
	return gormproj.DeadLetterQuery{Key: r.Form.Get("key"), Cause: r.Form.Get("cause")}
}

func (h *handler) causes(r *http.Request) (any, error) {
	name, err := textParam(r, "projection")
	if err != nil {
		return nil, err
	}
	return readCauses(r.Context(), h.engine, name)
}

func (h *handler) retriable(r *http.Request) (any, error) {
	name, err := textParam(r, "projection")
	if err != nil {
		return nil, err
	}
	return countRetriable(r.Context(), h.engine, name, letterFilter(r))
}

func (h *handler) retryAll(r *http.Request) (any, error) {
	const sendEvery = 100 * time.Millisecond
	name, err := textParam(r, "projection")
	return stream(func(send func(any)) error {
		var sent time.Time
		done, err := core(h.engine).RetryAll(r.Context(), name, selectionOf(letterFilter(r)), func(now engine.RetryProgress) {
			if time.Since(sent) > sendEvery {
				sent = time.Now()
				send(retryView(now))
			}
		})
		if !sent.IsZero() { // or else it has not begun
			send(retryView(done))
		}
		return err
	}), err
}

func (h *handler) rebuildKey(r *http.Request) (any, error) {
	name, badName := textParam(r, "projection")
	key, badKey := keyParam(r)
	if err := errors.Join(badName, badKey); err != nil {
		return nil, err
	}
	return struct{}{}, rebuildKey(r.Context(), h.engine, name, key)
}

func (h *handler) verify(r *http.Request) (any, error) {
	name, err := textParam(r, "projection")
	if err != nil {
		return nil, err
	}
	found, err := h.verifications.share(r.Context(), h.engine, name)
	view, size := viewOfVerification(found), 0
	for i, d := range view.Differences {
		size += len(d.Live) + len(d.Replayed)
		if size >= inspect.ListBytes {
			view.Differences = view.Differences[:i+1]
			break
		}
	}
	return view, err
}

func onProjection(act func(*gormproj.Engine, context.Context, string) error) func(*handler, *http.Request) (any, error) {
	return func(h *handler, r *http.Request) (any, error) {
		name, err := textParam(r, "projection")
		if err != nil {
			return nil, err
		}
		return struct{}{}, act(h.engine, r.Context(), name)
	}
}

func onLetter(act func(*gormproj.Engine, context.Context, string, string) error) func(*handler, *http.Request) (any, error) {
	return func(h *handler, r *http.Request) (any, error) {
		name, badName := textParam(r, "projection")
		id, badID := textParam(r, "id")
		if err := errors.Join(badName, badID); err != nil {
			return nil, err
		}
		return struct{}{}, act(h.engine, r.Context(), name, id)
	}
}

func (h *handler) codeOf(r *http.Request, err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.code
	}
	switch {
	case errors.As(err, new(inspect.InputError)) || errors.Is(err, gormproj.ErrNoTenant) && !eventFailed(err):
		return http.StatusBadRequest
	case eventFailed(err):
		return http.StatusConflict
	case isNotFound(err):
		return http.StatusNotFound
	case r.Method != http.MethodPost || r.Context().Err() != nil || core(h.engine).DB().Transient(err):
		return http.StatusServiceUnavailable
	}
	return http.StatusConflict
}
