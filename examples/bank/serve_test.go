package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/testkit"
)

// call sends a request such as "POST /accounts/A-1/open owner=Ada", and checks the answer.
func call(t *testing.T, handler http.Handler, request string, code int, part string) {
	t.Helper()
	words := append(strings.Fields(request), "")
	r := httptest.NewRequest(words[0], "http://localhost:8080"+words[1], strings.NewReader(words[2]))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	w := httptest.NewRecorder()
	if handler.ServeHTTP(w, r); w.Code != code || !strings.Contains(w.Body.String(), part) {
		t.Errorf("%.80s: got %d %q, want %d with %q", request, w.Code, w.Body, code, part)
	}
}

func TestAPI(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, _ []string) {
		must(t, withBank(t.Context(), db, fixedClock, func(b bank) error {
			for _, step := range []struct {
				request string
				code    int
				part    string
			}{
				{"POST /accounts/A-1/open owner=Ada", 204, ""},
				{"POST /accounts/B-2/open owner=Ben", 204, ""},
				{"GET /accounts/B-2", 200, `{"owner":"Ben","balance":"0.00","movements":0}`},
				{"POST /accounts/A-1/deposit amount=12.50", 204, ""},
				{"POST /accounts/A-1/transfer amount=2&to=B-2", 204, ""},
				{"POST /accounts/B-2/withdraw amount=2", 204, ""},
				{"POST /accounts/B-2/close", 204, ""},
				{"GET /accounts/B-2", 404, "not found"},
				{"POST /accounts/A-1/open owner=Eve", 409, "already exists"},
				{"POST /accounts/A-1/withdraw amount=11", 409, "insufficient funds"},
				{"POST /accounts/C-3/poison", 404, "no such account"},
				{"POST /accounts/C-3/open owner=%1B", 400, "printable"},
				{"POST /accounts/C%00/open owner=Cyd", 400, "letters, digits"},
				{"POST /accounts/A-1/deposit amount=-1", 400, "like 1234.50"},
				{"POST /accounts/A-1/deposit amount=1&" + strings.Repeat("x", 5000), 400, "too large"},
				{"POST /accounts/A-1/borrow", 400, "the commands are"},
				{"GET /accounts/A-1", 200, `{"owner":"Ada","balance":"10.50","movements":2}`},
				{"GET /admin/api/status", 200, "account-summary"},
				{"GET /healthz", 200, "state"},
			} {
				call(t, routes(b), step.request, step.code, step.part)
				if err := b.Engine.Sync(t.Context()); err != nil {
					return err
				}
			}
			return nil
		}))
	})
}

func TestPoisonCureAndRetryFromTheCommandLine(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, flags []string) {
		skipPostgresIfShort(t, db)
		projections := func(args ...string) (string, error) {
			return execute(t, slices.Concat([]string{"projections"}, args, flags)...)
		}
		must(t, withBank(t.Context(), db, fixedClock, func(b bank) error {
			for _, command := range []string{"A-1/open owner=Ada", "B-2/open owner=Ben", "A-1/poison", "A-1/deposit amount=5", "B-2/deposit amount=5"} {
				call(t, routes(b), "POST /accounts/"+command, 204, "")
			}
			must(t, b.Engine.Sync(t.Context()))
			call(t, routes(b), "GET /accounts/A-1", 200, `"balance":"5.00","movements":0`)
			call(t, routes(b), "GET /accounts/B-2", 200, `"balance":"5.00","movements":1`)
			if _, err := projections("status"); err == nil || !strings.Contains(err.Error(), "exit code 4") {
				t.Errorf("status with a parked account: %v", err)
			}

			var page struct{ Letters []struct{ ID string } }
			out, err := projections("dead-letters", "activity", "--json")
			must(t, err)
			if must(t, json.Unmarshal([]byte(out), &page)); len(page.Letters) != 2 {
				t.Fatalf("want two dead letters, got %s", out)
			}
			if _, err := projections("retry", "activity", page.Letters[0].ID); err == nil || !strings.Contains(err.Error(), "poisoned") {
				t.Errorf("retry before the cure: %v", err)
			}
			call(t, routes(b), "POST /accounts/A-1/cure", 204, "")
			_, err = projections("retry", "activity", page.Letters[0].ID)
			must(t, err)
			call(t, routes(b), "GET /accounts/A-1", 200, `"movements":1`)
			_, err = projections("status")
			return err
		}))
	})
}

func TestProjectionsCreatesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "typo.db")
	if _, err := execute(t, "projections", "status", "-sqlite", path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("status: %v", err)
	}
	if out, err := execute(t, "-sqlite="+path, "projections", "sql"); err != nil || !strings.Contains(out, "gormproj_events") {
		t.Errorf("sql: %q, %v", out, err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was created")
	}
}

func TestOnlyLoopbackAddresses(t *testing.T) {
	for addr, allowed := range map[string]bool{
		"127.0.0.1:0": true, "[::1]:80": true, "localhost:80": true,
		":80": false, "0.0.0.0:80": false, "[::]:80": false, "localhost.example:80": false, "127.0.0.1": false,
	} {
		if _, err := parseArgs([]string{"serve", "-addr", addr}); (err == nil) != allowed {
			t.Errorf("-addr %s: %v", addr, err)
		}
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	must(t, withBank(t.Context(), testkit.SQLite(t), fixedClock, func(b bank) error {
		renamed := httptest.NewRequest("GET", "http://localhost.example:8080/admin/api/status", nil)
		crossSite := httptest.NewRequest("POST", "http://localhost:8080/accounts/A-1/cure", nil)
		crossSite.Header.Set("Sec-Fetch-Site", "cross-site")
		for _, r := range []*http.Request{renamed, crossSite} {
			w := httptest.NewRecorder()
			if routes(b).ServeHTTP(w, r); w.Code != http.StatusForbidden {
				t.Errorf("%s: got %d", r.URL, w.Code)
			}
		}
		return nil
	}))
}

// announcer passes on what the server prints.
type announcer chan string

func (a announcer) Write(text []byte) (int, error) {
	a <- string(text)
	return len(text), nil
}

func TestServeWithTrafficUntilInterrupted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, flags []string) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		printed, exited := make(announcer, 2), make(chan int, 1)
		go func() {
			exited <- run(ctx, append(flags, "serve", "-addr", "127.0.0.1:0", "-traffic", "200"), fixedClock, printed, printed)
		}()
		welcome := <-printed
		response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(welcome))
		if err != nil {
			t.Fatalf("%v, after %q", err, welcome)
		}
		page, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || !strings.Contains(string(page), "<title>") {
			t.Errorf("the dashboard: %s, %v", response.Status, err)
		}

		for tick, active := time.Tick(10*time.Millisecond), int64(0); active == 0; <-tick {
			must(t, db.Model(&Activity{}).Count(&active).Error)
		}
		if interrupt(); <-exited != 0 {
			t.Errorf("serve failed: %s", <-printed)
		}
	})
}
