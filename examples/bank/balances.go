package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/projections/projections/gormproj"
)

type balanceView struct {
	Balance string `json:"balance"`
}

// viewBalance answers from the log, so no table keeps past balances. Without a date, it has every command so far.
func viewBalance(r *http.Request, b bank) (balanceView, error) {
	id, err := parseAccountID(r.PathValue("id"))
	if err != nil {
		return balanceView{}, err
	}
	if !r.URL.Query().Has("date") {
		summary, err := b.Summaries.Latest(r.Context(), id)
		return balanceView{summary.Balance.String()}, err
	}
	day, err := time.Parse(time.DateOnly, r.URL.Query().Get("date"))
	if err != nil {
		return balanceView{}, fmt.Errorf("%w: write a date like 2024-05-31", errBadRequest)
	}
	endOfDay := day.AddDate(0, 0, 1).Add(-time.Nanosecond)
	summary, err := b.Summaries.At(r.Context(), id, endOfDay)
	return balanceView{summary.Balance.String()}, err
}

// streamBalance sends the balance as server-sent events: now, and after each change, until the client leaves.
func streamBalance(w http.ResponseWriter, r *http.Request, b bank) {
	id, err := parseAccountID(r.PathValue("id"))
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	for summary, err := range b.Summaries.Watch(r.Context(), id) {
		switch {
		case errors.Is(err, gormproj.ErrNotFound): // not yet opened, or closed
			err = sendEvent(w, "absent", struct{}{})
		case err != nil:
			err = sendEvent(w, "failure", err.Error())
		default:
			err = sendEvent(w, "balance", balanceView{summary.Balance.String()})
		}
		if err != nil {
			return // the client has gone
		}
	}
}

func sendEvent(w http.ResponseWriter, name string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, encoded); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// endStreamsWith ends the live balances when serving does. A shutdown would otherwise wait for their clients.
func endStreamsWith(serving context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/balance/live") {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			stop := context.AfterFunc(serving, cancel)
			defer stop()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}
