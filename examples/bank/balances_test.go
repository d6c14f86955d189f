package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"gorm.io/gorm"
)

func TestBalanceAsOfADate(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, _ []string) {
		var clock calendar
		must(t, withBank(t.Context(), db, clock.now, func(b bank) error {
			for _, commands := range [][]string{
				{"A-1/open owner=Ada", "B-2/open owner=Ben", "A-1/deposit amount=10"},
				{"A-1/transfer amount=4&to=B-2"},
				{"B-2/withdraw amount=4", "B-2/close", "A-1/deposit amount=1"},
			} {
				for _, command := range commands {
					call(t, routes(b), "POST /accounts/"+command, 204, "")
				}
				clock.days.Add(1)
			}
			call(t, routes(b), "GET /accounts/A-1/balance", 200, `{"balance":"7.00"}`)
			call(t, routes(b), "GET /accounts/A-1/balance?date=2024-04-30", 404, "not found")
			call(t, routes(b), "GET /accounts/A-1/balance?date=2024-05-01", 200, `{"balance":"10.00"}`)
			call(t, routes(b), "GET /accounts/A-1/balance?date=2024-05-02", 200, `{"balance":"6.00"}`)
			call(t, routes(b), "GET /accounts/A-1/balance?date=9999-12-31", 200, `{"balance":"7.00"}`)
			call(t, routes(b), "GET /accounts/B-2/balance?date=2024-05-02", 200, `{"balance":"4.00"}`)
			call(t, routes(b), "GET /accounts/B-2/balance?date=2024-05-03", 404, "not found")
			call(t, routes(b), "GET /accounts/A-1/balance?date=yesterday", 400, "like 2024-05-31")
			return nil
		}))
	})
}

func TestLiveBalanceFollowsUntilTheServerStops(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, _ []string) {
		must(t, withBank(t.Context(), db, fixedClock, func(b bank) error {
			call(t, routes(b), "GET /accounts/A%00/balance/live", 400, "letters, digits")
			serving, stopServing := context.WithCancel(t.Context())
			server := httptest.NewServer(endStreamsWith(serving, routes(b)))
			defer server.Close()
			defer stopServing()
			response, err := http.Get(server.URL + "/accounts/A-1/balance/live")
			must(t, err)
			defer response.Body.Close()
			if kind := response.Header.Get("Content-Type"); kind != "text/event-stream" {
				t.Fatalf("the content type is %q", kind)
			}
			wantEvent := func(name, data string) {
				t.Helper()
				want := "event: " + name + "\ndata: " + data + "\n\n"
				got := make([]byte, len(want))
				if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != want {
					t.Fatalf("got %q, %v; want %q", got, err, want)
				}
			}

			wantEvent("absent", "{}")
			for _, step := range []struct{ command, event, data string }{
				{"open owner=Ada", "balance", `{"balance":"0.00"}`},
				{"deposit amount=12.50", "balance", `{"balance":"12.50"}`},
				{"withdraw amount=12.50", "balance", `{"balance":"0.00"}`},
				{"close", "absent", "{}"},
			} {
				call(t, routes(b), "POST /accounts/A-1/"+step.command, 204, "")
				wantEvent(step.event, step.data)
			}
			stopServing()
			if rest, err := io.ReadAll(response.Body); err != nil || len(rest) > 0 {
				t.Errorf("the stream ended with %q, %v", rest, err)
			}
			return nil
		}))
	})
}
