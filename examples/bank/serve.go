package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/projections/projections/gormproj/admin"
)

const welcome = `The dashboard is at %[1]s/admin/

Open an account, and break its "activity" projection:
  curl -X POST %[1]s/accounts/A-1/open -d owner=Ada
  curl -X POST %[1]s/accounts/A-1/poison
  curl -X POST %[1]s/accounts/A-1/deposit -d amount=12.50
  curl %[1]s/accounts/A-1

Cure it, then retry on the dashboard, or with this server's -dsn or -sqlite:
  curl -X POST %[1]s/accounts/A-1/cure
  bank projections dead-letters activity
  bank projections retry activity ID

Follow its balance, pass a daily limit, and ask for the balance as of a date:
  curl -N %[1]s/accounts/A-1/balance/live &
  curl -X POST %[1]s/accounts/A-1/limit -d amount=10
  curl -X POST %[1]s/accounts/A-1/withdraw -d amount=6
  curl -X POST %[1]s/accounts/A-1/withdraw -d amount=6
  curl "%[1]s/accounts/A-1/balance?date=$(date -u +%%F)"
`

// shutdownGrace is how long the requests under way have to finish.
const shutdownGrace = 3 * time.Second

// serve runs until ctx ends.
func serve(ctx context.Context, b bank, opts options, out io.Writer) error {
	listener, err := net.Listen("tcp", opts.addr)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, welcome, "http://"+listener.Addr().String())

	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{Handler: endStreamsWith(ctx, routes(b)), ReadTimeout: 10 * time.Second}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	if opts.traffic > 0 {
		group.Go(func() error {
			generateTraffic(ctx, b.Accounts, opts.traffic)
			return nil
		})
	}

	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		err = server.Close() // a rebuild that this cuts short goes on at the next start
	}
	return errors.Join(err, group.Wait())
}

func routes(b bank) http.Handler {
	// A real app looks at the request's session here, and lets fewer people act than read.
	everyone := func(*http.Request, admin.Access) bool { return true }

	mux := http.NewServeMux()
	mux.Handle("/admin/", admin.EnableInspect(admin.Handler(b.Engine, everyone)))
	mux.Handle("GET /healthz", admin.Health(b.Engine))
	mux.Handle("/accounts/", api(b))
	mux.Handle("GET /{$}", http.RedirectHandler("/admin/", http.StatusFound))
	return localOnly(http.NewCrossOriginProtection().Handler(mux))
}

// localOnly refuses other host names. Listening on loopback is not enough: a web
// page can point its own name at 127.0.0.1, and then counts as the same origin.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "the bank answers only to localhost and loopback addresses", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
