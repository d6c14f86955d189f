package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/projections/projections/gormproj"
)

// Access is what a request asks to do.
type Access string

const (
	// Read shows everything: statuses, and dead letters with their keys, payloads, metadata, errors and stacks.
	Read Access = "read"
	// Act pauses, resumes, rebuilds, verifies, retries and discards. Verifying shows the models that differ.
	Act Access = "act"
	// Inspect shows any model with its history, and any event. It is asked only behind [EnableInspect].
	Inspect Access = "inspect"
)

// maxBody leaves room for a projection's name and a letter's ID, however they are escaped.
const maxBody = 8 << 10

// Handler serves the dashboard and its JSON API. It routes on the end of a request's path, so it
// can be mounted under any prefix, with or without [http.StripPrefix].
//
// Every request needs authorize to grant [Read], and one that changes something needs [Act] too.
// Act is also asked about when statuses are read, to learn which buttons to offer. If authorize
// is nil, all requests are refused. Browsers cannot act from another origin, unless [TrustOrigins] names it.
//
// Once a tenanted model is registered, a request's context also needs [gormproj.WithTenant] or [gormproj.AllTenants].
//
// Answers may not be cached or framed, and the page's content security policy allows only its own script and style. The page sends
// only the credentials that a browser sends by itself, such as cookies. An authoriser should at least check the request's Host.
func Handler(e *gormproj.Engine, authorize func(*http.Request, Access) bool) http.Handler {
	return http.MaxBytesHandler(&handler{engine: e, authorize: authorize, page: newDashboard()}, maxBody)
}

type handler struct {
	engine        *gormproj.Engine
	authorize     func(*http.Request, Access) bool
	page          dashboard
	verifications verifications
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSecurityHeaders(w.Header())
	if err := h.serve(w, r); err != nil {
		reply(w, h.codeOf(r, err), errorView{Error: err.Error(), Discarded: wasDiscarded(err)})
	}
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request) error {
	if err := h.admit(r); err != nil {
		return err
	}
	unscoped := h.checkScope(r)
	dir, last := path.Split("/" + r.URL.Path)
	route, found := routes[last]
	if !found || path.Base(dir) != "api" {
		// The mount prefix is unknown, so "/admin" looks like a mistyped route. Serve the page only if the
		// path ends in a slash or the client asks for HTML.
		if last != "" && !strings.Contains(r.Header.Get("Accept"), "text/html") {
			return refuse(http.StatusNotFound, "no such route: %.100q", r.URL.Path)
		}
		if err := allowOnly(w, r, http.MethodGet); err != nil {
			return err
		}
		if unscoped != nil {
			h.page.write(w, http.StatusForbidden) // it holds no data, and shows the API's refusal
		} else {
			h.page.write(w, http.StatusOK)
		}
		return nil
	}
	if err := cmp.Or(unscoped, allowOnly(w, r, route.method), parseForm(r)); err != nil {
		return err
	}
	if route.method == http.MethodPost {
		// A rebuild may outlast the server's WriteTimeout. If that cannot be lifted, only the answer is lost.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	}
	body, err := route.serve(h, r)
	if lines, streams := body.(stream); streams && err == nil {
		return lines.write(w)
	} else if err == nil {
		reply(w, http.StatusOK, body)
	}
	return err
}

// stream is an answer with one JSON value on each line. An error ends it, with a line of its own.
type stream func(send func(any)) error

// write returns an error that comes before the first line, which can still have a status code.
func (s stream) write(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "application/x-ndjson")
	began := false
	send := func(value any) { // which fails only if the client has gone
		began = true
		_ = json.NewEncoder(w).Encode(value) //nolint:errchkjson // the values are the package's own views
		_ = http.NewResponseController(w).Flush()
	}
	err := s(send)
	if err == nil || !began {
		return err
	}
	send(errorView{Error: err.Error()})
	return nil
}

func (h *handler) admit(r *http.Request) error {
	if h.authorize == nil {
		return refuse(http.StatusForbidden, "all access is refused, as the app gave admin.Handler no authoriser")
	}
	if err := checkOrigin(r); err != nil {
		return err
	}
	if !h.authorize(r, Read) {
		return refuse(http.StatusForbidden, "the app's authoriser does not let you read")
	}
	if r.Method == http.MethodPost && !h.authorize(r, Act) {
		return refuse(http.StatusForbidden, "the app's authoriser lets you read, but not act")
	}
	return nil
}

func (h *handler) checkScope(r *http.Request) error {
	if core(h.engine).CheckScope(r.Context()) == nil {
		return nil
	}
	return refuse(http.StatusForbidden, "%w: the app must say whose data this request may see. In a middleware around admin.Handler, "+
		"pass on r.WithContext(gormproj.WithTenant(r.Context(), name)), or r.WithContext(gormproj.AllTenants(r.Context())) for an operator.", gormproj.ErrNoTenant)
}

func allowOnly(w http.ResponseWriter, r *http.Request, method string) error {
	if r.Method == method || r.Method == http.MethodHead && method == http.MethodGet {
		return nil
	}
	w.Header().Set("Allow", method)
	return refuse(http.StatusMethodNotAllowed, "this route takes %s", method)
}

func parseForm(r *http.Request) error {
	err := r.ParseForm()
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong || r.ContentLength > maxBody {
		return refuse(http.StatusRequestEntityTooLarge, "the body may have %d bytes", maxBody)
	} else if err != nil {
		return refuse(http.StatusBadRequest, "bad parameters: %v", err)
	} else if r.ContentLength > 0 && len(r.Form) == 0 {
		return refuse(http.StatusBadRequest, "the body is no form: send the parameters in the query, or as application/x-www-form-urlencoded")
	}
	return nil
}

type errorView struct {
	Error string `json:"error"`
	// Discarded is set if a discard succeeded, and the error is that of what followed.
	Discarded bool `json:"discarded,omitempty"`
}

// refusal is an error with an HTTP status code.
type refusal struct {
	error
	code int
}

func refuse(code int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), code}
}

func setSecurityHeaders(header http.Header) {
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", lockedDown)
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
}

func reply(w http.ResponseWriter, code int, body any) {
	encoded, err := json.Marshal(body)
	if err != nil {
		reply(w, http.StatusInternalServerError, errorView{Error: err.Error()})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(encoded, '\n')) // it fails only if the client has gone
}
