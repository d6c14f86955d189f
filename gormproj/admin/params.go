package admin

import (
	"cmp"
	"math"
	"net/http"
	"strconv"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/inspect"
)

// keyParam accepts "", which is a valid key.
func keyParam(r *http.Request) (string, error) {
	if !r.Form.Has("key") {
		return "", refuse(http.StatusBadRequest, `the query or form needs the parameter "key"`)
	}
	return r.Form.Get("key"), nil
}

func textParam(r *http.Request, name string) (string, error) {
	text := r.Form.Get(name)
	if err := event.CheckName(text); err != nil {
		return "", refuse(http.StatusBadRequest, "the query or form needs the parameter %q: %v", name, err)
	}
	return text, nil
}

func numberParam(r *http.Request, name string, fallback, least, most int64) (int64, error) {
	text := cmp.Or(r.Form.Get(name), strconv.FormatInt(fallback, 10))
	n, err := strconv.ParseInt(inspect.PlainNumber(text), 10, 64)
	if err != nil || n < least || n > most {
		return 0, refuse(http.StatusBadRequest, "the parameter %q must be a whole number from %d to %d, not %.100q", name, least, most, text)
	}
	return n, nil
}

// countParam is for a position or a sequence number. It is 0 if it is absent.
func countParam(r *http.Request, name string) (int64, error) {
	return numberParam(r, name, 0, 0, math.MaxInt64)
}

func limitParam(r *http.Request) (int, error) {
	const most = 100
	limit, err := numberParam(r, "limit", defaultLimit, 1, most)
	return int(limit), err
}
