package admin

import (
	"context"
	"fmt"
	"net/http"
)

// TrustOrigins lets browsers act through the [Handler] within next from the given origins, each
// spelled as a browser sends it: "http://ops.example:8080", in lower case and without a default port.
//
// Behind a plain-HTTP proxy that rewrites the Host header, list the dashboard's own public origin too. Its
// requests otherwise look cross-origin.
func TrustOrigins(next http.Handler, origins ...string) (http.Handler, error) {
	protection := http.NewCrossOriginProtection()
	for _, origin := range origins {
		if err := protection.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("admin: TrustOrigins: %w", err)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), protectionKey{}, protection)))
	}), nil
}

type protectionKey struct{}

// checkOrigin refuses an action that a browser sent from an origin that is not trusted.
func checkOrigin(r *http.Request) error {
	protection, ok := r.Context().Value(protectionKey{}).(*http.CrossOriginProtection)
	if !ok {
		protection = http.NewCrossOriginProtection()
	}
	if err := protection.Check(r); err != nil {
		return refuse(http.StatusForbidden, "%v; if %.200q is the dashboard's own address, behind a proxy, the app must name it in admin.TrustOrigins",
			err, r.Header.Get("Origin"))
	}
	return nil
}
