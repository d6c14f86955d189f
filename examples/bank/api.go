package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/projections/projections/gormproj"
)

// api serves the accounts. Commands take form values:
//
//	GET  /accounts/{id}
//	GET  /accounts/{id}/balance   or, as of the end of a day in UTC, with ?date=2024-05-31
//	GET  /accounts/{id}/balance/live
//	POST /accounts/{id}/open      owner=Ada
//	POST /accounts/{id}/deposit   amount=12.50
//	POST /accounts/{id}/withdraw  amount=12.50
//	POST /accounts/{id}/transfer  amount=12.50&to=B-2
//	POST /accounts/{id}/limit     amount=500, the most to withdraw in a day; 0 for no limit
//	POST /accounts/{id}/close
//	POST /accounts/{id}/poison
//	POST /accounts/{id}/cure
func api(b bank) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /accounts/{id}", asJSON(b, viewAccount))
	mux.HandleFunc("GET /accounts/{id}/balance", asJSON(b, viewBalance))
	mux.HandleFunc("GET /accounts/{id}/balance/live", func(w http.ResponseWriter, r *http.Request) { streamBalance(w, r, b) })
	mux.HandleFunc("POST /accounts/{id}/{command}", func(w http.ResponseWriter, r *http.Request) {
		ctx := gormproj.WithMetadata(r.Context(), gormproj.Metadata{"channel": "web"})
		if err := runCommand(ctx, r, b); err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	return http.MaxBytesHandler(mux, 4<<10)
}

func asJSON[V any](b bank, load func(*http.Request, bank) (V, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		view, err := load(r, b)
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(view) // it fails only if the client has gone
	}
}

var (
	errBadRequest = errors.New("bad request")
	idPattern     = regexp.MustCompile(`^[\w-]{1,32}$`)
	ownerPattern  = regexp.MustCompile(`^[^\pC\x{FFFD}]{1,100}$`)
)

func parseAccountID(text string) (AccountID, error) {
	if !idPattern.MatchString(text) {
		return "", fmt.Errorf("%w: the account %.40q is not 1 to 32 letters, digits, - or _", errBadRequest, text)
	}
	return AccountID(text), nil
}

func runCommand(ctx context.Context, r *http.Request, b bank) error {
	id, err := parseAccountID(r.PathValue("id"))
	if err != nil {
		return err
	}
	if err := r.ParseForm(); err != nil {
		return fmt.Errorf("%w: %w", errBadRequest, err)
	}
	withAmount := func(move func(context.Context, AccountID, Money) error) error {
		amount, err := parseMoney(r.FormValue("amount"))
		if err != nil {
			return fmt.Errorf("%w: %w", errBadRequest, err)
		}
		return move(ctx, id, amount)
	}

	switch r.PathValue("command") {
	case "open":
		if !ownerPattern.MatchString(r.FormValue("owner")) {
			return fmt.Errorf("%w: give an owner of 1 to 100 printable characters", errBadRequest)
		}
		return b.Accounts.Open(ctx, id, r.FormValue("owner"))
	case "deposit":
		return withAmount(b.Accounts.Deposit)
	case "withdraw":
		return withAmount(b.Accounts.Withdraw)
	case "transfer":
		target, err := parseAccountID(r.FormValue("to"))
		if err != nil {
			return err
		}
		return withAmount(func(ctx context.Context, source AccountID, amount Money) error {
			return b.Accounts.Transfer(ctx, source, target, amount)
		})
	case "limit":
		return withAmount(b.Accounts.SetLimit)
	case "close":
		return b.Accounts.Close(ctx, id)
	case "poison":
		return b.Poisons.Poison(ctx, id)
	case "cure":
		return b.Poisons.Cure(ctx, id)
	}
	return fmt.Errorf("%w: the commands are open, deposit, withdraw, transfer, limit, close, poison and cure", errBadRequest)
}

type accountView struct {
	Owner     string `json:"owner"`
	Balance   string `json:"balance"`
	Movements int    `json:"movements"`
}

// viewAccount joins two read models. They follow the commands by a moment.
func viewAccount(r *http.Request, b bank) (accountView, error) {
	id, err := parseAccountID(r.PathValue("id"))
	if err != nil {
		return accountView{}, err
	}
	summary, err := b.Summaries.Get(r.Context(), id)
	if err != nil {
		return accountView{}, err
	}
	activity, err := b.Activities.Get(r.Context(), id)
	if errors.Is(err, gormproj.ErrNotFound) {
		err = nil // no money has moved yet
	}
	return accountView{summary.Owner, summary.Balance.String(), activity.Movements}, err
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBadRequest), errors.Is(err, ErrBadAmount), errors.Is(err, ErrSameAccount):
		return http.StatusBadRequest
	case errors.Is(err, ErrNoAccount), errors.Is(err, gormproj.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, ErrAccountExists), errors.Is(err, ErrInsufficientFunds), errors.Is(err, ErrOverLimit), errors.Is(err, ErrNotEmpty):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
